import { quote } from "../../../core/errors/format.ts";
import { isPlainObject } from "../../../core/values/plain-object.ts";
import type { Operation } from "../../../runtime/base-store.ts";
import { assertShape } from "../../codec/assertions.ts";
import { decodeValue, encodeValue } from "../../codec/tagged-json.ts";
import { createUnreadableError } from "../../errors.ts";
import { getLiteralPrefix } from "../../store/list-namespaces.ts";
import {
  getPrefixUpperBound,
  type ScanHints,
  type StoreBackend,
  type StoreContent,
  type StoreEntry,
  toNamespaceLabels,
} from "../../store/store-backend.ts";
import {
  addChecksum,
  escapeColumnText,
  unescapeColumnText,
  verifyChecksum,
} from "./column-text.ts";
import type { SqlDatabase, SqlDialect, SqlParameter } from "./database.ts";
import {
  CREATE_DELETIONS_TABLE,
  escapeColumnSql,
  ImportGuard,
  type SourceTable,
} from "./import-guard.ts";
import { type Migrations, memoizeSetup, migrate } from "./migrate.ts";

export function createStoreMigrations({ serial, bytewiseText }: SqlDialect): Migrations {
  return [
    [
      `create table edgewise_items (
        arrival ${serial},
        path ${bytewiseText} not null,
        key ${bytewiseText} not null,
        created_at double precision not null,
        updated_at double precision not null,
        value text not null,
        vectors text,
        unique (path, key)
      )`,
      "create index edgewise_items_in_order on edgewise_items (path, arrival)",
    ],
    [CREATE_DELETIONS_TABLE],
  ];
}

/** The table of LangGraph's PostgresStore, which joins a namespace's labels with ":". */
const LANGGRAPH_ITEMS: SourceTable = {
  part: "store",
  subject: "Namespace",
  name: "store",
  signatureColumn: "namespace_path",
  idColumn: "source.namespace_path",
  unimportedCondition: `(source.expires_at is null or source.expires_at > now())
    and not exists (select 1 from edgewise_items
      where path = replace(${escapeColumnSql("source.namespace_path")}, ':', '.') || '.')`,
};

interface ItemRow {
  readonly arrival: number | string;
  readonly path: string;
  readonly key: string;
  readonly created_at: number;
  readonly updated_at: number;
  readonly value: string;
  readonly vectors?: string | null;
}

const COLUMNS = "arrival, path, key, created_at, updated_at, value";
const MAX_PAGE_SIZE = 1000;

/** Stores items in the table `edgewise_items`, which it creates on first use. */
export class SqlStoreBackend implements StoreBackend {
  readonly setup: () => Promise<void>;
  readonly #database: SqlDatabase;
  readonly #importGuard: ImportGuard;

  constructor(database: SqlDatabase) {
    this.#database = database;
    this.#importGuard = new ImportGuard(database, LANGGRAPH_ITEMS);
    this.setup = memoizeSetup(async () => {
      await migrate(database, "store", createStoreMigrations(database.dialect));
      if (database.dialect.name === "postgres") await this.#importGuard.findTables();
    });
  }

  async beforeBatch(operations: readonly Operation[]): Promise<void> {
    await this.setup();
    const guard = this.#importGuard;
    if (!guard.isEnabled) return;
    for (const operation of operations) {
      if ("namespace" in operation) {
        const id = operation.namespace.join(":");
        await guard.assertImported(id);
        if ("value" in operation && operation.value === null) await guard.recordDeletion(id);
      } else {
        const labels =
          "namespacePrefix" in operation
            ? operation.namespacePrefix
            : getLiteralPrefix(operation.matchConditions);
        const id = labels.join(":");
        await guard.assertImported(id, id && `${id}:`);
      }
    }
  }

  async get(path: string, key: string): Promise<StoreEntry | undefined> {
    const text = `select ${COLUMNS} from edgewise_items where path = $1 and key = $2`;
    const [row] = await this.#query(text, [escapeColumnText(path), escapeColumnText(key)]);
    return row && toEntry(row);
  }

  async put(path: string, key: string, { value, vectors }: StoreContent): Promise<void> {
    await this.#query(
      `insert into edgewise_items (path, key, created_at, updated_at, value, vectors)
      values ($1, $2, $3, $3, $4, $5)
      on conflict (path, key) do update set
        updated_at = excluded.updated_at, value = excluded.value, vectors = excluded.vectors`,
      [
        escapeColumnText(path),
        escapeColumnText(key),
        Date.now(),
        addChecksum(encodeValue(value)),
        packVectors(vectors),
      ],
    );
  }

  async delete(path: string, key: string): Promise<void> {
    const text = "delete from edgewise_items where path = $1 and key = $2";
    await this.#query(text, [escapeColumnText(path), escapeColumnText(key)]);
  }

  async scan(
    prefix: string,
    { expectedCount, needsVectors }: ScanHints,
    visit: (entry: StoreEntry) => boolean,
  ): Promise<void> {
    const lowerBound = escapeColumnText(prefix);
    const upperBound = prefix ? [getPrefixUpperBound(lowerBound)] : [];
    const text = `select ${COLUMNS}${needsVectors ? ", vectors" : ""} from edgewise_items
      where (path, arrival) > ($1, $2) ${prefix ? "and path < $4" : ""}
      order by path, arrival limit cast($3 as integer)`;
    let cursor: SqlParameter[] = [lowerBound, 0];
    for (let rowCount = expectedCount; ; rowCount *= 4) {
      const pageSize = Math.min(rowCount, MAX_PAGE_SIZE);
      const rows = await this.#query(text, [...cursor, pageSize, ...upperBound]);
      if (!rows.every((row) => visit(toEntry(row))) || rows.length < pageSize) return;
      const lastRow = rows.at(-1) as ItemRow;
      cursor = [lastRow.path, lastRow.arrival];
    }
  }

  async listPaths(prefix: string): Promise<string[]> {
    const lowerBound = escapeColumnText(prefix);
    const text = `select distinct path from edgewise_items ${prefix && "where path >= $1 and path < $2"}`;
    const rows = await this.#query(
      text,
      prefix ? [lowerBound, getPrefixUpperBound(lowerBound)] : [],
    );
    return rows.map(({ path }) => unescapeColumnText(path));
  }

  sync(): Promise<void> {
    return this.#database.sync();
  }

  async #query(text: string, parameters: SqlParameter[]): Promise<ItemRow[]> {
    await this.setup();
    return this.#database.query<ItemRow>(text, parameters);
  }
}

function toEntry(row: ItemRow): StoreEntry {
  const [path, key] = [unescapeColumnText(row.path), unescapeColumnText(row.key)];
  try {
    const value = decodeValue(verifyChecksum(row.value));
    assertShape(isPlainObject(value));
    const vectors = row.vectors ? unpackVectors(row.vectors) : [];
    return { path, key, value, vectors, createdAt: row.created_at, updatedAt: row.updated_at };
  } catch (error) {
    throw createUnreadableError(
      `Item ${quote(key)} of namespace ${JSON.stringify(toNamespaceLabels(path))}`,
      error,
    );
  }
}

function packVectors(vectors: readonly Float32Array[]): string | null {
  return vectors.map(({ buffer }) => new Uint8Array(buffer).toBase64()).join() || null;
}

function unpackVectors(packed: string): Float32Array[] {
  return packed.split(",").map((base64) => new Float32Array(Uint8Array.fromBase64(base64).buffer));
}
