/** Converts state values to the JSON that clients receive. The conversion is lossy. */
import { findCodecForValue } from "../core/values/codec-registry.ts";
import { isPlainObject } from "../core/values/plain-object.ts";

export type JsonObject = Record<string, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns the fields of `source` that `keys` lists, or all of them if `keys` is undefined. */
export function pickFields(source: object, keys: readonly string[] | undefined): JsonObject {
  if (!keys) return source as JsonObject;
  return Object.fromEntries(Object.entries(source ?? {}).filter(([key]) => keys.includes(key)));
}

/** Serializes `value` for a client. Unlike `JSON.stringify`, it accepts a BigInt or a cycle. */
export function stringifyWireJson(value: unknown): string {
  return JSON.stringify(toWireValue(value)) ?? "null";
}

/** Replaces what JSON cannot represent in `value`. Unchanged subtrees are shared, not copied. */
export function toWireValue(value: unknown, ancestors: object[] = []): unknown {
  if (typeof value === "bigint") return value.toString();
  if (typeof value !== "object" || value === null) return value;
  if (ancestors.includes(value)) return "[circular]";
  ancestors.push(value);
  const wireValue = Array.isArray(value)
    ? toWireArray(value, ancestors)
    : toWireObject(value, ancestors);
  ancestors.pop();
  return wireValue;
}

function toWireArray(items: readonly unknown[], ancestors: object[]): readonly unknown[] {
  let copy: unknown[] | undefined;
  for (let index = 0; index < items.length; index++) {
    const item = toWireValue(items[index], ancestors);
    if (item === items[index]) continue;
    copy ??= [...items];
    copy[index] = item;
  }
  return copy ?? items;
}

function toWireObject(value: object, ancestors: object[]): unknown {
  if (!isPlainObject(value)) return toWireValue(getInstanceData(value), ancestors);
  let copy: JsonObject | undefined;
  for (const key in value) {
    const field = toWireValue(value[key], ancestors);
    if (field === value[key]) continue;
    copy ??= { ...value };
    copy[key] = field;
  }
  return copy ?? value;
}

/** Returns the content of a class instance. Nested values are not converted. */
function getInstanceData(instance: object): unknown {
  const { getType, toJSON } = instance as { getType?: unknown; toJSON?: unknown };
  if (typeof getType === "function" && "content" in instance) {
    return getMessageFields(instance, getType.call(instance));
  }
  if (instance instanceof Uint8Array) return instance.toBase64();
  if (instance instanceof Map || instance instanceof Set) return [...instance];
  if (instance instanceof Error) return { error: instance.name, message: instance.message };
  if (typeof toJSON === "function") return toJSON.call(instance);
  const codec = findCodecForValue(instance);
  return codec ? codec.toData(instance) : { ...instance };
}

/** Clients expect a LangChain message as its fields plus `type`, not as the result of `toJSON`. */
function getMessageFields(message: object, type: unknown): JsonObject {
  const fields: JsonObject = { type };
  for (const key of Object.keys(message)) {
    if (!key.startsWith("lc_")) fields[key] = (message as JsonObject)[key];
  }
  return fields;
}
