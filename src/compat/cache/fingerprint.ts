/** Reduces any value to a string for a cache key. Unlike a saved value, it need not be serializable. */
import { findCodecForValue } from "../../core/values/codec-registry.ts";
import { isPlainObject } from "../../core/values/plain-object.ts";

const idsByObject = new WeakMap<WeakKey, string>();

/** Returns a random id, so that it matches no object of another process that shares the cache. */
export function getObjectId(object: WeakKey): string {
  return idsByObject.getOrInsertComputed(object, () => crypto.randomUUID());
}

/** Data is compared by value. Functions, clients and other instances are compared by identity. */
export function fingerprintValue(value: unknown): string {
  return JSON.stringify(describeValue(value, new Map()));
}

/** `visitOrder` numbers the objects already described, which ends cycles. */
function describeValue(value: unknown, visitOrder: Map<unknown, number>): unknown {
  if (typeof value === "symbol") return ["symbol", Symbol.keyFor(value) ?? getObjectId(value)];
  if (isPrimitive(value)) return [typeof value, String(value)];
  if (visitOrder.has(value)) return ["reference", visitOrder.get(value)];
  visitOrder.set(value, visitOrder.size);
  const object = value as object;
  const describeMember = (member: unknown): unknown => describeValue(member, visitOrder);
  if (Array.isArray(object)) return ["array", ...Array.from(object, describeMember)];
  if (isPlainObject(object)) return ["object", describeMember(Object.entries(object))];
  const codec = findCodecForValue(object);
  if (codec) return ["instance", codec.name, describeMember(codec.toData(object))];
  // The primitive fields are included, because a caller may reuse one instance for several users.
  const primitiveFields = Object.entries(object).filter(([, field]) => isPrimitive(field));
  return ["identity", getObjectId(object), describeMember(primitiveFields)];
}

function isPrimitive(value: unknown): boolean {
  return Object(value) !== value;
}
