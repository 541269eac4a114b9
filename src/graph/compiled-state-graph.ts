import { appendNamespaceLevel } from "../core/address.ts";
import { rejectUnknownOptions } from "../core/options.ts";
import type { Command } from "../core/plan/command.ts";
import type { GraphDefinition, PlanOptions, Subgraph } from "../core/plan/definition.ts";
import type { Plan } from "../core/plan/plan.ts";
import type { START } from "../core/plan/reserved-names.ts";
import type { ExtractStateType, ExtractUpdateType } from "../core/schema/parse-schema.ts";
import { type DescribeOptions, describeGraph } from "../diagram/describe.ts";
import type { DrawableGraph } from "../diagram/drawable-graph.ts";
import type { Checkpointer } from "../persistence/checkpointer.ts";
import type { BaseStore } from "../runtime/base-store.ts";
import type { ExecutableGraph } from "../runtime/executable-graph.ts";
import type { RunConfig } from "../runtime/run-config.ts";
import { mergeConfig } from "../runtime/run-config.ts";
import type {
  CheckpointConfig,
  Interrupt,
  StateHistoryOptions,
  StateSnapshot,
} from "../runtime/state-snapshot.ts";
import type { GraphStream } from "../runtime/stream/graph-stream.ts";
import { streamGraph } from "../runtime/stream/stream-graph.ts";
import { getState, getStateHistory } from "../runtime/thread/read-state.ts";
import { updateState } from "../runtime/update-state.ts";
import { Extensible, type GraphExtensions } from "./extensions.ts";
import { type BatchOptions, batchGraph, invokeGraph, isInterrupted } from "./invoke.ts";
import type {
  Chunk,
  PayloadsByMode,
  StreamConfig,
  StreamModes,
  WithInterrupts,
} from "./types/chunks.ts";
import type { InferContext } from "./types/node-functions.ts";

/** A new input, a Command that resumes a thread, or `null` to continue from its checkpoint. */
type Input<U, I> =
  (unknown extends I ? U : ExtractUpdateType<I>) | Command<unknown, unknown> | null;

type Output<S, O> = WithInterrupts<unknown extends O ? S : ExtractStateType<O>>;

type Config<C> = RunConfig<InferContext<C, "input">>;

export interface GetStateOptions {
  /** Includes the state of each task's subgraph, instead of only its config. */
  subgraphs?: boolean | undefined;
}

// biome-ignore lint/correctness/noUnusedVariables: merging needs every parameter of the class.
export interface CompiledStateGraph<S, U, N extends string, I, O, C, Metadata>
  extends GraphExtensions<Input<U, I>, Output<S, O>, Config<C>> {}

