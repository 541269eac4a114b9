/**
 * A write whose value appears in the state after its step is stored as a reference to that state.
 * Otherwise a node that returns `[...state.list, item]` would store the whole list at every step.
 */
import type { StateValues } from "../../core/schema/field.ts";
import type { Write } from "../../core/step/execution-state.ts";
import { isDeepEqual } from "../../core/values/deep-equal.ts";
import { toImmutable } from "../../core/values/immutable.ts";
import { isObject } from "../../core/values/plain-object.ts";
import type { TaskRecord } from "../../runtime/checkpoint.ts";
import { assertArray, assertShape } from "../codec/assertions.ts";
import { MIN_DIFF_STRING_LENGTH, sliceArray } from "../codec/diff.ts";

export interface StoredWrite extends Write {
  /** Replaces `value`: 0 for the key's whole value, or N for the last N items of its array. */
  readonly stateRef?: number;
}

/** Returns the stored form of `records`, whose step produced the state `values`. */
export function insertStateRefs(
  records: readonly TaskRecord[],
  values: StateValues,
): readonly TaskRecord[] {
  return mapWrites(records, hasLargeValue, (write) => {
    const stateRef = findStateRef(write.value, values[write.key]);
    return stateRef === undefined ? write : { ...write, value: undefined, stateRef };
  });
}

/** The inverse of `insertStateRefs`. Calls `getNextState` only if a write has a reference. */
export function resolveStateRefs(
  records: readonly TaskRecord[],
  getNextState: () => StateValues,
): readonly TaskRecord[] {
  return mapWrites(records, hasStateRef, ({ stateRef, ...write }) => {
    const values = getNextState();
    assertShape(Object.hasOwn(values, write.key));
    const value = values[write.key];
    return {
      ...write,
      value: stateRef ? toImmutable(getLastItems(assertArray(value), stateRef)) : value,
    };
  });
}

function hasLargeValue({ value }: Write): boolean {
  return isObject(value) || (typeof value === "string" && value.length >= MIN_DIFF_STRING_LENGTH);
}

function hasStateRef({ stateRef }: StoredWrite): boolean {
  return stateRef !== undefined;
}

function findStateRef(writeValue: unknown, stateValue: unknown): number | undefined {
  if (isDeepEqual(writeValue, stateValue)) return 0;
  if (!Array.isArray(writeValue) || !Array.isArray(stateValue)) return undefined;
  const { length } = writeValue;
  const canBeSuffix = length > 0 && length < stateValue.length;
  return canBeSuffix && isDeepEqual(writeValue, getLastItems(stateValue, length))
    ? length
    : undefined;
}

function getLastItems(items: readonly unknown[], count: number): unknown[] {
  assertShape(count <= items.length);
  return sliceArray(items, items.length - count, items.length);
}

function mapWrites(
  records: readonly TaskRecord[],
  predicate: (write: StoredWrite) => boolean,
  mapper: (write: StoredWrite) => StoredWrite,
): readonly TaskRecord[] {
  let result = records;
  for (let index = 0; index < records.length; index++) {
    const record = records[index] as TaskRecord;
    const { output } = record;
    if (!output?.writes.some(predicate)) continue;
    const writes = output.writes.map((write) => (predicate(write) ? mapper(write) : write));
    if (result === records) result = [...records];
    (result as TaskRecord[])[index] = { ...record, output: { ...output, writes } };
  }
  return result;
}
