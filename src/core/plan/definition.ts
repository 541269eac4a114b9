import type { FieldTable } from "../schema/field.ts";
import type { StandardSchema } from "../schema/standard-schema.ts";
import type { CachePolicy, RetryPolicy, TimeoutPolicy } from "./policies.ts";

/** The content of a builder, as plain data. `compilePlan` validates the references within it. */
export interface GraphDefinition {
  readonly state: FieldTable;
  /** The same table as `state`, unless the graph declares another. */
  readonly input: FieldTable;
  readonly output: FieldTable;
  readonly context?: StandardSchema | undefined;
  /** Some of the graph's code is in sloppy mode, which ignores a write to a frozen object. */
  readonly isSloppy?: boolean | undefined;
  readonly nodes: ReadonlyMap<string, NodeDefinition>;
  readonly edges: readonly EdgeDefinition[];
  readonly routers: readonly RouterDefinition[];
}

/** The function of a node or router. An object with an `invoke` method is wrapped in one. */
export type Action = (input: never, config: never) => unknown;

interface WithCallSite {
  /** The builder call that added it, if `recordCallSites` is enabled. */
  readonly site?: Error | undefined;
}

export interface NodeDefinition extends WithCallSite {
  readonly name: string;
  readonly action: Action;
  /** Set when the node is itself a compiled graph, which `action` invokes. */
  readonly subgraph?: Subgraph | undefined;
  /** The graphs that `action` is declared to invoke, for diagrams and inspection. */
  readonly subgraphs?: readonly Subgraph[] | undefined;
  /** The node's input schema, if it differs from the state's. It may declare private keys. */
  readonly input?: FieldTable | undefined;
  /** The possible targets of the node's Commands: node names, END or PARENT. */
  readonly ends?: readonly string[] | undefined;
  readonly defer?: boolean | undefined;
  readonly join?: "all" | "any" | undefined;
  readonly retryPolicy?: RetryPolicy | undefined;
  readonly timeout?: number | TimeoutPolicy | undefined;
  readonly errorHandler?: ((state: never, failure: never, config: never) => unknown) | undefined;
  /** Read only by the node cache integration. */
  readonly cachePolicy?: CachePolicy | boolean | undefined;
  readonly metadata?: Readonly<Record<string, unknown>> | undefined;
}

/** The part of a compiled graph that a parent graph's definition refers to. */
export interface Subgraph {
  readonly definition: GraphDefinition;
  readonly options: PlanOptions;
  /** The breakpoints passed to `withConfig`, which override those in `options`. */
  readonly defaults?: Pick<PlanOptions, "interruptBefore" | "interruptAfter"> | undefined;
}

/** A fixed edge. With several sources it is a list join, which fires when all have completed. */
export interface EdgeDefinition extends WithCallSite {
  readonly sources: readonly string[];
  readonly target: string;
}

export interface RouterDefinition extends WithCallSite {
  readonly source: string;
  readonly route: Action;
  /** The path map, from label to target. Absent if the router declares no targets. */
  readonly targets?: ReadonlyMap<string, string> | undefined;
}

/** The options of `compile()` that affect the plan. */
export interface PlanOptions {
  readonly name?: string | undefined;
  /** `false` selects LangGraph's non-strict behaviour: see docs/coming-from-langgraph.md. */
  readonly strict?: boolean | undefined;
  readonly interruptBefore?: Breakpoints | undefined;
  readonly interruptAfter?: Breakpoints | undefined;
  /** Maps old node names to new ones, so that threads saved with an old name can resume. */
  readonly renamed?: Readonly<Record<string, string>> | undefined;
}

/** Nodes to pause at, or `"*"` for all of them. */
export type Breakpoints = readonly string[] | "*";
