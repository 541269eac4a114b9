import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { StorageError } from "../../persistence/errors.ts";

/** For a thread that would not resume as it does under LangGraph. `message` must include the fix. */
export function createMigrationError(message: string): StorageError {
  return new StorageError("THREAD_NOT_CARRIED", message);
}

export function isMigrationError(error: unknown): error is StorageError {
  return error instanceof StorageError && error.code === "THREAD_NOT_CARRIED";
}

/** For an import source that is not a database of LangGraph's SQLite or Postgres saver. */
export function createInvalidSourceError(message: string, cause?: unknown): GraphValueError {
  return new GraphValueError("INVALID_IMPORT_SOURCE", message, { cause });
}
