import { GraphValueError } from "../../core/errors/graph-errors.ts";
import type { Command } from "../../core/plan/command.ts";
import type { TimeoutPolicy } from "../../core/plan/policies.ts";
import { END, START } from "../../core/plan/reserved-names.ts";
import { Annotation } from "../../core/schema/annotation.ts";
import { cloneMutable } from "../../core/values/immutable.ts";
import type { CompiledStateGraph, GetStateOptions } from "../../graph/compiled-state-graph.ts";
import type { GraphExtensions } from "../../graph/extensions.ts";
import { StateGraph } from "../../graph/state-graph.ts";
import type { CompileOptions } from "../../graph/types/graph-init.ts";
import type { RunConfig } from "../../runtime/run-config.ts";
import type { NodeConfig } from "../../runtime/run-options.ts";
import type {
  CheckpointConfig,
  Interrupt,
  StateHistoryOptions,
  StateSnapshot,
} from "../../runtime/state-snapshot.ts";
import type { GraphStream } from "../../runtime/stream/graph-stream.ts";
import { requireInvocation } from "../../runtime/task/node-api.ts";
import { EntrypointGraph, INPUT_KEY, OUTPUT_KEY, PREVIOUS_KEY } from "./entrypoint-graph.ts";

export interface EntrypointOptions
  extends Pick<CompileOptions, "checkpointer" | "store" | "cache"> {
  name: string;
  timeout?: number | TimeoutPolicy | undefined;
}

/** The result of `entrypoint.final`. */
export class EntrypointFinal<Value = unknown, Saved = unknown> {
  /** Makes the type nominal, so that a plain object with these keys does not match it. */
  declare private readonly brand: never;
  readonly value: Value;
  readonly save: Saved;

  constructor(value: Value, save: Saved) {
    this.value = value;
    this.save = save;
  }
}

type CallInput<Input> = Input | Command<unknown, unknown> | null;

type UnwrapFinal<Result> = Result extends EntrypointFinal<infer Value> ? Value : Result;

/** The result of an interrupted call has only `__interrupt__`. */
type CallResult<Output> = Output extends object ? Output & { __interrupt__?: Interrupt[] } : Output;

/** A function with a graph's features: threads, streams, tasks and interrupts. */
export interface Entrypoint<Input = unknown, Output = unknown>
  extends GraphExtensions<CallInput<Input>, Output, RunConfig>,
    Pick<CompiledStateGraph, "name" | "checkpointer" | "store" | "getGraph" | "isInterrupted"> {
  invoke(input: CallInput<Input>, config?: RunConfig): Promise<CallResult<Output>>;
  batch(inputs: readonly CallInput<Input>[], config?: RunConfig | RunConfig[]): Promise<Output[]>;
  // biome-ignore lint/suspicious/noExplicitAny: the chunk type depends on the tasks that it calls.
  stream(input: CallInput<Input>, config?: RunConfig): Promise<GraphStream<any>>;
  withConfig(config: RunConfig): this;
  /** `values` is the result of the latest call that finished. */
  getState(config: RunConfig, options?: GetStateOptions): Promise<StateSnapshot<Output>>;
  getStateHistory(
    config: RunConfig,
    options?: StateHistoryOptions,
  ): AsyncIterableIterator<StateSnapshot<Output>>;
  /** Saves a value as if a call had returned it. */
  updateState(config: RunConfig, value: Output): Promise<CheckpointConfig>;
}

const EntrypointState = Annotation.Root({
  [INPUT_KEY]: Annotation,
  [OUTPUT_KEY]: Annotation,
  [PREVIOUS_KEY]: Annotation,
});

/** Creates a workflow from `action`. Wrap its side effects in `task()`, so that none is repeated. */
export function entrypoint<Input, Result>(
  nameOrOptions: string | EntrypointOptions,
  action: (input: Input, config: NodeConfig) => Result,
): Entrypoint<Input, UnwrapFinal<Awaited<Result>>> {
  const { timeout, ...options }: EntrypointOptions =
    typeof nameOrOptions === "string" ? { name: nameOrOptions } : nameOrOptions;
  if (typeof action !== "function" || /Generator/.test(action.constructor.name)) {
    throw new GraphValueError(
      "INVALID_NODE",
      "entrypoint() takes a name and a function, which may not be a generator. To stream, call config.writer.",
    );
  }
  const runAction = async (state: typeof EntrypointState.State, config: NodeConfig) => {
    const result = await action(cloneMutable(state[INPUT_KEY]) as Input, config);
    const { value, save } =
      result instanceof EntrypointFinal ? result : { value: result, save: result };
    return { [INPUT_KEY]: undefined, [OUTPUT_KEY]: value, [PREVIOUS_KEY]: save };
  };
  const graph = new StateGraph(EntrypointState)
    .addNode(options.name, runAction, { timeout })
    .addEdge(START, options.name)
    .addEdge(options.name, END)
    .compile(options);
  return new EntrypointGraph(graph, graph.builder) as never;
}

/** Returns `value` to the caller, and stores `save` for `getPreviousState` in the next call. */
entrypoint.final = <Value = undefined, Saved = undefined>(parts: {
  value?: Value;
  save?: Saved;
}): EntrypointFinal<Value, Saved> => new EntrypointFinal(parts.value as Value, parts.save as Saved);

/** Returns the value that the entrypoint's previous call on this thread returned or saved. */
export function getPreviousState<Saved>(): Saved {
  const { state } = requireInvocation("getPreviousState()").task.run;
  return cloneMutable(state.values[PREVIOUS_KEY]) as Saved;
}
