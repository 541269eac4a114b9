import { EdgewiseError } from "../core/errors/edgewise-error.ts";
import { quote } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";

/** Thrown when another call holds the thread's lease, or has taken it over from this call. */
export class ThreadBusyError extends EdgewiseError {
  override name = "ThreadBusyError";
  readonly threadId: string;

  constructor(
    code: "THREAD_BUSY" | "THREAD_LOST" | "OWN_THREAD",
    threadId: string,
    reason: string,
  ) {
    super(code, `Thread ${quote(threadId)} ${reason}`);
    this.threadId = threadId;
  }
}

/** Thrown when a database fails, or contains data that this version cannot read. */
export class StorageError extends EdgewiseError {
  override name = "StorageError";
}

export function createThreadBusyError(threadId: string, busyTimeout: number): ThreadBusyError {
  const condition = busyTimeout > 0 ? `was still in use after ${busyTimeout} ms` : "is in use";
  return new ThreadBusyError(
    "THREAD_BUSY",
    threadId,
    `${condition} by another call. Retry when that call ends, or increase busyTimeout.`,
  );
}

export function createThreadLostError(threadId: string): ThreadBusyError {
  return new ThreadBusyError(
    "THREAD_LOST",
    threadId,
    "lost its lease: this call stalled, or the database disconnected or failed over. " +
      "Its uncommitted writes were rejected. Read the thread's state before retrying.",
  );
}

export function createOwnThreadError(threadId: string): ThreadBusyError {
  return new ThreadBusyError(
    "OWN_THREAD",
    threadId,
    "is locked by the run that this node belongs to, so waiting for it would deadlock. " +
      "Return an update from the node, or use another thread_id.",
  );
}

export function createVersionPrunedError(threadId: string, version: number): GraphValueError {
  return new GraphValueError(
    "VERSION_PRUNED",
    `Thread ${quote(threadId)} cannot be rolled back to version ${version}, because it was pruned after that version.`,
  );
}

/** Thrown by the decoder for a class that is not registered. `message` is the class's name. */
export class UnregisteredClassError extends Error {}

/** Wraps a decoding error. `subject` identifies the thread or the store item. */
export function createUnreadableError(subject: string, cause: unknown): StorageError {
  if (cause instanceof UnregisteredClassError) {
    return new StorageError(
      "UNREGISTERED_CLASS",
      `${subject} contains an instance of ${quote(cause.message)}, which is not registered. Before ` +
        'reading it, call registerClass() for that class, or import "edgewise/langchain" for messages.',
    );
  }
  // A SyntaxError quotes the surrounding JSON, which may be private, so it is not the `cause`.
  return new StorageError(
    "DAMAGED_DATA",
    `${subject} cannot be read: its stored data is corrupt, or a registered class's fromData threw. ` +
      "Restore it from a backup, or delete it.",
    { cause: cause instanceof SyntaxError ? undefined : cause },
  );
}
