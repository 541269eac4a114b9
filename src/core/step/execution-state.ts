import type { Route } from "../plan/plan.ts";
import type { TimeoutPolicy } from "../plan/policies.ts";
import type { StateValues } from "../schema/field.ts";

/**
 * A run between two steps: the state values, and everything that determines which tasks run next.
 * It is immutable plain data that refers to nodes by name, so a checkpoint can store it.
 */
export interface ExecutionState {
  /** The number of the last completed step: -1 before the input is applied, and 0 after. */
  readonly step: number;
  readonly values: StateValues;
  /** The next step's tasks, in the order that their writes apply. */
  readonly tasks: readonly Task[];
  /** Tasks that are scheduled, but not for the next step. */
  readonly waiting: readonly WaitingTask[];
  /** The list joins that are partly satisfied. */
  readonly joinProgress: readonly JoinProgress[];
  /** The routes that the last step took. */
  readonly routes: readonly Route[];
}

/** One execution of a node. */
export interface Task {
  readonly node: string;
  /** Present if a Send created the task. `args` is immutable. */
  readonly send?: { readonly args: unknown; readonly timeout?: number | TimeoutPolicy };
  /** Present if the task was carried over from an earlier checkpoint, where it had this identity. */
  readonly identity?: { readonly id: string; readonly stableKey: string };
}

export interface WaitingTask {
  readonly task: Task;
  /**
   * `"join"`: an upstream node is pending. `"defer"`: other tasks can still run. `"turn"`: the task is
   * delayed by one step, in which an unblocked join runs.
   */
  readonly reason: "join" | "defer" | "turn";
  /** The last step in which a route triggered the task. */
  readonly since: number;
}

export interface JoinProgress {
  readonly target: string;
  readonly sources: readonly string[];
  /** The subset of `sources` that has completed. */
  readonly arrived: readonly string[];
}

/** The output of a completed task. */
export interface TaskOutput {
  readonly writes: readonly Write[];
  readonly routes: readonly Route[];
  readonly sends: readonly Task[];
}

export interface Write {
  readonly key: string;
  /** A result of `toImmutable`. */
  readonly value: unknown;
  /** An `Overwrite`, or an in-place mutation under `strict: false`. Both bypass the reducer. */
  readonly mode?: "overwrite" | "edit";
}
