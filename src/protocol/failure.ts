import { InvalidResumeError } from "../core/errors/graph-errors.ts";
import type { WireError } from "./wire-types.ts";

/** The error of a failed run, as it is stored and as the `error` event carries it. */
export interface RunFailure extends Pick<WireError, "message" | "code" | "stack"> {
  /** The name of the error's class. */
  readonly error: string;
  /** The ids of the pending interrupts, if the run failed on an invalid resume value. */
  readonly pending_ids?: readonly string[] | undefined;
}

export function toRunFailure(error: unknown): RunFailure {
  if (!(error instanceof Error)) return { error: "Error", message: String(error) };
  const { code } = error as { code?: unknown };
  return {
    error: error.name,
    message: error.message,
    code: typeof code === "string" ? code : undefined,
    stack: error.stack,
    pending_ids: error instanceof InvalidResumeError ? error.pendingIds : undefined,
  };
}

/** Removes the stack from `error` unless `includeStack` is set, as it is for the inspector. */
export function redactStack<ErrorFields extends Pick<WireError, "stack">>(
  error: ErrorFields,
  includeStack: boolean,
): ErrorFields {
  return includeStack ? error : { ...error, stack: undefined };
}
