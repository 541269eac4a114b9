import { EdgewiseError } from "../core/errors/edgewise-error.ts";
import type { SqlDatabase } from "../persistence/backends/sql/database.ts";
import { migrate } from "../persistence/backends/sql/migrate.ts";
import { openDatabase, parseDatabaseAddress } from "../persistence/backends/sql/open-database.ts";
import { SqlSaver } from "../persistence/backends/sql/sql-saver.ts";
import { SqlStore } from "../persistence/backends/sql/sql-store.ts";
import type { Checkpointer } from "../persistence/checkpointer.ts";
import type { Cluster } from "./cluster/cluster.ts";
import { InProcessCluster } from "./cluster/in-process-cluster.ts";
import { WatcherRegistry } from "./events/watchers.ts";
import { findGraphStores, GraphRegistry } from "./graphs.ts";
import type { Limits } from "./limits.ts";
import type { Log } from "./log.ts";
import { resolveLimits, type ServerOptions } from "./options.ts";
import { AdmissionController } from "./runs/admission-controller.ts";
import { AssistantTable } from "./tables/assistant-table.ts";
import { MIGRATIONS } from "./tables/migrations.ts";
import { RunQueue } from "./tables/run-queue.ts";
import { RunTable } from "./tables/run-table.ts";
import { ServerDatabase } from "./tables/server-database.ts";
import { ThreadTable } from "./tables/thread-table.ts";

type Tracing = typeof import("../integrations/otel/propagation.ts") &
  typeof import("../integrations/otel/tracing.ts");

/** The dependencies of the routes and the worker. */
export interface Services {
  readonly graphs: GraphRegistry;
  readonly database: ServerDatabase;
  readonly checkpointer: Checkpointer;
  readonly threads: ThreadTable;
  readonly runs: RunTable;
  readonly runQueue: RunQueue;
  readonly assistants: AssistantTable;
  readonly admission: AdmissionController;
  readonly cluster: Cluster;
  readonly watchers: WatcherRegistry;
  readonly limits: Limits;
  readonly log: Log;
  /** `undefined` unless the application has installed `@opentelemetry/api`. */
  readonly tracing: Tracing | undefined;
  /** Whether errors are sent to clients with their stacks. */
  readonly includeStacks: boolean;
}

/** With the job queue's timeouts, another worker continues a dead worker's run within 10 s. */
const LEASE_DURATION_MS = 5000;

/** Connects to the database, migrates it and, on Postgres, joins the cluster. */
export async function openServices(options: ServerOptions): Promise<Services> {
  const { log = () => {} } = options;
  const limits = resolveLimits(options);
  const address = parseDatabaseAddress(options.database, "database");
  const postgres = address.kind === "postgres" ? await importPostgresCluster() : undefined;
  const connection = await openDatabase(address, { groupCommits: true });
  try {
    const checkpointer = new SqlSaver(connection, { leaseDuration: LEASE_DURATION_MS });
    const graphs = createGraphRegistry(options, checkpointer, connection);
    await checkpointer.setup();
    await migrate(connection, "server", MIGRATIONS);

    const database = new ServerDatabase(connection);
    const runs = new RunTable(database);
    const watchers = new WatcherRegistry();
    const tracing = await importTracing();
    return {
      graphs,
      database,
      checkpointer,
      threads: new ThreadTable(database),
      runs,
      runQueue: new RunQueue(database),
      assistants: new AssistantTable(database),
      admission: new AdmissionController(runs, limits),
      cluster: postgres
        ? await postgres.joinCluster(options.database, database, watchers, limits, log)
        : new InProcessCluster(watchers, limits),
      watchers,
      limits,
      log,
      tracing,
      includeStacks: Boolean(options.inspector),
    };
  } catch (error) {
    await connection.end().catch(() => {});
    throw error;
  }
}

function createGraphRegistry(
  { graphs, store }: ServerOptions,
  checkpointer: Checkpointer,
  connection: SqlDatabase,
): GraphRegistry {
  const { persistentStore, index } = findGraphStores(graphs);
  const sharedStore = store ?? persistentStore ?? new SqlStore(connection, { index });
  const registry = new GraphRegistry(checkpointer, sharedStore, store !== undefined);
  registry.replace(graphs);
  return registry;
}

async function importPostgresCluster(): Promise<typeof import("./cluster/postgres-cluster.ts")> {
  try {
    return await import("./cluster/postgres-cluster.ts");
  } catch (cause) {
    if (!isMissingPackage(cause)) throw cause;
    throw new EdgewiseError(
      "MISSING_PACKAGE",
      "A server on Postgres needs two more packages. Run: npm install pg bullmq",
      { cause },
    );
  }
}

async function importTracing(): Promise<Tracing | undefined> {
  try {
    return {
      ...(await import("../integrations/otel/propagation.ts")),
      ...(await import("../integrations/otel/tracing.ts")),
    };
  } catch (error) {
    if (isMissingPackage(error)) return undefined;
    throw error;
  }
}

function isMissingPackage(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "ERR_MODULE_NOT_FOUND";
}
