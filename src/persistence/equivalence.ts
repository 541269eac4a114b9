import { isDeepEqual } from "../core/values/deep-equal.ts";
import { isPlainObject } from "../core/values/plain-object.ts";

/** The equality of filters: structural, but ignoring the order of keys and of Map and Set entries. */
export function isEquivalent(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => isEquivalent(item, b[index]));
  }
  if (isPlainObject(a) && isPlainObject(b)) {
    const keys = Object.keys(a);
    return (
      keys.length === Object.keys(b).length &&
      keys.every((key) => Object.hasOwn(b, key) && isEquivalent(a[key], b[key]))
    );
  }
  if ((a instanceof Set && b instanceof Set) || (a instanceof Map && b instanceof Map)) {
    const isSubset = (subset: Iterable<unknown>, superset: Iterable<unknown>): boolean =>
      [...subset].every((entry) => [...superset].some((other) => isEquivalent(entry, other)));
    return a.size === b.size && isSubset(a, b) && isSubset(b, a);
  }
  return a === b || isDeepEqual(a, b);
}
