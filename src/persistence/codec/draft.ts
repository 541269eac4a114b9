import type { StateValues } from "../../core/schema/field.ts";
import { toImmutable } from "../../core/values/immutable.ts";
import {
  copyObject,
  isPlainArray,
  isPlainObject,
  type PlainObject,
} from "../../core/values/plain-object.ts";
import { assertArray, assertNonNegativeInteger, assertShape, assertString } from "./assertions.ts";
import {
  APPEND,
  type Change,
  EXTEND,
  MEMBERS,
  PATCH,
  type Patch,
  PICK,
  SET,
  SPLICE,
  sliceArray,
} from "./diff.ts";

/** A Map or Set, represented as an array until the draft is finished so that changes are cheap. */
class CollectionDraft {
  readonly isMap: boolean;
  entries: unknown;

  constructor(collection: unknown) {
    assertShape(collection instanceof Map || collection instanceof Set);
    this.isMap = collection instanceof Map;
    this.entries = [...collection];
  }
}

/**
 * A state to which patches are applied, with copy-on-write: a frozen container is copied on its first
 * change and mutated afterwards, so the cost of a replay is proportional to the size of its patches.
 */
export class Draft {
  #values: PlainObject;
  #lastFinished: StateValues;
  #hasCollectionDrafts = false;

  constructor(values: StateValues = {}) {
    this.#lastFinished = values;
    this.#values = { ...values };
  }

  apply(patch: Patch): void {
    assertShape(patch[0] === PATCH);
    const values = this.#values;
    this.#applyPatch(values, patch);
    const keyOrder = patch[3];
    if (keyOrder === undefined) return;
    assertShape(assertArray(keyOrder).every((key) => Object.hasOwn(values, assertString(key))));
    this.#values = Object.fromEntries(keyOrder.map((key) => [key, values[key]]));
  }

  /** Returns the current state with immutable values. More patches may be applied afterwards. */
  finish(): StateValues {
    if (this.#hasCollectionDrafts) finishCollections(this.#values);
    const values = this.#values;
    const previousValues = this.#lastFinished;
    for (const key in values) {
      const previousValue = Object.hasOwn(previousValues, key) ? previousValues[key] : undefined;
      values[key] = toImmutable(values[key], previousValue);
    }
    this.#lastFinished = values;
    this.#values = { ...values };
    this.#hasCollectionDrafts = false;
    return values;
  }

  #applyChange(target: unknown, change: Change): unknown {
    switch (change[0]) {
      case SET:
        assertShape(change.length === 2);
        return change[1];
      case APPEND: {
        const items = toWritableArray(target);
        if (change[2] !== undefined) spliceItems(items, 0, change[2], []);
        return appendItems(items, change[1]);
      }
      case SPLICE:
        return spliceItems(toWritableArray(target), change[2], change[3], change[1]);
      case PATCH:
        return this.#applyPatch(
          isPlainArray(target) ? toWritableArray(target) : toWritableObject(target),
          change,
        );
      case EXTEND:
        return assertString(target) + assertString(change[1]);
      case PICK:
        return assertArray(change[1]).flatMap((range) =>
          pickRange(assertArray(target), assertArray(range)),
        );
      default: {
        assertShape(change[0] === MEMBERS);
        const collection = target instanceof CollectionDraft ? target : new CollectionDraft(target);
        collection.entries = this.#applyChange(collection.entries, change[1]);
        this.#hasCollectionDrafts = true;
        return collection;
      }
    }
  }

  #applyPatch(container: PlainObject | unknown[], patch: Patch): unknown {
    const target = container as PlainObject;
    const removedKeys = patch[2];
    if (removedKeys !== undefined) {
      for (const key of assertArray(removedKeys)) delete target[assertString(key)];
    }
    for (const edit of patch[1]) {
      const key = edit[0];
      if (Array.isArray(container)) assertShape(assertNonNegativeInteger(key) < container.length);
      else assertString(key);
      if (Object.hasOwn(target, key)) target[key] = this.#applyChange(target[key], edit[1]);
      else {
        // An assignment to the key `__proto__` would set the prototype.
        const value = this.#applyChange(undefined, edit[1]);
        Object.defineProperty(target, key, { value, ...DATA_PROPERTY });
      }
    }
    return target;
  }
}

const DATA_PROPERTY = { writable: true, enumerable: true, configurable: true };

function toWritableArray(value: unknown): unknown[] {
  const items = assertArray(value);
  return Object.isExtensible(items) ? items : [...items];
}

function toWritableObject(value: unknown): PlainObject {
  assertShape(isPlainObject(value));
  return Object.isExtensible(value) ? value : copyObject(value);
}

/** Uses a loop, because spreading a long array into arguments overflows the stack. */
function appendItems(items: unknown[], newItems: unknown): unknown[] {
  for (const item of assertArray(newItems)) items.push(item);
  return items;
}

function spliceItems(
  items: unknown[],
  start: number,
  deleteCount: number,
  insertedItems: unknown,
): unknown[] {
  const end = assertNonNegativeInteger(start) + assertNonNegativeInteger(deleteCount);
  assertShape(end <= items.length);
  const tail = items.splice(start).slice(deleteCount);
  return appendItems(appendItems(items, insertedItems), tail);
}

function pickRange(items: unknown[], [start, count, insertedItems]: unknown[]): unknown[] {
  const end = assertNonNegativeInteger(start) + assertNonNegativeInteger(count);
  assertShape(end <= items.length);
  return sliceArray(items, start as number, end).concat(assertArray(insertedItems));
}

/** Converts each `CollectionDraft` in `value` back to a Map or Set. */
function finishCollections(value: unknown): unknown {
  if (value instanceof CollectionDraft) {
    const entries = assertArray(finishCollections(value.entries));
    return value.isMap ? new Map(entries as [unknown, unknown][]) : new Set(entries);
  }
  if ((isPlainArray(value) || isPlainObject(value)) && Object.isExtensible(value)) {
    const container = value as PlainObject;
    for (const key of Object.keys(container)) container[key] = finishCollections(container[key]);
  }
  return value;
}
