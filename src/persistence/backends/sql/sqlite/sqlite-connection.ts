import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync, type StatementSync } from "node:sqlite";
import { MAX_PREPARED_STATEMENTS, type SqlParameter } from "../database.ts";

/** How long a statement waits for another process's lock. */
const BUSY_TIMEOUT_MS = 10_000;
const SQLITE_BUSY = 5;

interface PreparedStatement {
  readonly statement: StatementSync;
  /** The highest parameter number in the statement. `node:sqlite` throws on surplus parameters. */
  readonly parameterCount: number;
}

/** A synchronous SQLite connection that caches its statements and takes `$1`-style parameters. */
export class SqliteConnection {
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, PreparedStatement>();

  /** Unless `readOnly` is set, creates the file and its directory, and enables WAL mode. */
  constructor(path: string, { readOnly = false } = {}) {
    if (!readOnly) mkdirSync(dirname(path), { recursive: true });
    this.#database = new DatabaseSync(path, { readOnly, timeout: BUSY_TIMEOUT_MS });
    try {
      if (!readOnly) this.#configureForWriting();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** The file's path with symbolic links resolved, or null for an in-memory database. */
  get location(): string | null {
    return this.#database.location();
  }

  /** Executes one or more statements that take no parameters. */
  exec(text: string): void {
    this.#database.exec(text);
  }

  /** Executes a statement and returns its rows. */
  query<Row>(text: string, parameters: readonly SqlParameter[] = []): Row[] {
    const { statement, parameterCount } = this.#prepare(text);
    return statement.all(...parameters.slice(0, parameterCount)) as Row[];
  }

  /** Executes a statement and returns the number of rows that it changed. */
  run(text: string, parameters: readonly SqlParameter[]): number {
    const { statement, parameterCount } = this.#prepare(text);
    return Number(statement.run(...parameters.slice(0, parameterCount)).changes);
  }

  /** Calls `callback` in a write transaction, which is rolled back if it throws. */
  runInTransaction<Result>(callback: () => Result): Result {
    this.exec("begin immediate");
    try {
      const result = callback();
      this.exec("commit");
      return result;
    } catch (error) {
      // SQLite has already rolled back after some errors, such as a full disk.
      if (this.#database.isTransaction) this.exec("rollback");
      throw error;
    }
  }

  close(): void {
    this.#database.close();
  }

  #prepare(text: string): PreparedStatement {
    let prepared = this.#statements.get(text);
    if (prepared === undefined) {
      let parameterCount = 0;
      const sqliteText = text.replace(/\$(\d+)/g, (_, digits: string) => {
        parameterCount = Math.max(parameterCount, Number(digits));
        return `?${digits}`;
      });
      prepared = { statement: this.#database.prepare(sqliteText), parameterCount };
      if (this.#statements.size >= MAX_PREPARED_STATEMENTS) this.#statements.clear();
      this.#statements.set(text, prepared);
    }
    return prepared;
  }

  #configureForWriting(): void {
    // Without `fullfsync`, macOS leaves synced data in the drive's cache.
    this.exec("pragma fullfsync = on");
    // Applies to a new file only. With typical messages, 4 kB pages are one third empty.
    this.exec("pragma page_size = 8192");
    this.#enableWal();
    // Commits survive a process crash. `WalSyncer` makes them survive a power loss.
    this.exec("pragma synchronous = normal");
  }

  /** If two processes change the journal mode at once, SQLite fails one despite its busy timeout. */
  #enableWal(): void {
    const deadline = performance.now() + BUSY_TIMEOUT_MS;
    while (true) {
      try {
        this.exec("pragma journal_mode = wal");
        return;
      } catch (error) {
        if (!isBusyError(error) || performance.now() > deadline) throw error;
      }
    }
  }
}

/** `errcode` is an extended result code, whose low byte is the primary code. */
function isBusyError(error: unknown): boolean {
  return ((error as { errcode: number }).errcode & 0xff) === SQLITE_BUSY;
}
