/**
 * Replaces the parts of a value that duplicate the state by `ValueRef`s. Otherwise a chat that passes
 * its history to a subgraph or a Send would store that history on every turn. The search's cost
 * depends on the value's size, not the state's, and a missed match only wastes space.
 */
import type { StateValues } from "../../core/schema/field.ts";
import { isDeepEqual } from "../../core/values/deep-equal.ts";
import { isObject, isPlainArray, isPlainObject } from "../../core/values/plain-object.ts";
import { ValueMetadata } from "../../core/values/value-metadata.ts";
import { type Change, countMatchingItems, diffPartially, PICK } from "./diff.ts";
import { estimateSize } from "./estimate-size.ts";
import { mapChildren, ValueRef } from "./value-ref.ts";

/** A value with a smaller estimated size, in bytes, is stored inline. */
const MIN_VALUE_SIZE = 256;
/** The children of a larger object or array are not searched individually. */
const MAX_CHILD_COUNT = 32;
/** The maximum search depth. A Command to the parent graph has its update's values at depth 4. */
const MAX_DEPTH = 5;
/** After this many items of an array are not found in a source, the rest are assumed to be new. */
const MAX_MISS_COUNT = 8;
/** An array is not searched for in a source that is more than this many times as long. */
const MAX_SOURCE_LENGTH_RATIO = 8;

/** A value in the state that a `ValueRef` may point to. */
type Source = readonly [path: readonly string[], value: unknown];

/** Returns the immutable `value` with references into `state`. `key` is its state key, if any. */
export function insertValueRefs(value: unknown, state: StateValues, key = ""): unknown {
  return isLarge(value) ? deduplicate(value, key, collectSources(state), 0) : value;
}

function isLarge(value: unknown): boolean {
  return estimateSize(value, MIN_VALUE_SIZE) >= MIN_VALUE_SIZE;
}

function deduplicate(value: unknown, name: string, sources: Source[], depth: number): unknown {
  const valueRef = findBestRef(value, name, sources);
  if (valueRef || depth === MAX_DEPTH || !isSmallContainer(value)) return valueRef ?? value;
  return mapChildren(value, (child, key) =>
    isLarge(child) ? deduplicate(child, key, sources, depth + 1) : child,
  );
}

/** Caches negative results, because counting an object's keys takes linear time. */
const largeObjects = new WeakSet<object>();

function isSmallContainer(value: unknown): value is object {
  if (isPlainArray(value)) return value.length <= MAX_CHILD_COUNT;
  if (!isPlainObject(value) || largeObjects.has(value)) return false;
  if (Object.keys(value).length <= MAX_CHILD_COUNT) return true;
  largeObjects.add(value);
  return false;
}

/** Returns the state's values, and the properties of those that are small objects. */
function collectSources(state: StateValues): Source[] {
  const sources: Source[] = [];
  for (const [key, value] of Object.entries(state)) {
    sources.push([[key], value]);
    if (!isPlainObject(value) || !isSmallContainer(value)) continue;
    for (const [childKey, child] of Object.entries(value)) sources.push([[key, childKey], child]);
  }
  return sources;
}

/** Returns the reference with the smallest change, if that is at most half the size of `value`. */
function findBestRef(value: unknown, name: string, sources: Source[]): ValueRef | undefined {
  const equalSource = sources.find(([, source]) => isEqual(source, value));
  if (equalSource) return new ValueRef(equalSource[0]);
  let bestRef: ValueRef | undefined;
  let minSize = Number.POSITIVE_INFINITY;
  for (const [path, source] of sources) {
    const change = diffFromSource(source, value, path.at(-1) === name);
    const size = change ? estimateSize(change, minSize) : minSize;
    if (size >= minSize) continue;
    bestRef = new ValueRef(path, change);
    minSize = size;
  }
  return bestRef && estimateSize(value, 2 * minSize) >= 2 * minSize ? bestRef : undefined;
}

/** Equal immutable values have equal metadata, so comparing it first rejects most sources cheaply. */
function isEqual(source: unknown, value: unknown): boolean {
  if (!isObject(source) || !isObject(value)) return source === value;
  return ValueMetadata.read(source) === ValueMetadata.read(value) && isDeepEqual(source, value);
}

function diffFromSource(source: unknown, value: unknown, hasSameName: boolean): Change | undefined {
  if (isPlainArray(source) && isPlainArray(value)) {
    return source.length <= MAX_SOURCE_LENGTH_RATIO * value.length
      ? diffAsRanges(source, value)
      : undefined;
  }
  return hasSameName || typeof value === "string" ? diffPartially(source, value) : undefined;
}

/** Matches `items` in the order of `source`, which finds a sliced, filtered or extended array. */
function diffAsRanges(source: readonly unknown[], items: readonly unknown[]): Change | undefined {
  let lastRange: [start: number, count: number, insertedItems: unknown[]] = [0, 0, []];
  const ranges = [lastRange];
  for (let index = 0, missCount = 0; index < items.length;) {
    let start = missCount < MAX_MISS_COUNT ? lastRange[0] + lastRange[1] : source.length;
    while (start < source.length && !isDeepEqual(source[start], items[index])) start++;
    if (start === source.length) {
      lastRange[2].push(items[index++]);
      missCount++;
    } else {
      lastRange = [start, countMatchingItems(source, start, items, index), []];
      ranges.push(lastRange);
      index += lastRange[1];
    }
  }
  if (ranges.length === 1) return undefined;
  return [PICK, ranges.filter(([, count, insertedItems]) => count + insertedItems.length > 0)];
}
