import { EdgewiseError, type ErrorDetails } from "./edgewise-error.ts";
import { quote } from "./format.ts";

/** A compile diagnostic: one error in a graph's definition. */
export interface Fault {
  readonly code:
    | "UNKNOWN_NODE"
    | "NO_START_EDGE"
    | "UNREACHABLE_NODE"
    | "DEAD_END"
    | "INVALID_EDGE";
  /** The cause and the fix. */
  readonly message: string;
  /** The node that has the error, or START. */
  readonly node: string;
  /** The target, if the error is in an edge. */
  readonly target?: string;
  /** The call that added the node or edge, if `recordCallSites` is enabled. */
  readonly site?: Error | undefined;
}

/** A graph's edges are invalid, or a router or `goto` selected a route that does not exist. */
export class InvalidEdgeError extends EdgewiseError {
  override name = "InvalidEdgeError";
  /** All diagnostics of `compile()`. Empty if the error was thrown during a run. */
  faults: readonly Fault[] = [];
}

/** An input or an update is invalid for the graph's state schema. */
export class InvalidUpdateError extends EdgewiseError {
  override name = "InvalidUpdateError";
}

/** A node, router or reducer mutated the state instead of returning a new value. */
export class StateMutationError extends InvalidUpdateError {
  override name = "StateMutationError";
}

/** A run took more steps than its `recursionLimit`. */
export class GraphRecursionError extends EdgewiseError {
  override name = "GraphRecursionError";
}

/** A usage error: an API was called with invalid arguments, or in an invalid state. */
export class GraphValueError extends EdgewiseError {
  override name = "GraphValueError";
}

/** A run has no input, and no checkpoint to resume from. */
export class EmptyInputError extends EdgewiseError {
  override name = "EmptyInputError";
}

/** A resume value matches no pending interrupt, or fails the interrupt's `responseSchema`. */
export class InvalidResumeError extends EdgewiseError {
  override name = "InvalidResumeError";
  /** The ids of the pending interrupts. */
  pendingIds: readonly string[] = [];
}

/** One attempt of a node or task exceeded its `timeout`. */
export class NodeTimeoutError extends EdgewiseError {
  override name = "NodeTimeoutError";
  declare readonly node: string;
  /** Whether `runTimeout` or `idleTimeout` was exceeded. */
  readonly kind: "run" | "idle";
  /** The exceeded timeout, in milliseconds. */
  readonly timeout: number;
  readonly elapsed: number;

  constructor(node: string, kind: "run" | "idle", timeout: number, elapsed: number) {
    const problem = kind === "run" ? "did not finish within" : "showed no progress for";
    super(
      "NODE_TIMEOUT",
      `Node ${quote(node)} ${problem} ${timeout} ms. Raise its timeout, or give it a retryPolicy.`,
      { node },
    );
    this.kind = kind;
    this.timeout = timeout;
    this.elapsed = elapsed;
  }
}

/** Matches the messages of V8, JavaScriptCore and SpiderMonkey for a write to a frozen object. */
const FROZEN_WRITE_MESSAGE =
  /read.?only property|is read-only|not extensible|Cannot delete property|Unable to delete property|can't be deleted|redefine|non-writable/;

/** `source` is the subject of the message, such as `Node "draft"`. */
export function createMutationError(source: string, details: ErrorDetails): StateMutationError {
  const target = details.key === undefined ? "the state" : `the state's ${quote(details.key)}`;
  return new StateMutationError(
    "STATE_MUTATION",
    `${source} changed ${target} in place. Return a new value instead, ` +
      "such as `[...state.items, item]` for `state.items.push(item)`.",
    details,
  );
}

/** Converts the `TypeError` of a write to a frozen object. Any other `error` is returned as is. */
export function translateFrozenError(
  error: unknown,
  source: string,
  details: ErrorDetails,
): unknown {
  if (!(error instanceof TypeError) || !FROZEN_WRITE_MESSAGE.test(error.message)) return error;
  return createMutationError(source, { ...details, cause: error });
}
