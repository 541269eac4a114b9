/**
 * Value semantics for state: a mutation by one reader or writer is never visible to another.
 *
 * `toImmutable` copies and freezes a value once, after which all readers share it. An instance that
 * freezing cannot protect, such as a Map, is copied for each reader by `toReadonlyView`.
 */

import { InvalidUpdateError } from "../errors/graph-errors.ts";
import { findCodecForValue } from "./codec-registry.ts";
import { isDeepEqual } from "./deep-equal.ts";
import {
  copyObject,
  isObject,
  isPlainArray,
  isPlainObject,
  type PlainObject,
} from "./plain-object.ts";
import type { TypeCodec } from "./type-codec.ts";
import {
  BY_REFERENCE,
  COPY_ON_READ,
  DROPPED_PROPERTIES,
  getHeight,
  getObjectCount,
  MUTATION_CHECKED,
  SPREAD_MARKER,
  UNSERIALIZABLE,
  ValueMetadata,
} from "./value-metadata.ts";

/** The maximum nesting depth. It also terminates the traversal of a cyclic value. */
const MAX_DEPTH = 500;
/** The maximum size as a tree, which shared references can make exponential in the actual size. */
const MAX_OBJECT_COUNT = 5_000_000;

type CopyChild = (child: unknown) => unknown;

/**
 * Returns a deeply frozen copy of `value`. Descendants that are already immutable, or that equal the
 * descendant at the same path in the immutable value `previous`, are shared instead of copied.
 */
export function toImmutable<Value>(value: Value, previous?: unknown): Value {
  return isObject(value) ? (new ValueFreezer().freeze(value, previous, 0) as Value) : value;
}

/** One traversal by `toImmutable`, which accumulates the metadata of the current subtree. */
class ValueFreezer {
  #flags = 0;
  #maxDepth = 0;
  #objectCount = 0;
  #countedArrays = 0;

  freeze(value: unknown, previous: unknown, depth: number): unknown {
    if (!isObject(value)) {
      if (typeof value === "function" || typeof value === "symbol") this.#flags |= UNSERIALIZABLE;
      return value;
    }
    const metadata = ValueMetadata.read(value);
    if (metadata !== 0) {
      this.#flags |=
        metadata & (COPY_ON_READ | MUTATION_CHECKED | UNSERIALIZABLE | DROPPED_PROPERTIES);
      this.#trackLimits(depth + getHeight(metadata), getObjectCount(metadata));
      return value;
    }
    if (isObject(previous) && isDeepEqual(value, previous)) {
      return this.freeze(previous, undefined, depth);
    }

    const outerFlags = this.#flags;
    const outerMaxDepth = this.#maxDepth;
    const outerObjectCount = this.#objectCount;
    this.#flags = this.#maxDepth = 0;
    this.#trackLimits(depth + 1, 1);
    let copy = value;
    let codec: TypeCodec | undefined;
    if (isPlainArray(value)) copy = this.#copyItems(value, previous, depth);
    else if (isPlainObject(value)) copy = this.#copyEntries(value, previous, depth);
    else {
      codec = findCodecForValue(value);
      if (codec) copy = this.#copyInstance(codec, value, depth);
      else this.#flags |= UNSERIALIZABLE;
    }
    if (copy !== value) {
      const objectCount = this.#objectCount - outerObjectCount;
      new ValueMetadata(copy, this.#flags, this.#maxDepth - depth, objectCount);
      if (codec === undefined || codec.isImmutable) Object.freeze(copy);
    }
    this.#flags |= outerFlags;
    this.#maxDepth = Math.max(this.#maxDepth, outerMaxDepth);
    return copy;
  }

  #trackLimits(depth: number, objectCount: number): void {
    this.#maxDepth = Math.max(this.#maxDepth, depth);
    this.#objectCount += objectCount;
    if (depth > MAX_DEPTH) {
      const problem = `contains itself, or nests more than ${MAX_DEPTH} levels deep`;
      throw createLimitError("VALUE_TOO_DEEP", problem);
    }
    if (this.#objectCount > MAX_OBJECT_COUNT) {
      const problem = `contains more than ${MAX_OBJECT_COUNT} objects, counting each reference`;
      throw createLimitError("VALUE_TOO_LARGE", problem);
    }
  }

  #copyItems(items: unknown[], previous: unknown, depth: number): unknown[] {
    const previousItems = Array.isArray(previous) ? previous : undefined;
    const copy = [...items];
    let index = 0;
    if (
      previousItems &&
      ValueMetadata.read(previousItems) !== 0 &&
      hasPrefix(copy, previousItems)
    ) {
      // The metadata of the prefix covers all of its items. The array itself is already counted.
      this.#objectCount--;
      this.freeze(previousItems, undefined, depth);
      index = previousItems.length;
    }
    // Counting the properties of every array would add 12% to a write of 10,000 records. So an
    // append to a long array, and each array after the first 1,000, is only tested for a regex match.
    const isCounted = index < 100 && ++this.#countedArrays <= 1000;
    if (isCounted ? Object.values(items).length > items.length : "groups" in items) {
      this.#flags |= DROPPED_PROPERTIES;
    }
    for (; index < copy.length; index++) {
      const item = copy[index];
      const immutableItem = this.freeze(item, previousItems?.[index], depth + 1);
      if (immutableItem !== item) copy[index] = immutableItem;
    }
    return copy;
  }

  #copyEntries(entries: PlainObject, previous: unknown, depth: number): PlainObject {
    const previousEntries = isPlainObject(previous) ? previous : undefined;
    const copy = copyObject(entries);
    for (const symbol of Object.getOwnPropertySymbols(copy)) {
      if (symbol === SPREAD_MARKER) Reflect.deleteProperty(copy, symbol);
      else this.#flags |= UNSERIALIZABLE;
    }
    for (const key in copy) {
      const entry = copy[key];
      const hasPrevious = previousEntries && isObject(entry) && Object.hasOwn(previousEntries, key);
      const previousEntry = hasPrevious ? previousEntries[key] : undefined;
      const immutableEntry = this.freeze(entry, previousEntry, depth + 1);
      if (immutableEntry !== entry) copy[key] = immutableEntry;
    }
    return copy;
  }

  #copyInstance(codec: TypeCodec, instance: object, depth: number): object {
    const copy = copyWithCodec(codec, instance, (child) =>
      this.freeze(child, undefined, depth + 1),
    );
    if (codec.dropsProperties && Object.keys(instance).length > 0)
      this.#flags |= DROPPED_PROPERTIES;
    if (codec.allowsMutation) this.#flags = (this.#flags | COPY_ON_READ) & ~MUTATION_CHECKED;
    else if (!codec.isImmutable) this.#flags |= COPY_ON_READ | MUTATION_CHECKED;
    return copy;
  }
}

