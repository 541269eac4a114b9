import type { Route } from "../core/plan/plan.ts";
import type { JsonSchema } from "../core/schema/standard-schema.ts";
import { cloneMutable } from "../core/values/immutable.ts";
import type { Checkpoint, InterruptRecord, TaskError, ThreadStatus } from "./checkpoint.ts";
import type { RunOptions } from "./run-options.ts";

/** An `interrupt()` call at which a run has paused. */
// biome-ignore lint/suspicious/noExplicitAny: only the caller knows the value's type.
export interface Interrupt<Value = any> {
  /** 32 hex digits. `Command({ resume: { [id]: value } })` resumes only this interrupt. */
  id: string;
  value: Value;
  response_schema?: JsonSchema;
}

/** Returns a mutable copy of an interrupt record, in its public form. */
export function toInterrupt({ id, value, responseSchema }: InterruptRecord): Interrupt {
  return cloneMutable(
    responseSchema ? { id, value, response_schema: responseSchema } : { id, value },
  );
}

/** The address of a checkpoint. Pass it as the config of a call to read or fork from there. */
export interface CheckpointConfig {
  configurable: {
    thread_id: string;
    checkpoint_ns?: string;
    checkpoint_id?: string;
    /** For a subgraph's checkpoint: the checkpoint of each enclosing namespace, and its own. */
    checkpoint_map?: Record<string, string>;
  };
}

/** A thread at one checkpoint. It is a copy, which the caller may mutate. */
// biome-ignore lint/suspicious/noExplicitAny: programs read the values of a bare `StateSnapshot`.
export interface StateSnapshot<State = Record<string, any>> {
  /**
   * At the latest checkpoint, this includes the writes of completed tasks of an unfinished step.
   */
  values: State;
  /** The nodes that run next. */
  next: string[];
  status: ThreadStatus;
  tasks: TaskSnapshot[];
  /** The pending interrupts, including those of subgraphs. */
  interrupts: Interrupt[];
  /** The routes that the previous step took. */
  routes: Route[];
  /** Joins and deferred nodes that are scheduled and cannot run yet. */
  waiting: WaitingSnapshot[];
  config: CheckpointConfig;
  parentConfig?: CheckpointConfig | undefined;
  metadata?: CheckpointMetadata;
  /** In ISO 8601. */
  createdAt?: string;
}

export interface CheckpointMetadata {
  source: Checkpoint["source"];
  step: number;
  parents: Record<string, string>;
  [key: string]: unknown;
}

/** A task of the step that follows a checkpoint. */
export interface TaskSnapshot {
  id: string;
  name: string;
  path: (string | number | boolean)[];
  interrupts: Interrupt[];
  /** The task's update, if the node has returned. */
  result?: Record<string, unknown> | undefined;
  error?: TaskError;
  /** The address of its subgraph's state, or with `subgraphs: true` that state. */
  state?: CheckpointConfig | StateSnapshot;
  /** In ISO 8601. Like `duration` and `attempts`, absent until the task has ended once. */
  startedAt?: string;
  /** In milliseconds. */
  duration?: number;
  attempts?: number;
}

export interface WaitingSnapshot {
  node: string;
  /** The nodes that must run first. */
  waitsFor: string[];
}

export interface StateHistoryOptions {
  limit?: number | undefined;
  /** Starts after this checkpoint: the `config` of the last snapshot of the previous page. */
  before?: RunOptions | undefined;
  /** Selects the checkpoints whose metadata has these values. */
  filter?: Record<string, unknown> | undefined;
  /** `false` leaves each snapshot's `values` empty, which makes a long page much cheaper. */
  values?: boolean | undefined;
}
