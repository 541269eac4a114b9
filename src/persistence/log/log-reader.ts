import { hasTaskId } from "../../core/address.ts";
import { quote } from "../../core/errors/format.ts";
import type { StateValues } from "../../core/schema/field.ts";
import type { Checkpoint, SavedCheckpoint } from "../../runtime/checkpoint.ts";
import type { HistoryQuery } from "../../runtime/persistence-port.ts";
import { assertShape } from "../codec/assertions.ts";
import { isEquivalent } from "../equivalence.ts";
import { createUnreadableError } from "../errors.ts";
import {
  type BaseCheckpointRef,
  type LogAddress,
  MAX_POSITION,
  type Row,
  type ThreadBackend,
} from "./backend.ts";
import { HeadCache } from "./head-cache.ts";
import { type LogHead, toSavedCheckpoint } from "./log-head.ts";
import { Replay } from "./replay.ts";

const INITIAL_PAGE_SIZE = 32;
const MAX_PAGE_SIZE = 512;
/** If a cached head is more positions behind than this, a cold load is cheaper than catching up. */
const MAX_CATCH_UP_DISTANCE = 64;
const MAX_READ_ATTEMPTS = 3;

/** Loads checkpoints. It acquires no lease, so it never waits for a writer. */
export class LogReader {
  readonly backend: ThreadBackend;
  readonly cache = new HeadCache();
  readonly #pendingBaseLoads = new Map<string, Promise<LogHead[]>>();

  constructor(backend: ThreadBackend) {
    this.backend = backend;
  }

  /** Loads the checkpoint with `checkpointId`, or by default the newest. */
  async find(log: LogAddress, checkpointId?: string): Promise<LogHead | undefined> {
    if (checkpointId === undefined) {
      const [head] = await this.readPage(log, MAX_POSITION, 1);
      const cachedHead = this.cache.get(log)?.head;
      if (head && cachedHead?.checkpoint !== head.checkpoint) this.cache.set(log, head);
      return head;
    }
    const position = await this.backend.locate(log, checkpointId);
    if (position === undefined) return undefined;
    const heads = await this.readPage(log, position, 1);
    return heads.find((head) => head.checkpoint.id === checkpointId);
  }

  async *readHistory(log: LogAddress, query: HistoryQuery): AsyncIterableIterator<SavedCheckpoint> {
    const { before, filter } = query;
    let remainingCount = query.limit ?? Number.POSITIVE_INFINITY;
    let maxPosition =
      before === undefined ? MAX_POSITION : ((await this.backend.locate(log, before)) ?? 0) - 1;
    let pageSize = INITIAL_PAGE_SIZE;
    while (maxPosition >= 0 && remainingCount > 0) {
      const count =
        filter || !query.limit ? pageSize : Math.min(Math.ceil(remainingCount), MAX_PAGE_SIZE);
      pageSize = Math.min(pageSize * 4, MAX_PAGE_SIZE);
      const heads = await this.readPage(log, maxPosition, count);
      maxPosition = (heads[0]?.position ?? 0) - 1;
      for (const head of heads.reverse()) {
        if (filter && !matchesFilter(head.checkpoint, filter)) continue;
        yield toSavedCheckpoint(head);
        if (--remainingCount <= 0) return;
      }
    }
  }

