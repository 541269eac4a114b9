import type { Command } from "../../core/plan/command.ts";
import type { Subgraph } from "../../core/plan/definition.ts";
import type { CachePolicy, RetryPolicy, TimeoutPolicy } from "../../core/plan/policies.ts";
import type { END } from "../../core/plan/reserved-names.ts";
import type { ExtractStateType, StateDefinitionInit } from "../../core/schema/parse-schema.ts";
import type { NodeError } from "../../runtime/task/node-error.ts";
import type { SchemaArgument } from "./graph-init.ts";
import type { GraphTypes, NodeErrors, NodeMetadata } from "./node-checks.ts";
import type { GraphNodeReturnValue, Runtime } from "./node-functions.ts";
import type { AnyName } from "./router-checks.ts";
import type { ErrorOr } from "./type-metadata.ts";

/** Runs after a node's last attempt has failed, and supplies its result. Its fixed edges do not fire. */
export type NodeErrorHandler<State = unknown, Update = Partial<State>, Config = Runtime> = (
  state: State,
  failure: NodeError,
  config: Config,
) => GraphNodeReturnValue<Update>;

/** The options of `setNodeDefaults`, which `addNode` also accepts. */
export interface NodePolicyOptions<State = unknown, Update = unknown, Config = Runtime> {
  /** Retries the node when it throws. By default, a node has one attempt. */
  retryPolicy?: RetryPolicy | undefined;
  /** Limits each attempt, in milliseconds. */
  timeout?: number | TimeoutPolicy | undefined;
  errorHandler?: NodeErrorHandler<State, Update, Config> | undefined;
  /** Reuses the output for an equal input. It needs `edgewise/langchain`, and `compile({ cache })`. */
  cachePolicy?: CachePolicy | boolean | undefined;
}

/** The options of `addNode`. */
export interface StateGraphAddNodeOptions<
  Ends extends string = string,
  Input = StateDefinitionInit,
  State = unknown,
  Update = unknown,
  Config = Runtime,
> extends NodePolicyOptions<State, Update, Config> {
  /** The possible targets of the node's Commands: node names, END or `Command.PARENT`. */
  ends?: readonly Ends[] | undefined;
  /** The keys that the node reads. Those that the state lacks are private to the graph. */
  input?: SchemaArgument<Input> | undefined;
  /** Delays the node until no other task can run. */
  defer?: boolean | undefined;
  /** `"any"` runs the node as each branch arrives. By default it waits for all that were taken. */
  join?: "all" | "any" | undefined;
  /** Added to the metadata of the node's config. */
  metadata?: Record<string, unknown> | undefined;
  /** Graphs that the node's function invokes, so that they are drawn and listed. */
  subgraphs?: readonly Subgraph[] | undefined;
}

/** The type that a node reads: that of its `input` schema, or by default the graph's state. */
export type NodeInput<Input, State> = unknown extends Input ? State : ExtractStateType<Input>;

type UpdateOrCommand<Update> = Update | Command<unknown, Update, typeof END>;

/**
 * A contextual return type, which provides completions and prevents literal widening. Each member has
 * its own `NoInfer`, because a Command infers no type arguments from a union inside one `NoInfer`.
 */
type ReturnHint<Update> = SyncReturnHint<Update> | NoInfer<Promise<SyncReturnHint<Update>>>;

type SyncReturnHint<Update> =
  | NoInfer<Update>
  | NoInfer<Command<unknown, Update, typeof END>>
  | NoInfer<readonly UpdateOrCommand<Update>[]>;

/** A function, or anything with `invoke`. `Result` is inferred, and `NodeErrors` validates it. */
export type NodeAction<State, Update, Config, Result> =
  | ((state: State, config: Config) => Result | ReturnHint<Update>)
  | { invoke(state: never, config: never): Result };

// biome-ignore lint/suspicious/noConfusingVoidType: a node may have no return statement.
type AnyReturn = Record<never, never> | null | undefined | void;

/** Several nodes at once: `{ name: action }`, or `[name, action, options]` for each. */
export type NodeSet<State, Update, Config> =
  | Readonly<Record<string, NodeAction<State, Update, Config, AnyReturn>>>
  | readonly (readonly [
      name: AnyName,
      action: NodeAction<State, Update, Config, AnyReturn>,
      options?: StateGraphAddNodeOptions<AnyName, unknown, State, Update, Config>,
    ])[];

type NodeEntries<Nodes> = Nodes extends readonly (infer Entry)[]
  ? Entry
  : { [Name in keyof Nodes]: [Name, Nodes[Name]] }[keyof Nodes];

type InferResult<Action> = Action extends
  | ((...args: never) => infer Result)
  | { invoke(...args: never): infer Result }
  ? Result
  : unknown;

type InferEnds<Rest> = Rest extends readonly [{ ends: readonly (infer Name)[] }] ? Name : never;

type InferInput<Rest> = Rest extends readonly [{ input: infer Input }] ? Input : unknown;

type Entry<Name, Action, Rest extends readonly unknown[]> = readonly [Name, Action, ...Rest];

export type NodeSetNames<Nodes> =
  NodeEntries<Nodes> extends readonly [infer Name extends string, ...unknown[]] ? Name : string;

/** `NodeErrors`, for each node of a set. */
type NodeSetErrors<Nodes, Types extends GraphTypes, Member = NodeEntries<Nodes>> =
  Member extends Entry<infer Name extends string, infer Action, infer Rest>
    ? NodeErrors<Name, InferResult<Action>, InferEnds<Rest>, InferInput<Rest>, Types>
    : never;

/** `Nodes`, or its error messages. For an array they are the item type, as errors point at an item. */
export type CheckedNodeSet<
  Nodes,
  Types extends GraphTypes,
  Message = NodeSetErrors<Nodes, Types>,
> = ErrorOr<
  [Message] extends [never] ? never : Nodes extends readonly unknown[] ? Message[] : Message,
  Nodes
>;

/** `NodeMetadata`, for each node of a set. */
export type NodeSetMetadata<Nodes, Types extends GraphTypes, Member = NodeEntries<Nodes>> =
  Member extends Entry<infer Name, infer Action, infer Rest>
    ? NodeMetadata<Name, InferResult<Action>, InferEnds<Rest>, InferInput<Rest>, Types>
    : never;
