import { EdgewiseError } from "../core/errors/edgewise-error.ts";
import { quote } from "../core/errors/format.ts";
import { createApp } from "./app.ts";
import type { Graph, LoadFault } from "./graphs.ts";
import { hasAuth, isLoopback } from "./http/access.ts";
import { type Listener, listen } from "./http/listen.ts";
import { checkOptions, type ListenOptions, type ServerOptions } from "./options.ts";
import { startMaintenance } from "./runs/maintenance.ts";
import { RunWorker } from "./runs/run-worker.ts";
import { openServices } from "./services.ts";

/** A running server. With `await using`, it is closed at the end of the block. */
export interface Server extends AsyncDisposable {
  /** The request handler, to mount in any framework. It needs no `this`, and never rejects. */
  readonly fetch: (request: Request) => Promise<Response>;
  /** Listens on a port, and resolves to the server's URL. */
  listen(options?: ListenOptions): Promise<string>;
  /** Replaces the served graphs. Threads are kept, and active runs finish on the old graphs. */
  setGraphs(graphs: Readonly<Record<string, Graph>>): void;
  /** Reports in `GET /info` why a reload failed. The current graphs are still served. */
  setFaults(faults: readonly LoadFault[]): void;
  /** Stops each run at the end of its step. Another process or the next start continues it. */
  close(): Promise<void>;
  /** Resolves once `close()` has finished. */
  readonly closed: Promise<void>;
}

/** Opens the database, starts executing the runs that are queued in it, and returns the server. */
export async function createServer(options: ServerOptions): Promise<Server> {
  checkOptions(options);
  const { concurrency = 1000, shutdownTimeout = 25_000, basePath = "" } = options;
  const services = await openServices(options);
  const { graphs, cluster, watchers, database } = services;
  const listeners: Listener[] = [];
  const closed = Promise.withResolvers<void>();
  let isStopping = false;

  const app = createApp(services, options, () => isStopping);
  const worker = concurrency > 0 ? new RunWorker(services, concurrency) : undefined;
  if (worker) cluster.startWorker(worker);
  const stopMaintenance = startMaintenance(services, worker);

  /** Streams stay open until the worker has stopped, so that they receive the last step's events. */
  async function shutDown(): Promise<void> {
    await worker?.stop(shutdownTimeout);
    watchers.close();
    await Promise.all([stopMaintenance(), ...listeners.map((listener) => listener.close())]);
    await cluster.close();
    await database.close();
  }

  function close(): Promise<void> {
    if (!isStopping) closed.resolve(shutDown());
    isStopping = true;
    return closed.promise;
  }

  return {
    fetch: async (request) => app.fetch(request, {}),
    async listen({ port = 8123, host = "127.0.0.1" } = {}) {
      if (!hasAuth(options) && !isLoopback(host)) {
        throw new EdgewiseError(
          "UNPROTECTED_HOST",
          `Other machines could reach ${quote(host)}, and the server has no auth. Give it an API key (EDGEWISE_API_KEY, or apiKey) or an auth function (--auth, or authenticate).`,
        );
      }
      const listener = await listen(app, port, host);
      listeners.push(listener);
      return listener.url + basePath;
    },
    setGraphs: (replacements) => graphs.replace(replacements),
    setFaults: (faults) => graphs.setFaults(faults),
    close,
    closed: closed.promise,
    [Symbol.asyncDispose]: close,
  };
}
