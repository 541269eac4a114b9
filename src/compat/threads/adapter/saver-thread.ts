import { quote } from "../../../core/errors/format.ts";
import { matchesFilter } from "../../../persistence/log/log-reader.ts";
import type { SavedCheckpoint } from "../../../runtime/checkpoint.ts";
import type { ExecutableGraph } from "../../../runtime/executable-graph.ts";
import type { HistoryQuery } from "../../../runtime/persistence-port.ts";
import { createMigrationError, isMigrationError } from "../errors.ts";
import { Translator } from "../translate/translator.ts";
import type { Tuple, TupleSource } from "../tuple.ts";
import type { Saver, SaverConfig, SaverTuple } from "./base-saver.ts";
import { toStoredId } from "./stored-ids.ts";

const INITIAL_PAGE_SIZE = 16;
const MAX_PAGE_SIZE = 256;

/** Reads one thread of a saver. An instance serves one call on the graph. */
export class SaverThread implements TupleSource {
  readonly saver: Saver;
  readonly #threadId: string;
  readonly #graph: ExecutableGraph | undefined;

  constructor(saver: Saver, threadId: string, graph: ExecutableGraph | undefined) {
    this.saver = saver;
    this.#threadId = threadId;
    this.#graph = graph;
  }

  createConfig(namespace: string, checkpointId?: string): SaverConfig {
    const configurable = { thread_id: this.#threadId, checkpoint_ns: namespace };
    if (!checkpointId) return { configurable };
    return { configurable: { ...configurable, checkpoint_id: toStoredId(checkpointId) } };
  }

  /** Without `checkpointId`, returns the newest tuple of `namespace`. */
  async getTuple(namespace: string, checkpointId?: string): Promise<Tuple | undefined> {
    const saverTuple = await this.saver.getTuple(this.createConfig(namespace, checkpointId));
    return saverTuple ? toTuple(namespace, saverTuple) : undefined;
  }

  async *listNewestFirst(namespace: string, beforeId?: string): AsyncIterable<Tuple> {
    const head = beforeId === undefined ? await this.getTuple(namespace) : undefined;
    if (head) yield head;
    let cursor = head?.checkpoint.id ?? (beforeId && toStoredId(beforeId));
    let limit = INITIAL_PAGE_SIZE;
    while (cursor !== undefined) {
      const options = { limit, before: this.createConfig(namespace, cursor) };
      // The page is buffered, because a saver may hold a lock until its iterator finishes.
      const page: SaverTuple[] = [];
      for await (const saverTuple of this.saver.list(this.createConfig(namespace), options)) {
        // A saver that stores only the newest checkpoint may ignore `before`.
        if (saverTuple.checkpoint.id < cursor) page.push(saverTuple);
      }
      for (const saverTuple of page) {
        // A saver may treat the empty namespace as a wildcard.
        const { checkpoint_ns = namespace } = saverTuple.config?.configurable ?? {};
        if (checkpoint_ns === namespace) yield toTuple(namespace, saverTuple);
      }
      cursor = page.length < limit ? undefined : page.at(-1)?.checkpoint.id;
      limit = Math.min(limit * 4, MAX_PAGE_SIZE);
    }
  }

  async *readHistory(
    namespace: string,
    query: HistoryQuery,
  ): AsyncIterableIterator<SavedCheckpoint> {
    const translator = new Translator(this, this.#graph);
    let remainingCount = query.limit ?? Number.POSITIVE_INFINITY;
    let isHead = query.before === undefined;
    if (remainingCount <= 0) return;
    for await (const tuple of this.listNewestFirst(namespace, query.before)) {
      const savedCheckpoint = await this.translateTuple(tuple, isHead, translator);
      isHead = false;
      if (query.filter && !matchesFilter(savedCheckpoint.checkpoint, query.filter)) continue;
      yield savedCheckpoint;
      if (--remainingCount <= 0) return;
    }
  }

  /** Calls `translator`, and adds the thread id to the message of a migration error. */
  async translateTuple(
    tuple: Tuple,
    isHead: boolean,
    translator = new Translator(this, this.#graph),
  ): Promise<SavedCheckpoint> {
    try {
      return await translator.translateTuple(tuple, isHead);
    } catch (error) {
      if (!isMigrationError(error)) throw error;
      throw createMigrationError(
        `Edgewise cannot resume thread ${quote(this.#threadId)}, which LangGraph saved. ${error.message}`,
      );
    }
  }
}

function toTuple(namespace: string, saverTuple: SaverTuple): Tuple {
  const { checkpoint, metadata = { source: "loop", step: 0 }, parentConfig } = saverTuple;
  const parentId = parentConfig?.configurable?.checkpoint_id ?? undefined;
  return { namespace, parentId, checkpoint, metadata, writes: saverTuple.pendingWrites ?? [] };
}
