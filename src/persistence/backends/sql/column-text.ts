/** The encodings of text columns: checksums for JSON, and escapes for identifiers. */
import { crc32 } from "node:zlib";

/** Returns `[checksum, content]`, which detects corruption even if the result is valid JSON. */
export function addChecksum(json: string): string {
  return `[${crc32(json)},${json}]`;
}

/** Returns the content of `columnText`. Throws if its checksum does not match. */
export function verifyChecksum(columnText: string): string {
  const comma = columnText.indexOf(",");
  const json = columnText.slice(comma + 1, -1);
  if (columnText.slice(0, comma) === `[${crc32(json)}` && columnText.endsWith("]")) return json;
  throw new TypeError("Stored data does not match its checksum.");
}

/**
 * Replaces NUL, lone surrogates and `%` by `%` and four hex digits. Postgres rejects NUL, SQLite's
 * string functions stop at it, and UTF-8 cannot encode a lone surrogate.
 */
export function escapeColumnText(text: string): string {
  if (text === "") return text;
  return text.replace(
    /[\0%\p{Surrogate}]/gu,
    (unit) => `%${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function unescapeColumnText(text: string): string {
  return text.replace(/%(.{4})/g, (_, digits) => String.fromCharCode(Number.parseInt(digits, 16)));
}
