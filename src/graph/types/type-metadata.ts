/**
 * The type-level metadata that a chain of builder calls accumulates, in addition to its node names.
 *
 * It is one flat union that each call extends. A nested type would be as deep as the chain is long,
 * and the compiler's instantiation depth limit is about 100.
 */
import type { END, PARENT, START } from "../../core/plan/reserved-names.ts";
import type { SimilarNames, StringLiterals } from "./typos.ts";

/** The update type of a node, for the `updates` stream. */
export interface Writes<Node, Update> {
  node: Node;
  update: Update;
}

/** A forward reference: an edge, router or Command names a node that has not been added yet. */
export interface Awaits<Name> {
  awaited: Name;
}

/** A node writes a key that no schema has. A later node's `input` may declare it. */
export interface WritesUnknown<Node, Key> {
  writer: Node;
  unknownKey: Key;
}

/** A node's `input` declares keys, which any node may write. */
export interface Declares<Update> {
  declared: Update;
}

export type DeclaredUpdates<Metadata> = Metadata extends Declares<infer Update> ? Update : never;

export type KeyOfUnion<Objects> = Objects extends unknown ? keyof Objects : never;

/** `Argument` if `Message` is `never`. Otherwise `Message`, which the compiler prints as a mismatch. */
export type ErrorOr<Message, Argument> = [Message] extends [never] ? Argument : NoInfer<Message>;

type UnknownNodeNames<Name, Nodes> = Exclude<
  StringLiterals<Name>,
  Nodes | typeof START | typeof END | typeof PARENT
>;

/** An `Awaits` for each name that is not yet in `Nodes`. */
export type ForwardReferences<Name, Nodes> =
  UnknownNodeNames<Name, Nodes> extends infer MissingName
    ? MissingName extends string
      ? Awaits<MissingName>
      : never
    : never;

/** Reports a name that is one typo from a known node. Other unknown names are checked at `compile()`. */
export type NodeTypoError<Name, Nodes> =
  UnknownNodeNames<Name, Nodes> extends infer MissingName
    ? MissingName extends string
      ? `There is no node named '${MissingName}'. Did you mean '${SimilarNames<MissingName, Nodes>}'?`
      : never
    : never;

/** The errors that `compile()` reports. A chain with no nodes is skipped: they were added elsewhere. */
export type CompileErrors<Metadata, Nodes, Strict> = [Nodes] extends [typeof START]
  ? never
  :
      | MissingNodeErrors<Metadata, Nodes>
      | (false extends Strict ? never : UnknownKeyErrors<Metadata, Metadata>);

type MissingNodeErrors<Metadata, Nodes> =
  Metadata extends Awaits<infer Name extends string>
    ? Name extends Nodes
      ? never
      : `An edge, router or goto names '${Name}', but this chain of calls adds no such node.`
    : never;

type UnknownKeyErrors<Entry, Metadata> =
  Entry extends WritesUnknown<infer Node extends string, infer Key extends string>
    ? Key extends KeyOfUnion<DeclaredUpdates<Metadata>>
      ? never
      : `Node '${Node}' writes '${Key}', which is not a key of the state.`
    : never;
