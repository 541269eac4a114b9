import type { ServerResponse } from "node:http";
import type { Context } from "hono";

/** A user that an auth function recognized. Nodes read it from `configurable.langgraph_auth_user`. */
export interface User {
  /** The owner of the threads, runs, assistants and store items that this user creates. */
  readonly identity: string;
  readonly [property: string]: unknown;
}

/** The types of the Hono context that middleware and routes share. */
export interface AppEnv {
  Bindings: {
    /** Node's response object. Absent when the server is mounted through `Server.fetch`. */
    readonly outgoing?: Pick<ServerResponse, "destroy">;
  };
  Variables: {
    user: User | undefined;
    /** The user's identity, which scopes every query. It is `""` without an auth function. */
    owner: string;
  };
}

export type RequestContext = Context<AppEnv>;
