import { StorageError } from "../../errors.ts";

/** A string must contain no NUL and no lone surrogate: see `escapeColumnText`. */
export type SqlParameter = string | number | null;

/** The SQL fragments that differ between SQLite and Postgres. */
export interface SqlDialect {
  readonly name: "sqlite" | "postgres";
  /** Milliseconds since the epoch by the database's clock, which all clients share. */
  readonly now: string;
  /** The type of an auto-incrementing column. It may have no index. */
  readonly serial: string;
  /** The type of text that sorts by its bytes. */
  readonly bytewiseText: string;
  /** The suffix of a `select` that locks its rows against changes until the transaction ends. */
  readonly lockRows: string;
  /** A query that returns a row if the table `edgewise_migrations` exists. */
  readonly findMigrationsTable: string;
  /** A query for the `TableLocation`s of the readable tables named `$1` that have a column `$2`. */
  readonly findTablesWithColumn: string;
  /** Returns a table expression with one row, in column `value`, per item of a JSON array. */
  expandJsonArray(parameter: string): string;
}

export interface TableLocation {
  /** Qualified and quoted for use in a statement. */
  readonly table_name: string;
  /** Null on SQLite. */
  readonly schema_name: string | null;
}

/** Statements that are applied atomically. They share one parameter list. */
export interface GuardedWrite {
  /** A `select`, or a write with `returning`. The effects run only if it returns a row. */
  readonly guard: string;
  /** Each ends in a `where` clause with no top-level `or`. No two may change the same row. */
  readonly effects: readonly string[];
  /** Whether this write and all earlier ones must be synced to disk before it returns. */
  readonly sync: boolean;
}

/**
 * A SQLite or Postgres database, connected on first use. No transaction outlasts a call, so a
 * client that waits or stalls between calls holds no lock. Parameters are `$1`, `$2` and so on,
 * and the name of every table starts with `edgewise_`.
 */
export interface SqlDatabase {
  readonly dialect: SqlDialect;
  /** On SQLite: the database's file. */
  readonly path?: string;
  /** On Postgres: the schema of the tables, unless it is the first on the search path. */
  readonly schema?: string | undefined;
  /** Executes one statement in its own transaction. */
  query<Row>(text: string, parameters?: readonly SqlParameter[]): Promise<Row[]>;
  /** Returns whether the guard matched a row. `write` is a cache key, so reuse the same object. */
  write(write: GuardedWrite, parameters: readonly SqlParameter[]): Promise<boolean>;
  /** Changes the schema in one transaction, serialized with all other schema changes. */
  alter(statements: readonly string[]): Promise<void>;
  /** Resolves once all earlier writes are synced to disk. */
  sync(): Promise<void>;
  end(): Promise<void>;
}

/** Bounds the statement cache, since callers may generate any number of distinct statements. */
export const MAX_PREPARED_STATEMENTS = 256;

/** `databaseLabel` identifies the database in the message, and must contain no password. */
export function createDatabaseFailedError(databaseLabel: string, cause: unknown): StorageError {
  if (cause instanceof StorageError) return cause;
  const { message, code } = cause as NodeJS.ErrnoException;
  return new StorageError(
    "DATABASE_FAILED",
    `${databaseLabel} failed: ${message || code}. Earlier commits are intact. Retry once the database is available.`,
    { cause },
  );
}

export function createDatabaseClosedError(databaseLabel: string): StorageError {
  return new StorageError(
    "DATABASE_CLOSED",
    `${databaseLabel} was used after end(). Await all pending calls before calling end().`,
  );
}
