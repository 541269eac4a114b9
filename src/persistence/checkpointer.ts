/// <reference lib="esnext.disposable" preserve="true" />
import { quote } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import { rejectUnknownOptions } from "../core/options.ts";
import type { ThreadStatus } from "../runtime/checkpoint.ts";
import type { CheckpointProvider } from "../runtime/persistence-port.ts";
import {
  DEFAULT_BUSY_TIMEOUT,
  type OpenOptions,
  type ThreadAccess,
} from "../runtime/persistence-port.ts";
import { getCurrentInvocation } from "../runtime/task/node-api.ts";
import { isThreadHeldBy } from "../runtime/task/thread-ownership.ts";
import { MemoryBackend } from "./backends/memory/memory-backend.ts";
import { createOwnThreadError, createThreadLostError, ThreadBusyError } from "./errors.ts";
import {
  type Lease,
  MAX_POSITION,
  type Row,
  type ThreadBackend,
  type ThreadInfo,
  type ThreadQuery,
} from "./log/backend.ts";
import { KeyedMutex } from "./log/keyed-mutex.ts";
import { toSavedCheckpoint } from "./log/log-head.ts";
import { LogReader } from "./log/log-reader.ts";
import { LogWriter, releaseWithStatus } from "./log/log-writer.ts";
import { planPruning } from "./log/prune.ts";
import { ThreadLock } from "./log/thread-lock.ts";
import { hasMetadata } from "./log/thread-metadata.ts";
import {
  validateBusyTimeout,
  validateDate,
  validateInteger,
  validateMetadataFilter,
  validateOptionNames,
  validateStatus,
  validateThreadId,
} from "./validate-arguments.ts";

/** How a method waits for a call that is running on the thread. */
export interface BusyOptions {
  /** How long to wait before throwing `ThreadBusyError`, in milliseconds. Default 60,000. */
  readonly busyTimeout?: number | undefined;
  readonly signal?: AbortSignal | undefined;
}

const BUSY_OPTION_NAMES = ["busyTimeout", "signal"];
const DEFAULT_PAGE_SIZE = 100;
/** Large, because each page of a listing may scan all threads. */
const PRUNE_PAGE_SIZE = 10_000;

/** Stores threads. Pass one to `compile({ checkpointer })`. */
export class Checkpointer implements CheckpointProvider {
  /** Stores the rows. For custom storage, implement `ThreadBackend` from `edgewise/extension`. */
  readonly backend: ThreadBackend;
  readonly #reader: LogReader;
  readonly #mutex = new KeyedMutex();

  constructor(backend: ThreadBackend) {
    // LangGraph calls these methods, so a subclass that defines one expects it to be called.
    if ("put" in this || "putWrites" in this || "getTuple" in this) {
      throw new GraphValueError(
        "NOT_OFFERED",
        "Edgewise's savers never call a subclass's put, putWrites or getTuple. Extend a " +
          "LangGraph saver instead, such as the MemorySaver of @langchain/langgraph-checkpoint.",
      );
    }
    this.backend = backend;
    this.#reader = new LogReader(backend);
  }

  /** The runtime's interface to one thread. Applications use the graph's methods instead. */
  thread(threadId: string): ThreadAccess {
    validateThreadId(threadId);
    const reader = this.#reader;
    return {
      read: async (namespace, checkpointId) => {
        const head = await reader.find({ threadId, namespace }, checkpointId);
        return head && toSavedCheckpoint(head);
      },
      history: (namespace, query = {}) => reader.readHistory({ threadId, namespace }, query),
      isLocked: async () => (await this.backend.describe(threadId))?.status === "running",
      open: async (options) => new LogWriter(reader, await this.#lock(threadId, options)),
    };
  }

  /** Returns a thread's status, timestamps and version, or undefined if it has no checkpoints. */
  async getThread(threadId: string): Promise<ThreadInfo | undefined> {
    validateThreadId(threadId);
    const info = await this.backend.describe(threadId);
    return info?.status === "empty" ? undefined : info;
  }

  /** Returns a page of threads, most recently updated first. */
  async listThreads(query: ThreadQuery = {}): Promise<ThreadInfo[]> {
    validateOptionNames("listThreads", query, [
      "status",
      "updatedBefore",
      "metadata",
      "limit",
      "offset",
    ]);
    const page = {
      status: validateStatus(query.status),
      updatedBefore: query.updatedBefore && validateDate("updatedBefore", query.updatedBefore),
      limit: validateInteger("limit", query.limit ?? DEFAULT_PAGE_SIZE, 0),
      offset: validateInteger("offset", query.offset ?? 0, 0),
    };
    const { metadata } = query;
    if (metadata === undefined) return this.backend.list(page);
    validateMetadataFilter(metadata);
    const matches: ThreadInfo[] = [];
    // One query lists all candidates, because concurrent runs would reorder them between pages.
    for (const info of await this.backend.list({ ...page, limit: MAX_POSITION, offset: 0 })) {
      if (matches.length === page.offset + page.limit) break;
      if (await hasMetadata(this.backend, info.threadId, metadata)) matches.push(info);
    }
    return matches.slice(page.offset);
  }

  /** Deletes a thread and its history. Does nothing if the thread does not exist. */
  async deleteThread(threadId: string, options: BusyOptions = {}): Promise<void> {
    validateOptionNames("deleteThread", options, BUSY_OPTION_NAMES);
    await this.#runWithLock(threadId, options, ({ lease }) => lease.destroy());
  }

  /** Deletes all but a thread's `keepLast` newest checkpoints (default 1). It can still resume. */
  async pruneThread(
    threadId: string,
    options: BusyOptions & { readonly keepLast?: number | undefined } = {},
  ): Promise<void> {
    validateOptionNames("pruneThread", options, ["keepLast", ...BUSY_OPTION_NAMES]);
    const keepLast = Math.min(validateInteger("keepLast", options.keepLast ?? 1, 1), MAX_POSITION);
    await this.#runWithLock(threadId, options, async ({ lease }) => {
      const { unusedNamespaces, firstRows } = await planPruning(this.#reader, threadId, keepLast);
      const isNoOp = unusedNamespaces.length + firstRows.length === 0;
      return (
        (isNoOp || (await lease.prune(unusedNamespaces, firstRows))) && releaseUnchanged(lease)
      );
    });
  }

