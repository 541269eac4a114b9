import { findCodecForValue } from "./codec-registry.ts";
import { isObject, isPlainArray, isPlainObject, type PlainObject } from "./plain-object.ts";

/**
 * Whether `a` and `b` are structurally equal, including key order. Identical references are not
 * traversed. At least one argument must be acyclic, as every result of `toImmutable` is.
 */
export function isDeepEqual(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (!isObject(a) || !isObject(b)) return false;
  if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
  if (isPlainArray(a)) return areItemsEqual(a, b as unknown[]);
  if (isPlainObject(a)) return areEntriesEqual(a, b as PlainObject);
  const codec = findCodecForValue(a);
  if (codec === undefined) return false;
  return codec.equals
    ? codec.equals(a, b, isDeepEqual)
    : isDeepEqual(codec.toData(a), codec.toData(b));
}

function areItemsEqual(a: readonly unknown[], b: readonly unknown[]): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) {
    if (!isDeepEqual(a[index], b[index])) return false;
  }
  return true;
}

function areEntriesEqual(a: PlainObject, b: PlainObject): boolean {
  const keys = Object.keys(b);
  let index = 0;
  for (const key in a) {
    if (key !== keys[index++] || !isDeepEqual(a[key], b[key])) return false;
  }
  return index === keys.length;
}
