import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { getErrorMessage } from "../core/errors/format.ts";
import {
  type DatabaseAddress,
  openDatabase,
  parseDatabaseAddress,
} from "../persistence/backends/sql/open-database.ts";
import type { SqlSaver } from "../persistence/backends/sql/sql-saver.ts";
import type { Checkpointer } from "../persistence/checkpointer.ts";
import type { ThreadInfo, ThreadQuery } from "../persistence/log/backend.ts";
import type { BaseStore } from "../runtime/base-store.ts";
import { createFileError, UsageError } from "./errors.ts";
import { formatFilePath } from "./terminal/text.ts";

const DEFAULT_DIRECTORY = ".edgewise";

/** Parses `--db`. Its default comes from `EDGEWISE_DB`, so call this after loading `.env`. */
export function resolveDatabaseAddress(dbOption: string | undefined): DatabaseAddress {
  const address = dbOption ?? (process.env.EDGEWISE_DB || join(DEFAULT_DIRECTORY, "threads.db"));
  try {
    return parseDatabaseAddress(address, "--db");
  } catch (error) {
    throw new UsageError(getErrorMessage(error));
  }
}

/** Creates the directory of a SQLite file. The default directory also gets a .gitignore. */
export function createDatabaseDirectory(address: DatabaseAddress): void {
  if (address.kind !== "sqlite") return;
  const directory = dirname(address.path);
  try {
    const createdPath = mkdirSync(directory, { recursive: true });
    if (createdPath === resolve(DEFAULT_DIRECTORY))
      writeFileSync(join(directory, ".gitignore"), "*\n");
  } catch (error) {
    throw createFileError("create", directory, error);
  }
}

/** Opens the database for the duration of `action`. A missing SQLite file requires `create`. */
export async function withDatabase<Result>(
  dbOption: string | undefined,
  { create }: { readonly create: boolean },
  action: (saver: SqlSaver, store: BaseStore) => Promise<Result>,
): Promise<Result> {
  const address = resolveDatabaseAddress(dbOption);
  if (create) createDatabaseDirectory(address);
  else if (address.kind === "sqlite" && !existsSync(address.path)) {
    const fix = "Specify one with --db, or create a thread with: edgewise run FILE --thread ID";
    throw new UsageError(`There is no database at ${formatFilePath(address.path)}. ${fix}`);
  }
  const { SqlStore } = await import("../persistence/backends/sql/sql-store.ts");
  const { SqlSaver } = await import("../persistence/backends/sql/sql-saver.ts");
  await using saver = new SqlSaver(await openDatabase(address));
  return await action(saver, new SqlStore(saver.database));
}

/** Lists every match in one query, because concurrent runs would reorder threads between pages. */
export function listAllThreads(saver: Checkpointer, query: ThreadQuery): Promise<ThreadInfo[]> {
  return saver.listThreads({ ...query, limit: 2 ** 31 - 1 });
}
