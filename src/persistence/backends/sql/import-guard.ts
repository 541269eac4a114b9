/**
 * Rejects the use of a thread or namespace that exists only in LangGraph's tables in the same
 * database. It would otherwise start empty, and then conflict with its import.
 */
import { AsyncLocalStorage } from "node:async_hooks";
import { quote } from "../../../core/errors/format.ts";
import { StorageError } from "../../errors.ts";
import { escapeColumnText } from "./column-text.ts";
import type { SqlDatabase, TableLocation } from "./database.ts";

/** Both the threads and the store migrate to this table, in either order. */
export const CREATE_DELETIONS_TABLE = `create table if not exists edgewise_deletions (
  part text not null,
  id text not null,
  primary key (part, id)
)`;

/** Describes one of LangGraph's tables. Its SQL fragments refer to that table as `source`. */
export interface SourceTable {
  readonly part: "threads" | "store";
  /** What an id identifies, for the error message. */
  readonly subject: string;
  readonly name: string;
  /** A column that distinguishes it from an application's table with the same name. */
  readonly signatureColumn: string;
  readonly idColumn: string;
  /** Selects the rows that the import copies, and that have no counterpart in Edgewise's tables. */
  readonly unimportedCondition: string;
}

const importContext = new AsyncLocalStorage<true>();

/** Calls `action` with every guard disabled, for the importer. */
export function runAsImport<Result>(action: () => Result): Result {
  return importContext.run(true, action);
}

/** Returns the SQL equivalent of `escapeColumnText`, for text that Postgres can store. */
export function escapeColumnSql(expression: string): string {
  return `replace(${expression}, '%', '%0025')`;
}

export class ImportGuard {
  readonly #database: SqlDatabase;
  readonly #source: SourceTable;
  #tables: readonly TableLocation[] = [];

  constructor(database: SqlDatabase, source: SourceTable) {
    this.#database = database;
    this.#source = source;
  }

  /** False if the database has no such table, so that callers skip the other methods. */
  get isEnabled(): boolean {
    return this.#tables.length > 0 && !importContext.getStore();
  }

  /** Looks up LangGraph's table in the catalog. Call it once, before any other method. */
  async findTables(): Promise<void> {
    const { name, signatureColumn } = this.#source;
    const { findTablesWithColumn } = this.#database.dialect;
    this.#tables = await this.#database.query(findTablesWithColumn, [name, signatureColumn]);
  }

  /** Throws if `id`, or any id that starts with `idPrefix`, is neither imported nor deleted. */
  async assertImported(id: string, idPrefix?: string): Promise<void> {
    const { part, subject, idColumn, unimportedCondition } = this.#source;
    const prefixCondition = idPrefix === undefined ? "" : `or starts_with(${idColumn}, $2)`;
    const match = await this.#queryTables(
      (table) => `select ${idColumn} as id from ${table} as source
        where (${idColumn} = $1 ${prefixCondition}) and ${unimportedCondition}
          and not exists (select 1 from edgewise_deletions
            where part = '${part}' and id = ${escapeColumnSql(idColumn)})
        limit 1`,
      idPrefix === undefined ? [id] : [id, idPrefix],
    );
    if (match === undefined) return;
    throw new StorageError(
      "NOT_IMPORTED",
      `${subject} ${quote(match.id)} exists only in LangGraph's table ${match.table.table_name}. ` +
        `Delete it there, or import it: ${formatImportCommand(this.#database, match.table)}`,
    );
  }

  /** Records that Edgewise deletes its copy of `id`, so that `assertImported` still accepts it. */
  async recordDeletion(id: string): Promise<void> {
    const { part, idColumn } = this.#source;
    await this.#queryTables(
      (table) => `insert into edgewise_deletions (part, id) select '${part}', $2
        where exists (select 1 from ${table} as source where ${idColumn} = $1)
        on conflict do nothing`,
      [id, escapeColumnText(id)],
    );
  }

  /** Runs a statement on each table, until one returns a row. */
  async #queryTables(
    createStatement: (tableName: string) => string,
    parameters: readonly string[],
  ): Promise<{ id: string; table: TableLocation } | undefined> {
    // Postgres rejects NUL in a parameter, so no id in its tables contains one.
    if (this.#database.dialect.name === "postgres" && parameters[0]?.includes("\0"))
      return undefined;
    for (const table of this.#tables) {
      const [row] = await this.#database
        .query<{ id: string }>(createStatement(table.table_name), parameters)
        .catch(async (error) => {
          // The table may have been dropped since `findTables`.
          await this.findTables();
          if (this.#tables.some(({ table_name }) => table_name === table.table_name)) throw error;
          return [];
        });
      if (row) return { id: row.id, table };
    }
    return undefined;
  }
}

/** A Postgres URL may contain a password, so the command refers to a variable instead. */
function formatImportCommand({ path, schema }: SqlDatabase, table: TableLocation): string {
  const address = path === undefined ? '"$DATABASE_URL"' : quoteShellWord(path);
  const command = `npx edgewise import ${address} --db ${address}`;
  if (table.schema_name === null) return command;
  const schemaFlag = `--schema ${quoteShellWord(table.schema_name)}`;
  if (schema === undefined) return `${command} ${schemaFlag}`;
  // `--db` writes to the first schema on the search path.
  const searchPath = `"${schema.replaceAll('"', '""')}"`.replace(/[\s\\]/g, "\\$&");
  return `PGOPTIONS=${quoteShellWord(`-c search_path=${searchPath}`)} ${command} ${schemaFlag}`;
}

function quoteShellWord(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
