/** Formats a task's writes for stream chunks and snapshots. */

import type { Write } from "../../core/step/execution-state.ts";
import type { PlainObject } from "../../core/values/plain-object.ts";

export type ValueCopier = (value: unknown) => unknown;

export type WritesByKey = ReadonlyMap<string, readonly unknown[]>;

/**
 * Groups the written values by key. If `isSubgraph`, several arrays for one key are concatenated.
 */
export function groupWrites(
  writes: readonly Write[],
  copyValue: ValueCopier,
  isSubgraph: boolean,
): WritesByKey {
  const groups = new Map<string, unknown[]>();
  for (const { key, value, mode } of writes) {
    if (mode === "edit") continue;
    groups.getOrInsert(key, []).push(mode ? { __overwrite__: copyValue(value) } : copyValue(value));
  }
  for (const [key, values] of isSubgraph ? groups : []) {
    if (values.length > 1 && values.every(Array.isArray)) groups.set(key, [values.flat()]);
  }
  return groups;
}

/** For `tasks` chunks and snapshots. Multiple writes to one key are listed under `$writes`. */
export function formatTaskResult(writesByKey: WritesByKey): PlainObject {
  const result: PlainObject = {};
  for (const [key, values] of writesByKey) {
    result[key] = values.length === 1 ? values[0] : { $writes: values };
  }
  return result;
}

/**
 * For `updates` chunks. If any key has multiple writes, returns an array with one object per write.
 */
export function formatUpdate(writesByKey: WritesByKey): unknown {
  for (const { length } of writesByKey.values()) {
    if (length === 1) continue;
    return [...writesByKey].flatMap(([key, values]) => values.map((value) => ({ [key]: value })));
  }
  return formatTaskResult(writesByKey);
}
