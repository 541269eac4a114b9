/** A validator of any library that implements https://standardschema.dev, such as Zod. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: (
      value: unknown,
    ) => ValidationResult<Output> | Promise<ValidationResult<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

export type ValidationResult<Output = unknown> =
  | { readonly value: Output; readonly issues?: undefined }
  | { readonly issues: readonly ValidationIssue[] };

export interface ValidationIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export type JsonSchema = Record<string, unknown>;

export function isStandardSchema(value: unknown): value is StandardSchema {
  return Object(value) === value && "~standard" in (value as object);
}

/** Converts `schema` with Standard JSON Schema. Returns `undefined` if that is unsupported. */
export function toJsonSchema(
  schema: StandardSchema,
  side: "input" | "output",
): JsonSchema | undefined {
  const { jsonSchema } = schema["~standard"] as {
    jsonSchema?: Record<typeof side, (options: { target: string }) => JsonSchema>;
  };
  try {
    return jsonSchema?.[side]({ target: "draft-07" });
  } catch {
    // The standard requires a converter to throw for a type that JSON Schema lacks, such as Date.
    return undefined;
  }
}
