/** Imports threads from the tables of LangGraph's SQLite and Postgres savers. */
import { EdgewiseError } from "../../core/errors/edgewise-error.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
// Registers the codecs for LangChain's messages.
import "../../integrations/langchain/install.ts";
import { runAsImport } from "../../persistence/backends/sql/import-guard.ts";
import {
  type DatabaseAddress,
  parseDatabaseAddress,
} from "../../persistence/backends/sql/open-database.ts";
import { Checkpointer } from "../../persistence/checkpointer.ts";
import type { BaseStore } from "../../runtime/base-store.ts";
import type { ExecutableGraph } from "../../runtime/executable-graph.ts";
import { createInvalidSourceError } from "./errors.ts";
import { importStoreItems } from "./import-store.ts";
import { type PreparedImport, prepareImport } from "./import-thread.ts";
import { countThreads, listThreadIds, type SourceTables } from "./tables/source-tables.ts";
import { openSqliteTables } from "./tables/sqlite-tables.ts";
import { registerTaskName } from "./task-names.ts";

const MAX_CONCURRENT_SAVES = 8;

/** A compiled graph, or an agent that has one as its `graph`. */
export type ImportedGraph = { readonly builder: unknown } | { readonly graph: object };

export interface ImportOptions {
  /** The path of a SQLite file, or a `postgres://` URL. It is opened read-only. */
  readonly from: string;
  /** The Postgres schema that has LangGraph's tables. Default `public`. */
  readonly schema?: string | undefined;
  /** The Edgewise saver that receives the threads. */
  readonly to: Checkpointer;
  /** Receives the items of LangGraph's PostgresStore, if its table is in `schema`. */
  readonly store?: BaseStore | undefined;
  /** The threads' graphs, compiled by Edgewise. Delta keys need their reducers. */
  readonly graphs?: readonly ImportedGraph[] | undefined;
  /** The ids of the threads to import. Default: all. */
  readonly threads?: readonly string[] | undefined;
  /** The names of `task()`s, in addition to those defined through `edgewise/langchain`. */
  readonly tasks?: readonly string[] | undefined;
  /** Called after each thread and each store item. */
  readonly onProgress?: ((report: Readonly<ImportReport>) => void) | undefined;
}

export interface ImportReport {
  /** The total number of threads. Each is counted in `imported`, `unchanged` or `failed`. */
  threads: number;
  imported: number;
  /** The number of threads that are unchanged in the source since an earlier import. */
  unchanged: number;
  failed: number;
  /** The number of checkpoints in the imported threads. */
  checkpoints: number;
  /** The number of store items that were copied. */
  items: number;
  /** Everything that was not imported. */
  readonly problems: ImportProblem[];
}

export interface ImportProblem {
  /** What was omitted: a thread, part of its history, a store item, or an item's expiry time. */
  readonly kind: "thread" | "history" | "item" | "expiry";
  /** A thread's id, or an item's namespace and key. */
  readonly id: string;
  readonly reason: string;
}

/**
 * Copies LangGraph's threads, with their history and pending interrupts. It is safe to repeat, and
 * never replaces a thread that has been used under Edgewise. Rejects if a database fails.
 */
export async function importThreads(options: ImportOptions): Promise<ImportReport> {
  validateOptions(options);
  const graphs = (options.graphs ?? []).map(toExecutableGraph);
  for (const name of options.tasks ?? []) registerTaskName(name);
  const tables = await openSourceTables(options);
  try {
    const selectedIds = options.threads || !tables.hasSaver ? new Set(options.threads) : undefined;
    const report: ImportReport = {
      threads: selectedIds?.size ?? (await countThreads(tables)),
      imported: 0,
      unchanged: 0,
      failed: 0,
      checkpoints: 0,
      items: 0,
      problems: [],
    };
    await runAsImport(async () => {
      await copyThreads(report, selectedIds ?? listThreadIds(tables), options, (threadId) =>
        prepareImport(tables, options.to, threadId, graphs),
      );
      await copyStoreItems(report, tables, options);
    });
    return report;
  } finally {
    await tables.close();
  }
}

