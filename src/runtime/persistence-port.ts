import type { StateValues } from "../core/schema/field.ts";
import type { Checkpoint, SavedCheckpoint, TaskRecord, ThreadStatus } from "./checkpoint.ts";
import type { ExecutableGraph } from "./executable-graph.ts";

/** A checkpointer, as the runtime uses it. */
export interface CheckpointProvider {
  /** `graph` is for a provider that needs the graph's reducers to read another library's format. */
  thread(threadId: string, graph?: ExecutableGraph): ThreadAccess;
}

/** Reads one thread, and opens it for writing. `Checkpointer.thread(id)` returns one. */
export interface ThreadAccess {
  /** Reads `checkpointId`, or else the latest checkpoint. Never waits for a writer. */
  read(namespace: string, checkpointId?: string): Promise<SavedCheckpoint | undefined>;
  /** Yields checkpoints newest first, loading them in pages. Never waits for a writer. */
  history(namespace: string, query?: HistoryQuery): AsyncIterableIterator<SavedCheckpoint>;
  /** Whether a live writer in any process holds the thread's lease. */
  isLocked(): Promise<boolean>;
  /** Acquires the thread's lease. Callers in one process acquire it in FIFO order. */
  open(options: OpenOptions): Promise<ThreadWriter>;
}

export interface HistoryQuery {
  readonly limit?: number | undefined;
  /** Only checkpoints older than the one with this id. */
  readonly before?: string | undefined;
  /** Only checkpoints whose `source`, `step` or metadata have these values. */
  readonly filter?: StateValues | undefined;
}

export const DEFAULT_BUSY_TIMEOUT = 60_000;

export interface OpenOptions {
  /** How long to wait for another writer before `ThreadBusyError`, in milliseconds. May be 0. */
  readonly busyTimeout: number;
  /** Ends the wait, with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
  /** Called if another writer holds the thread, before waiting for it. */
  readonly onWait?: () => void;
  /** Called if the lease is lost, so that the run can stop before its next commit. */
  readonly onLeaseLost?: (error: Error) => void;
}

/**
 * The exclusive writer of all of a thread's namespaces. `put` and `record` stage writes, and
 * `flush` commits them in one transaction. Every value passed in is immutable and storable.
 */
export interface ThreadWriter {
  /** The thread's version before this writer acquired the lease. */
  readonly version: number;
  /** As `ThreadAccess.read`, including what this writer has staged. */
  read(namespace: string, checkpointId?: string): Promise<SavedCheckpoint | undefined>;
  /** Stages the new latest checkpoint of a namespace. `parent` is the one that `parentId` names. */
  put(checkpoint: Checkpoint, parent: Checkpoint | undefined): void;
  /** Stages a record of the step after `checkpoint`, which must be saved or staged. */
  record(checkpoint: Checkpoint, record: TaskRecord): void;
  /**
   * Commits the staged writes after any commit in flight; calls made meanwhile share one commit.
   * Returns `undefined` if there is nothing to wait for. After a failure, every flush fails.
   */
  flush(): Promise<void> | undefined;
  /**
   * Implemented only for a best-effort thread. An unstorable value then calls this method instead
   * of failing the run, and the writer must ignore everything that is staged afterwards.
   */
  disablePersistence?(cause: unknown): void;
  /** Discards everything written after `version`. Only `close` may follow. */
  rollback(version: number): Promise<void>;
  /**
   * Flushes, syncs to disk, stores `status` for listings and releases the lease, even if it
   * rejects. Without `status`, the stored one is unchanged.
   */
  close(status?: ThreadStatus): Promise<void>;
}
