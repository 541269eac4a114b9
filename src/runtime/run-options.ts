import type { Breakpoints } from "../core/plan/definition.ts";
import type { JsonSchema, StandardSchema } from "../core/schema/standard-schema.ts";
import type { BaseStore } from "./base-store.ts";

export type StreamMode =
  "values" | "updates" | "custom" | "tasks" | "debug" | "checkpoints" | "messages" | "tools";

/** When a thread's checkpoints are committed. docs/durability.md describes the trade-offs. */
export type Durability = "sync" | "async" | "exit";

/** The caller's own settings, and the address of a thread or checkpoint. */
// biome-ignore lint/suspicious/noExplicitAny: LangChain's configs must be assignable to this.
export type Configurable = Record<string, any>;

export const DEFAULT_RECURSION_LIMIT = 25;

/** The options of one call, apart from its observers and interceptors. See `RunConfig`. */
export interface RunOptions<Context = unknown> {
  /** Passed to every node. `thread_id`, `checkpoint_id` and `checkpoint_ns` address a thread. */
  configurable?: Configurable | undefined;
  /** Passed to every node, validated against the context schema, and never saved. */
  context?: Context | undefined;
  /** Passed to every node, and saved with each checkpoint. */
  metadata?: Record<string, unknown> | undefined;
  tags?: string[] | undefined;
  runName?: string | undefined;
  runId?: string | undefined;
  /** LangChain callbacks. They take effect once `edgewise/langchain` has been imported. */
  callbacks?: unknown;
  /** The maximum number of steps in this call. Default 25. */
  recursionLimit?: number | undefined;
  /** The maximum number of a step's tasks that run concurrently. The rest are queued. */
  maxConcurrency?: number | undefined;
  signal?: AbortSignal | undefined;
  /** Aborts the call with a `TimeoutError` after this many milliseconds. */
  timeout?: number | undefined;
  /** Lets the caller stop the run between two steps. */
  control?: RunControl | undefined;
  streamMode?: StreamMode | readonly StreamMode[] | undefined;
  /** Also streams the chunks of subgraphs, and prefixes each chunk with its namespace. */
  subgraphs?: boolean | undefined;
  /** Replaces the store passed to `compile()`. */
  store?: BaseStore | undefined;
  interruptBefore?: Breakpoints | undefined;
  interruptAfter?: Breakpoints | undefined;
  /** Default `"sync"`. */
  durability?: Durability | undefined;
  /** What to do when another call holds the thread's lease. Default `"wait"`. */
  onBusy?: "wait" | "reject" | undefined;
  /** What new input does to a thread that is paused. Default `"replace"`: it discards the pause. */
  onInterrupted?: "replace" | "reject" | undefined;
  /** How long to wait for a busy thread, in milliseconds. Default 60,000. */
  busyTimeout?: number | undefined;
}

export interface InterruptOptions<ResumeValue = unknown> {
  /** Identifies the interrupt in place of its value, if that may differ between replays. */
  key?: string | number | undefined;
  /** Attached to the interrupt as JSON Schema. A Standard Schema also validates the resume value. */
  responseSchema?: StandardSchema<unknown, ResumeValue> | JsonSchema;
}

/** Identifies the running task and its attempt. */
export interface ExecutionInfo {
  readonly checkpointId: string;
  readonly checkpointNs: string;
  /** The same on every retry and resume of this node or `task()` call: an idempotency key. */
  readonly taskId: string;
  readonly threadId: string | undefined;
  readonly runId: string | undefined;
  /** Starts at 1. */
  readonly nodeAttempt: number;
  /** Milliseconds since the epoch. */
  readonly nodeFirstAttemptTime: number;
}

/** The second argument of a node or router. It can be passed on to a model, a tool or a graph. */
export interface NodeConfig<Context = unknown> {
  configurable: Configurable;
  context: Context;
  /**
   * The call's and the node's metadata, plus keys such as `langgraph_node` and `langgraph_step`.
   */
  metadata: Record<string, unknown>;
  tags: string[];
  recursionLimit: number;
  /** Aborts when the run is cancelled, a sibling task fails or the attempt times out. */
  signal: AbortSignal;
  store: BaseStore | undefined;
  control: RunControl | undefined;
  executionInfo: ExecutionInfo;
  /** Sends a chunk to the `custom` stream. */
  writer: (chunk: unknown) => void;
  /** Pauses the run with `value`. When the run is resumed, returns the resume value. */
  // biome-ignore lint/suspicious/noExplicitAny: only the caller knows the resume value's type.
  interrupt: <Value = unknown, ResumeValue = any>(
    value: Value,
    options?: InterruptOptions<ResumeValue>,
  ) => ResumeValue;
  /** Reports progress, which restarts the `idleTimeout`. */
  heartbeat: () => void;
}

/** Stops runs between two steps, when no task is in flight and a thread can be resumed. */
export class RunControl {
  #reason: string | undefined;

  /** Makes each run that has this control reject with `GraphDrained` before its next step. */
  requestDrain(reason = "shutdown"): void {
    this.#reason = reason;
  }

  get drainRequested(): boolean {
    return this.#reason !== undefined;
  }

  get drainReason(): string | undefined {
    return this.#reason;
  }
}
