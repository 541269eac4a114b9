import { copyObject, type PlainObject } from "../values/plain-object.ts";
import type { JsonSchema, StandardSchema } from "./standard-schema.ts";

/** The keys of a graph's state that have been written or have a default. It is never mutated. */
export type StateValues = Readonly<Record<string, unknown>>;

/** One key of the state. Every kind of state schema is parsed into a `FieldTable` of these. */
export interface Field {
  readonly key: string;
  /** Combines a write with the current value. Without a reducer, one write per step is allowed. */
  readonly reducer?: Reducer | undefined;
  readonly createDefault?: (() => unknown) | undefined;
  /** Validates the key's value, and therefore an `Overwrite`. */
  readonly valueSchema?: StandardSchema | undefined;
  /** `"always"` if `valueSchema` converts its input, and `"maybe"` if that cannot be ruled out. */
  readonly transform?: "always" | "maybe" | undefined;
  /** Validates a write. */
  readonly writeSchema?: StandardSchema | undefined;
  /** Merged into the key's JSON Schema, for forms and clients. */
  readonly jsonSchemaExtra?: JsonSchema | undefined;
  /** The key is in a run's result, and is never saved. */
  readonly untracked?: boolean | undefined;
  /** Called with each write before `toImmutable` copies it. */
  readonly beforeWrite?: ((write: unknown) => void) | undefined;
  /** Allows several writes in one step without a reducer. */
  readonly lastWriteWins?: boolean | undefined;
}

/** A schema's fields by key, in declaration order. */
export type FieldTable = ReadonlyMap<string, Field>;

/** Whether a value of `source` is already an output of `target`'s validator. */
export function sharesValidator(source: Field | undefined, target: Field): boolean {
  if (source?.valueSchema === undefined) return false;
  const bothTransform = source.transform === "always" && target.transform === "always";
  return bothTransform || source.valueSchema === target.valueSchema;
}

export interface Reducer extends ReducerTraits {
  (current: never, write: never): unknown;
}

/** Properties that an integration can set on its own reducer function. */
export interface ReducerTraits {
  /**
   * The reducer mutates neither argument, so it receives immutable values without a copy. If its
   * third argument is `true`, `current` is the reducer's own previous result, which it may mutate.
   */
  readonly pure?: boolean;
  /** Applying a write twice equals applying it once, so a subgraph can return its final value. */
  readonly idempotent?: boolean;
  /** Normalizes each write once, before it is streamed, saved or reduced. A call's own input has `input`. */
  readonly prepare?: (write: unknown, input?: { readonly strict: boolean }) => unknown;
  /**
   * For an idempotent reducer: the writes that turn `before` into `after`, removals included. With
   * `hasSiblings`, they must not undo other writes of the same step.
   */
  readonly getTransitionWrites?: (
    before: unknown,
    after: unknown,
    hasSiblings: boolean,
  ) => unknown[];
  /** Whether `writes` include every change that a node made to its `copy` of `original`. */
  readonly isMutationWritten?: (
    original: unknown,
    copy: unknown,
    writes: readonly {
      readonly value: unknown;
      readonly mode?: "edit" | "overwrite" | undefined;
    }[],
  ) => boolean;
}

/** Returns a copy of `values` with only the keys of `fields`, in their order, or else with all keys. */
export function pickFields(values: StateValues, fields: FieldTable | undefined): PlainObject {
  if (fields === undefined) return copyObject(values);
  const result: PlainObject = {};
  for (const key of fields.keys()) if (Object.hasOwn(values, key)) result[key] = values[key];
  return result;
}

/** The base class of `AnnotatedField`, `ReducedValue` and `UntrackedValue`. */
export abstract class FieldDeclaration {
  abstract toField(key: string): Field;
}

type NodeOutput<Update> = Update | { readonly lg_name: "Command" | "Send" };

// biome-ignore lint/suspicious/noConfusingVoidType: a node may have no return statement.
type NodeReturn<Update> = NodeOutput<Update> | readonly NodeOutput<Update>[] | undefined | void;

/** The type of `typeof State.Node`. Its `config` is untyped: use `GraphNode` to type that too. */
export type NodeType<State, Update> = (
  state: State,
  // biome-ignore lint/suspicious/noExplicitAny: the config's type belongs to a later layer.
  config: any,
) => NodeReturn<Update> | Promise<NodeReturn<Update>>;
