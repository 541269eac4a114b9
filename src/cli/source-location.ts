/** Maps the stack trace of an error to lines of the user's source. */
import { existsSync, readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import { DIST_DIRECTORY, isUserFile } from "./installation.ts";
import { formatFilePath } from "./terminal/text.ts";

export interface SourceLocation {
  readonly file: string;
  /** Starts at 1. */
  readonly line: number;
}

const STACK_FRAME = /^\s+at (?:async )?(?:.*? \()?(.+?):(\d+):\d+\)?$/gm;

/** Node starts the stack of a syntax or link error with the location, the code and a caret. */
const CODE_EXCERPT = /^(.+):(\d+)\n.*\n\s*\^/g;

function parseStack(stack = ""): SourceLocation[] {
  return [...stack.matchAll(CODE_EXCERPT), ...stack.matchAll(STACK_FRAME)]
    .map(([, pathOrUrl = "", line]) => ({
      file: pathOrUrl.startsWith("file:///") ? fileURLToPath(pathOrUrl) : pathOrUrl,
      line: Number(line),
    }))
    .filter(({ file }) => isAbsolute(file) && existsSync(file));
}

/** Returns the innermost frame of `stack` that is in one of the user's files. */
export function findUserFrame(stack: string | undefined): SourceLocation | undefined {
  return parseStack(stack).find(({ file }) => isUserFile(file));
}

/** Whether the call to Edgewise that `stack` records was made by a dependency. */
export function isDependencyCall(stack: string | undefined): boolean {
  const caller = parseStack(stack).find(({ file }) => !file.startsWith(DIST_DIRECTORY));
  return caller !== undefined && !isUserFile(caller.file);
}

/** Inserts a location as the innermost frame of `error.stack`, and returns `error`. */
export function addStackFrame(error: Error, { file, line }: SourceLocation): Error {
  error.stack = error.stack?.replace(/(?=\n +at )|$/, () => `\n    at ${file}:${line}:1`);
  return error;
}

/** Returns `src/graph.ts:12`, which editors and terminals can open. */
export function formatLocation({ file, line }: SourceLocation): string {
  return `${formatFilePath(file)}:${line}`;
}

export function readSourceLine({ file, line }: SourceLocation): string {
  return readFileSync(file, "utf8").split("\n")[line - 1]?.trim() ?? "";
}