function hasPrefix(items: readonly unknown[], prefix: readonly unknown[]): boolean {
  if (prefix.length > items.length) return false;
  for (let index = 0; index < prefix.length; index++) {
    if (items[index] !== prefix[index]) return false;
  }
  return true;
}

function createLimitError(code: string, problem: string): InvalidUpdateError {
  return new InvalidUpdateError(
    code,
    `The value ${problem}. Refer to shared objects by id instead.`,
  );
}

function copyWithCodec(codec: TypeCodec, value: object, copyChild: CopyChild): object {
  return codec.copy
    ? codec.copy(value, copyChild as <Child>(child: Child) => Child)
    : codec.fromData(copyChild(codec.toData(value)));
}

/**
 * Returns a mutable copy of `value` with `copyChild` applied to each child object. An object that is
 * passed by reference is returned as is.
 */
function copyContainer(value: object, copyChild: CopyChild): object {
  if (isPlainArray(value)) {
    const copy = [...value];
    for (let index = 0; index < copy.length; index++) {
      if (isObject(copy[index])) copy[index] = copyChild(copy[index]);
    }
    return copy;
  }
  if (isPlainObject(value)) {
    if (ValueMetadata.read(value) & BY_REFERENCE) return value;
    const copy = copyObject(value);
    for (const key in copy) {
      const entry = copy[key];
      if (isObject(entry)) copy[key] = copyChild(entry);
    }
    return copy;
  }
  const codec = findCodecForValue(value);
  return codec ? copyWithCodec(codec, value, copyChild) : value;
}

/** Returns the immutable `value` for one reader: frozen, with a copy of each mutable instance. */
export function toReadonlyView<Value>(value: Value): Value {
  if (!isCopiedOnRead(value)) return value;
  if (Array.isArray(value) || isPlainObject(value)) {
    return Object.freeze(copyContainer(value, toReadonlyView)) as Value;
  }
  const codec = findCodecForValue(value as object) as TypeCodec;
  const copyChild = codec.hasMutableChildren ? cloneMutable : toReadonlyView;
  return copyWithCodec(codec, value as object, copyChild) as Value;
}

/** Like `toReadonlyView`, except that the top level of the result is mutable. */
export function toShallowMutable<Value>(value: Value): Value {
  if (!isObject(value)) return value;
  const canShareItems =
    Array.isArray(value) && ValueMetadata.read(value) !== 0 && !isCopiedOnRead(value);
  return (canShareItems ? [...value] : copyContainer(value, toReadonlyView)) as Value;
}

/** Returns a deep, mutable copy of `value`, which must be acyclic. */
export function cloneMutable<Value>(value: Value): Value {
  return isObject(value) ? (copyContainer(value, cloneMutable) as Value) : value;
}

/** Makes `value` pass by reference if it is a plain object with methods, such as an API client. */
export function markClientByReference(value: unknown): void {
  if (!isPlainObject(value) || !Object.isExtensible(value)) return;
  const hasMethods = Object.values(value).some((entry) => typeof entry === "function");
  if (hasMethods && ValueMetadata.read(value) === 0) {
    new ValueMetadata(value, BY_REFERENCE | UNSERIALIZABLE, 0, 0);
  }
}

/** Throws if `toImmutable` dropped properties when it created `value`. */
export function rejectDroppedProperties(value: unknown): void {
  if (!isObject(value) || !(ValueMetadata.read(value) & DROPPED_PROPERTIES)) return;
  throw new InvalidUpdateError(
    "EXTRA_PROPERTIES",
    "An array or built-in instance has extra properties, such as a regex match's `groups`, which " +
      "would be lost. Copy what you need into a plain object or array.",
  );
}

/** Whether `toReadonlyView` returns a copy of the immutable `value`. */
export function isCopiedOnRead(value: unknown): boolean {
  return isObject(value) && (ValueMetadata.read(value) & COPY_ON_READ) !== 0;
}

/** Whether mutating a view of the immutable `value`, without returning it, is an error. */
export function isMutationChecked(value: unknown): boolean {
  return isObject(value) && (ValueMetadata.read(value) & MUTATION_CHECKED) !== 0;
}

/** Whether a result of `toImmutable` contains anything unserializable. It takes constant time. */
export function hasUnserializable(value: unknown): boolean {
  if (!isObject(value)) return typeof value === "function" || typeof value === "symbol";
  const metadata = ValueMetadata.read(value);
  return metadata === 0 || (metadata & UNSERIALIZABLE) !== 0;
}
