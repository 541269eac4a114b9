/** The subset of JSON Schema that forms are generated from. */
export interface JsonSchema {
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly default?: unknown;
  readonly enum?: readonly unknown[];
  readonly anyOf?: readonly JsonSchema[];
  readonly properties?: Readonly<Record<string, JsonSchema>>;
  readonly required?: readonly string[];
  readonly minimum?: number;
  readonly maximum?: number;
  /** `"messages"` for a state key that contains chat messages. */
  readonly langgraph_type?: string;
}

/** Returns the first key of a state or input schema that contains chat messages. */
export function findMessagesKey({ properties = {} }: JsonSchema): string | undefined {
  return Object.keys(properties).find((key) => properties[key]?.langgraph_type === "messages");
}

/** Narrows `T | null` to `T`, so that it gets the control for `T`. JSON mode still accepts null. */
export function unwrapNullable(schema: JsonSchema): JsonSchema {
  const members =
    schema.anyOf ?? (Array.isArray(schema.type) ? schema.type.map((type) => ({ type })) : []);
  const nonNullMembers = members.filter(({ type }) => type !== "null");
  return nonNullMembers.length === 1 ? { ...schema, ...nonNullMembers[0] } : schema;
}
