import type { BinaryOperator } from "./annotation.ts";
import type { JsonSchema, StandardSchema } from "./standard-schema.ts";

/** The properties of a state key that its validator cannot express. */
export interface FieldMeta<Value = unknown, Update = Value> {
  reducer?:
    | {
        fn: BinaryOperator<Value, Update>;
        /** Validates a write, if its type differs from the value's. */
        schema?: StandardSchema<unknown, Update> | undefined;
      }
    | undefined;
  default?: (() => Value) | undefined;
  jsonSchemaExtra?: JsonSchema | undefined;
}

/** The type of a validator that has a reducer with writes of type `Update`. */
export type WithReducer<Schema, Update> = Schema & {
  readonly lg_reducer_schema: StandardSchema<Update>;
};

const metaBySchema = new WeakMap<object, FieldMeta>();

/** Attaches `meta` to a key's validator. Call it before a graph is built with `schema`. */
export function setFieldMeta<Value, Update>(schema: object, meta: FieldMeta<Value, Update>): void {
  metaBySchema.set(schema, meta as FieldMeta);
}

export function getFieldMeta(schema: object): FieldMeta | undefined {
  return metaBySchema.get(schema);
}
