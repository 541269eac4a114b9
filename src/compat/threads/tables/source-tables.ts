/** The tables of a LangGraph SQL saver, and the queries that are the same in every dialect. */
import type { Deserializer } from "../deserializer.ts";
import type { Tuple } from "../tuple.ts";

const PAGE_SIZE = 256;

/** A read-only connection. Table and column names are already escaped for use in SQL. */
export interface SourceTables {
  /** False if the source has only the table of a store. */
  readonly hasSaver: boolean;
  readonly checkpointsTable: string;
  readonly writesTable: string;
  /** The column of `writesTable` that has the serialized value. */
  readonly valueColumn: string;
  /** The table of LangGraph's long-term store, if there is one. */
  readonly storeTable: string | undefined;
  /** Starts a transaction that reads from a consistent snapshot. */
  readonly beginStatement: string;
  /** The placeholders in `text` are `$1`, `$2` and so on. */
  query<Row>(text: string, parameters?: readonly string[]): Promise<Row[]>;
  /** Returns one result for each row. All `rows` must belong to the same thread and namespace. */
  decodeRows(rows: readonly CheckpointRow[], deserializer: Deserializer): Promise<DecodedRow[]>;
  close(): Promise<void>;
}

export interface CheckpointRow {
  readonly thread_id: string;
  readonly checkpoint_ns: string;
  readonly checkpoint_id: string;
  readonly parent_checkpoint_id: string | null;
  readonly type: string | null;
  readonly checkpoint: unknown;
  readonly metadata: unknown;
}

export type DecodedRow = Pick<Tuple, "checkpoint" | "metadata">;

export async function countThreads({ query, checkpointsTable }: SourceTables): Promise<number> {
  const [row] = await query<{ thread_count: unknown }>(
    `select count(distinct thread_id) as thread_count from ${checkpointsTable}`,
  );
  return Number(row?.thread_count);
}

export async function* listThreadIds({
  query,
  checkpointsTable,
}: SourceTables): AsyncIterable<string> {
  let cursor: string | undefined;
  while (true) {
    const rows: { thread_id: string }[] = await query(
      `select distinct thread_id from ${checkpointsTable}
       where thread_id ${cursor === undefined ? ">=" : ">"} $1 order by thread_id limit ${PAGE_SIZE}`,
      [cursor ?? ""],
    );
    for (const { thread_id } of rows) yield thread_id;
    if (rows.length < PAGE_SIZE) return;
    cursor = rows.at(-1)?.thread_id;
  }
}

/**
 * Returns a string that changes whenever LangGraph writes to the thread. It is stored with the
 * imported thread, so its columns and their order must not change.
 */
export async function getThreadFingerprint(
  { query, checkpointsTable, writesTable, valueColumn }: SourceTables,
  threadId: string,
): Promise<string> {
  const [row] = await query<object>(
    `select * from
       (select count(*) as checkpoint_count, max(checkpoint_id) as newest_id
        from ${checkpointsTable} where thread_id = $1) as checkpoint_totals,
       (select count(*) as write_count, sum(length(${valueColumn})) as write_length
        from ${writesTable} where thread_id = $1) as write_totals`,
    [threadId],
  );
  return Object.values(row ?? {}).join(" ");
}
