/** Type-level validation of a node's return type. A check yields error messages, or `never`. */
import type { END, INTERRUPT, PARENT } from "../../core/plan/reserved-names.ts";
import type { ExtractUpdateType } from "../../core/schema/parse-schema.ts";
import type {
  Declares,
  ForwardReferences,
  KeyOfUnion,
  NodeTypoError,
  Writes,
  WritesUnknown,
} from "./type-metadata.ts";
import type { SimilarNames, StringLiterals } from "./typos.ts";

/** The types of the graph that a node is added to. `Others` updates input, output and private keys. */
export interface GraphTypes<State = unknown, Update = unknown, Others = unknown, Nodes = unknown> {
  state: State;
  update: Update;
  others: Others;
  nodes: Nodes;
}

/** The union of a function's results, with promises and arrays unwrapped. `any` becomes `never`. */
export type ReturnedValues<Result> =
  unknown extends Awaited<Result> ? never : ArrayItems<Awaited<Result>>;

type ArrayItems<Value> = Value extends readonly (infer Item)[]
  ? unknown extends Item
    ? never
    : Item
  : Value;

interface AnyCommand<Update = unknown, Goto = unknown, Graph = unknown> {
  lg_name: "Command";
  update: Update;
  goto: Goto;
  graph: Graph;
}

/** Excludes Commands for the parent graph, whose schema and nodes are unknown here. */
type ExcludeParentCommands<Output> =
  Output extends AnyCommand<unknown, unknown, typeof PARENT | undefined> ? never : Output;

type ExtractUpdates<Output> =
  Output extends AnyCommand<infer Update>
    ? unknown extends Update
      ? never
      : Exclude<Update, undefined | unknown[]>
    : Output extends { lg_name: string }
      ? never
      : Output extends object
        ? Output
        : never;

/** The node that a name or a Send refers to. */
export type Destination<Goto> = Goto extends { node: infer Node } ? Node : Goto;

type ExtractTargets<Output> =
  Output extends AnyCommand<unknown, infer Goto>
    ? StringLiterals<Destination<ArrayItems<Goto>>>
    : Output extends { lg_name: "Send"; node: infer Node }
      ? StringLiterals<Node>
      : never;

type DescribeType<Value> = Value extends string
  ? "a string"
  : Value extends number
    ? "a number"
    : Value extends boolean
      ? "a boolean"
      : Value extends null
        ? "null"
        : Value extends readonly unknown[]
          ? "an array"
          : Value extends undefined | { __overwrite__: unknown }
            ? never
            : "an object";

type ValueAt<Objects, Key> = Objects extends unknown ? Objects[Key & keyof Objects] : never;

/** The update types of the graph's other schemas and of the node's own `Input` schema. */
type ExtraUpdates<Types extends GraphTypes, Input> =
  Types["others"] | (unknown extends Input ? never : ExtractUpdateType<Input>);

/** Omits optional keys: they come from a declared type, and the node may never write them. */
type RequiredKeys<Update> = {
  [Key in keyof Update]-?: Record<never, never> extends Pick<Update, Key> ? never : Key;
}[keyof Update];

/** The written keys that no schema declares. A graph's result is exempt: the runtime filters it. */
type ExcessKeys<Update, Types extends GraphTypes, Input> = typeof INTERRUPT extends keyof Update
  ? never
  : Exclude<StringLiterals<RequiredKeys<Update>>, keyof Types["update"]> extends infer Key
    ? Key extends string
      ? Exclude<Key, KeyOfUnion<ExtraUpdates<Types, Input>>>
      : never
    : never;

/** The valid type for `Key`. In a spread of the whole state, a reduced key has its value type. */
type ExpectedType<Key, Update, Types extends GraphTypes, Input> = Key extends keyof Types["update"]
  ?
      | Types["update"][Key]
      | (keyof Types["state"] extends keyof Update ? ValueAt<Types["state"], Key> : never)
  : Key extends KeyOfUnion<ExtraUpdates<Types, Input>>
    ? ValueAt<ExtraUpdates<Types, Input>, Key>
    : unknown;

/**
 * `Expected`, widened wherever `Actual` is. In a function that is declared outside the builder call,
 * "done" widens to `string` and a tuple to an array, so the narrow types cannot be checked.
 */
