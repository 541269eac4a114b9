import type { StateValues } from "../core/schema/field.ts";
import type { JsonSchema } from "../core/schema/standard-schema.ts";
import type { ExecutionState, TaskOutput } from "../core/step/execution-state.ts";

/** An immutable execution state with an id in a thread's history. */
export interface Checkpoint extends ExecutionState {
  /** Ids sort in creation order. */
  readonly id: string;
  /** The previous checkpoint on this branch, in the same namespace. */
  readonly parentId: string | undefined;
  /** Empty for the root graph. core/address.ts defines the format. */
  readonly namespace: string;
  readonly source: "input" | "loop" | "update" | "fork";
  /** Milliseconds since the epoch. */
  readonly createdAt: number;
  /** Whether the run stopped here for `interruptBefore` or `interruptAfter`. */
  readonly breakpoint: boolean;
  /** One object, shared by all the checkpoints of a run. */
  readonly origin: CheckpointOrigin;
}

export interface CheckpointOrigin {
  /** The call's `metadata`, as an immutable value. */
  readonly metadata: StateValues;
  /** For a subgraph: the current checkpoint id of each enclosing namespace. */
  readonly parents: Readonly<Record<string, string>>;
  /** For a stateful subgraph: the call that started this run, to tell a resume from a new call. */
  readonly caller?: string;
  /** For the root graph: the names, but not the values, of the keys in the call's context. */
  readonly contextKeys?: readonly string[] | undefined;
  /** For the root graph: the most recent fork on this branch. */
  readonly lastFork?: ForkRange | undefined;
}

/** In every namespace, the checkpoints with ids between these two are on another branch. */
export interface ForkRange {
  /** The root checkpoint from which the thread forked. */
  readonly fromId: string;
  readonly untilId: string;
}

/**
 * The progress of one task, or of one `task()` call, in the step after a checkpoint. A later record
 * with the same `key` replaces an earlier one. All values in it are immutable.
 */
export interface TaskRecord {
  /** The index in `Checkpoint.tasks`, then any call path: `"2"` or `"2/charge:0"`. */
  readonly key: string;
  /**
   * `"unrouted"`: the node has produced `output`, and its routers have yet to succeed. `"started"`:
   * the call is running, paused, or was lost in a crash.
   */
  readonly status: "completed" | "unrouted" | "interrupted" | "failed" | "started";
  readonly startedAt: number;
  /** Milliseconds, retries included. */
  readonly duration: number;
  readonly attempts: number;
  readonly output?: TaskOutput | undefined;
  /**
   * The result of the `task()` call, or the Commands that the node addressed to its parent graph.
   */
  readonly result?: unknown;
  /** The error that the node threw, even if an `errorHandler` then completed the task. */
  readonly error?: TaskError | undefined;
  /** Those of its latest pause, including its subgraphs'. Empty at a subgraph's breakpoint. */
  readonly interrupts?: readonly InterruptRecord[] | undefined;
  /** By `InterruptRecord.path`. Only the tasks of the root graph have them. */
  readonly resumeValues?: StateValues | undefined;
  /** For each of `resumeValues`, the digest of the interrupt value to which it responds. */
  readonly interruptDigests?: Readonly<Record<string, string>> | undefined;
  /** For a call: identifies its arguments. Calls without one match by order. */
  readonly digest?: string | undefined;
  /** For a completed call: its position, from 1, in the order in which its task's calls finished. */
  readonly finishOrder?: number | undefined;
  /** The namespaces of the subgraphs that it ran. */
  readonly namespaces?: readonly string[] | undefined;
}

export interface TaskError {
  readonly name: string;
  readonly message: string;
  readonly stack?: string | undefined;
}

/** One call of `interrupt()`. */
export interface InterruptRecord {
  readonly id: string;
  /** Its location within the root task, which is the same when that task is replayed or forked. */
  readonly path: string;
  readonly value: unknown;
  readonly responseSchema?: JsonSchema | undefined;
}

/** A loaded checkpoint, with the records of its next step, by key. */
export interface SavedCheckpoint {
  readonly checkpoint: Checkpoint;
  readonly records: ReadonlyMap<string, TaskRecord>;
}

/**
 * The status of a thread.
 * - `empty`: nothing has been saved.
 * - `running`: a live process holds its lease.
 * - `interrupted`: it is waiting for a resume value, or at a breakpoint.
 * - `failed`: a task threw.
 * - `pending`: it has tasks to run, after a crash, an abort or an edit.
 * - `done`: nothing is left to run.
 */
export type ThreadStatus = "empty" | "running" | "interrupted" | "failed" | "pending" | "done";
