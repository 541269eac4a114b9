/**
 * Encodes values as JSON. A value that JSON cannot represent becomes a tag: an object whose only key
 * is `$`. docs/storage-format.md lists the tags.
 */
import { findCodecByName, findCodecForValue } from "../../core/values/codec-registry.ts";
import {
  isObject,
  isPlainArray,
  isPlainObject,
  type PlainObject,
} from "../../core/values/plain-object.ts";
import { UnregisteredClassError } from "../errors.ts";
import { assertArray, assertNonNegativeInteger, assertShape, assertString } from "./assertions.ts";
import type { Change } from "./diff.ts";
import { ValueRef } from "./value-ref.ts";

/** A reference to a shorter string would not save enough space to justify the lookup. */
const MIN_SHARED_STRING_LENGTH = 32;

const VALUE_REF_TAG = 0;

const CONSTANTS = new Map<string, unknown>([
  ["undefined", undefined],
  ["NaN", Number.NaN],
  ["Infinity", Number.POSITIVE_INFINITY],
  ["-Infinity", Number.NEGATIVE_INFINITY],
  ["-0", -0],
]);

/** Collects the long strings of one JSON document, so that a second can refer to them by index. */
export class StringTable {
  readonly #strings: string[] = [];
  #indexes: Map<string, number> | undefined;
  #isFrozen = false;

  /** Returns undefined if `secondJson` has no references, which saves a traversal of the first. */
  static createIfReferenced(secondJson: string): StringTable | undefined {
    return /"\$":\d/.test(secondJson) ? new StringTable() : undefined;
  }

  /** Marks the end of the first document. */
  freeze(): this {
    this.#isFrozen = true;
    return this;
  }

  /** Appends `string`, unless the table is frozen. */
  add(string: string): void {
    if (!this.#isFrozen) this.#strings.push(string);
  }

  /** Before `freeze`, adds `string`. Afterwards, returns its index if it is in the table. */
  intern(string: string): number | undefined {
    this.add(string);
    if (!this.#isFrozen || this.#strings.length === 0) return undefined;
    this.#indexes ??= new Map(this.#strings.map((entry, index) => [entry, index]));
    return this.#indexes.get(string);
  }

  at(index: number): string {
    return assertString(this.#strings[assertNonNegativeInteger(index)]);
  }
}

/** Encodes `value`, which must be storable. */
export function encodeValue(value: unknown, stringTable?: StringTable): string {
  return JSON.stringify(toJson(value, stringTable));
}

/** The inverse of `encodeValue`. Throws if `json` is malformed or names an unregistered class. */
export function decodeValue(json: string, stringTable?: StringTable): unknown {
  const parsed: unknown = JSON.parse(json);
  // The pattern omits the opening quote: a search is much faster if its first character is rare.
  return stringTable || json.includes('$":') ? fromJson(parsed, stringTable) : parsed;
}

/** Copies a container only if it contains a value that needs a tag. */
function toJson(value: unknown, stringTable: StringTable | undefined): unknown {
  switch (typeof value) {
    case "string": {
      const index =
        value.length >= MIN_SHARED_STRING_LENGTH ? stringTable?.intern(value) : undefined;
      return index === undefined ? value : { $: index };
    }
    case "number":
      if (Object.is(value, -0)) return { $: "-0" };
      return Number.isFinite(value) ? value : { $: String(value) };
    case "boolean":
      return value;
    case "undefined":
      return { $: "undefined" };
    case "bigint":
      return { $: `${value}n` };
    default:
      return value === null ? null : objectToJson(value as object, stringTable);
  }
}

function objectToJson(value: object, stringTable: StringTable | undefined): unknown {
  if (isPlainArray(value)) return itemsToJson(value, stringTable);
  if (isPlainObject(value)) {
    const entries = entriesToJson(value, stringTable);
    if (Object.getPrototypeOf(value) === null) return { $: [null, entries] };
    return Object.hasOwn(value, "$") ? { $: entries } : entries;
  }
  if (value instanceof ValueRef) {
    const data = value.change ? [value.path, value.change] : [value.path];
    return { $: [VALUE_REF_TAG, toJson(data, stringTable)] };
  }
  const codec = findCodecForValue(value);
  assertShape(codec !== undefined);
  return { $: [codec.name, toJson(codec.toData(value), stringTable)] };
}

function itemsToJson(items: unknown[], stringTable: StringTable | undefined): unknown[] {
  let copy = items;
  for (let index = 0; index < items.length; index++) {
    const item = items[index];
    const json = toJson(item, stringTable);
    if (json === item) continue;
    if (copy === items) copy = [...items];
    copy[index] = json;
  }
  return copy;
}

function entriesToJson(entries: PlainObject, stringTable: StringTable | undefined): PlainObject {
  let copy = entries;
  for (const key in entries) {
    const entry = entries[key];
    const json = toJson(entry, stringTable);
    if (json === entry) continue;
    if (copy === entries) copy = { ...entries };
    copy[key] = json;
  }
  return copy;
}

/** Replaces the tags in freshly parsed JSON, in place. */
function fromJson(json: unknown, stringTable: StringTable | undefined): unknown {
  if (!isObject(json)) {
    if (typeof json === "string" && json.length >= MIN_SHARED_STRING_LENGTH) stringTable?.add(json);
    return json;
  }
  if (!Array.isArray(json)) {
    const entries = json as PlainObject;
    return entries.$ === undefined
      ? entriesFromJson(entries, stringTable)
      : fromTag(entries.$, stringTable);
  }
  for (let index = 0; index < json.length; index++) {
    json[index] = fromJson(json[index], stringTable);
  }
  return json;
}

function entriesFromJson(entries: PlainObject, stringTable: StringTable | undefined): PlainObject {
  for (const key in entries) entries[key] = fromJson(entries[key], stringTable);
  return entries;
}

function fromTag(tag: unknown, stringTable: StringTable | undefined): unknown {
  if (typeof tag === "number") return assertString(stringTable?.at(tag));
  if (typeof tag === "string") {
    if (CONSTANTS.has(tag)) return CONSTANTS.get(tag);
    assertShape(/^-?\d+n$/.test(tag));
    return BigInt(tag.slice(0, -1));
  }
  if (isPlainObject(tag)) return entriesFromJson(tag, stringTable);
  assertShape(Array.isArray(tag) && tag.length === 2);
  const [name, data] = tag;
  if (name === null) {
    assertShape(isPlainObject(data));
    return Object.setPrototypeOf(entriesFromJson(data, stringTable), null);
  }
  if (name === VALUE_REF_TAG) {
    const [path, change] = assertArray(fromJson(data, stringTable));
    return new ValueRef(assertArray(path).map(assertString), change as Change | undefined);
  }
  const codec = findCodecByName(assertString(name));
  if (codec === undefined) throw new UnregisteredClassError(name);
  return codec.fromData(fromJson(data, stringTable));
}
