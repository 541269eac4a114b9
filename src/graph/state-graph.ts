import { rejectUnknownOptions } from "../core/options.ts";
import { compilePlan } from "../core/plan/compile-plan.ts";
import type { GraphDefinition } from "../core/plan/definition.ts";
import { END, START } from "../core/plan/reserved-names.ts";
import type { ExtractStateType, ExtractUpdateType } from "../core/schema/parse-schema.ts";
import { isPlainObject } from "../core/values/plain-object.ts";
import { recordFailedDefinition } from "./call-sites.ts";
import { CompiledStateGraph } from "./compiled-state-graph.ts";
import type { NodeSettings } from "./define-node.ts";
import { GraphDraft } from "./graph-draft.ts";
import { parseGraphSchemas } from "./graph-schemas.ts";
import { hasSloppyCaller } from "./sloppy-mode.ts";
import type {
  CompileOptions,
  ContextSchemaInit,
  SchemaArgument,
  StateGraphArgs,
  StateGraphInit,
  StateGraphOptions,
} from "./types/graph-init.ts";
import type { GraphTypes, NodeErrors, NodeMetadata } from "./types/node-checks.ts";
import type { GraphNodeReturnValue, InferContext, Runtime } from "./types/node-functions.ts";
import type {
  CheckedNodeSet,
  NodeAction,
  NodeInput,
  NodePolicyOptions,
  NodeSet,
  NodeSetMetadata,
  NodeSetNames,
  StateGraphAddNodeOptions,
} from "./types/node-options.ts";
import type {
  AnyName,
  PathMap,
  RouterAction,
  RouterErrors,
  RouterNames,
} from "./types/router-checks.ts";
import type {
  CompileErrors,
  DeclaredUpdates,
  ErrorOr,
  ForwardReferences,
  NodeTypoError,
} from "./types/type-metadata.ts";

const COMPILE_OPTIONS = [
  "checkpointer",
  "store",
  "name",
  "description",
  "strict",
  "interruptBefore",
  "interruptAfter",
  "renamed",
  "cache",
  "transformers",
];

type Config<C> = Runtime<InferContext<C, "output">>;

type SchemaUpdate<Schema> = unknown extends Schema ? never : ExtractUpdateType<Schema>;

type CurrentTypes<S, U, I, O, N, Metadata> = GraphTypes<
  S,
  U,
  SchemaUpdate<I> | SchemaUpdate<O> | DeclaredUpdates<Metadata>,
  N
>;

type CheckedNodeName<Name, N> = ErrorOr<NodeTypoError<Name, N>, Name>;

// Declared here, so that the two classes can refer to each other without an import cycle.
declare module "./compiled-state-graph.ts" {
  interface CompiledStateGraph<S, U, N extends string, I, O, C, Metadata> {
    /** The `StateGraph` that this graph was compiled from. */
    readonly builder: StateGraph<unknown, S, U, N, I, O, C, Metadata>;
  }
}

/**
 * Builds a graph of nodes that read a shared state and return updates to it.
 *
 * The type parameters are inferred: the state schema (`SD`), the state (`S`), its update (`U`), the
 * node names (`N`), the input, output and context schemas (`I`, `O`, `C`), and the metadata that
 * earlier calls in the chain have recorded.
 */
export class StateGraph<
  SD = unknown,
  S = ExtractStateType<SD>,
  U = ExtractUpdateType<SD>,
  N extends string = typeof START,
  I = unknown,
  O = unknown,
  C = unknown,
  Metadata = object,
