/** Assembles the Hono application. Middleware runs in the order in which it is registered here. */
import { Hono, type MiddlewareHandler } from "hono";
import { matchedRoutes } from "hono/route";
import { TrieRouter } from "hono/router/trie-router";
import { quote } from "../core/errors/format.ts";
import { ApiError } from "./api-error.ts";
import { requireAuth, restrictOrigins } from "./http/access.ts";
import type { AppEnv } from "./http/context.ts";
import { createErrorHandler } from "./http/error-handler.ts";
import { prepareJsonBody } from "./http/validation.ts";
import type { Log } from "./log.ts";
import type { ServerOptions } from "./options.ts";
import { createAssistantRoutes } from "./routes/assistants.ts";
import { createRunRoutes } from "./routes/runs.ts";
import { createStoreRoutes } from "./routes/store.ts";
import { createHealthRoute, createInfoRoute, createInspectorRoutes } from "./routes/system.ts";
import { createThreadProtocolRoutes } from "./routes/thread-protocol.ts";
import { createThreadSearchRoutes } from "./routes/thread-search.ts";
import { createThreadStateRoutes } from "./routes/thread-state.ts";
import { createThreadRoutes } from "./routes/threads.ts";
import type { Services } from "./services.ts";

const API_ROUTE_FACTORIES = [
  createInfoRoute,
  createAssistantRoutes,
  createThreadRoutes,
  createThreadSearchRoutes,
  createThreadStateRoutes,
  createRunRoutes,
  createThreadProtocolRoutes,
  createStoreRoutes,
];

export function createApp(
  services: Services,
  options: ServerOptions,
  isStopping: () => boolean,
): Hono<AppEnv> {
  const { basePath = "", inspector } = options;
  const app = new Hono<AppEnv>({ router: new TrieRouter() });
  app.onError(createErrorHandler(services.log, Boolean(inspector)));
  app.notFound(({ req }) => {
    throw new ApiError(404, "NO_ROUTE", `There is no route ${req.method} ${quote(req.path)}.`);
  });

  app.use(logRequests(services.log, basePath));
  app.use((c, next) => {
    c.header("x-content-type-options", "nosniff");
    return next();
  });
  app.use(restrictOrigins(options));
  // A load balancer has no credentials.
  app.route(basePath, createHealthRoute(services, isStopping));

  app.use(requireAuth(options));
  app.use((_c, next) => {
    if (services.watchers.isClosed)
      throw new ApiError(503, "SERVER_STOPPED", "The server has stopped.");
    return next();
  });
  app.use(prepareJsonBody(services.limits));
  for (const createRoutes of API_ROUTE_FACTORIES) app.route(basePath, createRoutes(services));
  if (inspector) app.route("/", createInspectorRoutes(inspector, basePath));
  return app;
}

/** Logs each request except health checks. It logs the route's pattern, never the actual path. */
function logRequests(log: Log, basePath: string): MiddlewareHandler<AppEnv> {
  return async (c, next) => {
    const startTime = performance.now();
    await next();
    const route = matchedRoutes(c)
      .find(({ path }) => path !== "/*")
      ?.path.slice(basePath.length);
    if (route === "/ok") return;
    const ms = Math.round(performance.now() - startTime);
    log({ level: "info", event: "request", method: c.req.method, route, status: c.res.status, ms });
  };
}