function validateOptions({ from, to }: ImportOptions): void {
  if (typeof from === "string" && to instanceof Checkpointer) return;
  throw new GraphValueError(
    "INVALID_OPTION",
    "importThreads() requires `from`, a path or a postgres:// URL, and `to`, an Edgewise saver.",
  );
}

function toExecutableGraph(graphOrAgent: ImportedGraph): ExecutableGraph {
  const graph = "graph" in graphOrAgent ? graphOrAgent.graph : graphOrAgent;
  if ("plan" in graph) return graph as ExecutableGraph;
  throw new GraphValueError(
    "INVALID_OPTION",
    "`graphs` must contain graphs compiled by Edgewise. If a graph's module imports LangGraph, " +
      "run the import with: node --import edgewise/register",
  );
}

/** Imports `pg`, an optional dependency, only for a Postgres source. */
async function openSourceTables({
  from,
  schema = "public",
  store,
  threads,
}: ImportOptions): Promise<SourceTables> {
  if (parseSourceAddress(from).kind === "sqlite") return openSqliteTables(from);
  const { openPostgresTables } = await import("./tables/postgres-tables.ts");
  return openPostgresTables(from, schema, { requiresSaver: !store || threads !== undefined });
}

function parseSourceAddress(source: string): DatabaseAddress {
  try {
    return parseDatabaseAddress(source, "The import source");
  } catch (error) {
    throw createInvalidSourceError(
      `${(error as Error).message} Pass any other LangGraph saver directly to compile().`,
    );
  }
}

/** Reads threads sequentially and saves them concurrently, so that commits share disk syncs. */
async function copyThreads(
  report: ImportReport,
  threadIds: Iterable<string> | AsyncIterable<string>,
  { onProgress }: ImportOptions,
  prepareThread: (threadId: string) => Promise<PreparedImport | undefined>,
): Promise<void> {
  const pendingSaves: Promise<void>[] = [];
  try {
    for await (const threadId of threadIds) {
      const preparation = prepareThread(threadId);
      const pendingSave = saveThread(report, threadId, preparation).then(() =>
        onProgress?.(report),
      );
      // Prevents an unhandled rejection before `pendingSave` is awaited below.
      pendingSave.catch(() => {});
      pendingSaves.push(pendingSave);
      await preparation.catch(() => {});
      if (pendingSaves.length >= MAX_CONCURRENT_SAVES) await pendingSaves.shift();
    }
    await Promise.all(pendingSaves);
  } finally {
    await Promise.allSettled(pendingSaves);
  }
}

async function saveThread(
  report: ImportReport,
  id: string,
  preparation: Promise<PreparedImport | undefined>,
): Promise<void> {
  try {
    const preparedImport = await preparation;
    await preparedImport?.save();
    report[preparedImport ? "imported" : "unchanged"]++;
    report.checkpoints += preparedImport?.history.length ?? 0;
    if (!preparedImport?.skippedCount) return;
    const reason = "The thread's checkpoints from before LangGraph.js 1 were skipped.";
    report.problems.push({ kind: "history", id, reason });
  } catch (error) {
    report.failed++;
    report.problems.push({ kind: "thread", id, reason: getReasonOrRethrow(error) });
  }
}

async function copyStoreItems(
  report: ImportReport,
  tables: SourceTables,
  { store, onProgress }: ImportOptions,
): Promise<void> {
  if (store === undefined) return;
  for await (const result of importStoreItems(tables, store)) {
    const id = result.itemId;
    if ("error" in result) {
      report.problems.push({ kind: "item", id, reason: getReasonOrRethrow(result.error) });
    } else if (result.isCopied) {
      report.items++;
      const reason = "The item was copied without its expiry time.";
      if (result.hasExpiry) report.problems.push({ kind: "expiry", id, reason });
    }
    onProgress?.(report);
  }
}

/** Rethrows a database error, which would also fail every later thread, to abort the import. */
function getReasonOrRethrow(error: unknown): string {
  if (!(error instanceof EdgewiseError)) return `The data could not be read: ${String(error)}`;
  if (error.code.startsWith("DATABASE_")) throw error;
  return error.message;
}