type Widen<Expected, Actual> = Expected extends string
  ? Expected | (string extends Actual ? string : never)
  : Expected extends number
    ? Expected | (number extends Actual ? number : never)
    : Expected extends readonly (infer Item)[]
      ? readonly Widen<Item, ArrayItems<Actual>>[]
      : Expected extends (...args: never) => unknown
        ? Expected
        : { [Key in keyof Expected]: Widen<Expected[Key], ValueAt<Actual, Key>> };

type ValueTypeError<Node extends string, Key extends string, Actual, Expected> = [Actual] extends [
  Expected | undefined,
]
  ? never
  : [Actual] extends [Widen<Expected, Actual> | undefined]
    ? never
    : [Exclude<DescribeType<Actual>, DescribeType<Expected>>] extends [never]
      ? `Node '${Node}' writes a value of the wrong type to '${Key}'.` & { expected: Expected }
      : `Node '${Node}' writes ${Exclude<DescribeType<Actual>, DescribeType<Expected>>} to '${Key}', which expects ${DescribeType<Expected>}.`;

type UpdateErrors<
  Node extends string,
  Update,
  Types extends GraphTypes,
  Input,
> = Update extends unknown
  ? StringLiterals<keyof Update> extends infer Key
    ? Key extends keyof Update & string
      ? Key extends ExcessKeys<Update, Types, Input>
        ? `Node '${Node}' writes '${Key}', which is not a key of the state. Did you mean '${SimilarNames<Key, keyof Types["update"]>}'?`
        : ValueTypeError<Node, Key, Update[Key], ExpectedType<Key, Update, Types, Input>>
      : never
    : never
  : never;

type GotoErrors<Node extends string, Target, Ends> = [Ends] extends [never]
  ? never
  : `Node '${Node}' goes to '${Exclude<Target & string, Ends | typeof END>}', which is not in its ends.`;

type ReturnTypeError<Node extends string, Output> = Output extends string | number | boolean
  ? `Node '${Node}' returns ${DescribeType<Output>}. A node returns an update, a Command or nothing.`
  : never;

/** The union of error messages for a node's return type. */
export type NodeErrors<Node extends string, Result, Ends, Input, Types extends GraphTypes> =
  | ReturnTypeError<Node, ReturnedValues<Result>>
  | UpdateErrors<Node, ExtractUpdates<ExcludeParentCommands<ReturnedValues<Result>>>, Types, Input>
  | GotoErrors<Node, ExtractTargets<ExcludeParentCommands<ReturnedValues<Result>>>, Ends>
  | NodeTypoError<
      Exclude<ExtractTargets<ExcludeParentCommands<ReturnedValues<Result>>>, Ends>,
      Types["nodes"] | Node
    >;

type ExcessKeyMetadata<Node, Update, Types extends GraphTypes, Input> = Update extends unknown
  ? ExcessKeys<Update, Types, Input> extends infer Key
    ? Key extends string
      ? WritesUnknown<Node, Key>
      : never
    : never
  : never;

/** Gives every member of a union of updates the same keys, as optional where it lacks them. */
type NormalizeUnion<All, Member = All> = Member extends unknown
  ? [Exclude<KeyOfUnion<All>, keyof Member>] extends [never]
    ? Member
    : Member & { [Key in Exclude<KeyOfUnion<All>, keyof Member>]?: undefined }
  : never;

type StreamedUpdate<Update, Types extends GraphTypes> = [Update] extends [never]
  ? Types["update"]
  : NormalizeUnion<Update>;

/** Drops the alias of a union, which would repeat all earlier metadata in emitted declarations. */
type DropAlias<Union> = Union extends unknown ? Union : never;

/** The metadata that `addNode` records for later calls in the chain. */
export type NodeMetadata<Node, Result, Ends, Input, Types extends GraphTypes> = DropAlias<
  | Writes<
      Node,
      StreamedUpdate<ExtractUpdates<ExcludeParentCommands<ReturnedValues<Result>>>, Types>
    >
  | ForwardReferences<
      Ends | ExtractTargets<ExcludeParentCommands<ReturnedValues<Result>>>,
      Types["nodes"] | Node
    >
  | ExcessKeyMetadata<
      Node,
      ExtractUpdates<ExcludeParentCommands<ReturnedValues<Result>>>,
      Types,
      Input
    >
  | (unknown extends Input ? never : Declares<ExtractUpdateType<Input>>)
>;
