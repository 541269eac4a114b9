import { describeType, quote } from "../errors/format.ts";
import { GraphValueError } from "../errors/graph-errors.ts";
import { Annotation } from "./annotation.ts";
import { type Field, FieldDeclaration, type FieldTable } from "./field.ts";
import { getFieldMeta } from "./field-meta.ts";
import { isStandardSchema, type StandardSchema } from "./standard-schema.ts";

const RESERVED_KEYS = ["__proto__", "__interrupt__"];

const fieldTableCache = new WeakMap<object, FieldTable>();

/** Parses an object that maps each key to its declaration. The result is cached for each object. */
export function parseFields(declarations: object): FieldTable {
  return fieldTableCache.getOrInsertComputed(declarations, () => {
    // In an object literal, `__proto__: x` sets the prototype, so `Object.entries` would omit it.
    if (isFieldDeclaration(Object.getPrototypeOf(declarations))) {
      throw createReservedKeyError("__proto__");
    }
    const entries = Object.entries(declarations);
    return new Map(entries.map(([key, declaration]) => [key, parseField(key, declaration)]));
  });
}

/** Whether `value` declares a single key: an annotation, a `FieldDeclaration` or a validator. */
export function isFieldDeclaration(value: unknown): boolean {
  return value === Annotation || value instanceof FieldDeclaration || isStandardSchema(value);
}

function parseField(key: string, declaration: unknown): Field {
  if (RESERVED_KEYS.includes(key)) throw createReservedKeyError(key);
  if (declaration instanceof FieldDeclaration) return declaration.toField(key);
  if (typeof declaration === "function" && !isStandardSchema(declaration)) {
    const result: unknown = declaration();
    if (result instanceof FieldDeclaration) return result.toField(key);
  }
  return parseValidator(key, declaration);
}

function createReservedKeyError(key: string): GraphValueError {
  return createInvalidKeyError(key, "has a reserved name. Rename it.");
}

/** Parses a key whose `declaration` is a Standard Schema. */
export function parseValidator(key: string, declaration: unknown): Field {
  const schema = requireValidator(key, declaration);
  const meta = getFieldMeta(schema);
  return {
    key,
    reducer: meta?.reducer?.fn,
    createDefault: meta?.default ?? getDefaultFactory(schema),
    valueSchema: schema,
    transform: detectTransform(schema),
    writeSchema: meta?.reducer?.schema ?? schema,
    jsonSchemaExtra: meta?.jsonSchemaExtra,
  };
}

interface ZodDefinition {
  readonly in?: unknown;
  readonly effect?: { readonly type: string };
  readonly innerType?: unknown;
  readonly schema?: unknown;
  readonly options?: readonly unknown[];
  readonly checks?: readonly { _zod?: { def: { check: string } } }[];
}

/** Inspects the definition of a Zod 3 or 4 schema. That of another library is opaque. */
function detectTransform(schema: unknown): Field["transform"] {
  const { _zod, _def } = schema as { _zod?: { def: ZodDefinition }; _def?: ZodDefinition };
  const definition = _zod?.def ?? _def;
  if (definition === undefined) return "maybe";
  const { effect, innerType, options = [], checks } = definition;
  if (definition.in || (effect && effect.type !== "refinement")) return "always";
  if (checks?.some((check) => check._zod?.def.check === "overwrite")) return "maybe";
  return [innerType, definition.schema, ...options]
    .map((inner) => (inner ? detectTransform(inner) : undefined))
    .find(Boolean);
}

export function requireValidator(key: string, declaration: unknown): StandardSchema {
  if (isStandardSchema(declaration)) return declaration;
  throw createInvalidKeyError(
    key,
    `is declared with ${describeType(declaration)}. Use an Annotation, a ReducedValue, an ` +
      "UntrackedValue, or a Standard Schema such as Zod's.",
  );
}

/** A schema has a default if it parses `undefined` to a value. It is probed once, as failing is slow. */
function getDefaultFactory(schema: StandardSchema): (() => unknown) | undefined {
  if (requiresInput(schema)) return undefined;
  const createDefault = (): unknown => {
    const result = schema["~standard"].validate(undefined);
    if (!(result instanceof Promise)) return result.issues ? undefined : result.value;
    // A default must be synchronous. A rejection only means that `undefined` is invalid.
    result.catch(() => {});
    return undefined;
  };
  return createDefault() === undefined ? undefined : createDefault;
}

/**
 * Reads Zod's metadata to avoid validating `undefined`, which z.coerce.string() would convert to
 * "undefined", and on which an async refinement of z.any() could cause an unhandled rejection.
 */
function requiresInput(schema: StandardSchema): boolean {
  const { _zod, _def } = schema as { _zod?: { optin?: string }; _def?: { coerce?: boolean } };
  return _zod ? _zod.optin === undefined : _def?.coerce === true;
}

export function createInvalidKeyError(key: string, problem: string): GraphValueError {
  return new GraphValueError("INVALID_SCHEMA", `State key ${quote(key)} ${problem}`, { key });
}
