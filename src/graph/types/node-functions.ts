import type { Command } from "../../core/plan/command.ts";
import type { END } from "../../core/plan/reserved-names.ts";
import type { Send } from "../../core/plan/send.ts";
import type { ExtractStateType, ExtractUpdateType } from "../../core/schema/parse-schema.ts";
import type { StandardSchema } from "../../core/schema/standard-schema.ts";
import type { Configurable, NodeConfig } from "../../runtime/run-options.ts";

/** The context type of a graph with no context schema. */
type AnyContext = Configurable | undefined;

/** The second argument of a node or router. It can be passed on to a model, a tool or a graph. */
export interface Runtime<Context = AnyContext> extends NodeConfig<Context> {
  /** LangChain's callback manager for this node, once `edgewise/langchain` has been imported. */
  // biome-ignore lint/suspicious/noExplicitAny: it must match LangChain's type without importing it.
  callbacks?: any;
  runName?: string;
  runId?: string;
  maxConcurrency?: number;
}

/** A `Runtime` with every member optional, so that a test can call a node with `{}`. */
export interface LangGraphRunnableConfig<Context = AnyContext> extends Partial<Runtime<Context>> {}

/** The context type that nodes receive (`"output"`), or that a caller passes (`"input"`). */
export type InferContext<Schema, Side extends "input" | "output"> = unknown extends Schema
  ? { input: unknown; output: AnyContext }[Side]
  : Schema extends StandardSchema
    ? NonNullable<Schema["~standard"]["types"]>[Side]
    : ExtractStateType<Schema>;

export type MaybePromise<Value> = Value | Promise<Value>;

type NodeOutput<Update, Nodes extends string> =
  Update | Command<unknown, Update, Nodes | typeof END> | Send<Nodes>;

/** A node's return type: nothing, an update, a Command, a Send, or an array of those. */
export type GraphNodeReturnValue<Update, Nodes extends string = string> = MaybePromise<
  // biome-ignore lint/suspicious/noConfusingVoidType: a node may have no return statement.
  NodeOutput<Update, Nodes> | readonly NodeOutput<Update, Nodes>[] | undefined | void
>;

/** Named type arguments for `GraphNode`, which allow different input and output schemas. */
export interface GraphNodeTypes<
  Input = unknown,
  Output = unknown,
  Context = unknown,
  Nodes extends string = string,
> {
  InputSchema?: Input;
  OutputSchema?: Output;
  ContextSchema?: Context;
  Nodes?: Nodes;
}

/** Named type arguments for `ConditionalEdgeRouter`. */
export type ConditionalEdgeRouterTypes<
  Input = unknown,
  Context = unknown,
  Nodes extends string = string,
> = Omit<GraphNodeTypes<Input, unknown, Context, Nodes>, "OutputSchema">;

type TypeArgument<Types, Name, Fallback> = Name extends keyof Types
  ? NonNullable<Types[Name]>
  : Fallback;

type NodeInputSchema<Types> = TypeArgument<Types, "InputSchema", Types>;

type Config<Types, Context> = LangGraphRunnableConfig<
  "ContextSchema" extends keyof Types ? InferContext<Types["ContextSchema"], "output"> : Context
>;

/**
 * The type of a node that is declared outside the builder call. `Schema` is a state schema or a
 * `GraphNodeTypes`, and `Nodes` are the possible targets of its Commands.
 */
export type GraphNode<Schema, Context = AnyContext, Nodes extends string = string> = (
  state: ExtractStateType<NodeInputSchema<Schema>>,
  config: Config<Schema, Context>,
) => GraphNodeReturnValue<
  ExtractUpdateType<TypeArgument<Schema, "OutputSchema", NodeInputSchema<Schema>>>,
  TypeArgument<Schema, "Nodes", Nodes> & string
>;

type RouterResult<Nodes extends string> = Nodes | typeof END | Send<Nodes>;

/** The type of a router that is declared outside the builder call. It returns `Nodes` or END. */
export type ConditionalEdgeRouter<Schema, Context = AnyContext, Nodes extends string = string> = (
  state: ExtractStateType<NodeInputSchema<Schema>>,
  config: Config<Schema, Context>,
) => MaybePromise<
  | RouterResult<TypeArgument<Schema, "Nodes", Nodes> & string>
  | readonly RouterResult<TypeArgument<Schema, "Nodes", Nodes> & string>[]
>;
