import { resolve } from "node:path";
import { quote } from "../../../../core/errors/format.ts";
import { GraphValueError } from "../../../../core/errors/graph-errors.ts";
import type { MaybePromise } from "../../../log/backend.ts";
import {
  createDatabaseClosedError,
  createDatabaseFailedError,
  type GuardedWrite,
  type SqlDatabase,
  type SqlDialect,
  type SqlParameter,
} from "../database.ts";
import { CommitGroup } from "./commit-group.ts";
import { SqliteConnection } from "./sqlite-connection.ts";
import { WalSyncer } from "./wal-syncer.ts";

const SQLITE_DIALECT: SqlDialect = {
  name: "sqlite",
  now: "round(unixepoch('subsec') * 1000)",
  serial: "integer primary key",
  bytewiseText: "text",
  // A write transaction locks the whole database.
  lockRows: "",
  findMigrationsTable: "select 1 from sqlite_master where name = 'edgewise_migrations'",
  findTablesWithColumn:
    "select $1 as table_name, null as schema_name from pragma_table_info($1) where name = $2",
  expandJsonArray: (parameter) => `json_each(${parameter})`,
};

export interface SqliteOptions {
  /** Defers each write to a commit shared by the event loop iteration. Suits many concurrent runs. */
  readonly groupCommits?: boolean | undefined;
}

/** A SQLite file in WAL mode, which the processes of one machine can share. */
export class SqliteDatabase implements SqlDatabase {
  readonly dialect = SQLITE_DIALECT;
  /** An absolute path, or `":memory:"`. */
  readonly path: string;
  readonly #label: string;
  readonly #commitGroup: CommitGroup | undefined;
  readonly #singleStatements = new WeakMap<GuardedWrite, string | undefined>();
  #connection: SqliteConnection | undefined;
  #walSyncer: WalSyncer | undefined;
  #isEnded = false;

  constructor(path: string, { groupCommits = false }: SqliteOptions = {}) {
    if (typeof path !== "string" || path === "" || /^(file:|\w{2,}:\/\/)/.test(path)) {
      throw new GraphValueError(
        "INVALID_OPTION",
        'The path of a SQLite database must be a file path or ":memory:", not a URL or an empty string.',
      );
    }
    this.path = path === ":memory:" ? path : resolve(path);
    this.#label = `The SQLite database ${quote(this.path)}`;
    if (groupCommits) {
      this.#commitGroup = new CommitGroup((callback) => this.#connect().runInTransaction(callback));
    }
  }

  async query<Row>(text: string, parameters: readonly SqlParameter[] = []): Promise<Row[]> {
    const execute = (): Row[] => this.#connect().query(text, parameters);
    try {
      return isSelect(text) ? execute() : await this.#commit(execute);
    } catch (error) {
      this.#throwFailure(error);
    }
  }

  async write(write: GuardedWrite, parameters: readonly SqlParameter[]): Promise<boolean> {
    let isApplied: boolean;
    try {
      isApplied =
        (!this.#commitGroup && this.#trySingleStatement(write, parameters)) ||
        (await this.#commit(() => this.#runGuardAndEffects(write, parameters)));
    } catch (error) {
      this.#throwFailure(error);
    }
    if (isApplied && write.sync) await this.sync();
    return isApplied;
  }

  async alter(statements: readonly string[]): Promise<void> {
    try {
      const connection = this.#connect();
      connection.runInTransaction(() => connection.exec(statements.join(";\n")));
    } catch (error) {
      this.#throwFailure(error);
    }
  }

  async sync(): Promise<void> {
    try {
      this.#connect();
      await this.#walSyncer?.sync();
    } catch (error) {
      this.#throwFailure(error);
    }
  }

  /** Closing the last connection to a file moves the WAL's content into it, and deletes the WAL. */
  async end(): Promise<void> {
    const connection = this.#connection;
    this.#isEnded = true;
    this.#connection = undefined;
    try {
      await this.#walSyncer?.close();
    } catch (error) {
      this.#throwFailure(error);
    } finally {
      connection?.close();
    }
  }

  /**
   * The fast path: one autocommit statement. False is inconclusive, since either the guard failed or
   * the effect matched no row.
   */
  #trySingleStatement(write: GuardedWrite, parameters: readonly SqlParameter[]): boolean {
    const text = this.#singleStatements.getOrInsertComputed(write, toSingleStatement);
    return text !== undefined && this.#connect().run(text, parameters) > 0;
  }

  #runGuardAndEffects(write: GuardedWrite, parameters: readonly SqlParameter[]): boolean {
    const connection = this.#connect();
    if (connection.query(write.guard, parameters).length === 0) return false;
    for (const effect of write.effects) connection.run(effect, parameters);
    return true;
  }

  #commit<Result>(execute: () => Result): MaybePromise<Result> {
    return this.#commitGroup?.add(execute) ?? this.#connect().runInTransaction(execute);
  }

  #connect(): SqliteConnection {
    if (this.#connection) return this.#connection;
    if (this.#isEnded) throw createDatabaseClosedError(this.#label);
    this.#connection = new SqliteConnection(this.path);
    const { location } = this.#connection;
    if (location) this.#walSyncer = new WalSyncer(location);
    return this.#connection;
  }

  #throwFailure(cause: unknown): never {
    throw createDatabaseFailedError(this.#label, cause);
  }
}

function isSelect(text: string): boolean {
  return /^\s*select\b/i.test(text);
}

/** Returns the write as one statement, if it has a read-only guard and exactly one effect. */
function toSingleStatement({ guard, effects }: GuardedWrite): string | undefined {
  return effects.length === 1 && isSelect(guard)
    ? `${effects[0]} and exists (${guard})`
    : undefined;
}
