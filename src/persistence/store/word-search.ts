import { isObject } from "../../core/values/plain-object.ts";

/** Chinese and Japanese have no spaces between words, so each of their characters is a word. */
const WORD =
  /[\p{Ideo}\p{sc=Hira}\p{sc=Kana}]|[[\p{L}\p{N}\p{M}]--[\p{Ideo}\p{sc=Hira}\p{sc=Kana}]]+/gv;

/**
 * Returns a function that computes the fraction of the words of `query` that a value contains.
 * Each word is weighted by its length, because short words are usually the common ones.
 */
export function createWordScorer(query: string): (value: unknown) => number {
  const queryWords = [...new Set(extractWords(query))];
  const totalWeight = queryWords.join("").length || 1;
  return (value) => {
    const words = new Set(extractWords(value));
    return queryWords.filter((word) => words.has(word)).join("").length / totalWeight;
  };
}

/** Returns the lowercase words of the strings, numbers and property names in `value`. */
function extractWords(value: unknown): string[] {
  if (typeof value === "string" || typeof value === "number") {
    return String(value).normalize().toLowerCase().match(WORD) ?? [];
  }
  if (!isObject(value) || ArrayBuffer.isView(value)) return [];
  const isCollection = Array.isArray(value) || value instanceof Set || value instanceof Map;
  return (isCollection ? [...value] : Object.entries(value)).flatMap(extractWords);
}
