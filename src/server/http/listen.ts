import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import type { AppEnv } from "./context.ts";

export interface Listener {
  readonly url: string;
  /** Stops accepting connections, and closes those still active after a grace period. */
  close(): Promise<void>;
}

/** Longer than a typical load balancer's, which could otherwise reuse a socket as it closes. */
const KEEP_ALIVE_TIMEOUT_MS = 65_000;
const CLOSE_GRACE_PERIOD_MS = 2000;

export async function listen(app: Hono<AppEnv>, port: number, host: string): Promise<Listener> {
  // The user's graphs share this process, so the global Request and Response must stay Node's.
  const requestListener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_TIMEOUT_MS }, requestListener);
  await once(server.listen({ port, host, backlog: 4096 }), "listening");
  const urlHost = host.includes(":") ? `[${host}]` : host;
  return {
    url: `http://${urlHost}:${(server.address() as AddressInfo).port}`,
    async close() {
      using _idleTimer = setInterval(() => server.closeIdleConnections(), 10);
      using _graceTimer = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_PERIOD_MS);
      await once(server.close(), "close");
    },
  };
}
