import { describeType } from "../errors/format.ts";
import { GraphValueError } from "../errors/graph-errors.ts";
import { rejectUnknownOptions } from "../options.ts";
import type { OverwriteValue } from "../values/overwrite.ts";
import type { NodeType } from "./field.ts";
import { type Field, FieldDeclaration, type Reducer } from "./field.ts";
import type { JsonSchema } from "./standard-schema.ts";

/** A reducer: it combines a key's current value with an update. */
export type BinaryOperator<Value, Update = Value> = (current: Value, update: Update) => Value;

/** The options of `Annotation`. With `null` or no reducer, a write replaces the value. */
export type SingleReducer<Value, Update = Value> = {
  reducer?: BinaryOperator<Value, Update> | null;
  /** An alias of `reducer`. */
  value?: BinaryOperator<Value, Update> | null;
  /** Creates the key's initial value. It is called again for each run. */
  default?: () => Value;
  /** The key's JSON Schema, for forms and clients. */
  jsonSchemaExtra?: JsonSchema;
} | null;

/** One key of an `Annotation.Root`. */
export class AnnotatedField<Value = unknown, Update = Value> extends FieldDeclaration {
  declare readonly ValueType: Value;
  declare readonly UpdateType: Update;
  readonly reducer: Reducer | undefined;
  readonly createDefault: (() => unknown) | undefined;
  readonly jsonSchemaExtra: JsonSchema | undefined;

  constructor(options?: SingleReducer<unknown>) {
    super();
    rejectUnknownOptions("Annotation", options, ["reducer", "value", "default", "jsonSchemaExtra"]);
    this.jsonSchemaExtra = options?.jsonSchemaExtra;
    this.reducer = checkOptionalFunction("reducer", options?.reducer ?? options?.value);
    this.createDefault = checkOptionalFunction("default", options?.default);
  }

  toField(key: string): Field {
    return { key, ...this };
  }
}

function checkOptionalFunction<Fn>(option: string, value: unknown): Fn | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === "function") return value as Fn;
  throw new GraphValueError(
    "INVALID_SCHEMA",
    `An Annotation's ${option} must be a function, but is ${describeType(value)}.` +
      (option === "default" ? " Write default: () => value." : ""),
  );
}

/** Omits the type parameters, which would otherwise be inferred from the enclosing object. */
type UntypedField = Pick<AnnotatedField, "reducer" | "createDefault">;

/** The keys of an `Annotation.Root`. `Annotation<T>` may be given without calling it. */
export interface StateDefinition {
  [key: string]: UntypedField | (() => UntypedField);
}

type ResolveField<Entry> = Entry extends () => infer Field ? Field : Entry;

/** The state type of `Spec`. `& unknown` makes editors expand it instead of showing the alias. */
export type StateType<Spec> = {
  [Key in keyof Spec]: ResolveField<Spec[Key]> extends { ValueType: infer Value } ? Value : never;
} & unknown;

/** The update type of `Spec`. */
export type UpdateType<Spec> = {
  [Key in keyof Spec]?: ResolveField<Spec[Key]> extends { UpdateType: infer Update }
    ? Update
    : never;
} & unknown;

/** A state declared with `Annotation.Root`. */
export class AnnotationRoot<Spec extends StateDefinition = StateDefinition> {
  /** For use with `typeof`: the state that a node reads. */
  declare readonly State: StateType<Spec>;
  /** For use with `typeof`: the update that a node returns. */
  declare readonly Update: UpdateType<Spec>;
  /** For use with `typeof`: a node function for this state. */
  declare readonly Node: NodeType<StateType<Spec>, UpdateType<Spec>>;
  /** The field declarations, which can be spread into another root. */
  readonly spec: Spec;

  constructor(spec: Spec) {
    this.spec = spec;
  }

  static isInstance(value: unknown): value is AnnotationRoot {
    return value instanceof AnnotationRoot;
  }
}

export interface AnnotationFunction {
  /** A key with a reducer, a default or both. */
  <Value, Update = Value>(
    options: SingleReducer<Value, Update>,
  ): AnnotatedField<Value, Update | OverwriteValue<Value>>;
  /** A key whose value is replaced by each write. */
  <Value>(): AnnotatedField<Value>;
  /** Combines field declarations into a state schema. */
  Root<Spec extends StateDefinition>(spec: Spec): AnnotationRoot<Spec>;
}

/** Declares state with TypeScript types alone. Nothing is validated at run time. */
export const Annotation = Object.assign(
  (options?: SingleReducer<unknown>) => new AnnotatedField(options),
  { Root: (spec: StateDefinition) => new AnnotationRoot(spec) },
) as AnnotationFunction;
