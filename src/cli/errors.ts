import { getSystemErrorMap } from "node:util";
import { getErrorMessage } from "../core/errors/format.ts";
import { formatFilePath } from "./terminal/text.ts";

/** An invalid command line or input file. It is printed as one line, without a stack trace. */
export class UsageError extends Error {
  override name = "UsageError";
}

/** Converts the system `error` of a failed file `operation`, such as "read", to a `UsageError`. */
export function createFileError(operation: string, path: string, error: unknown): UsageError {
  const { errno = 0 } = error as NodeJS.ErrnoException;
  const [, reason = getErrorMessage(error)] = getSystemErrorMap().get(errno) ?? [];
  return new UsageError(`Cannot ${operation} ${formatFilePath(path)}: ${reason}.`);
}
