/** Escapes untrusted text for a terminal, and formats counts, times and paths. */
import { relative } from "node:path";

/** Control characters, and the bidirectional overrides that reorder the surrounding text. */
const CONTROL_CHARACTER = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

function escapeCharacter(character: string): string {
  if (character === "\n") return "\\n";
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Escapes every control character, so that `text` prints as one line and has no terminal effect. */
export function escapeLine(text: string): string {
  return text.replace(CONTROL_CHARACTER, escapeCharacter);
}

/** Like `escapeLine`, but preserves line breaks and tabs. */
export function escapeMultiline(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(CONTROL_CHARACTER, (match) =>
      "\n\t".includes(match) ? match : escapeCharacter(match),
    );
}

/** Returns `1 step` or `2 steps`. */
export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Joins the distinct `items`, with a count for each that repeats: `plan, worker ×3`. */
export function formatTally(items: readonly string[]): string {
  return [...Map.groupBy(items, (item) => item)]
    .map(([item, { length }]) => (length > 1 ? `${item} ×${length}` : item))
    .join(", ");
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${ms < 10 && !Number.isInteger(ms) ? ms.toFixed(1) : Math.round(ms)} ms`;
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : `${(ms / 60_000).toFixed(1)} min`;
}

/** Returns `2027-01-02 14:05:09`, in the local time zone. */
export function formatLocalTime(date: Date): string {
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 19).replace("T", " ");
}

/** Returns `path` relative to the working directory, unless that is outside it and longer. */
export function formatFilePath(path: string): string {
  const relativePath = relative(".", path);
  const isLonger = relativePath.startsWith("..") && relativePath.length > path.length;
  return isLonger ? path : relativePath || ".";
}