  /** Loads at least the `count` newest checkpoints up to `maxPosition`, if they exist. Oldest first. */
  async readPage(log: LogAddress, maxPosition: number, count: number): Promise<LogHead[]> {
    const { format } = this.backend;
    // Some of a checkpoint's records are stored at the next position.
    const lookahead = maxPosition === MAX_POSITION ? 0 : 1;
    for (let attempt = 1; ; attempt++) {
      const rows = await this.backend.rows(log, maxPosition + lookahead, count + lookahead);
      const firstRow = rows[0];
      if (firstRow === undefined || firstRow.position > maxPosition) return [];

      const cachedHead = this.cache.get(log)?.head;
      const catchUpRows = cachedHead && (await this.#readRowsSince(log, cachedHead, rows));
      if (catchUpRows) {
        const replay = new Replay(format, { cachedHead });
        const heads = decodeLog(log, () => replay.readRows(catchUpRows, maxPosition));
        return heads.slice(firstRow.position - cachedHead.position);
      }
      const expectedDeltaCount = firstRow.position - firstRow.base;
      const deltas = expectedDeltaCount > 0 ? await this.backend.changesBefore(log, firstRow) : [];
      const baseRef =
        firstRow.base === 0 ? this.readBaseRef(log, deltas[0] ?? firstRow.changes) : undefined;
      const baseHead = baseRef && (await this.#loadBaseHead(log.threadId, baseRef));
      try {
        return decodeLog(log, () => {
          assertShape(deltas.length === expectedDeltaCount);
          const replay = new Replay(format, { baseHead });
          for (const changes of deltas) replay.applyChanges(changes);
          return replay.readRows(rows, maxPosition);
        });
      } catch (error) {
        // Rows may be missing because the thread was pruned or rolled back between the queries.
        const isComplete = deltas.length === expectedDeltaCount && (baseHead || !baseRef);
        if (isComplete || attempt === MAX_READ_ATTEMPTS) throw error;
      }
    }
  }

  /** Returns the base checkpoint of a subgraph's log, given its `changes` at position 0. */
  readBaseRef(log: LogAddress, changes: unknown): BaseCheckpointRef | undefined {
    if (!hasTaskId(log.namespace)) return undefined;
    return decodeLog(log, () => {
      const { baseRef } = this.backend.format.readDelta(changes);
      if (baseRef === undefined) return undefined;
      // A parent's namespace is shorter, so corrupt data cannot cause a cycle of references.
      assertShape(baseRef.namespace.length < log.namespace.length);
      return baseRef;
    });
  }

  /** The subgraphs of one step have the same base checkpoint, so concurrent loads are shared. */
  async #loadBaseHead(threadId: string, baseRef: BaseCheckpointRef): Promise<LogHead | undefined> {
    const log = { threadId, namespace: baseRef.namespace };
    const isBase = (head: LogHead): boolean => head.checkpoint.id === baseRef.checkpointId;
    const cachedHead = this.cache.get(log)?.head;
    if (cachedHead && isBase(cachedHead)) return cachedHead;
    const heads = await this.#pendingBaseLoads.getOrInsertComputed(
      JSON.stringify([threadId, baseRef]),
      (key) =>
        this.readPage(log, baseRef.position, 1).finally(() => this.#pendingBaseLoads.delete(key)),
    );
    return heads.find(isBase);
  }

  /**
   * Extends `rows` back to the row of `cachedHead`. Returns undefined if that checkpoint is no
   * longer in the log, or is too far behind.
   */
  async #readRowsSince(
    log: LogAddress,
    cachedHead: LogHead,
    rows: Row[],
  ): Promise<Row[] | undefined> {
    const { position, checkpoint } = cachedHead;
    const firstRow = rows[0] as Row;
    const gap = firstRow.position - position;
    if (gap === 0) return firstRow.checkpointId === checkpoint.id ? rows : undefined;
    if (gap < 0 || gap > MAX_CATCH_UP_DISTANCE || firstRow.base > position) return undefined;
    const gapRows = await this.backend.rows(log, firstRow.position, gap + 1);
    const endIndex = gapRows.findIndex((row) => row.checkpointId === firstRow.checkpointId);
    const isContiguous = gapRows[0]?.checkpointId === checkpoint.id && endIndex > 0;
    return isContiguous ? [...gapRows.slice(0, endIndex), ...rows] : undefined;
  }
}

/** Calls `decode`, and converts any error to a `StorageError` that names the thread. */
export function decodeLog<Result>(log: LogAddress, decode: () => Result): Result {
  try {
    return decode();
  } catch (error) {
    throw createUnreadableError(`Thread ${quote(log.threadId)}`, error);
  }
}

/** Whether a checkpoint matches the `filter` of a history query. */
export function matchesFilter({ source, step, origin }: Checkpoint, filter: StateValues): boolean {
  const metadata: StateValues = { ...origin.metadata, source, step, parents: origin.parents };
  return Object.entries(filter).every(
    ([key, expected]) => expected === undefined || isEquivalent(metadata[key], expected),
  );
}
