import type { OverwriteValue } from "../values/overwrite.ts";
import type { NodeType } from "./field.ts";
import type { ReducedValue, UntrackedValue } from "./field-values.ts";
import { fieldsToJsonSchema } from "./json-schema.ts";
import { parseFields } from "./parse-fields.ts";
import type { JsonSchema, StandardSchema } from "./standard-schema.ts";

/** One key of a `StateSchema`: a validator, a `ReducedValue` or an `UntrackedValue`. */
export type StateSchemaField =
  StandardSchema | Pick<ReducedValue, "inputSchema"> | Pick<UntrackedValue, "guard">;

export interface StateSchemaFields {
  [key: string]: StateSchemaField;
}

type InferSide<Schema, Side extends "input" | "output"> = Schema extends StandardSchema
  ? NonNullable<Schema["~standard"]["types"]>[Side]
  : unknown;

type FieldValue<Field> = Field extends { ValueType: infer Value }
  ? Value
  : InferSide<Field, "output">;

type FieldUpdate<Field> = Field extends { InputType: infer Input }
  ? Input | OverwriteValue<FieldValue<Field>>
  : Field extends { lg_reducer_schema: infer Write }
    ? InferSide<Write, "input"> | OverwriteValue<FieldValue<Field>>
    : Field extends { ValueType: infer Value }
      ? Value
      : InferSide<Field, "input">;

/** The state type of a `StateSchema`'s fields or a Zod object's shape. */
export type InferStateSchemaValue<Fields> = {
  -readonly [Key in keyof Fields]: FieldValue<Fields[Key]>;
} & unknown;

/** The update type of a `StateSchema`'s fields or a Zod object's shape. */
export type InferStateSchemaUpdate<Fields> = {
  -readonly [Key in keyof Fields]?: FieldUpdate<Fields[Key]>;
} & unknown;

/** Declares state with validators, which check the input and every update key by key. */
export class StateSchema<Fields extends StateSchemaFields = StateSchemaFields> {
  /** For use with `typeof`: the state that a node reads. */
  declare readonly State: InferStateSchemaValue<Fields>;
  /** For use with `typeof`: the update that a node returns. */
  declare readonly Update: InferStateSchemaUpdate<Fields>;
  /** For use with `typeof`: a node function for this state. */
  declare readonly Node: NodeType<InferStateSchemaValue<Fields>, InferStateSchemaUpdate<Fields>>;
  /** The field declarations, which can be spread into another schema. */
  readonly fields: Fields;

  constructor(fields: Fields) {
    this.fields = fields;
  }

  /** Returns the JSON Schema of the state. */
  getJsonSchema(): JsonSchema {
    return fieldsToJsonSchema(parseFields(this.fields), "output");
  }

  /** Returns the JSON Schema of an update, in which every key is optional. */
  getInputJsonSchema(): JsonSchema {
    return fieldsToJsonSchema(parseFields(this.fields), "input");
  }

  getAllKeys(): string[] {
    return Object.keys(this.fields);
  }

  /** An alias of `getAllKeys`. */
  getChannelKeys(): string[] {
    return this.getAllKeys();
  }

  static isInstance(value: unknown): value is AnyStateSchema {
    return value instanceof StateSchema;
  }
}

// biome-ignore lint/suspicious/noExplicitAny: `Node` makes a schema invariant in its fields.
export type AnyStateSchema = StateSchema<any>;
