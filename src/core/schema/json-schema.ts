import { isObject } from "../values/plain-object.ts";
import type { Field, FieldTable } from "./field.ts";
import { type JsonSchema, toJsonSchema } from "./standard-schema.ts";

type Side = "input" | "output";

/**
 * Returns the JSON Schema of an update (`"input"`) or of the state (`"output"`). A key accepts any
 * value if it has no validator, or one that JSON Schema cannot express.
 */
export function fieldsToJsonSchema(table: FieldTable, side: Side): JsonSchema {
  const fields = [...table.values()];
  const properties = Object.fromEntries(
    fields.map((field) => [field.key, fieldToJsonSchema(field, side)]),
  );
  const required = side === "output" ? fields.filter(isRequired).map((field) => field.key) : [];
  return { type: "object", properties, ...(required.length > 0 && { required }) };
}

function fieldToJsonSchema(field: Field, side: Side): JsonSchema {
  const schema = side === "input" ? field.writeSchema : field.valueSchema;
  const { $schema: _dialect, ...jsonSchema } = (schema && toJsonSchema(schema, side)) ?? {};
  const token = encodeURIComponent(field.key.replaceAll("~", "~0").replaceAll("/", "~1"));
  const pointer = `#/properties/${token}`;
  return { ...(rebaseRefs(jsonSchema, pointer) as JsonSchema), ...field.jsonSchemaExtra };
}

/** Rewrites each local `$ref` in `json`, whose root is embedded at the JSON Pointer `root`. */
function rebaseRefs(json: unknown, root: string): unknown {
  if (Array.isArray(json)) return json.map((item) => rebaseRefs(item, root));
  if (!isObject(json)) return json;
  return Object.fromEntries(
    Object.entries(json).map(([name, value]) =>
      name === "$ref" && typeof value === "string" && /^#(\/|$)/.test(value)
        ? [name, root + value.slice(1)]
        : [name, rebaseRefs(value, root)],
    ),
  );
}

function isRequired({ valueSchema, createDefault }: Field): boolean {
  if (valueSchema === undefined || createDefault !== undefined) return false;
  const result = valueSchema["~standard"].validate(undefined);
  if (!(result instanceof Promise)) return result.issues !== undefined;
  result.catch(() => {});
  return true;
}
