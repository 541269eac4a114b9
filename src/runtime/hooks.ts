/**
 * The two kinds of hook, and the read-only views of a run that they receive. A hook that is given
 * to a run also applies to its subgraphs. The values in a view are the engine's own: pass them
 * through `toReadonlyView` or `cloneMutable` before user code sees them.
 */
import type { Subgraph } from "../core/plan/definition.ts";
import type { StateValues } from "../core/schema/field.ts";
import type { ExecutionState, TaskOutput } from "../core/step/execution-state.ts";
import type { Checkpoint, InterruptRecord } from "./checkpoint.ts";
import type { NodeConfig, RunOptions, StreamMode } from "./run-options.ts";
import type { Interrupt, StateSnapshot } from "./state-snapshot.ts";

export interface RunHooks {
  /** Notified of the events of this call and its subgraphs. */
  observers?: readonly Observer[] | undefined;
  /** Wrap this call, its subgraphs and their user code. The first is the outermost. */
  interceptors?: readonly Interceptor[] | undefined;
}

/** Receives synchronous notifications of a run's events. It cannot change the run's result. */
export interface Observer {
  /** Installed with this observer, so that an integration that needs both is a single value. */
  readonly interceptor?: Interceptor | undefined;
  taskStarted?(task: TaskView): void;
  taskEnded?(task: TaskView, outcome: TaskOutcome): void;
  /** A `task()` call returned. Not called when a replay reuses the saved result. */
  callEnded?(invocation: InvocationView, result: unknown): void;
  /** `run.state` has advanced and is saved. Called after the input and after each step. */
  stepEnded?(run: RunView, outputs: readonly TaskOutput[]): void;
  /** The run continues from `run.state`, which comes from a checkpoint or a Command. */
  resumed?(run: RunView): void;
  /** A checkpoint was created, or the run is resuming from one. Called only on a thread. */
  checkpointed?(run: RunView, getSnapshot: () => StateSnapshot, checkpoint: Checkpoint): void;
  /** The run has paused and is saved. Called per interrupted task, or with `[]` at a breakpoint. */
  paused?(run: RunView, interrupts: readonly Interrupt[]): void;
  /** Whether `emitted` uses the `mode` chunks of `invocation`. Producers skip unused chunks. */
  isSubscribed?(invocation: InvocationView, mode: StreamMode): boolean;
  emitted?(invocation: InvocationView, mode: StreamMode, payload: unknown): void;
}

/** Wraps runs and user code, and can supply a node's output from a cache. */
export interface Interceptor {
  /** Wraps a graph's run. `next` must be called once, and resolves to the result of `invoke`. */
  wrapRun?(run: RunView, input: unknown, next: () => Promise<unknown>): Promise<unknown>;
  /** Wraps each call of user code. `next` returns or throws what that code does. */
  wrapInvocation?(invocation: InvocationView, input: unknown, next: () => unknown): unknown;
  /**
   * Called before a node runs, on the first interceptor that has this method. If it resolves to an
   * output, the node is skipped and only its routers run.
   */
  getCachedOutput?(task: TaskView): Promise<TaskOutput | undefined> | undefined;
  /** Called on that interceptor after a node returns, and awaited before its routers run. */
  setCachedOutput?(task: TaskView, output: TaskOutput): Promise<unknown> | undefined;
}

/** One run of one graph. */
export interface RunView {
  readonly graph: Subgraph;
  readonly config: RunOptions & RunHooks;
  /** For a subgraph, the code that invoked it. */
  readonly parent: InvocationView | undefined;
  /** The segments of the run's namespace: `node:taskId` for each enclosing graph. */
  readonly path: readonly string[];
  readonly threadId: string | undefined;
  readonly state: ExecutionState;
  /** The saved form of `state`, when the run is on a thread. */
  readonly checkpoint: Checkpoint | undefined;
}

/** One execution of a node. START is a task so that its routers run, but has no task events. */
export interface TaskView {
  readonly run: RunView;
  readonly id: string;
  readonly node: string;
  readonly step: number;
  /** A Send's argument, or else the state keys that the node reads. */
  readonly input: unknown;
  readonly isSend: boolean;
  readonly attempts: number;
  /** The `metadata` of the task's config. */
  readonly metadata: StateValues;
  /** The task's latest call of user code, if it has made one. */
  readonly invocation: InvocationView | undefined;
}

export type TaskOutcome =
  | ({
      readonly status: "completed";
      /** Set when an `errorHandler` produced the output. */
      readonly handled?: { readonly error: unknown } | undefined;
      /** The Commands that the node addressed to the parent graph, as data. */
      readonly parentCommands?: readonly unknown[];
      /** Whether the output came from `Interceptor.getCachedOutput`. */
      readonly isCached?: boolean;
    } & TaskOutput)
  | { readonly status: "interrupted"; readonly interrupts: readonly InterruptRecord[] }
  | { readonly status: "failed"; readonly error: unknown };

/** One call of user code: an attempt of a node, a router, an error handler or a `task()`. */
export interface InvocationView {
  readonly kind: "node" | "router" | "handler" | "call";
  /** The name of the node or `task()`. */
  readonly name: string;
  /** Stable across retries and resumes. */
  readonly id: string;
  readonly task: TaskView;
  /** For a `task()` call, the invocation that made it. */
  readonly parent: InvocationView | undefined;
  /** Whether this is a `task()` call that an integration reports by itself, such as a tool call. */
  readonly hidden: boolean;
  /** The result of `getCurrentTaskInput`. */
  input: unknown;
  /** Updates that apply before the node's return value. They are discarded if the node fails. */
  updates: unknown[] | undefined;
  /** Built lazily. An interceptor may assign to it before `next`, for example `callbacks`. */
  readonly config: NodeConfig;
  /** Whether any observer uses this invocation's `mode` chunks. */
  isSubscribed(mode: StreamMode): boolean;
  /** Sends a chunk to the observers. This counts as progress for `idleTimeout`. */
  emit(mode: StreamMode, payload: unknown): void;
}

/**
 * Called as each run or subgraph run starts. A hook that the run already has is not added again.
 */
export type HookFactory<Hook> = (run: RunView) => Hook | undefined;

/** The factories that supply hooks of one kind to every run in this process. */
class HookRegistry<Hook> {
  #factories: readonly HookFactory<Hook>[] = [];

  register(factory: HookFactory<Hook>): () => void {
    this.#factories = [...this.#factories, factory];
    return () => {
      this.#factories = this.#factories.filter((other) => other !== factory);
    };
  }

  /**
   * Returns the hooks of `run`. Registered hooks come first, so their chunks precede the engine's.
   */
  resolve(
    run: RunView,
    inheritedHooks: readonly Hook[],
    ownHooks?: readonly Hook[],
  ): readonly Hook[] {
    let hooks = ownHooks?.length ? [...new Set([...inheritedHooks, ...ownHooks])] : inheritedHooks;
    for (const factory of this.#factories) {
      const hook = factory(run);
      if (hook && !hooks.includes(hook)) hooks = [hook, ...hooks];
    }
    return hooks;
  }
}

export const observerRegistry: HookRegistry<Observer> = new HookRegistry();
export const interceptorRegistry: HookRegistry<Interceptor> = new HookRegistry();

/** Adds an observer to every run in this process, until the returned function is called. */
export function observeRuns(factory: HookFactory<Observer>): () => void {
  return observerRegistry.register(factory);
}

/** Adds an interceptor to every run in this process, until the returned function is called. */
export function interceptRuns(factory: HookFactory<Interceptor>): () => void {
  return interceptorRegistry.register(factory);
}
