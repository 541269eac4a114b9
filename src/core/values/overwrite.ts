import { isObject, isPlainObject, type PlainObject } from "./plain-object.ts";

/** The JSON form of an `Overwrite`. */
export interface OverwriteValue<Value> {
  readonly __overwrite__: Value;
}

/** A write that replaces a key's value without calling its reducer. */
export class Overwrite<Value = unknown> implements OverwriteValue<Value> {
  readonly __overwrite__: Value;

  constructor(value: Value) {
    this.__overwrite__ = value;
  }

  get value(): Value {
    return this.__overwrite__;
  }

  /** Whether `value` is an `Overwrite` or its JSON form. */
  static isInstance<Value = unknown>(value: unknown): value is OverwriteValue<Value> {
    return isOverwrite(value);
  }
}

/** An object with any key other than `__overwrite__` is ordinary data. */
export function isOverwrite(value: unknown): value is OverwriteValue<unknown> {
  return isObject(value) && "__overwrite__" in value && Object.keys(value).length === 1;
}

/** Returns `write` if it is an `Overwrite`. A JSON form counts only if the key has a reducer. */
export function parseOverwrite(
  write: unknown,
  hasReducer: boolean,
): OverwriteValue<unknown> | undefined {
  if (!isObject(write) || (!hasReducer && isPlainObject(write))) return undefined;
  // LangGraph's clients send `{ type: "__overwrite__", value }`.
  const { type, value } = write as PlainObject;
  if (type === "__overwrite__") return { __overwrite__: value };
  return isOverwrite(write) ? write : undefined;
}