  /** Deletes the threads last updated before `updatedBefore`, unless in use. Returns their ids. */
  async pruneThreads(query: {
    readonly updatedBefore: Date;
    /** Default `"done"`, because an unfinished thread may be waiting for an approval. */
    readonly status?: ThreadStatus | "any" | undefined;
  }): Promise<string[]> {
    validateOptionNames("pruneThreads", query, ["updatedBefore", "status"]);
    const updatedBefore = validateDate("updatedBefore", query.updatedBefore);
    const { status = "done" } = query;
    const deletedIds: string[] = [];
    for (let offset = 0; ;) {
      const page = await this.listThreads({
        updatedBefore,
        status: status === "any" ? undefined : status,
        offset,
        limit: PRUNE_PAGE_SIZE,
      });
      if (page.length === 0) return deletedIds;
      for (const info of page) {
        if (await this.#deleteIfUnchanged(info)) deletedIds.push(info.threadId);
        else offset++;
      }
    }
  }

  /** Copies thread `fromId`, with its history and pending interrupts, to the unused id `toId`. */
  async copyThread(fromId: string, toId: string, options: BusyOptions = {}): Promise<void> {
    validateOptionNames("copyThread", options, BUSY_OPTION_NAMES);
    validateThreadId(fromId);
    const logs: Row[][] = [];
    // The root log is read first: a subgraph's log may be ahead of it, as after a crash, not behind.
    for (const namespace of (await this.backend.namespaces(fromId)).sort()) {
      logs.push(
        await this.backend.rows({ threadId: fromId, namespace }, MAX_POSITION, MAX_POSITION),
      );
    }
    if (logs.length === 0) {
      throw new GraphValueError("UNKNOWN_THREAD", `There is no thread ${quote(fromId)} to copy.`);
    }
    await this.#runWithLock(toId, options, async (lock) => {
      if ((await this.backend.namespaces(toId)).length > 0) {
        throw new GraphValueError(
          "THREAD_EXISTS",
          `Thread ${quote(toId)} already exists. Copy to a new id, or delete that thread first.`,
        );
      }
      return (await lock.lease.append(logs.flat())) && releaseWithStatus(this.#reader, lock);
    });
  }

  /**
   * Restores a thread, with its pending interrupts, to a `version` that `getThread` returned, and
   * discards all later writes. Version 0 is the empty thread.
   */
  async rollbackThread(
    threadId: string,
    version: number,
    options: BusyOptions = {},
  ): Promise<void> {
    validateOptionNames("rollbackThread", options, BUSY_OPTION_NAMES);
    validateInteger("version", version, 0);
    const writer = await this.thread(threadId).open(toOpenOptions(options));
    try {
      await writer.rollback(version);
    } finally {
      await writer.close();
    }
  }

  /** Disposes of the backend, if it is disposable. Supports `await using`. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.backend[Symbol.asyncDispose]?.();
  }

  async #deleteIfUnchanged({ threadId, version, status }: ThreadInfo): Promise<boolean> {
    if (status === "running") return false;
    let isUnchanged = false;
    try {
      await this.#runWithLock(threadId, { busyTimeout: 0 }, async ({ lease }) => {
        isUnchanged = lease.version === version + 1;
        return isUnchanged ? lease.destroy() : releaseUnchanged(lease);
      });
      return isUnchanged;
    } catch (error) {
      if (error instanceof ThreadBusyError) return false;
      throw error;
    }
  }

  /** Locks the thread for `action`, which must end the lease and return false if it was lost. */
  async #runWithLock(
    threadId: string,
    options: BusyOptions,
    action: (lock: ThreadLock) => boolean | Promise<boolean>,
  ): Promise<void> {
    validateThreadId(threadId);
    const lock = await this.#lock(threadId, toOpenOptions(options));
    try {
      if (!(await action(lock))) throw createThreadLostError(threadId);
    } catch (error) {
      await lock.abandon();
      throw error;
    } finally {
      this.#reader.cache.delete({ threadId, namespace: "" });
      lock.unlock();
    }
  }

  #lock(threadId: string, options: OpenOptions): Promise<ThreadLock> {
    if (isThreadHeldBy(getCurrentInvocation(), this, threadId))
      throw createOwnThreadError(threadId);
    return ThreadLock.acquire(this.backend, this.#mutex, threadId, options);
  }
}

function toOpenOptions({ busyTimeout = DEFAULT_BUSY_TIMEOUT, signal }: BusyOptions): OpenOptions {
  return { busyTimeout: validateBusyTimeout(busyTimeout), signal };
}

/** Releases `lease` without a status change, and deletes the thread if acquiring it created it. */
function releaseUnchanged(lease: Lease): boolean | Promise<boolean> {
  return lease.previousStamp === undefined ? lease.destroy() : lease.release([], undefined);
}

/** Stores threads in memory until the process exits. It rejects the same values as a database. */
export class MemorySaver extends Checkpointer {
  /** Accepts LangGraph's argument, a serializer, which values in memory do not need. */
  constructor(serializer?: { readonly dumpsTyped: unknown }) {
    if (!serializer?.dumpsTyped) rejectUnknownOptions("MemorySaver()", serializer, []);
    super(new MemoryBackend());
  }
}
