/** Serves graphs over HTTP to LangGraph's clients. docs/server.md is its manual. */
export { createServer, type Server } from "../server/create-server.ts";
export type { Graph, LoadFault } from "../server/graphs.ts";
export type { Authenticate } from "../server/http/access.ts";
export type { User } from "../server/http/context.ts";
export { DEFAULT_LIMITS, type Limits } from "../server/limits.ts";
export type { Log, LogEntry } from "../server/log.ts";
export type { ListenOptions, ServerOptions } from "../server/options.ts";
