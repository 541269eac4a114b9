/** `edgewise serve` and `edgewise worker`, and the startup code that `edgewise dev` shares. */
import { quoteList } from "../../core/errors/format.ts";
import type { DatabaseAddress } from "../../persistence/backends/sql/open-database.ts";
import { createServer, type Server } from "../../server/create-server.ts";
import type { ServerOptions } from "../../server/options.ts";
import { createDatabaseDirectory, resolveDatabaseAddress } from "../database.ts";
import { UsageError } from "../errors.ts";
import { Project } from "../project/project.ts";
import { stdout } from "../terminal/output.ts";
import { escapeLine, formatFilePath } from "../terminal/text.ts";
import { loadAuthenticator } from "./auth.ts";
import { createJsonLog, type LogLevel } from "./log.ts";

interface WorkerFlags {
  readonly db?: string;
  readonly concurrency?: number;
  readonly limit?: Record<string, number>;
  /** In seconds. */
  readonly shutdownTimeout?: number;
  readonly log?: LogLevel;
}

export interface ServeFlags extends WorkerFlags {
  readonly port: number;
  readonly host: string;
  readonly auth?: string;
  readonly allowOrigin?: string[];
  readonly allowHost?: string[];
  readonly inspector?: boolean;
}

export async function runServer(file: string | undefined, flags: ServeFlags): Promise<void> {
  const project = new Project(file);
  const graphs = await project.loadGraphs();
  const authenticate = await loadAuthenticator(project, flags.auth);
  const { server } = await startHttpServer(flags, { graphs, authenticate });
  await server.closed;
}

/** A worker is a server that does not listen on a port. */
export async function runWorker(file: string | undefined, flags: WorkerFlags): Promise<void> {
  const project = new Project(file);
  if (resolveDatabaseAddress(flags.db).kind !== "postgres") {
    throw new UsageError(
      "A worker shares a Postgres database with its servers. Pass its URL in --db or EDGEWISE_DB.",
    );
  }
  if (flags.concurrency === 0) throw new UsageError("A worker's --concurrency must be 1 or more.");
  const graphs = await project.loadGraphs();
  const server = await createServerFromFlags(flags, { graphs });
  printStartupMessage(`Working on the runs of ${quoteList(Object.keys(graphs))}`, flags, graphs);
  await server.closed;
}

/** Creates a server, starts listening, and prints its URL. */
export async function startHttpServer(
  flags: ServeFlags,
  options: Pick<ServerOptions, "graphs" | "authenticate" | "log">,
): Promise<{ server: Server; url: string }> {
  const server = await createServerFromFlags(flags, {
    ...options,
    apiKey: process.env.EDGEWISE_API_KEY,
    allowedOrigins: flags.allowOrigin,
    allowedHosts: flags.allowHost,
    inspector: flags.inspector,
  });
  const url = await server.listen(flags).catch(async (error) => {
    await server.close();
    throw translateListenError(error, flags);
  });
  const graphNames = Object.keys(options.graphs);
  const graphList = graphNames.length > 0 ? quoteList(graphNames) : "no graph yet";
  printStartupMessage(`Serving ${graphList} at ${url}`, flags, options.graphs);
  return { server, url };
}

/** SIGTERM or SIGINT closes the returned server. */
async function createServerFromFlags(
  flags: WorkerFlags,
  options: Omit<ServerOptions, "database">,
): Promise<Server> {
  const address = resolveDatabaseAddress(flags.db);
  createDatabaseDirectory(address);
  const log = options.log ?? createJsonLog(flags.log ?? "info");
  const server = await createServer({
    database: address.kind === "sqlite" ? address.path : address.url,
    concurrency: flags.concurrency,
    limits: flags.limit,
    shutdownTimeout: flags.shutdownTimeout && flags.shutdownTimeout * 1000,
    ...options,
    log,
  }).catch((error) => {
    const isUsageError = error.code === "INVALID_SERVER_OPTION" || error.code === "MISSING_PACKAGE";
    throw isUsageError ? new UsageError(error.message) : error;
  });
  const handleSignal = (signal: string): void => {
    // Without listeners, a second signal terminates the process immediately.
    process.off("SIGTERM", handleSignal).off("SIGINT", handleSignal);
    log({ level: "info", event: "stopping", signal });
    void server.close();
  };
  process.on("SIGTERM", handleSignal).on("SIGINT", handleSignal);
  return server;
}

function translateListenError(error: NodeJS.ErrnoException, { host, port }: ServeFlags): Error {
  if (error.code === "EADDRINUSE")
    return new UsageError(`Port ${port} is in use. Choose another with --port.`);
  const isAddressError = error.code === "UNPROTECTED_HOST" || error.syscall !== undefined;
  return isAddressError
    ? new UsageError(`Cannot listen on ${host}:${port}. ${error.message}`)
    : error;
}

/** Prints `headline` and the database in use, which overrides any checkpointer that `graphs` have. */
function printStartupMessage(
  headline: string,
  flags: WorkerFlags,
  graphs: ServerOptions["graphs"],
): void {
  const lines = [
    headline,
    `Threads are stored in ${describeDatabase(resolveDatabaseAddress(flags.db))}.`,
  ];
  const overriddenNames = Object.keys(graphs).filter(
    (name) => typeof graphs[name]?.checkpointer === "object",
  );
  if (overriddenNames.length > 0) {
    lines.push(`That replaces the checkpointer compiled into ${quoteList(overriddenNames)}.`);
  }
  stdout.writeLines(lines.map(escapeLine));
}

function describeDatabase(address: DatabaseAddress): string {
  if (address.kind === "sqlite") {
    return address.path === ":memory:"
      ? "memory, until the server stops"
      : `SQLite, at ${formatFilePath(address.path)}`;
  }
  // Omits the URL's credentials and query string, either of which may contain a password.
  const url = URL.parse(address.url);
  return url ? `Postgres, at ${url.host}${url.pathname}` : "Postgres";
}
