/**
 * A node runs again from its start after an interrupt, a retry or a crash, and the order of its calls
 * may then differ. This module matches each call to its saved record.
 *
 * A call has an index among the calls with its label. The index determines its record key, its
 * idempotency key and its subgraphs' namespaces. A new call gets the lowest unused index, and is
 * recorded with a digest before it runs. On a replay, the digest finds that index again.
 */

import { appendCallPath } from "../../core/address.ts";
import { quote } from "../../core/errors/format.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import type { CallLog, CallRecord } from "./call-log.ts";
import { ReplayQueue } from "./replay-queue.ts";

export interface CallRequest {
  readonly label: string;
  /** `undefined` if calls with this label match by order alone. */
  readonly digest: string | undefined;
  /** Whether the saved result of a completed call is returned without running user code. */
  readonly reusesResult: boolean;
  /**
   * Called if no saved call has `digest`, while some with this label are unclaimed. Returns the one
   * to continue, or `undefined` for a new call. `callOrder` counts this invocation's earlier calls.
   */
  resolveMismatch(
    unclaimedCalls: Iterable<MatchedCall>,
    callOrder: number,
  ): MatchedCall | undefined;
}

export interface MatchedCall {
  readonly index: number;
  readonly path: string;
  /** What an earlier attempt saved for this call. */
  readonly saved: CallRecord | undefined;
}

/** Matches the calls of one invocation with those that its earlier attempts made. */
export class CallMatcher {
  readonly #log: CallLog;
  readonly #callerPath: string;
  /** `undefined` if no earlier attempt made a call, so that every call starts immediately. */
  readonly #queue: ReplayQueue | undefined;
  readonly #callsByLabel = new Map<string, LabelCalls>();

  constructor(log: CallLog, callerPath: string) {
    this.#log = log;
    this.#callerPath = callerPath;
    this.#queue = log.hasCalls(callerPath) ? new ReplayQueue() : undefined;
  }

  /** Calls `start` with the index and the saved record of the call that `request` describes. */
  run<Result>(
    request: CallRequest,
    start: (call: MatchedCall) => Promise<Result>,
  ): Promise<Result> {
    const calls = this.#callsByLabel.getOrInsertComputed(
      request.label,
      (label) => new LabelCalls(this.#log, this.#callerPath, label),
    );
    const callOrder = calls.callCount++;
    if (this.#queue === undefined) return start(calls.allocate());

    const call = calls.claimByDigest(request.digest) ?? calls.claimByOrder(request.digest);
    const saved = call?.saved;
    const isSettled = request.reusesResult && saved?.status === "completed";
    // A mismatch is resolved last, when replaying the saved results has led to all their calls.
    return this.#queue.add(isSettled ? (saved.finishOrder ?? 0) : undefined, () =>
      start(call ?? calls.resolveMismatch(request, callOrder)),
    );
  }
}

/** The indexes of the calls with one label. */
class LabelCalls {
  callCount = 0;
  readonly #log: CallLog;
  readonly #callerPath: string;
  readonly #label: string;
  /** The saved calls that have a digest and no caller yet, in index order. */
  readonly #unclaimedCalls: Set<MatchedCall>;
  /** Each list is reversed, so that equal calls are claimed in order by `pop`. */
  readonly #callsByDigest: Map<string | undefined, MatchedCall[]>;
  #nextIndex = 0;
  /** Whether any index has a record with no digest, as those of storage format 1 do. */
  readonly #hasOrderedCalls: boolean;

  constructor(log: CallLog, callerPath: string, label: string) {
    this.#log = log;
    this.#callerPath = callerPath;
    this.#label = label;
    const savedCalls = log.listCallIndexes(callerPath, label).map((index) => this.#read(index));
    const digestCalls = savedCalls.filter(({ saved }) => saved?.digest !== undefined);
    this.#unclaimedCalls = new Set(digestCalls);
    this.#callsByDigest = Map.groupBy(digestCalls.reverse(), ({ saved }) => saved?.digest);
    this.#hasOrderedCalls = digestCalls.length < savedCalls.length;
  }

  claimByDigest(digest: string | undefined): MatchedCall | undefined {
    const calls = this.#callsByDigest.get(digest) ?? [];
    for (let call = calls.pop(); call; call = calls.pop()) {
      if (this.#unclaimedCalls.delete(call)) return call;
    }
    return undefined;
  }

  claimByOrder(digest: string | undefined): MatchedCall | undefined {
    return digest === undefined || this.#hasOrderedCalls ? this.allocate() : undefined;
  }

  resolveMismatch(request: CallRequest, callOrder: number): MatchedCall {
    const call =
      this.#unclaimedCalls.size > 0 && request.resolveMismatch(this.#unclaimedCalls, callOrder);
    if (!call) return this.allocate();
    this.#unclaimedCalls.delete(call);
    return call;
  }

  /** Returns the lowest index that no digest has reserved. */
  allocate(): MatchedCall {
    for (;;) {
      const call = this.#read(this.#nextIndex++);
      if (call.saved?.digest === undefined) return call;
    }
  }

  #read(index: number): MatchedCall {
    const path = appendCallPath(this.#callerPath, this.#label, index);
    return { index, path, saved: this.#log.get(path) };
  }
}

/** The fallback of a non-strict graph: the saved call at the same position, as in LangGraph. */
export function findCallByOrder(
  calls: Iterable<MatchedCall>,
  callOrder: number,
): MatchedCall | undefined {
  const call = Iterator.from(calls).find(({ index }) => index >= callOrder);
  return call?.index === callOrder ? call : undefined;
}

/** `taskName` is `undefined` for a graph that the code of `node` invoked. */
export function createArgumentsChangedError(
  node: string,
  taskName: string | undefined,
): GraphValueError {
  const [call, fix] =
    taskName === undefined
      ? ["invoked a graph with an input", "Invoke the graph inside task({ name, key }, fn)"]
      : [
          `called the task ${quote(taskName)} with arguments`,
          "Give the task a key: task({ name, key }, fn)",
        ];
  return new GraphValueError(
    "TASK_ARGUMENTS_CHANGED",
    `Node ${quote(node)} ran again and ${call} that no earlier call had, while an earlier call ` +
      `had not been repeated, so it is unknown whether this is the same work. ${fix}, where ` +
      "key(...args) identifies the work. Calls that were saved without a key will then run again.",
    { node },
  );
}
