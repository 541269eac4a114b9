/** Middleware and functions that validate the body, query, path and headers of a request. */
import { sValidator } from "@hono/standard-validator";
import type { MiddlewareHandler } from "hono";
import * as v from "valibot";
import { IdSchema, type RequestSchema } from "../../protocol/requests/field-schemas.ts";
import { bindLimits, describeIssue } from "../../protocol/requests/validation.ts";
import { ApiError } from "../api-error.ts";
import type { Limits } from "../limits.ts";
import type { AppEnv, RequestContext } from "./context.ts";

type Validator<Target extends string, Output> = MiddlewareHandler<
  AppEnv,
  string,
  { out: Record<Target, Output> }
>;

const JSON_CONTENT_TYPE = "application/json";

/**
 * Enforces `maxBodyBytes`, and presents every body to the validator as JSON. The validator would
 * ignore a body of another content type, as `curl -d` sends, and would reject an empty body.
 * Hono's `bodyLimit` is not used because it opens a web stream for every request.
 */
export function prepareJsonBody(limits: Limits): MiddlewareHandler<AppEnv> {
  const checkSize = (byteCount: number): void => {
    if (byteCount > limits.maxBodyBytes)
      throw ApiError.limitExceeded(413, "The body is too large", limits, "maxBodyBytes");
  };
  return async ({ req }, next) => {
    if (req.method === "GET" || req.method === "HEAD") return next();
    const contentLength = Number(req.header("content-length") ?? 0);
    checkSize(contentLength);
    if (contentLength > 0 && req.header("content-type") === JSON_CONTENT_TYPE) return next();

    const chunks: Uint8Array[] = [];
    let byteCount = 0;
    // Cancelling the body would close the connection before the 413 is sent.
    for await (const chunk of req.raw.body?.values({ preventCancel: true }) ?? []) {
      byteCount += chunk.length;
      checkSize(byteCount);
      chunks.push(chunk);
    }
    const headers = { ...req.header(), "content-type": JSON_CONTENT_TYPE };
    const body = byteCount > 0 ? Buffer.concat(chunks) : "{}";
    req.raw = new Request(req.url, { method: req.method, headers, body, signal: req.raw.signal });
    return next();
  };
}

/** Validates the JSON body, for `c.req.valid("json")`. */
export function validateBody<Output>(
  schema: RequestSchema<Output>,
  limits: Limits,
): Validator<"json", Output> {
  // The hook throws so that the validator's own response, which echoes the input, is never sent.
  return sValidator("json", bindLimits(schema, limits), (result) => {
    if (exceedsDepth(result.data, limits.maxNesting))
      throw ApiError.limitExceeded(422, "The body is nested too deeply", limits, "maxNesting");
    if (!result.success) throw createValidationError(result.error, "The body");
  });
}

/** Validates the query string, for `c.req.valid("query")`. A repeated name is a list. */
export function validateQuery<Output>(
  schema: RequestSchema<Output>,
  limits: Limits,
): Validator<"query", Output> {
  return sValidator("query", bindLimits(schema, limits), (result) => {
    if (!result.success) throw createValidationError(result.error, "The query");
  });
}

/** Parses the part of a body at `path`, for a route whose schema depends on another part. */
export function parseBodyPart<Output>(
  schema: RequestSchema<Output>,
  value: unknown,
  limits: Limits,
  path = "",
): Output {
  const result = v.safeParse(bindLimits(schema, limits), value);
  if (!result.success) throw createValidationError(result.issues, "The body", path);
  return result.output;
}

/** Throws a 422 that starts with `subject` unless `id` is a valid id. */
export function parseId(id: string | undefined, subject: string): string {
  const result = v.safeParse(IdSchema, id ?? "");
  if (!result.success) throw createValidationError(result.issues, subject);
  return result.output;
}

/** Returns the path parameter `name`, validated as an id. */
export function getPathId({ req }: RequestContext, name: string): string {
  try {
    // Hono leaves a malformed escape sequence undecoded, which would give one id two spellings.
    if (req.url.includes("%")) decodeURIComponent(new URL(req.url).pathname);
  } catch {
    throw new ApiError(400, "INVALID_PATH", "The path is not correctly percent-encoded.");
  }
  return parseId(req.param(name), `The ${name} in the path`);
}

/** Like `getPathId`, for a parameter that only some of a handler's paths have. */
export function findPathId(c: RequestContext, name: string): string | undefined {
  return c.req.param(name) === undefined ? undefined : getPathId(c, name);
}

/** Returns the event id after which a reconnecting client's stream resumes. */
export function getLastEventId({ req }: RequestContext): number | undefined {
  const id = req.header("last-event-id");
  if (!id) return undefined;
  // To start from the first event, the SDK sends "-" for a thread and "-1" for a run.
  if (id === "-" || id === "-1") return 0;
  if (/^\d{1,16}$/.test(id)) return Number(id);
  throw ApiError.invalidRequest("Last-Event-ID must be the id of an event, or -1 for all events.");
}

function createValidationError(
  issues: readonly unknown[],
  rootName: string,
  pathPrefix?: string,
): ApiError {
  const { code, message } = describeIssue(issues[0] as v.GenericIssue, rootName, pathPrefix);
  return new ApiError(422, code, message);
}

function exceedsDepth(value: unknown, maxDepth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return maxDepth === 0 || Object.values(value).some((child) => exceedsDepth(child, maxDepth - 1));
}
