import type { PlanOptions } from "../../core/plan/definition.ts";
import type { SingleReducer } from "../../core/schema/annotation.ts";
import type { StateDefinitionInit } from "../../core/schema/parse-schema.ts";
import type { Checkpointer } from "../../persistence/checkpointer.ts";
import type { BaseStore } from "../../runtime/base-store.ts";

/** A schema for a call's `context`. One that is a Standard Schema also validates it. */
export type ContextSchemaInit =
  { readonly "~standard": unknown } | { readonly State: unknown; readonly Update: unknown };

/**
 * `Schema`, constrained to `Kind`. The intersection alone rejects Zod 3 schemas, and the conditional
 * type alone rejects generic ones.
 */
export type SchemaArgument<Schema, Kind = StateDefinitionInit> =
  (Schema & Kind) | (Schema extends Kind ? Schema : never);

/** The schemas and options of a graph, other than its state schema. */
export interface StateGraphOptions<
  I = unknown,
  O = unknown,
  C = unknown,
  N extends string = string,
> {
  /** The keys that a caller may pass. By default, the state's. */
  input?: SchemaArgument<I> | undefined;
  /** The keys that `invoke` returns. By default, the state's. */
  output?: SchemaArgument<O> | undefined;
  /** The schema of a call's `context`. */
  context?: SchemaArgument<C, ContextSchemaInit> | undefined;
  /** Declares to the compiler the nodes that are added in separate statements. */
  nodes?: readonly N[] | undefined;
  /** Accepted for compatibility with LangGraph. `interrupt()` takes type arguments at each call. */
  interrupt?: unknown;
  /** Accepted for compatibility with LangGraph. Chunks of the `custom` stream are `unknown`. */
  writer?: unknown;
}

/** All of a graph's schemas in one object. */
export type StateGraphInit<
  SD = StateDefinitionInit,
  I = unknown,
  O = unknown,
  C = unknown,
  N extends string = string,
> = StateGraphOptions<I, O, C, N> &
  ({ state: SchemaArgument<SD> } | { stateSchema: SchemaArgument<SD> });

/** LangGraph's `channels` form of a state schema: a reducer or `null` for each key of `State`. */
export interface StateGraphArgs<State> {
  // biome-ignore lint/suspicious/noExplicitAny: `State` does not determine the type of a write.
  channels: { [Key in keyof State]: SingleReducer<State[Key], any> };
}

/** A LangGraph checkpoint saver. It requires `edgewise/langchain` to be imported. */
interface LangGraphSaver {
  getTuple(config: never): unknown;
  putWrites(...args: never[]): unknown;
}

/** The options of `compile()`. */
export interface CompileOptions<Strict extends boolean = boolean> extends PlanOptions {
  /** Saves threads. For a subgraph, `true` retains its state between calls and `false` saves nothing. */
  readonly checkpointer?: Checkpointer | LangGraphSaver | boolean | undefined;
  /** Long-term memory, which nodes access as `config.store`. */
  readonly store?: BaseStore | undefined;
  /** What the graph does, for the server's clients and for use as a tool. */
  readonly description?: string | undefined;
  readonly strict?: Strict | undefined;
}