/** An executable graph. The type parameters are those of its `StateGraph`. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: `extendGraphs` supplies those members.
export class CompiledStateGraph<
    S = Record<string, unknown>,
    U = Partial<S>,
    N extends string = typeof START,
    I = unknown,
    O = unknown,
    C = unknown,
    Metadata = object,
  >
  extends Extensible
  implements ExecutableGraph
{
  /** The brand by which LangGraph's tools detect a compiled graph. */
  readonly lg_is_pregel = true;
  readonly definition: GraphDefinition;
  readonly options: PlanOptions;
  readonly plan: Plan;
  readonly defaults: RunConfig | undefined;
  checkpointer: Checkpointer | boolean | undefined;
  store: BaseStore | undefined;
  name: string | undefined;
  description: string | undefined;

  /** Use `StateGraph.compile()`. */
  constructor(graph: ExecutableGraph, builder: object, description?: string) {
    super();
    this.definition = graph.definition;
    this.options = graph.options;
    this.plan = graph.plan;
    this.defaults = graph.defaults;
    // state-graph.ts declares the `builder` property.
    Object.assign(this, { builder });
    this.checkpointer = graph.checkpointer as Checkpointer | boolean | undefined;
    this.store = graph.store;
    this.name = graph.options.name;
    this.description = description;
  }

  /** Runs the graph until it ends or is interrupted, and resolves to a mutable copy of the state. */
  invoke(input: Input<U, I>, config?: Config<C>): Promise<Output<S, O>> {
    return invokeGraph(this, input, config) as Promise<Output<S, O>>;
  }

  /** Invokes the graph on each input, concurrently. The results are in the inputs' order. */
  batch<ReturnExceptions extends boolean = false>(
    inputs: readonly Input<U, I>[],
    config?: Config<C> | readonly Config<C>[],
    options?: BatchOptions<ReturnExceptions>,
  ): Promise<(Output<S, O> | (ReturnExceptions extends true ? Error : never))[]> {
    return batchGraph(this, inputs, config, options) as Promise<Output<S, O>[]>;
  }

  /** Runs the graph and yields its progress: by default, each node's update. */
  async stream<const Mode extends StreamModes = "updates", Subgraphs extends boolean = false>(
    input: Input<U, I>,
    config?: StreamConfig<InferContext<C, "input">, Mode, Subgraphs>,
  ): Promise<GraphStream<Chunk<PayloadsByMode<S, U, N, Metadata>, Mode, Subgraphs>>> {
    return streamGraph(this, input, config) as GraphStream<never>;
  }

  /** Returns a copy of the graph that uses `config` as the default for every call. */
  withConfig(config: Config<C>): this {
    const graph = { ...(this as ExecutableGraph), defaults: mergeConfig(this.defaults, config) };
    const copy = new (this.constructor as typeof CompiledStateGraph)(
      graph,
      this.builder,
      this.description,
    );
    copy.name = this.name;
    return copy as unknown as this;
  }

  /** Returns the thread's state at `checkpoint_id`, or by default at its latest checkpoint. */
  async getState(config: RunConfig, options?: GetStateOptions): Promise<StateSnapshot<S>> {
    rejectUnknownOptions("getState()", options, ["subgraphs"]);
    return getState(this, config, options?.subgraphs === true) as Promise<StateSnapshot<S>>;
  }

  /** Yields the thread's checkpoints, newest first. */
  getStateHistory(
    config: RunConfig,
    options?: StateHistoryOptions,
  ): AsyncIterableIterator<StateSnapshot<S>> {
    rejectUnknownOptions("getStateHistory()", options, ["limit", "before", "filter", "values"]);
    return getStateHistory(this, config, options) as AsyncIterableIterator<StateSnapshot<S>>;
  }

  /** Saves `values` as the output of `asNode`, by default the last node that ran. */
  async updateState(
    config: RunConfig,
    values: U | Command<unknown, unknown> | null | undefined,
    asNode?: N | (string & Record<never, never>),
  ): Promise<CheckpointConfig> {
    return updateState(this, config, values, asNode);
  }

  /** Whether a result or chunk is from an interrupted run. */
  isInterrupted(values: unknown): values is { __interrupt__: Interrupt[] } {
    return isInterrupted(values);
  }

  /** Returns the graph's nodes and edges for drawing. `xray` expands its subgraphs. */
  getGraph(options?: DescribeOptions): DrawableGraph {
    return describeGraph(this, options);
  }

  /** The async form of `getGraph`. */
  async getGraphAsync(options?: DescribeOptions): Promise<DrawableGraph> {
    return this.getGraph(options);
  }

  /** Yields each subgraph with its namespace, such as `"outer|inner"`, or only those at `namespace`. */
  getSubgraphs(namespace?: string, recurse = false): Generator<[string, CompiledStateGraph]> {
    return findSubgraphs(this, namespace, recurse) as Generator<[string, CompiledStateGraph]>;
  }

  /** The async form of `getSubgraphs`. */
  async *getSubgraphsAsync(
    namespace?: string,
    recurse = false,
  ): AsyncGenerator<[string, CompiledStateGraph]> {
    yield* this.getSubgraphs(namespace, recurse);
  }
}

/** Yields the subgraphs of `graph` with their namespaces: all of them, or those at `targetNamespace`. */
function* findSubgraphs(
  graph: Subgraph,
  targetNamespace: string | undefined,
  recurse: boolean,
  parentNamespace = "",
): Generator<[string, Subgraph]> {
  for (const { name, subgraph, subgraphs = [] } of graph.definition.nodes.values()) {
    const namespace = appendNamespaceLevel(parentNamespace, name);
    for (const child of subgraph ? [subgraph] : subgraphs) {
      if (targetNamespace === undefined || targetNamespace === namespace) yield [namespace, child];
      if (recurse) yield* findSubgraphs(child, targetNamespace, true, namespace);
    }
  }
}
