/** Compares JSON values. */
import { isPlainObject, type PlainObject } from "../../../src/core/values/plain-object.ts";

/** `before` is undefined for an addition, and `after` for a removal. */
export interface Change {
  readonly path: string;
  readonly before: unknown;
  readonly after: unknown;
}

/** Key order is significant. */
export function isJsonEqual(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** Returns `object[key]`, ignoring the prototype chain. */
export function getOwnProperty(object: unknown, key: string): unknown {
  return Object.hasOwn(Object(object), key) ? (object as PlainObject)[key] : undefined;
}

/** Returns the deepest paths at which `before` and `after` differ. */
export function diffValues(before: unknown, after: unknown, path = ""): Change[] {
  if (Array.isArray(before) && Array.isArray(after)) return diffArrays(before, after, path);
  if (!isPlainObject(before) || !isPlainObject(after)) {
    return before === after ? [] : [{ path, before, after }];
  }
  return [...new Set([...Object.keys(after), ...Object.keys(before)])].flatMap((key) => {
    const keyPath = path ? `${path}.${key}` : key;
    return diffValues(getOwnProperty(before, key), getOwnProperty(after, key), keyPath);
  });
}

/** Skips the common prefix and suffix, so that removing the first item is a single change. */
function diffArrays(before: readonly unknown[], after: readonly unknown[], path: string): Change[] {
  const minLength = Math.min(before.length, after.length);
  let prefixLength = 0;
  while (prefixLength < minLength && isJsonEqual(before[prefixLength], after[prefixLength])) {
    prefixLength++;
  }
  let suffixLength = 0;
  while (
    prefixLength + suffixLength < minLength &&
    isJsonEqual(before.at(-1 - suffixLength), after.at(-1 - suffixLength))
  ) {
    suffixLength++;
  }
  const oldItems = before.slice(prefixLength, before.length - suffixLength);
  const newItems = after.slice(prefixLength, after.length - suffixLength);
  return Array.from({ length: Math.max(oldItems.length, newItems.length) }, (_, index) =>
    diffValues(oldItems[index], newItems[index], `${path}[${prefixLength + index}]`),
  ).flat();
}
