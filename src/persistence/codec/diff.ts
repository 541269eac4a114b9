/**
 * Computes the structural difference between two values. Loading a checkpoint applies these changes
 * and never runs a reducer, so a change to the user's code cannot alter history.
 */
import type { StateValues } from "../../core/schema/field.ts";
import { isDeepEqual } from "../../core/values/deep-equal.ts";
import {
  isObject,
  isPlainArray,
  isPlainObject,
  type PlainObject,
} from "../../core/values/plain-object.ts";

// The opcodes and operands are part of the storage format.
export const SET = 0;
export const APPEND = 1;
export const SPLICE = 2;
export const PATCH = 3;
export const EXTEND = 4;
export const MEMBERS = 5;
export const PICK = 6;

export type Change =
  | readonly [op: typeof SET, value: unknown]
  /** Removes the first `dropCount` items of an array, and appends `items`. */
  | readonly [op: typeof APPEND, items: readonly unknown[], dropCount?: number]
  | readonly [op: typeof SPLICE, items: readonly unknown[], start: number, deleteCount: number]
  | Patch
  /** Appends `suffix` to a string. */
  | readonly [op: typeof EXTEND, suffix: string]
  /** Applies `change` to the array of a Map's entries or a Set's members. */
  | readonly [op: typeof MEMBERS, change: Change]
  /** Builds an array from ranges of the old one, each followed by inserted items. */
  | readonly [op: typeof PICK, ranges: readonly Range[]];

export type Range = readonly [start: number, count: number, insertedItems: readonly unknown[]];

export type Patch = readonly [
  op: typeof PATCH,
  edits: readonly Edit[],
  removedKeys?: readonly string[],
  /** Only in the patch of a whole state: all its keys, if their order changed. */
  keyOrder?: readonly string[],
];
export type Edit = readonly [key: string | number, change: Change];

/** A shorter string is cheaper to store again than to diff. */
export const MIN_DIFF_STRING_LENGTH = 64;

/** Returns the patch that turns an empty state into `values`. */
export function createSnapshotPatch(values: StateValues): Patch {
  return [PATCH, Object.keys(values).map((key) => [key, [SET, values[key]]])];
}

/** A state's keys follow the schema's order, so a new key may be inserted between existing ones. */
export function diffState(before: StateValues, after: StateValues): Patch {
  const patch = diffObject(before, after);
  if (patch) return patch;
  const keyOrder = Object.keys(after);
  const edits = keyOrder.flatMap((key): Edit[] => {
    if (!Object.hasOwn(before, key)) return [[key, [SET, after[key]]]];
    return Object.is(before[key], after[key]) ? [] : [[key, diffValue(before[key], after[key])]];
  });
  return [PATCH, edits, [], keyOrder];
}

/** Returns undefined if applying edits would not reproduce the key order of `after`. */
function diffObject(before: StateValues, after: StateValues): Patch | undefined {
  const edits: Edit[] = [];
  if (before === after) return [PATCH, edits];
  const oldKeys = Object.keys(before);
  let removedKeys: string[] | undefined;
  let oldIndex = 0;
  let hasNewKey = false;
  for (const key in after) {
    const value = after[key];
    if (key !== oldKeys[oldIndex] && !Object.hasOwn(before, key)) {
      edits.push([key, [SET, value]]);
      hasNewKey ||= !isArrayIndex(key);
      continue;
    }
    if (hasNewKey) return undefined;
    for (; oldKeys[oldIndex] !== key; oldIndex++) {
      const skippedKey = oldKeys[oldIndex] as string;
      if (Object.hasOwn(after, skippedKey)) return undefined;
      removedKeys ??= [];
      removedKeys.push(skippedKey);
    }
    oldIndex++;
    if (!Object.is(before[key], value)) edits.push([key, diffValue(before[key], value)]);
  }
  if (oldIndex < oldKeys.length) removedKeys = [...(removedKeys ?? []), ...oldKeys.slice(oldIndex)];
  return removedKeys ? [PATCH, edits, removedKeys] : [PATCH, edits];
}

/** Objects enumerate integer keys in numeric order, regardless of insertion order. */
function isArrayIndex(key: string): boolean {
  return /^(0|[1-9]\d{0,8})$/.test(key);
}

