import { hasTaskId } from "../../core/address.ts";
import type {
  Checkpoint,
  SavedCheckpoint,
  TaskRecord,
  ThreadStatus,
} from "../../runtime/checkpoint.ts";
import type { ThreadWriter } from "../../runtime/persistence-port.ts";
import { getIdleStatus } from "../../runtime/thread/thread-status.ts";
import { createThreadLostError, createVersionPrunedError } from "../errors.ts";
import type { Lease, MaybePromise, Row } from "./backend.ts";
import { toSavedCheckpoint } from "./log-head.ts";
import type { LogReader } from "./log-reader.ts";
import { StagedLog } from "./staged-log.ts";
import type { ThreadLock } from "./thread-lock.ts";

/** Releases the lease with the status of the stored log. Returns false if the lease was lost. */
export async function releaseWithStatus(
  reader: LogReader,
  { threadId, lease }: ThreadLock,
): Promise<boolean> {
  const head = await reader.find({ threadId, namespace: "" });
  return head ? lease.release([], getIdleStatus(toSavedCheckpoint(head))) : lease.destroy();
}

/** Stages checkpoints and records, and commits them under a lease, one transaction at a time. */
export class LogWriter implements ThreadWriter {
  readonly version: number;
  readonly #reader: LogReader;
  readonly #lock: ThreadLock;
  readonly #lease: Lease;
  /** By namespace. */
  readonly #logs = new Map<string, StagedLog>();
  #dirtyLogs: StagedLog[] = [];
  #hasStagedCheckpoint = false;
  #hasWritten = false;
  #isRolledBack = false;
  #currentCommit: Promise<void> | undefined;
  #queuedCommit: Promise<void> | undefined;
  #closePromise: Promise<void> | undefined;
  #failure: { readonly error: unknown } | undefined;

