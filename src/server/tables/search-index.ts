/**
 * Derives the searchable columns of a thread. SQLite and Postgres share no JSON operators, so each
 * leaf of the metadata becomes one line of text, a label. Containment is then a substring search.
 */

import { isJsonObject, type JsonObject } from "../../protocol/json.ts";
import { ApiError } from "../api-error.ts";
import type { Limits } from "../limits.ts";

export function* generateLabels(
  object: JsonObject,
  path: readonly string[] = [],
): Generator<string> {
  for (const [key, value] of Object.entries(object)) {
    if (isJsonObject(value)) yield* generateLabels(value, [...path, key]);
    else yield `\n${JSON.stringify([...path, key, value])}\n`;
  }
}

/**
 * Returns the number of labels, or throws if they exceed `maxMetadataBytes`. Each label repeats
 * its path, so the labels can be far larger than `metadata`.
 */
export function checkLabels(metadata: JsonObject, limits: Limits): number {
  let labelCount = 0;
  let byteCount = 0;
  for (const label of generateLabels(metadata)) {
    labelCount++;
    byteCount += label.length;
    if (byteCount > limits.maxMetadataBytes)
      throw ApiError.limitExceeded(422, "metadata is too large", limits, "maxMetadataBytes");
  }
  return labelCount;
}

/** Whether `object` has every leaf value of `subset`. */
export function containsSubset(object: JsonObject, subset: JsonObject): boolean {
  return Object.entries(subset).every(([key, value]) => {
    const actual = object[key];
    if (isJsonObject(value)) return isJsonObject(actual) && containsSubset(actual, value);
    return JSON.stringify(actual) === JSON.stringify(value);
  });
}

const SEARCH_TEXT_LENGTH = 2000;
const PREVIEW_LENGTH = 140;
const MAX_VISITED_VALUES = 500;

/** Returns a prefix of the text in `values`, for listings and search, at a bounded cost. */
export function createExcerpt(values: unknown): { preview: string; searchText: string } {
  let text = "";
  let visitCount = 0;
  const visit = (value: unknown): void => {
    if (typeof value === "string" && value) text += `${value.slice(0, SEARCH_TEXT_LENGTH)} `;
    if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return;
    const parts = Array.isArray(value)
      ? value
      : "content" in value
        ? [value.content]
        : Object.values(value);
    for (const part of parts) {
      if (++visitCount > MAX_VISITED_VALUES || text.length >= SEARCH_TEXT_LENGTH) return;
      visit(part);
    }
  };
  visit(values);
  return {
    preview: sanitizeText(text.slice(0, PREVIEW_LENGTH)),
    searchText: sanitizeText(text.slice(0, SEARCH_TEXT_LENGTH)).toLowerCase(),
  };
}

/** Collapses whitespace, and removes what a database cannot store: NUL and lone surrogates. */
export function sanitizeText(text: string): string {
  return text.replace(/[\s\p{Cc}\p{Cs}]+/gu, " ").trim();
}
