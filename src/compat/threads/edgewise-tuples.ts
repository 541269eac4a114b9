/**
 * Encodes Edgewise's checkpoints for LangGraph's savers. Each state key is a channel, as it is under
 * LangGraph, so code that reads a saver directly still finds it. `EDGEWISE_CHANNEL` has the rest.
 */
import { BaseMessage } from "@langchain/core/messages";
import { quote } from "../../core/errors/format.ts";
import { findCodecForValue } from "../../core/values/codec-registry.ts";
import { toImmutable } from "../../core/values/immutable.ts";
import { isObject, isPlainObject } from "../../core/values/plain-object.ts";
import { decodeValue, encodeValue } from "../../persistence/codec/tagged-json.ts";
import { createUnreadableError } from "../../persistence/errors.ts";
import type { Checkpoint, TaskRecord } from "../../runtime/checkpoint.ts";
import {
  CHECKPOINT_FIELDS,
  fromStoredFields,
  RECORD_FIELDS,
  toStoredFields,
} from "./stored-fields.ts";
import { EDGEWISE_CHANNEL, type Tuple } from "./tuple.ts";

/** Keys that a saver's serializer, or `decodeChannel`, would interpret or drop. */
const RESERVED_KEYS = new Set(["lc", "lg_name", "toJSON", "__proto__", EDGEWISE_CHANNEL]);

/** State values are immutable, so a positive result of `isRoundTripSafe` stays valid. */
const safeObjects = new WeakSet<object>();

/** Returns the `channel_values` of a checkpoint. `records` are saved atomically with it. */
export function encodeCheckpoint(
  storedId: string,
  { values, ...header }: Checkpoint,
  records: readonly TaskRecord[],
): Record<string, unknown> {
  const channels = Object.entries(values).map(([key, value]) => [
    key,
    isRoundTripSafe(value) ? value : { [EDGEWISE_CHANNEL]: encodeValue(value) },
  ]);
  const text = encodeValue([
    toStoredFields(header, CHECKPOINT_FIELDS),
    Object.keys(values),
    toStoredFields(records, RECORD_FIELDS),
  ]);
  return { ...Object.fromEntries(channels), [EDGEWISE_CHANNEL]: storedId + text };
}

/** Returns the value of the pending write that stores `records`. */
export function encodeRecords(records: readonly TaskRecord[]): string {
  return encodeValue(toStoredFields(records, RECORD_FIELDS));
}

/** Whether a saver returns `value` unchanged. It returns a Date, for example, as a string. */
function isRoundTripSafe(value: unknown): boolean {
  if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
  if (!isObject(value)) {
    return value === null || typeof value === "string" || typeof value === "boolean";
  }
  if (safeObjects.has(value)) return true;
  const isSafe = hasSafeContents(value);
  if (isSafe) safeObjects.add(value);
  return isSafe;
}

function hasSafeContents(value: object): boolean {
  // Array.from() turns holes into `undefined`; every() alone would skip them.
  if (Array.isArray(value)) return Array.from(value).every(isRoundTripSafe);
  if (BaseMessage.isInstance(value) && !isPlainObject(value)) {
    const isCompleteMessage = value.constructor.name.endsWith("Message");
    return isCompleteMessage && isRoundTripSafe(findCodecForValue(value)?.toData(value));
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  return Object.entries(value).every(
    ([key, child]) => !RESERVED_KEYS.has(key) && isRoundTripSafe(child),
  );
}

/** The inverse of `encodeCheckpoint`. */
export function decodeCheckpoint(tuple: Tuple): [Checkpoint, TaskRecord[]] {
  const channels = tuple.checkpoint.channel_values;
  const text = String(channels[EDGEWISE_CHANNEL]).slice(tuple.checkpoint.id.length);
  const [header, keys, records] = decodeText(tuple, text) as [unknown, string[], unknown];
  const entries = keys.map((key) => {
    // Resuming without a channel that the saver has lost would make the loss permanent.
    if (!Object.hasOwn(channels, key)) throw createUnreadableTupleError(tuple);
    return [key, decodeChannel(tuple, channels[key])];
  });
  const values = toImmutable(Object.fromEntries(entries));
  const checkpoint = toImmutable(fromStoredFields(header, CHECKPOINT_FIELDS)) as Checkpoint;
  return [{ ...checkpoint, values }, toTaskRecords(records)];
}

/** Decodes a channel's `value` if `encodeCheckpoint` wrapped it. */
export function decodeChannel(tuple: Tuple, value: unknown): unknown {
  const isEncoded = isPlainObject(value) && EDGEWISE_CHANNEL in value;
  return isEncoded ? decodeText(tuple, value[EDGEWISE_CHANNEL]) : value;
}

/** Each batch of records is one pending write, whose task id sorts after those of earlier batches. */
export function decodePendingRecords(tuple: Tuple): TaskRecord[] {
  return tuple.writes
    .filter(([, channel]) => channel === EDGEWISE_CHANNEL)
    .sort(([leftId], [rightId]) => (leftId < rightId ? -1 : 1))
    .flatMap(([, , text]) => toTaskRecords(decodeText(tuple, text)));
}

function toTaskRecords(storedRecords: unknown): TaskRecord[] {
  return toImmutable(fromStoredFields(storedRecords, RECORD_FIELDS)) as TaskRecord[];
}

function decodeText(tuple: Tuple, text: unknown): unknown {
  try {
    return toImmutable(decodeValue(text as string));
  } catch (error) {
    throw createUnreadableTupleError(tuple, error);
  }
}

function createUnreadableTupleError({ checkpoint }: Tuple, cause?: unknown): Error {
  return createUnreadableError(`Checkpoint ${quote(checkpoint.id)}`, cause);
}
