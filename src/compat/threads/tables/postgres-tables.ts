import pg from "pg";
import { quote } from "../../../core/errors/format.ts";
import { createDatabaseFailedError } from "../../../persistence/backends/sql/database.ts";
import type { Deserializer, SerializedData } from "../deserializer.ts";
import { createInvalidSourceError } from "../errors.ts";
import type { StoredCheckpoint, StoredMetadata } from "../tuple.ts";
import type { CheckpointRow, DecodedRow, SourceTables } from "./source-tables.ts";

const CONNECT_TIMEOUT_MS = 30_000;

interface BlobRow {
  readonly channel: string;
  readonly version: string;
  readonly type: string;
  readonly blob: SerializedData;
}

/** Opens the tables of LangGraph's PostgresSaver, which stores each channel version in its own row. */
export async function openPostgresTables(
  connectionString: string,
  schema: string,
  { requiresSaver }: { readonly requiresSaver: boolean },
): Promise<SourceTables> {
  const client = new pg.Client({ connectionString, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  // An "error" event without a listener would crash the process. The next query reports the failure.
  client.on("error", () => {});
  const query = async <Row>(text: string, parameters: readonly string[] = []): Promise<Row[]> =>
    (await client.query(text, [...parameters]).catch(throwDatabaseError)).rows as Row[];
  const qualifyTable = (name: string): string => `${pg.escapeIdentifier(schema)}.${name}`;
  try {
    await client.connect().catch(throwDatabaseError);
    const tableNames = await findLangGraphTables(query, schema, requiresSaver);
    return {
      hasSaver: tableNames.has("checkpoint_blobs"),
      checkpointsTable: qualifyTable("checkpoints"),
      writesTable: qualifyTable("checkpoint_writes"),
      valueColumn: "blob",
      storeTable: tableNames.has("store_migrations") ? qualifyTable("store") : undefined,
      beginStatement: "begin isolation level repeatable read read only",
      query,
      decodeRows: (rows, deserializer) =>
        loadChannelValues(query, qualifyTable("checkpoint_blobs"), rows, deserializer),
      close: () => client.end(),
    };
  } catch (error) {
    await client.end();
    throw error;
  }
}

function throwDatabaseError(cause: unknown): never {
  throw createDatabaseFailedError("The Postgres database to import from", cause);
}

/** Returns the tables in `schema` that identify a saver or a store. Throws if it lacks them. */
async function findLangGraphTables(
  query: SourceTables["query"],
  schema: string,
  requiresSaver: boolean,
): Promise<Set<string>> {
  const rows = await query<{ schemaname: string; tablename: string }>(
    "select schemaname, tablename from pg_tables where tablename in ('checkpoint_blobs', 'store_migrations')",
  );
  const tableNames = new Set(
    rows.filter((row) => row.schemaname === schema).map((row) => row.tablename),
  );
  if (requiresSaver ? tableNames.has("checkpoint_blobs") : tableNames.size > 0) return tableNames;
  const otherSchema = rows.find((row) => row.tablename === "checkpoint_blobs")?.schemaname;
  throw createInvalidSourceError(
    `The schema ${quote(schema)} has no tables of LangGraph's PostgresSaver. ` +
      (otherSchema
        ? `They are in ${quote(otherSchema)}: specify that as the schema.`
        : "No other schema has them either."),
  );
}

/** Completes the `channel_values` of `rows` from `blobsTable`, in one query. */
async function loadChannelValues(
  query: SourceTables["query"],
  blobsTable: string,
  rows: readonly CheckpointRow[],
  deserializer: Deserializer,
): Promise<DecodedRow[]> {
  const [firstRow] = rows;
  if (firstRow === undefined) return [];
  const blobKeys = new Set(rows.flatMap(listBlobKeys).map(([, blobKey]) => blobKey));
  const blobRows = await query<BlobRow>(
    `select channel, version, type, blob from jsonb_array_elements($3::jsonb) as blob_key
     join ${blobsTable} on thread_id = $1 and checkpoint_ns = $2
       and channel = blob_key ->> 0 and version = blob_key ->> 1
     where type <> 'empty'`,
    [firstRow.thread_id, firstRow.checkpoint_ns, `[${[...blobKeys]}]`],
  );
  const valuesByBlobKey = new Map<string, unknown>();
  for (const { channel, version, type, blob } of blobRows) {
    valuesByBlobKey.set(
      JSON.stringify([channel, version]),
      await deserializer.deserialize(type, blob),
    );
  }
  return rows.map((row) => {
    const checkpoint = row.checkpoint as StoredCheckpoint;
    const blobEntries = listBlobKeys(row)
      .filter(([, blobKey]) => valuesByBlobKey.has(blobKey))
      .map(([channel, blobKey]) => [channel, valuesByBlobKey.get(blobKey)]);
    const channel_values = { ...checkpoint.channel_values, ...Object.fromEntries(blobEntries) };
    return {
      checkpoint: { ...checkpoint, channel_values },
      metadata: row.metadata as StoredMetadata,
    };
  });
}

/** A blob key is the JSON text of `[channel, version]`. */
function listBlobKeys({ checkpoint }: CheckpointRow): [channel: string, blobKey: string][] {
  return Object.entries((checkpoint as StoredCheckpoint).channel_versions ?? {}).map(
    ([channel, version]) => [channel, JSON.stringify([channel, String(version)])],
  );
}
