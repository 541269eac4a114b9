import { randomUUID } from "node:crypto";
import { mkdtempSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Checkpointer } from "edgewise";

export type SideName = "edgewise" | "peer";
export type Backend = "memory" | "SQLite" | "Postgres";

export interface Shared {
  readonly directory: string;
  readonly postgresUrl: string | undefined;
}

/** Initially empty storage. Each `open` creates a saver with its own connection and cache. */
export interface Storage {
  open(): Promise<{ checkpointer: Checkpointer; close(): unknown }>;
  /** Returns the total size of the database files. */
  getSize(): number;
}

export function createStorage(side: SideName, backend: Backend, shared: Shared): Storage {
  const directory = mkdtempSync(join(shared.directory, "row-"));
  const target = {
    file: join(directory, "threads.db"),
    url: shared.postgresUrl,
    schema: createSchemaName(),
  };
  return {
    open: () => (side === "edgewise" ? openEdgewiseSaver : openLangGraphSaver)(backend, target),
    getSize: () =>
      readdirSync(directory).reduce((sum, name) => sum + statSync(join(directory, name)).size, 0),
  };
}

export const createSchemaName = (): string => `bench_${randomUUID().slice(0, 8)}`;

interface Target {
  readonly file: string;
  readonly url: string | undefined;
  readonly schema: string;
}

async function openEdgewiseSaver(backend: Backend, { file, url, schema }: Target) {
  if (backend === "memory") {
    return { checkpointer: new (await import("edgewise")).MemorySaver(), close() {} };
  }
  const saver =
    backend === "SQLite"
      ? (await import("edgewise/sqlite")).SqliteSaver.fromConnString(file)
      : (await import("edgewise/postgres")).PostgresSaver.fromConnString(url as string, { schema });
  await saver.setup();
  return { checkpointer: saver, close: () => saver.end() };
}

async function openLangGraphSaver(backend: Backend, { file, url, schema }: Target) {
  if (backend === "memory") {
    const { MemorySaver } = await import("@langchain/langgraph");
    return { checkpointer: new MemorySaver() as never, close() {} };
  }
  if (backend === "SQLite") {
    const { SqliteSaver } = await import("@langchain/langgraph-checkpoint-sqlite");
    const saver = SqliteSaver.fromConnString(file);
    // Creates the tables, so that no row times that.
    await saver.getTuple({ configurable: { thread_id: "none" } });
    return { checkpointer: saver as never, close: () => saver.db.close() };
  }
  const { PostgresSaver } = await import("@langchain/langgraph-checkpoint-postgres");
  const saver = PostgresSaver.fromConnString(url as string, { schema });
  await saver.setup();
  return { checkpointer: saver as never, close: () => saver.end() };
}
