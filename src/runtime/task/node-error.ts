import type { TaskError } from "../checkpoint.ts";

/**
 * The second argument of an `errorHandler`, which runs after the node's last attempt has failed.
 */
export class NodeError {
  readonly node: string;
  /** The value that the node threw. */
  readonly error: Error;

  constructor(node: string, error: Error) {
    this.node = node;
    this.error = error;
  }
}

/** Converts any thrown value to plain data. */
export function serializeError(error: unknown): TaskError {
  if (error instanceof Error) {
    return { name: String(error.name), message: String(error.message), stack: error.stack };
  }
  const { message = typeof error === "object" ? "" : error } = Object(error);
  return { name: "Error", message: String(message) };
}

/** As `serializeError`, with the stack of each `cause`: "fetch failed" alone explains nothing. */
export function serializeErrorChain(error: unknown): TaskError {
  const chain = new Set<Error>();
  for (let cause = error; cause instanceof Error && !chain.has(cause); cause = cause.cause) {
    chain.add(cause);
  }
  if (chain.size < 2) return serializeError(error);
  const stack = Array.from(chain, (cause) => cause.stack ?? cause).join("\nCaused by ");
  return { ...serializeError(error), stack };
}