  constructor(reader: LogReader, lock: ThreadLock) {
    this.version = lock.lease.version - 1;
    this.#reader = reader;
    this.#lock = lock;
    this.#lease = lock.lease;
    const rootLog = this.#getLog("");
    if (this.#isNewThread) rootLog.initialize(undefined);
  }

  async read(namespace: string, checkpointId?: string): Promise<SavedCheckpoint | undefined> {
    const log = this.#getLog(namespace);
    if (!log.isLoaded) {
      await this.#currentCommit;
      log.initialize(await this.#reader.find(log));
    }
    let head = log.find(checkpointId);
    if (head === undefined && checkpointId !== undefined) {
      await this.#currentCommit;
      head = await this.#reader.find(log, checkpointId);
    }
    if (head === undefined || log.isEmpty) return head && toSavedCheckpoint(head);
    const { checkpoint } = head;
    const records = [...head.records, ...log.getStagedRecords(checkpoint.id)];
    return toSavedCheckpoint({ checkpoint, records });
  }

  put(checkpoint: Checkpoint): void {
    this.#hasStagedCheckpoint = true;
    this.#stage(checkpoint, undefined);
  }

  record(checkpoint: Checkpoint, record: TaskRecord): void {
    this.#stage(checkpoint, record);
  }

  flush(): Promise<void> | undefined {
    if (this.#failure) return Promise.reject(this.#failure.error);
    // Entries that were staged after `close` drained the logs can never be committed.
    if (this.#closePromise) {
      return this.#closePromise.then(() => this.#assertLeaseHeld(this.#dirtyLogs.length === 0));
    }
    if (this.#currentCommit) {
      this.#queuedCommit ??= this.#currentCommit.then(() => {
        this.#queuedCommit = undefined;
        return this.flush();
      });
      return this.#queuedCommit;
    }
    if (this.#dirtyLogs.length === 0) return undefined;
    const result = this.#append();
    // Creating no promise for a synchronous backend makes a step on MemorySaver about 10% faster.
    if (result === true) return undefined;
    this.#currentCommit = this.#awaitCommit(result);
    return this.#currentCommit;
  }

  async rollback(version: number): Promise<void> {
    if (version > 0 && version < this.#lease.prunedAt) {
      throw createVersionPrunedError(this.#lock.threadId, version);
    }
    await this.flush();
    this.#isRolledBack = true;
    this.#assertLeaseHeld(await this.#lease.discardAfter(version));
  }

  close(status?: ThreadStatus): Promise<void> {
    this.#closePromise ??= this.#close(status);
    return this.#closePromise;
  }

  get #isNewThread(): boolean {
    return this.#lease.previousStamp === undefined;
  }

  async #close(status: ThreadStatus | undefined): Promise<void> {
    try {
      if (this.#currentCommit) await this.#currentCommit;
      if (this.#failure) throw this.#failure.error;
      while (!this.#canDrain()) await this.#loadPositions();
      this.#lock.stopRenewing();
      if (this.#isRolledBack) {
        return this.#assertLeaseHeld(await releaseWithStatus(this.#reader, this.#lock));
      }
      const rows = this.#drain();
      const isEmpty = this.#isNewThread && !this.#hasWritten;
      const finalStatus = status ?? (this.#isNewThread ? "pending" : undefined);
      this.#assertLeaseHeld(
        await (isEmpty ? this.#lease.destroy() : this.#lease.release(rows, finalStatus)),
      );
      // The root log is first in `#logs`, and is cached last so that it is evicted last.
      for (const log of [...this.#logs.values()].reverse()) {
        if (log.head) this.#reader.cache.set(log, log.head, this.#lease.stamp);
      }
    } catch (error) {
      this.#failure ??= { error };
      await this.#lock.abandon(this.#hasWritten ? "pending" : undefined);
      throw error;
    } finally {
      this.#lock.unlock();
    }
  }

  #stage(checkpoint: Checkpoint, record: TaskRecord | undefined): void {
    const log = this.#getLog(checkpoint.namespace);
    if (log.isEmpty) this.#dirtyLogs.push(log);
    log.add(checkpoint, record);
  }

  #getLog(namespace: string): StagedLog {
    return this.#logs.get(namespace) ?? this.#createLog(namespace);
  }

  #createLog(namespace: string): StagedLog {
    const log = new StagedLog(this.#lock.threadId, namespace);
    const cacheEntry = this.#reader.cache.get(log);
    // A head that the immediately preceding lease cached is current.
    const isCurrent = !this.#isNewThread && cacheEntry?.fencingToken === this.#lease.previousStamp;
    if (isCurrent) log.initialize(cacheEntry?.head);
    this.#logs.set(namespace, log);
    return log;
  }

  /** Appends all staged entries. Never throws synchronously. */
  #append(): MaybePromise<boolean> {
    // Records without a checkpoint wait a microtask, so tasks that end together share a commit.
    if (!this.#hasStagedCheckpoint || !this.#canDrain()) return this.#appendAfterLoading();
    try {
      return this.#lease.append(this.#drain());
    } catch (error) {
      return Promise.reject(error);
    }
  }

  async #appendAfterLoading(): Promise<boolean> {
    do await this.#loadPositions();
    while (!this.#canDrain());
    return this.#lease.append(this.#drain());
  }

  async #awaitCommit(result: MaybePromise<boolean>): Promise<void> {
    try {
      this.#assertLeaseHeld(await result);
    } catch (error) {
      this.#failure = { error };
      throw error;
    } finally {
      this.#currentCommit = undefined;
    }
  }

  #canDrain(): boolean {
    return this.#dirtyLogs.every((log) => log.canDrain);
  }

  async #loadPositions(): Promise<void> {
    for (const log of this.#dirtyLogs) if (!log.canDrain) await log.loadPositions(this.#reader);
  }

  /** Converts all staged entries to rows. Requires `#canDrain()`. */
  #drain(): Row[] {
    const rows: Row[] = [];
    const logs = this.#dirtyLogs;
    // Parents go first, so that a new subgraph's base checkpoint is the one nearest to its input.
    if (logs.length > 1) logs.sort((a, b) => a.namespace.length - b.namespace.length);
    for (const log of logs) {
      const { parentNamespace } = log;
      const parentLog = parentNamespace === undefined ? undefined : this.#logs.get(parentNamespace);
      log.drain(this.#reader.backend.format, rows, parentLog?.head);
    }
    for (const log of logs) {
      this.#hasWritten = true;
      if (log.head?.checkpoint.tasks.length !== 0 || !hasTaskId(log.namespace)) continue;
      // A run may invoke any number of subgraphs, so those that have ended are dropped from memory.
      // A retry may read the log again, and must not take the previous lease's head as current.
      this.#logs.delete(log.namespace);
      this.#reader.cache.delete(log);
    }
    this.#dirtyLogs = [];
    this.#hasStagedCheckpoint = false;
    return rows;
  }

  #assertLeaseHeld(isHeld: boolean): void {
    if (!isHeld) throw createThreadLostError(this.#lock.threadId);
  }
}
