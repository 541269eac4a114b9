/**
 * The storage interface for threads. A backend stores opaque rows and grants leases, and
 * `Checkpointer` implements everything else.
 *
 * Each namespace of a thread is a log. Its checkpoints have the positions 0, 1, 2 and so on, and
 * each is stored as a delta from the previous position.
 */

import type {
  Checkpoint,
  CheckpointOrigin,
  TaskRecord,
  ThreadStatus,
} from "../../runtime/checkpoint.ts";
import type { Patch } from "../codec/diff.ts";

/** A backend may return synchronously. `LogWriter` then commits a step without a promise. */
export type MaybePromise<Value> = Value | Promise<Value>;

export interface ThreadBackend<Body = unknown> extends Partial<AsyncDisposable> {
  readonly format: RowFormat<Body>;
  /** Acquires the thread's lease, creating the thread if needed. Undefined if it is already held. */
  acquire(threadId: string): MaybePromise<Lease<Body> | undefined>;
  describe(threadId: string): MaybePromise<ThreadInfo | undefined>;
  /** Lists threads by descending `updatedAt`, then by id. Omits those with the status `empty`. */
  list(page: ThreadPage): MaybePromise<ThreadInfo[]>;
  /** Returns the namespaces that have rows, in any order. */
  namespaces(threadId: string): MaybePromise<string[]>;
  /** Returns the position of a checkpoint. */
  locate(log: LogAddress, checkpointId: string): MaybePromise<number | undefined>;
  /**
   * Returns all rows at the `count` highest positions up to `maxPosition`, ordered by position and
   * then by insertion.
   */
  rows(log: LogAddress, maxPosition: number, count: number): MaybePromise<Row<Body>[]>;
  /** Returns the `changes` at positions `row.base` to `row.position - 1`, if `row` still exists. */
  changesBefore(log: LogAddress, row: Row<Body>): MaybePromise<Body[]>;
}

export interface LogAddress {
  readonly threadId: string;
  readonly namespace: string;
}

/** Greater than any position, and the largest 32-bit signed integer. */
export const MAX_POSITION = 0x7fff_ffff;

/** A checkpoint, which is the first row at its position, or a batch of task records. */
export interface Row<Body = unknown> {
  readonly namespace: string;
  readonly position: number;
  /** Null in a row of task records. */
  readonly checkpointId: string | null;
  /** The position of the latest snapshot, from which the state is rebuilt. */
  readonly base: number;
  /** The encoded `Delta`. Null in a row of task records. */
  readonly changes: Body | null;
  /** The encoded checkpoint header and task records. */
  readonly detail: Body;
}

/** Exclusive write access to a thread. Each write is atomic, and returns false if the lease is lost. */
export interface Lease<Body = unknown> {
  /** The fencing token, unique to this lease. */
  readonly stamp: unknown;
  /**
   * The previous lease's `stamp` if it was released, a value that equals no `stamp` if it expired,
   * and undefined for a new thread.
   */
  readonly previousStamp: unknown;
  /** The thread's version, which acquiring this lease incremented. */
  readonly version: number;
  /** The thread's version when it was last pruned, or 0. */
  readonly prunedAt: number;
  /** For a lease that expires: the interval between calls of `renew`, in milliseconds. */
  readonly renewEvery?: number;
  renew?(): MaybePromise<boolean>;
  append(rows: readonly Row<Body>[]): MaybePromise<boolean>;
  /** Deletes the logs in `namespaces`, and truncates other logs so that they start at `firstRows`. */
  prune(namespaces: readonly string[], firstRows: readonly Row<Body>[]): MaybePromise<boolean>;
  /** Deletes the rows that were written under a lease with a greater `version`. */
  discardAfter(version: number): MaybePromise<boolean>;
  /** Appends `rows`, syncs to disk and ends the lease. A `status` also sets `updatedAt`. */
  release(rows: readonly Row<Body>[], status: ThreadStatus | undefined): MaybePromise<boolean>;
  /** Deletes the thread, which ends the lease. */
  destroy(): MaybePromise<boolean>;
}

/** Converts between a row's content and its stored form, `Body`. */
export interface RowFormat<Body> {
  write(content: RowContent): Pick<Row<Body>, "changes" | "detail">;
  /** The values in the result are immutable. */
  read(row: Row<Body>): RowContent;
  /** Each value in the result is either immutable or a copy that the caller may mutate. */
  readDelta(changes: Body): Delta;
  /** Estimates the cost of loading `changes`, in bytes. */
  weigh(changes: Body): number;
}

export interface RowContent {
  readonly delta: Delta | undefined;
  readonly header: CheckpointHeader | undefined;
  /** Records of the previous position. They share a row with the delta that repeats their writes. */
  readonly previousRecords: readonly TaskRecord[];
  readonly records: readonly TaskRecord[];
}

export interface Delta {
  /** Whether `patch` applies to an empty state instead of the previous one. */
  readonly isSnapshot: boolean;
  readonly patch: Patch;
  /** Undefined if it equals the origin at the previous position. */
  readonly origin: CheckpointOrigin | undefined;
  /** At position 0 of a subgraph run: the checkpoint that `ValueRef`s in its input refer to. */
  readonly baseRef?: BaseCheckpointRef | undefined;
}

/** Identifies a checkpoint of a subgraph's parent graph. */
export interface BaseCheckpointRef {
  readonly namespace: string;
  readonly position: number;
  readonly checkpointId: string;
}

export type CheckpointHeader = Omit<Checkpoint, "id" | "namespace" | "values" | "origin">;

/** A thread's metadata, as `getThread` and `listThreads` return it. */
export interface ThreadInfo {
  readonly threadId: string;
  readonly status: ThreadStatus;
  readonly createdAt: Date;
  /** When the last call on the thread ended. */
  readonly updatedAt: Date;
  /** Incremented by each call that locks the thread. `rollbackThread` restores a version. */
  readonly version: number;
}

export interface ThreadQuery {
  readonly status?: ThreadStatus | undefined;
  readonly updatedBefore?: Date | undefined;
  /** Each key must equal its value in the `metadata` of the most recent call that set it. */
  readonly metadata?: Readonly<Record<string, unknown>> | undefined;
  /** Default 100. */
  readonly limit?: number | undefined;
  readonly offset?: number | undefined;
}

export type ThreadPage = Omit<ThreadQuery, "metadata"> & {
  readonly limit: number;
  readonly offset: number;
};
