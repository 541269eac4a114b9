import { describeType } from "../errors/format.ts";
import { GraphValueError } from "../errors/graph-errors.ts";
import { isObject, isPlainObject } from "../values/plain-object.ts";
import {
  AnnotationRoot,
  type StateDefinition,
  type StateType,
  type UpdateType,
} from "./annotation.ts";
import type { Field, FieldTable } from "./field.ts";
import { isFieldDeclaration, parseFields } from "./parse-fields.ts";
import { isStandardSchema, type StandardSchema } from "./standard-schema.ts";
import type { InferStateSchemaUpdate, InferStateSchemaValue, StateSchema } from "./state-schema.ts";

/** Any state schema: an `Annotation.Root` or its `spec`, a `StateSchema`, or a Zod object. */
export type StateDefinitionInit =
  { readonly State: unknown; readonly Update: unknown } | ObjectSchema | StateDefinition;

/** The state type of `Schema`. A type that is not a schema is treated as the state type itself. */
export type ExtractStateType<Schema> = Schema extends { State: infer State; Update: unknown }
  ? State
  : Schema extends ObjectSchema<infer Shape>
    ? InferStateSchemaValue<Shape>
    : Schema extends StateDefinition
      ? StateType<Schema>
      : Schema;

/** The update type of `Schema`. */
export type ExtractUpdateType<Schema> = Schema extends { State: unknown; Update: infer Update }
  ? Update
  : Schema extends ObjectSchema<infer Shape>
    ? InferStateSchemaUpdate<Shape>
    : Schema extends StateDefinition
      ? UpdateType<Schema>
      : Partial<Schema>;

function getDeclarations(schema: unknown): object | undefined {
  if (schema instanceof AnnotationRoot) return schema.spec;
  // A StateSchema is detected by duck typing, so that bundlers can tree-shake the class.
  if (isObject(schema) && "getChannelKeys" in schema) return (schema as StateSchema).fields;
  if (isStandardSchema(schema)) {
    const { shape } = schema as Partial<ObjectSchema>;
    return isObject(shape) ? shape : undefined;
  }
  return isPlainObject(schema) && Object.values(schema).some(isFieldDeclaration)
    ? schema
    : undefined;
}

/** Whether `value` is the schema of a whole state, as opposed to a single key. */
export function isStateDefinition(value: unknown): boolean {
  return value instanceof Map || getDeclarations(value) !== undefined;
}

/** Parses any state schema. A `FieldTable` is returned as is. `role` names `schema` in errors. */
export function parseSchema(schema: unknown, role = "The state schema"): FieldTable {
  if (schema instanceof Map) return schema;
  const declarations = getDeclarations(schema);
  if (declarations !== undefined) {
    const isZod = isStandardSchema(schema) && "shape" in schema;
    return isZod ? parseZodObject(schema as ObjectSchema<object>, role) : parseFields(declarations);
  }
  throw new GraphValueError(
    "INVALID_SCHEMA",
    `${role} declares no keys: it is ${describeType(schema)}. ` +
      "Use Annotation.Root({ … }), new StateSchema({ … }) or a Zod object.",
  );
}

/** A Zod object, of version 3 or 4. */
export interface ObjectSchema<Shape = unknown> {
  readonly "~standard": unknown;
  readonly shape: Shape;
}

const zodTableCache = new WeakMap<object, FieldTable>();

function parseZodObject(schema: ObjectSchema<object>, role: string): FieldTable {
  return zodTableCache.getOrInsertComputed(schema, () => {
    if ((schema as { def?: { checks?: unknown[] } }).def?.checks?.length) {
      throw new GraphValueError(
        "INVALID_SCHEMA",
        `${role} has a refinement on the whole object, which would never run: a state is ` +
          "validated key by key. Refine its keys, or make that check in a node.",
      );
    }
    const fields = parseFields(schema.shape).values();
    return new Map(fields.map((field) => [field.key, allowUndefinedWrite(field)]));
  });
}

/** An update has the type `Partial<State>`, so it may set any key to `undefined`. */
function allowUndefinedWrite(field: Field): Field {
  const schema = field.writeSchema as { optional?: () => StandardSchema } | undefined;
  return field.reducer || !schema?.optional ? field : { ...field, writeSchema: schema.optional() };
}
