/** Reads text and JSON from files, options and standard input. Failures are `UsageError`s. */
import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { describeType } from "../core/errors/format.ts";
import { isPlainObject } from "../core/values/plain-object.ts";
import { type JsonParseError, parseExactJson } from "../protocol/exact-json.ts";
import { createFileError, UsageError } from "./errors.ts";
import { formatFilePath } from "./terminal/text.ts";

export function readTextFile(path: string): string {
  let bytes: Uint8Array;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw createFileError("read", path, error);
  }
  return decodeText(bytes, formatFilePath(path));
}

/** NUL bytes are valid UTF-8, but in a text file they mean that all or part of it is UTF-16. */
function decodeText(bytes: Uint8Array, sourceName: string): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes);
  throw new UsageError(
    `${sourceName} is not UTF-8 text. Save it as UTF-8, not as UTF-16 (which > and >> write in ` +
      "Windows PowerShell) or ANSI.",
  );
}

/** Parses `text`. `sourceName` names the file or option in error messages. */
export function parseJson(text: string, sourceName: string): unknown {
  if (!text.trim()) throw new UsageError(`${sourceName} is not valid JSON: it is empty.`);
  try {
    return parseExactJson(text);
  } catch (error) {
    const { kind, message } = error as JsonParseError;
    const problem = kind === "syntax" ? " is not valid JSON" : "";
    throw new UsageError(`${sourceName}${problem}: ${message}`);
  }
}

/** Reads an option's `value`, which is literal text, `@file`, or `-` for standard input. */
export async function readTextOption(
  flag: string,
  value: string,
): Promise<{ sourceName: string; text: string }> {
  if (value === "-") {
    const sourceName = "Standard input";
    return { sourceName, text: decodeText(await buffer(process.stdin), sourceName) };
  }
  const path = value.startsWith("@") ? value.slice(1) : undefined;
  return path ? { sourceName: path, text: readTextFile(path) } : { sourceName: flag, text: value };
}

/** Reads an option's `value` as `readTextOption` does, and parses it as a JSON object. */
export async function readObjectOption(
  flag: string,
  value: string | undefined,
): Promise<Record<string, unknown> | undefined> {
  if (value === undefined) return undefined;
  if (/^[^@{].*\.json$/i.test(value)) {
    throw new UsageError(`${flag} takes JSON. To read it from that file, write ${flag} @${value}`);
  }
  const { sourceName, text } = await readTextOption(flag, value);
  const parsed = parseJson(text, sourceName);
  if (isPlainObject(parsed)) return parsed;
  throw new UsageError(`${sourceName} must be a JSON object, but is ${describeType(parsed)}.`);
}