> {
  /**
   * Type-level only. A mapped type makes the compiler compare builders structurally, not by their
   * type arguments, so that a builder with more nodes is still assignable to its original variable.
   */
  declare readonly "~nodes": { [Name in N]?: unknown };
  /** For use with `typeof`: a node function for this graph. */
  declare readonly Node: (state: S, config: Config<C>) => GraphNodeReturnValue<U>;
  readonly #draft: GraphDraft;

  constructor(state: SchemaArgument<SD>, options?: StateGraphOptions<I, O, C, N>);
  constructor(state: SchemaArgument<SD>, context: SchemaArgument<C, ContextSchemaInit>);
  constructor(init: StateGraphInit<SD, I, O, C, N>, context?: SchemaArgument<C, ContextSchemaInit>);
  constructor(
    init: Omit<StateGraphOptions<unknown, O, C, N>, "input"> & { input: SchemaArgument<SD> },
    context?: SchemaArgument<C, ContextSchemaInit>,
  );
  constructor(init: StateGraphArgs<SD>, context?: SchemaArgument<C, ContextSchemaInit>);
  constructor(stateOrInit: unknown, optionsOrContext?: unknown) {
    this.#draft = new GraphDraft(
      parseGraphSchemas(stateOrInit, optionsOrContext),
      hasSloppyCaller(new.target),
    );
  }

  /** The current definition. It is not validated, so that an invalid graph can still be drawn. */
  get definition(): GraphDefinition {
    return this.#draft.toDefinition();
  }

  /** Adds a node: a function of the state, a compiled graph, or anything with `invoke`. */
  addNode<
    Name extends string,
    Result = never,
    Ends extends string = never,
    Input = unknown,
    NodeState = NodeInput<Input, S>,
  >(
    name: ErrorOr<
      NodeErrors<Name, Result, Ends, Input, CurrentTypes<S, U, I, O, N, Metadata>>,
      Name
    >,
    action: NodeAction<NodeState, U, Config<C>, Result>,
    options?: StateGraphAddNodeOptions<Ends, Input, NoInfer<NodeState>, U, Config<C>>,
  ): StateGraph<
    SD,
    S,
    U,
    N | Name,
    I,
    O,
    C,
    Metadata | NodeMetadata<Name, Result, Ends, Input, CurrentTypes<S, U, I, O, N, Metadata>>
  >;
  /** Adds several nodes, as `{ name: action }` or as `[name, action, options]` for each. */
  addNode<Nodes extends NodeSet<S, U, Config<C>>>(
    nodes: CheckedNodeSet<Nodes, CurrentTypes<S, U, I, O, N | NodeSetNames<Nodes>, Metadata>>,
  ): StateGraph<
    SD,
    S,
    U,
    N | NodeSetNames<Nodes>,
    I,
    O,
    C,
    Metadata | NodeSetMetadata<Nodes, CurrentTypes<S, U, I, O, N, Metadata>>
  >;
  addNode(nameOrNodes: unknown, action?: unknown, options?: unknown): unknown {
    if (typeof nameOrNodes === "object" && action === undefined) this.#draft.addNodes(nameOrNodes);
    else this.#draft.addNode(nameOrNodes as string, action, options as NodeSettings);
    return this;
  }

  /** Adds several nodes, with an edge from each to the next. */
  addSequence<Nodes extends NodeSet<S, U, Config<C>>>(
    nodes: CheckedNodeSet<Nodes, CurrentTypes<S, U, I, O, N | NodeSetNames<Nodes>, Metadata>>,
  ): StateGraph<
    SD,
    S,
    U,
    N | NodeSetNames<Nodes>,
    I,
    O,
    C,
    Metadata | NodeSetMetadata<Nodes, CurrentTypes<S, U, I, O, N, Metadata>>
  >;
  addSequence(nodes: unknown): unknown {
    const names = this.#draft.addNodes(nodes);
    for (let index = 1; index < names.length; index++) {
      this.#draft.addEdge(names[index - 1], names[index]);
    }
    return this;
  }

  /** Runs `target` after `source`. With an array of sources, it runs after all of them. */
  addEdge<Source extends N | AnyName, Target extends N | AnyName>(
    source: ErrorOr<NodeTypoError<Source, N>, Source | readonly Source[]>,
    target: CheckedNodeName<Target, N>,
  ): StateGraph<SD, S, U, N, I, O, C, Metadata | ForwardReferences<Source | Target, N>>;
  addEdge(source: unknown, target: unknown): unknown {
    this.#draft.addEdge(source, target);
    return this;
  }

  /**
   * Calls `router` after `source` to select the next nodes. `pathMap` maps its labels to nodes, or
   * lists the nodes that it may return. Without one, the graph cannot be fully validated or drawn.
   */
  addConditionalEdges<
    Source extends N | AnyName,
    Result,
    const Paths extends PathMap | undefined = undefined,
  >(
    source: ErrorOr<RouterErrors<Source, Result, Paths, N>, Source>,
    router: RouterAction<S, Config<C>, Result>,
    pathMap?: Paths,
  ): StateGraph<
    SD,
    S,
    U,
    N,
    I,
    O,
    C,
    Metadata | ForwardReferences<RouterNames<Source, Result, Paths>, N>
  >;
  addConditionalEdges<
    Source extends N | AnyName,
    Result,
    const Paths extends PathMap | undefined = undefined,
  >(edges: {
    source: ErrorOr<RouterErrors<Source, Result, Paths, N>, Source>;
    path: RouterAction<S, Config<C>, Result>;
    pathMap?: Paths;
  }): StateGraph<
    SD,
    S,
    U,
    N,
    I,
    O,
    C,
    Metadata | ForwardReferences<RouterNames<Source, Result, Paths>, N>
  >;
  addConditionalEdges(sourceOrOptions: unknown, router?: unknown, targets?: unknown): unknown {
    const options = isPlainObject(sourceOrOptions)
      ? sourceOrOptions
      : { source: sourceOrOptions, path: router, pathMap: targets };
    rejectUnknownOptions("addConditionalEdges()", options, ["source", "path", "pathMap"]);
    const { source, path, pathMap } = options;
    this.#draft.addRouter(source, path, pathMap);
    return this;
  }

  /** Equivalent to `addEdge(START, node)`. */
  setEntryPoint<Name extends N | AnyName>(
    node: CheckedNodeName<Name, N>,
  ): StateGraph<SD, S, U, N, I, O, C, Metadata | ForwardReferences<Name, N>>;
  setEntryPoint(node: unknown): unknown {
    this.#draft.addEdge(START, node);
    return this;
  }

  /** Equivalent to `addEdge(node, END)`. */
  setFinishPoint<Name extends N | AnyName>(
    node: CheckedNodeName<Name, N>,
  ): StateGraph<SD, S, U, N, I, O, C, Metadata | ForwardReferences<Name, N>>;
  setFinishPoint(node: unknown): unknown {
    this.#draft.addEdge(node, END);
    return this;
  }

  /** Sets the default policies of all nodes, whether they are added before or after this call. */
  setNodeDefaults(defaults: NodePolicyOptions<S, U, Config<C>>): this {
    this.#draft.setDefaults(defaults);
    return this;
  }

  /** Validates the graph and makes it executable. One `InvalidEdgeError` reports all diagnostics. */
  compile<Strict extends boolean = true>(
    this: ErrorOr<CompileErrors<Metadata, N, Strict>, unknown>,
    options?: CompileOptions<Strict>,
  ): CompiledStateGraph<S, U, N, I, O, C, Metadata>;
  compile(compileOptions: CompileOptions = {}): unknown {
    rejectUnknownOptions("compile()", compileOptions, COMPILE_OPTIONS);
    const { checkpointer, store, description, ...options } = compileOptions;
    const { definition } = this;
    try {
      const plan = compilePlan(definition, options);
      const graph = { definition, options, plan, checkpointer, store, defaults: undefined };
      return new CompiledStateGraph(graph, this, description);
    } catch (error) {
      recordFailedDefinition(error, definition);
      throw error;
    }
  }
}
