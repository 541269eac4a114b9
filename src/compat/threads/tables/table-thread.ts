import { Deserializer, type SerializedData } from "../deserializer.ts";
import type { PendingWrite, Tuple, TupleSource } from "../tuple.ts";
import type { CheckpointRow, SourceTables } from "./source-tables.ts";

/** The number of checkpoints per query. It is small because each may contain the whole state. */
const PAGE_SIZE = 32;

interface WriteRow {
  readonly checkpoint_id: string;
  readonly task_id: string;
  readonly channel: string;
  readonly type: string | null;
  readonly data: SerializedData;
}

/** Reads one thread from LangGraph's tables, caching one page of tuples per namespace. */
export class TableThread implements TupleSource {
  /** The ids in each namespace, oldest first. */
  readonly checkpointIds = new Map<string, string[]>();
  readonly #tables: SourceTables;
  readonly #threadId: string;
  readonly #deserializer = new Deserializer();
  readonly #cachedPages = new Map<string, Tuple[]>();

  static async open(tables: SourceTables, threadId: string): Promise<TableThread> {
    const thread = new TableThread(tables, threadId);
    const rows = await tables.query<CheckpointRow>(
      `select checkpoint_ns, checkpoint_id from ${tables.checkpointsTable}
       where thread_id = $1 order by checkpoint_ns, checkpoint_id`,
      [threadId],
    );
    for (const row of rows) {
      thread.checkpointIds.getOrInsert(row.checkpoint_ns, []).push(row.checkpoint_id);
    }
    return thread;
  }

  private constructor(tables: SourceTables, threadId: string) {
    this.#tables = tables;
    this.#threadId = threadId;
  }

  async getTuple(namespace: string, checkpointId: string): Promise<Tuple | undefined> {
    const page = this.#cachedPages.get(namespace);
    const cachedTuple = page?.find(({ checkpoint }) => checkpoint.id === checkpointId);
    return cachedTuple ?? (await this.#loadRange(namespace, checkpointId, checkpointId))[0];
  }

  async *listNewestFirst(namespace: string): AsyncIterable<Tuple> {
    for (const checkpointId of this.checkpointIds.get(namespace)?.toReversed() ?? []) {
      yield (await this.getTuple(namespace, checkpointId)) as Tuple;
    }
  }

  async *listOldestFirst(namespace: string): AsyncIterable<Tuple> {
    const checkpointIds = this.checkpointIds.get(namespace) ?? [];
    for (let offset = 0; offset < checkpointIds.length; offset += PAGE_SIZE) {
      const pageIds = checkpointIds.slice(offset, offset + PAGE_SIZE);
      const page = await this.#loadRange(namespace, pageIds[0] as string, pageIds.at(-1) as string);
      // Translating a tuple reads its parent, so the last tuple of the previous page stays cached.
      const overlap = this.#cachedPages.get(namespace)?.slice(-1) ?? [];
      this.#cachedPages.set(namespace, [...overlap, ...page]);
      yield* page;
    }
    if (namespace !== "") this.#cachedPages.delete(namespace);
  }

  /** Loads the tuples from `firstId` to `lastId`, inclusive. */
  async #loadRange(namespace: string, firstId: string, lastId: string): Promise<Tuple[]> {
    const { query, decodeRows, checkpointsTable, writesTable, valueColumn } = this.#tables;
    const condition = "thread_id = $1 and checkpoint_ns = $2 and checkpoint_id between $3 and $4";
    const parameters = [this.#threadId, namespace, firstId, lastId];
    const rows = await query<CheckpointRow>(
      `select * from ${checkpointsTable} where ${condition} order by checkpoint_id`,
      parameters,
    );
    const writeRows = await query<WriteRow>(
      `select checkpoint_id, task_id, channel, type, ${valueColumn} as data from ${writesTable}
       where ${condition} order by checkpoint_id, task_id, idx`,
      parameters,
    );
    const writesByCheckpointId = new Map(
      rows.map((row) => [row.checkpoint_id, [] as PendingWrite[]]),
    );
    for (const { checkpoint_id, task_id, channel, type, data } of writeRows) {
      const writes = writesByCheckpointId.get(checkpoint_id);
      writes?.push([task_id, channel, await this.#deserializer.deserialize(type ?? "json", data)]);
    }
    return (await decodeRows(rows, this.#deserializer)).map((decodedRow, index) => {
      const { checkpoint_id, parent_checkpoint_id } = rows[index] as CheckpointRow;
      const writes = writesByCheckpointId.get(checkpoint_id) ?? [];
      return { ...decodedRow, namespace, parentId: parent_checkpoint_id ?? undefined, writes };
    });
  }
}
