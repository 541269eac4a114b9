/** Assertions on decoded data. Callers wrap a failure in an error that names the thread or item. */

export function assertShape(condition: boolean): asserts condition {
  if (!condition) throw new TypeError("Stored data does not have the expected shape.");
}

export function assertArray(value: unknown): unknown[] {
  assertShape(Array.isArray(value));
  return value;
}

export function assertString(value: unknown): string {
  assertShape(typeof value === "string");
  return value;
}

export function assertNumber(value: unknown): number {
  assertShape(typeof value === "number");
  return value;
}

export function assertNonNegativeInteger(value: unknown): number {
  assertShape(Number.isInteger(value) && (value as number) >= 0);
  return value as number;
}

/** Returns the member of `choices` that is stored as `index`. */
export function decodeEnum<Choice>(choices: readonly Choice[], index: unknown): Choice {
  assertShape(assertNonNegativeInteger(index) < choices.length);
  return choices[index as number] as Choice;
}
