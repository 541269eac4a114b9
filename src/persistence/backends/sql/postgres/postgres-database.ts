import { hash } from "node:crypto";
import pg from "pg";
import { GraphValueError } from "../../../../core/errors/graph-errors.ts";
import {
  createDatabaseClosedError,
  createDatabaseFailedError,
  type GuardedWrite,
  MAX_PREPARED_STATEMENTS,
  type SqlDatabase,
  type SqlDialect,
  type SqlParameter,
} from "../database.ts";

/** The subset of `pg.Pool` that Edgewise calls. */
export interface PostgresPool {
  query(query: Query & { values?: SqlParameter[] }): Promise<{ rows: unknown[] }>;
  end(): Promise<void>;
}

interface Query {
  readonly text: string;
  readonly name?: string;
}

export interface PostgresOptions {
  /** The schema of the tables, created if missing. Defaults to the first on the search path. */
  readonly schema?: string | undefined;
  /** False for a connection pooler that does not support prepared statements. */
  readonly prepare?: boolean | undefined;
}

const DATABASE_LABEL = "The Postgres database";
const CONNECT_TIMEOUT_MS = 30_000;
/** The key of the advisory lock that serializes schema changes: "edgewise" in ASCII. */
const SCHEMA_LOCK_KEY = 0x6564676577697365n;

const QUOTED_TEXT_OR_TABLE_PREFIX = /"[^"]*"|'[^']*'|\bedgewise_/g;

/** A Postgres database. Each query or write is one round trip. */
export class PostgresDatabase implements SqlDatabase {
  readonly dialect: SqlDialect;
  readonly pool: PostgresPool;
  /** Undefined if the caller supplied the pool, and so is responsible for ending it. */
  readonly url: string | undefined;
  readonly schema: string | undefined;
  readonly #usesPreparedStatements: boolean;
  readonly #queryCache = new Map<string | GuardedWrite, Query>();
  #endPromise: Promise<void> | undefined;

  constructor(source: string | PostgresPool, { schema, prepare = true }: PostgresOptions = {}) {
    if (!source || (typeof source !== "string" && typeof source.query !== "function")) {
      throw new GraphValueError(
        "INVALID_OPTION",
        "The first argument must be a Postgres connection string or a pg.Pool.",
      );
    }
    this.url = typeof source === "string" ? source : undefined;
    this.pool = typeof source === "string" ? createPool(source) : source;
    this.schema = schema;
    this.#usesPreparedStatements = prepare;
    this.dialect = createDialect(schema);
  }

  query<Row>(text: string, parameters: readonly SqlParameter[] = []): Promise<Row[]> {
    return this.#execute(this.#queryCache.get(text) ?? this.#createQuery(text, text), parameters);
  }

  async write(write: GuardedWrite, parameters: readonly SqlParameter[]): Promise<boolean> {
    const query = this.#queryCache.get(write) ?? this.#createQuery(write, toSingleStatement(write));
    return (await this.#execute(query, parameters)).length > 0;
  }

  async alter(statements: readonly string[]): Promise<void> {
    const script = [`select pg_advisory_xact_lock(${SCHEMA_LOCK_KEY})`];
    if (this.schema !== undefined) {
      const name = pg.escapeIdentifier(this.schema);
      // `create schema if not exists` requires the CREATE privilege even if the schema exists.
      const schemaRows = await this.query("select 1 from pg_namespace where nspname = $1", [
        this.schema,
      ]);
      if (schemaRows.length === 0) script.push(`create schema if not exists ${name}`);
      script.push(`set local search_path = ${name}`);
    }
    // Statements in one simple query, which has no parameters, run in one transaction.
    await this.#execute({ text: [...script, ...statements].join(";\n") }, []);
  }

  /** A no-op: with the server's default `synchronous_commit`, each commit is already synced. */
  async sync(): Promise<void> {}

  end(): Promise<void> {
    this.#endPromise ??= this.url === undefined ? Promise.resolve() : this.pool.end();
    return this.#endPromise;
  }

  /** Qualifies the table names with the schema, and caches the query under `cacheKey`. */
  #createQuery(cacheKey: string | GuardedWrite, unqualifiedText: string): Query {
    const qualifier = this.schema === undefined ? "" : `${pg.escapeIdentifier(this.schema)}.`;
    const text = unqualifiedText.replace(QUOTED_TEXT_OR_TABLE_PREFIX, (match) =>
      match === "edgewise_" ? qualifier + match : match,
    );
    if (this.#queryCache.size >= MAX_PREPARED_STATEMENTS) return { text };
    // The name derives from the text, because other instances may share the pool's connections.
    const name = `edgewise_${hash("sha256", text).slice(0, 24)}`;
    const query = this.#usesPreparedStatements ? { text, name } : { text };
    this.#queryCache.set(cacheKey, query);
    return query;
  }

  async #execute<Row>(query: Query, parameters: readonly SqlParameter[]): Promise<Row[]> {
    if (this.#endPromise) throw createDatabaseClosedError(DATABASE_LABEL);
    try {
      const { rows } = await this.pool.query({ ...query, values: parameters as SqlParameter[] });
      return rows as Row[];
    } catch (error) {
      throw createDatabaseFailedError(DATABASE_LABEL, error);
    }
  }
}

function createPool(connectionString: string): PostgresPool {
  const pool = new pg.Pool({
    connectionString,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    // With the system default, a query would wait two hours for an unreachable server.
    keepAliveInitialDelayMillis: 10_000,
    allowExitOnIdle: true,
  });
  // The pool discards a broken idle connection. An unhandled "error" event would end the process.
  return pool.on("error", () => {});
}

function toSingleStatement({ guard, effects }: GuardedWrite): string {
  const effectClauses = effects.map(
    (effect, index) => `, effect${index} as (${effect} and exists (select from guard))`,
  );
  return `with guard as (${guard})${effectClauses.join("")} select from guard`;
}

function createDialect(schema: string | undefined): SqlDialect {
  const schemaName = schema === undefined ? "current_schema()" : pg.escapeLiteral(schema);
  return {
    name: "postgres",
    now: "floor(date_part('epoch', statement_timestamp()) * 1000)",
    serial: "bigint generated always as identity",
    bytewiseText: 'text collate "C"',
    lockRows: "for share",
    findMigrationsTable: `select 1 from pg_tables
      where schemaname = ${schemaName} and tablename = 'edgewise_migrations'`,
    // LangGraph's default schema is `public`, whatever the search path.
    findTablesWithColumn: `select format('%I.%I', nspname, relname) as table_name, nspname as schema_name
      from pg_class join pg_namespace on pg_namespace.oid = relnamespace
      join pg_attribute on attrelid = pg_class.oid
      where relname = $1 and attname = $2 and nspname in (${schemaName}, 'public')
        and has_schema_privilege(relnamespace, 'usage') and has_table_privilege(attrelid, 'select')`,
    expandJsonArray: (parameter) => `jsonb_array_elements(${parameter}::jsonb)`,
  };
}
