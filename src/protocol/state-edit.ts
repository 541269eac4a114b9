/**
 * Applies a client's JSON edit to a stored value. On the wire a Date is a string and a Map is an
 * array, so storing the edit verbatim would lose those types.
 */
import { isDeepStrictEqual } from "node:util";
import { formatPath } from "../core/errors/format.ts";
import { InvalidUpdateError } from "../core/errors/graph-errors.ts";
import { findCodecForValue } from "../core/values/codec-registry.ts";
import { isPlainObject } from "../core/values/plain-object.ts";
import { isJsonObject, type JsonObject, stringifyWireJson } from "./json.ts";

type Path = readonly PropertyKey[];

const toClientJson = (value: unknown): unknown => JSON.parse(stringifyWireJson(value));
const getJsonType = (json: unknown): string => Object.prototype.toString.call(json);

/**
 * Returns `edit` with the types of `original`. An unchanged subtree is the original one, and a
 * changed instance keeps its class. `path` locates `original` in the state, for error messages.
 */
export function applyEdit(original: unknown, edit: unknown, path: Path): unknown {
  if (original === undefined) return edit;
  const originalJson = toClientJson(original);
  if (isDeepStrictEqual(originalJson, edit)) return original;
  // A different JSON type, such as null for a date, replaces the value.
  if (getJsonType(originalJson) !== getJsonType(edit)) return edit;
  if (Array.isArray(original)) return applyArrayEdit(original, edit as unknown[], path);
  if (isPlainObject(original)) return applyObjectEdit(original, edit as JsonObject, path);
  if (typeof original === "bigint") {
    return /^-?\d+$/.test(`${edit}`) ? BigInt(`${edit}`) : throwInvalidEdit("BigInt", path);
  }
  return isJsonObject(original) ? applyInstanceEdit(original, originalJson, edit, path) : edit;
}

function applyObjectEdit(original: JsonObject, edit: JsonObject, path: Path): JsonObject {
  // JSON omits undefined fields, so their absence from `edit` is not a deletion.
  const undefinedEntries = Object.entries(original).filter(([, value]) => value === undefined);
  const editedEntries = Object.entries(edit).map(([key, value]) => [
    key,
    Object.hasOwn(original, key) ? applyEdit(original[key], value, [...path, key]) : value,
  ]);
  return Object.fromEntries([...undefinedEntries, ...editedEntries]);
}

/** The ways to match an edited item with its original, in order: by value, by field, by type. */
const MATCH_KEY_FUNCTIONS: readonly ((item: unknown) => string[])[] = [
  (item) => [JSON.stringify(item)],
  (item) =>
    Object.entries(typeof item === "object" ? (item ?? {}) : {}).map((entry) =>
      JSON.stringify(entry),
    ),
  (item) => [getJsonType(item)],
];

/** `edit` may insert, remove and reorder items, so each is first matched with an original item. */
function applyArrayEdit(
  original: readonly unknown[],
  edit: readonly unknown[],
  path: Path,
): unknown[] {
  const originalJson = original.map(toClientJson);
  const originalIndexes: (number | undefined)[] = [];
  const unmatchedIndexes = new Set(original.keys());
  for (const getMatchKeys of MATCH_KEY_FUNCTIONS) {
    // Each value is a stack of indexes into `original`, with the lowest on top.
    const candidatesByKey = new Map<string, number[]>();
    for (const index of [...unmatchedIndexes].reverse()) {
      for (const key of getMatchKeys(originalJson[index])) {
        candidatesByKey.getOrInsert(key, []).push(index);
      }
    }
    for (const [editIndex, item] of edit.entries()) {
      if (originalIndexes[editIndex] !== undefined) continue;
      const stacks = getMatchKeys(item).map((key) => candidatesByKey.get(key) ?? []);
      for (const stack of stacks) {
        while (stack.length > 0 && !unmatchedIndexes.has(stack.at(-1) as number)) stack.pop();
      }
      // The key with the fewest candidates, such as an id, is the most selective.
      const [smallestStack] = stacks
        .filter(({ length }) => length > 0)
        .sort((a, b) => a.length - b.length);
      originalIndexes[editIndex] = smallestStack?.pop();
      unmatchedIndexes.delete(originalIndexes[editIndex] ?? -1);
    }
  }
  return edit.map((item, index) =>
    applyEdit(original[originalIndexes[index] ?? -1], item, [...path, index]),
  );
}

function applyInstanceEdit(
  original: object,
  originalJson: unknown,
  edit: unknown,
  path: Path,
): unknown {
  const codec = findCodecForValue(original);
  if (!codec) return edit;
  if (original instanceof Date) {
    const date = new Date(edit as string);
    return Number.isNaN(date.getTime()) ? throwInvalidEdit(codec.name, path) : date;
  }
  const originalData = codec.toData(original);
  const editedData = applyEdit(originalData, edit, path);
  if ("getType" in original) {
    // A message with a new `type` needs another class. The messages reducer constructs that.
    const isSameType = (edit as JsonObject).type === (originalJson as JsonObject).type;
    return isSameType ? codec.fromData(editedData) : editedData;
  }
  // The codec can decode `edit` only if the client received the codec's own representation.
  if (!isDeepStrictEqual(toClientJson(originalData), originalJson)) {
    throwInvalidEdit(codec.name, path);
  }
  try {
    const instance = codec.fromData(editedData);
    // A Map silently drops a duplicate key.
    if (!(instance instanceof Map) || instance.size === (edit as unknown[]).length) return instance;
  } catch {
    // The codec's own error may quote the value, so it is replaced by the one below.
  }
  return throwInvalidEdit(codec.name, path);
}

function throwInvalidEdit(typeName: string, path: Path): never {
  throw new InvalidUpdateError(
    "INVALID_REQUEST",
    `${formatPath(path)} has type ${typeName}, and the edited value cannot be converted to that type. Correct it, or set it to null.`,
  );
}
