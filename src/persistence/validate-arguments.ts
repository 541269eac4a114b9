import { describeType, quote, suggestName } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import { rejectUnknownOptions } from "../core/options.ts";
import { isObject, isPlainObject } from "../core/values/plain-object.ts";
import type { ThreadStatus } from "../runtime/checkpoint.ts";

/** A Postgres index entry is limited to about 2,700 bytes, and an escaped character takes five. */
const MAX_THREAD_ID_LENGTH = 512;

export function validateThreadId(threadId: string): void {
  if (typeof threadId === "string" && threadId.length <= MAX_THREAD_ID_LENGTH) return;
  const actual =
    typeof threadId === "string" ? `${threadId.length} characters` : describeType(threadId);
  throw new GraphValueError(
    "INVALID_THREAD_ID",
    `A thread id must be a string of at most ${MAX_THREAD_ID_LENGTH} characters, not ${actual}.`,
  );
}

export function validateInteger(name: string, value: number, minimum: number): number {
  if (Number.isSafeInteger(value) && value >= minimum) return value;
  throw new GraphValueError("INVALID_OPTION", `${name} must be an integer of at least ${minimum}.`);
}

export function validateDate(name: string, value: Date): Date {
  if (value instanceof Date && !Number.isNaN(value.getTime())) return value;
  throw new GraphValueError("INVALID_OPTION", `${name} must be a valid Date.`);
}

export function validateBusyTimeout(busyTimeout: number): number {
  if (typeof busyTimeout === "number" && busyTimeout >= 0) return busyTimeout;
  throw new GraphValueError("INVALID_OPTION", "busyTimeout must be a number of at least 0.");
}

/** An undefined value is usually a missing user id, which must not select other users' threads. */
export function validateMetadataFilter(metadata: unknown): void {
  if (isPlainObject(metadata) && !Object.values(metadata).includes(undefined)) return;
  throw new GraphValueError(
    "INVALID_OPTION",
    "metadata must be an object with no undefined value.",
  );
}

const THREAD_STATUSES: readonly ThreadStatus[] = [
  "empty",
  "running",
  "interrupted",
  "failed",
  "pending",
  "done",
];

export function validateStatus(status: ThreadStatus | undefined): ThreadStatus | undefined {
  if (status === undefined || THREAD_STATUSES.includes(status)) return status;
  const actual = String(status);
  throw new GraphValueError(
    "INVALID_OPTION",
    `Unknown thread status ${quote(actual)}. ${suggestName(actual, THREAD_STATUSES, "statuses")}`,
  );
}

/** Throws unless `options` is an object with only the keys in `optionNames`. */
export function validateOptionNames(
  method: string,
  options: object,
  optionNames: readonly string[],
): void {
  if (!isObject(options)) {
    throw new GraphValueError(
      "INVALID_OPTION",
      `${method}() takes its options as an object, such as { ${optionNames[0]} }, not ${describeType(options)}.`,
    );
  }
  rejectUnknownOptions(`${method}()`, options, optionNames);
}