function diffValue(before: unknown, after: unknown): Change {
  return diffPartially(before, after) ?? [SET, after];
}

/** Returns a change that reuses part of `before`, or undefined if there is none. */
export function diffPartially(before: unknown, after: unknown): Change | undefined {
  if (typeof before === "string" && typeof after === "string") {
    const isExtended =
      before.length >= MIN_DIFF_STRING_LENGTH && after.slice(0, before.length) === before;
    return isExtended ? [EXTEND, after.slice(before.length)] : undefined;
  }
  if (!isObject(before) || !isObject(after)) return undefined;
  const prototype: unknown = Object.getPrototypeOf(after);
  if (prototype !== Object.getPrototypeOf(before)) return undefined;
  if (isPlainArray(after)) return diffArray(before as unknown[], after);
  if (isPlainObject(after)) {
    const patch = diffObject(before as PlainObject, after);
    return patch && hasUnchangedPart(patch[1], Object.keys(after).length) ? patch : undefined;
  }
  if (prototype !== Map.prototype && prototype !== Set.prototype) return undefined;
  const change = diffArray(getMembers(before), getMembers(after));
  return change && [MEMBERS, change];
}

/** Freezes a Map's entry pairs, because `Draft` mutates unfrozen arrays in place. */
function getMembers(collection: object): unknown[] {
  const members = [...(collection as Set<unknown>)];
  if (collection instanceof Map) for (const entry of members) Object.freeze(entry);
  return members;
}

function hasUnchangedPart(edits: readonly Edit[], childCount: number): boolean {
  return edits.length < childCount || edits.some(([, change]) => change[0] !== SET);
}

function diffArray(before: readonly unknown[], after: readonly unknown[]): Change | undefined {
  const prefixLength = countMatchingItems(before, 0, after);
  if (prefixLength === before.length)
    return [APPEND, sliceArray(after, prefixLength, after.length)];

  const dropCount =
    prefixLength === 0 ? before.findIndex((item) => isSameItem(item, after[0])) : -1;
  if (dropCount > 0 && countMatchingItems(before, dropCount, after) === before.length - dropCount) {
    return [APPEND, sliceArray(after, before.length - dropCount, after.length), dropCount];
  }
  if (before.length === after.length) return diffArrayItems(before, after, prefixLength);

  const maxSuffixLength = Math.min(before.length, after.length) - prefixLength;
  let suffixLength = 0;
  for (; suffixLength < maxSuffixLength; suffixLength++) {
    const offset = suffixLength + 1;
    if (!isSameItem(before[before.length - offset], after[after.length - offset])) break;
  }
  if (prefixLength + suffixLength === 0) return undefined;
  const insertedItems = sliceArray(after, prefixLength, after.length - suffixLength);
  return [SPLICE, insertedItems, prefixLength, before.length - prefixLength - suffixLength];
}

function diffArrayItems(
  before: readonly unknown[],
  after: readonly unknown[],
  start: number,
): Patch | undefined {
  const edits: Edit[] = [];
  for (let index = start; index < after.length; index++) {
    if (isSameItem(before[index], after[index])) continue;
    edits.push([index, diffValue(before[index], after[index])]);
  }
  return hasUnchangedPart(edits, after.length) ? [PATCH, edits] : undefined;
}

/** Counts the consecutive items that are equal from `before[beforeStart]` and `after[afterStart]`. */
export function countMatchingItems(
  before: readonly unknown[],
  beforeStart: number,
  after: readonly unknown[],
  afterStart = 0,
): number {
  const maxCount = Math.min(before.length - beforeStart, after.length - afterStart);
  let count = 0;
  while (count < maxCount && isSameItem(before[beforeStart + count], after[afterStart + count]))
    count++;
  return count;
}

function isSameItem(a: unknown, b: unknown): boolean {
  return (a === b && a !== 0) || isDeepEqual(a, b);
}

/** On a frozen array, `Array.prototype.slice` is four to ten times slower than this loop. */
export function sliceArray(list: readonly unknown[], start: number, end: number): unknown[] {
  const items: unknown[] = [];
  for (let index = start; index < end; index++) items.push(list[index]);
  return items;
}
