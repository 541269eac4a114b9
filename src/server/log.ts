/** A structured log entry. It contains names, ids and counts, never state, input or secrets. */
export interface LogEntry {
  readonly level: "info" | "warn" | "error";
  /** Such as `request`, `run.started` or `run.ended`. */
  readonly event: string;
  readonly [field: string]: string | number | undefined;
}

export type Log = (entry: LogEntry) => void;

/** Returns the class, code and stack frames of `error`. Its message can contain state values. */
export function getErrorLogFields(error: unknown): Record<string, string | undefined> {
  if (!(error instanceof Error)) return { error: typeof error };
  const { code } = error as { code?: unknown };
  const stackAfterMessage = error.stack?.slice(
    error.stack.indexOf(error.message) + error.message.length,
  );
  return {
    error: error.name,
    code: typeof code === "string" ? code : undefined,
    frames: stackAfterMessage?.match(/(?<=^ {4}at ).+$/gm)?.join("\n"),
  };
}
