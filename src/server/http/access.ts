/** Middleware that decides which hosts, web pages and users may call the server. */
import { hash, timingSafeEqual } from "node:crypto";
import type { HonoRequest, MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { quote } from "../../core/errors/format.ts";
import { ApiError } from "../api-error.ts";
import type { AppEnv, User } from "./context.ts";
import { parseId } from "./validation.ts";

/** Returns the sender of `request`, as a user or an identity. A falsy result gives a 401. */
export type Authenticate = (request: Request) => AuthResult | Promise<AuthResult>;

type AuthResult = User | string | null | undefined | false;

export interface AccessOptions {
  /** Clients send it as `x-api-key`, as a bearer token, or as the password of Basic auth. */
  readonly apiKey?: string | undefined;
  /** Isolates each user's data. If `apiKey` is also set, a request must pass both checks. */
  readonly authenticate?: Authenticate | undefined;
  /** The origins that may call the server, in addition to its own and loopback origins. */
  readonly allowedOrigins?: readonly string[] | undefined;
  /** The host names that a server without auth accepts, in addition to loopback names. */
  readonly allowedHosts?: readonly string[] | undefined;
}

const INVALID_CREDENTIALS_MESSAGE = "The request's credentials were not accepted.";

export function isLoopback(hostname: string): boolean {
  return /^(?:(?:.+\.)?localhost|127(?:\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname);
}

export function hasAuth({ apiKey, authenticate }: AccessOptions): boolean {
  return Boolean(apiKey || authenticate);
}

/** Rejects a request with a forbidden `Host` or `Origin`, and handles CORS for the others. */
export function restrictOrigins(options: AccessOptions): MiddlewareHandler<AppEnv> {
  const allowOrigin = cors({
    origin: (origin) => origin,
    credentials: true,
    allowMethods: ["GET", "POST", "PUT", "PATCH", "DELETE"],
    exposeHeaders: ["Content-Location", "Location", "X-Pagination-Next"],
    maxAge: 600,
  });
  return (c, next) => {
    const host = c.req.header("host") ?? new URL(c.req.url).host;
    if (!hasAuth(options)) checkHost(host.replace(/:\d+$/, ""), options);
    checkOrigin(c.req, host, options);
    const needsCors = c.req.method === "OPTIONS" || c.req.header("origin") !== undefined;
    return needsCors ? allowOrigin(c, next) : next();
  };
}

/** Prevents DNS rebinding: a site can resolve its own name to 127.0.0.1 to become same-origin. */
function checkHost(hostname: string, { allowedHosts }: AccessOptions): void {
  if (isLoopback(hostname) || allowedHosts?.includes(hostname)) return;
  throw new ApiError(
    403,
    "FORBIDDEN_HOST",
    `This server has no auth, so it does not accept the host ${quote(hostname)}. Set an API key, or add the name to allowedHosts (--allow-host).`,
  );
}

/** Applies with auth too, because browsers add cookies and Basic credentials to any request. */
function checkOrigin(request: HonoRequest, host: string, { allowedOrigins }: AccessOptions): void {
  const origin = request.header("origin");
  const fetchSite = request.header("sec-fetch-site");
  if (origin === undefined) {
    if (fetchSite !== "cross-site" || request.header("sec-fetch-dest") === "document") return;
    throw new ApiError(403, "FORBIDDEN_ORIGIN", "A cross-site page may not embed this resource.");
  }
  const originUrl = URL.parse(origin);
  const isSameOrigin = fetchSite === "same-origin" || originUrl?.host === host;
  if (isSameOrigin || isLoopback(originUrl?.hostname ?? "") || allowedOrigins?.includes(origin))
    return;
  throw new ApiError(
    403,
    "FORBIDDEN_ORIGIN",
    `The origin ${quote(origin)} may not call this server. Add it to allowedOrigins (--allow-origin).`,
  );
}

/** Checks the API key and calls the auth function. Sets the context's `user` and `owner`. */
export function requireAuth({ apiKey, authenticate }: AccessOptions): MiddlewareHandler<AppEnv> {
  const expectedDigest = apiKey ? hashKey(apiKey) : undefined;
  return async (c, next) => {
    if (
      expectedDigest &&
      !getPresentedKeys(c.req).some((key) => timingSafeEqual(hashKey(key), expectedDigest))
    ) {
      throw new ApiError(401, "INVALID_API_KEY", "Send the server's API key as x-api-key.");
    }
    const user = authenticate && (await identifyUser(authenticate, c.req.raw));
    c.set("user", user);
    c.set("owner", user?.identity ?? "");
    return next();
  };
}

async function identifyUser(authenticate: Authenticate, request: Request): Promise<User> {
  const result = await Promise.try(authenticate, request).catch((error) => {
    // An auth function can reject a request with a 4xx `status`, as Hono's and the SDK's errors have.
    const { status, message } = Object(error);
    if (!(status >= 400 && status < 500)) throw error;
    throw new ApiError(status, "UNAUTHENTICATED", message || INVALID_CREDENTIALS_MESSAGE);
  });
  const user = typeof result === "string" ? { identity: result } : result;
  if (!user || typeof user.identity !== "string" || user.identity === "") {
    throw new ApiError(401, "UNAUTHENTICATED", INVALID_CREDENTIALS_MESSAGE);
  }
  parseId(user.identity, "A user's identity");
  return user;
}

function getPresentedKeys(request: HonoRequest): string[] {
  const [scheme = "", token = ""] = request.header("authorization")?.split(" ") ?? [];
  const isBasic = scheme.toLowerCase() === "basic";
  const secret = isBasic
    ? Buffer.from(token, "base64")
        .toString()
        .replace(/^[^:]*:/, "")
    : token;
  return [request.header("x-api-key") ?? "", secret];
}

/** `timingSafeEqual` needs operands of equal length, so keys are compared by digest. */
function hashKey(key: string): Buffer {
  return hash("sha256", key, "buffer");
}
