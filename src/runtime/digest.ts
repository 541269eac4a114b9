/**
 * A digest identifies a call's arguments or an interrupt's value across replays. It is stored, so
 * the canonical form below must never change. It is not cryptographic.
 */

import { findCodecForValue } from "../core/values/codec-registry.ts";
import { isObject, isPlainObject, type PlainObject } from "../core/values/plain-object.ts";
import { UNSERIALIZABLE, ValueMetadata } from "../core/values/value-metadata.ts";
import { INVOCATION } from "./async-context.ts";
import { hashText } from "./ids.ts";

/** A longer canonical form is replaced by its hash, which is cached if the value is immutable. */
const MAX_INLINE_LENGTH = 256;
/** Bounds the recursion. Only objects that are passed by reference can nest deeper. */
const MAX_DEPTH = 500;
const GENERATED_ID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** The values of `role` or `type` that mark a plain object as a message. */
const MESSAGE_ROLES = new Set<unknown>([
  "user",
  "human",
  "assistant",
  "ai",
  "system",
  "developer",
  "tool",
]);

const hashCache = new WeakMap<object, string>();

/**
 * Returns the same digest for equal values. It ignores key order, `undefined` properties, functions,
 * node configs and generated message ids, all of which may differ between replays of the same call.
 */
export function computeDigest(value: unknown): string {
  return hashText(new Canonicalizer().format(value, 0));
}

/** Returns the path of the first difference between two values whose digests differ. */
export function findDifference(first: unknown, second: unknown): (string | number)[] {
  const isArray = Array.isArray(first) && Array.isArray(second);
  if (!isArray && !(isPlainObject(first) && isPlainObject(second))) return [];
  const [a, b] = [first, second] as [PlainObject, PlainObject];
  const key = Object.keys({ ...a, ...b }).find(
    (key) => !isGeneratedId(a, key) && computeDigest(a[key]) !== computeDigest(b[key]),
  );
  return key === undefined ? [] : [isArray ? Number(key) : key, ...findDifference(a[key], b[key])];
}

/** Whether `key` is the generated id of a message. The id of any other record identifies it. */
function isGeneratedId(object: PlainObject, key: string): boolean {
  if (key !== "id" || typeof object.id !== "string" || !GENERATED_ID.test(object.id)) return false;
  return "content" in object && MESSAGE_ROLES.has(object.role ?? object.type);
}

/** Returns the primitive values of inherited getters, which are how a class exposes `#` fields. */
function readGetters(instance: object): PlainObject {
  const values: PlainObject = {};
  let prototype: object | null = Object.getPrototypeOf(instance);
  for (; prototype !== null; prototype = Object.getPrototypeOf(prototype)) {
    for (const [key, { get }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      try {
        const value: unknown = get?.call(instance);
        if (!isObject(value)) values[key] ??= value;
      } catch {
        // A getter that throws has no value that could identify the instance.
      }
    }
  }
  return values;
}

class Canonicalizer {
  /** Each object is formatted once, so shared references cost nothing and cycles terminate. */
  readonly #formsByObject = new Map<object, string>();

  format(value: unknown, depth: number): string {
    if (typeof value === "string") return `s${value.length}:${value}`;
    if (typeof value === "function" || typeof value === "symbol") return typeof value;
    if (!isObject(value)) return typeof value === "bigint" ? `${value}n` : String(value);
    const knownForm = hashCache.get(value) ?? this.#formsByObject.get(value);
    if (knownForm !== undefined) return knownForm;
    if (depth > MAX_DEPTH) return "deep";

    this.#formsByObject.set(value, "cycle");
    let form = this.#formatObject(value, depth + 1);
    if (form.length > MAX_INLINE_LENGTH) {
      form = `#${hashText(form)}`;
      const metadata = ValueMetadata.read(value);
      if (metadata !== 0 && !(metadata & UNSERIALIZABLE)) hashCache.set(value, form);
    }
    this.#formsByObject.set(value, form);
    return form;
  }

  #formatObject(value: object, depth: number): string {
    if (Array.isArray(value)) return `[${Array.from(value, (item) => this.format(item, depth))}]`;
    if (isPlainObject(value)) {
      const isNodeConfig = isObject(value.configurable) && INVOCATION in value.configurable;
      return isNodeConfig ? "config" : this.#formatProperties(value, depth);
    }
    const codec = findCodecForValue(value);
    const instance = value as PlainObject;
    if (codec) {
      const data = codec.toData(value);
      const hasGeneratedId = isPlainObject(data) && isGeneratedId(instance, "id");
      return `${codec.name}(${this.format(hasGeneratedId ? { ...data, id: undefined } : data, depth)})`;
    }
    const data = typeof instance.toJSON === "function" ? instance.toJSON() : instance;
    if (data !== instance) return this.format(data, depth);
    return this.#formatProperties({ ...readGetters(instance), ...instance }, depth);
  }

  #formatProperties(object: PlainObject, depth: number): string {
    const keys = Object.keys(object).filter(
      (key) => object[key] !== undefined && !isGeneratedId(object, key),
    );
    return `{${keys.sort().map((key) => `${key.length}:${key}=${this.format(object[key], depth)}`)}}`;
  }
}
