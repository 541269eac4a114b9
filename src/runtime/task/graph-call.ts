/** Matches a graph that user code invokes with the run that an earlier attempt started for it. */
import { GRAPH_CALL_LABEL } from "../../core/address.ts";
import { isPlainObject } from "../../core/values/plain-object.ts";
import { computeDigest } from "../digest.ts";
import type { InvocationFrame, Run, SubgraphCall } from "../run.ts";
import { createStartRecord } from "./call-log.ts";
import { createArgumentsChangedError, findCallByOrder, type MatchedCall } from "./call-matcher.ts";

/** Assigns the subgraph `run` its ordinal, and calls `execute` when the replay order allows. */
export function runGraphCall(
  run: Run,
  input: unknown,
  execute: () => Promise<unknown>,
): Promise<unknown> {
  const subgraphCall = run.subgraphCall as SubgraphCall;
  const { invocation } = subgraphCall;
  const { task } = invocation;
  const { journal, plan } = task.run;
  const resumesOnRetry = plan.strict && invocation.isRetryable;
  const start = (path: string): Promise<unknown> => {
    if (resumesOnRetry) {
      task.subgraphRuns ??= new Map();
      run.previousAttempt = task.subgraphRuns.get(path);
      task.subgraphRuns.set(path, run);
    }
    return execute();
  };
  if (subgraphCall.isNode || !(journal || resumesOnRetry)) return start("");

  const identity = new GraphCallIdentity(run, invocation, input);
  const { digest } = identity;
  const isSaved = journal !== undefined && run.graph.checkpointer !== false;
  const request = {
    label: GRAPH_CALL_LABEL,
    digest,
    reusesResult: isSaved ? plan.strict || invocation.attempts === 1 : resumesOnRetry && !journal,
    resolveMismatch: (calls: Iterable<MatchedCall>, callOrder: number) =>
      plan.strict && !invocation.hasKey
        ? identity.findEarlierVersion(calls)
        : findCallByOrder(calls, callOrder),
  };
  return invocation.callMatcher.run(request, async ({ index, path, saved }) => {
    subgraphCall.ordinal = index;
    if (saved?.status === "completed") {
      if (plan.strict && !invocation.hasKey) identity.assertSameInput(saved.result);
      return start(path);
    }
    // The record is committed no later than the subgraph's first checkpoint.
    const record = createStartRecord(digest);
    if (saved?.digest !== digest) task.callLog.save(path, record, journal);
    const result = await start(path);
    if (task.outcome === undefined && !invocation.aborted) {
      const inheritedDigest = journal && identity.digestInheritedValues();
      task.callLog.save(path, { ...record, status: "completed", result: inheritedDigest }, journal);
    }
    return result;
  });
}

/**
 * The digest of a graph call has two parts: one for the graph and one for its input. Input values
 * that come from the caller's state count by key only, so that a subgraph that is paused can resume
 * after that state was updated, as a subgraph node can.
 */
class GraphCallIdentity {
  readonly digest: string;
  readonly #invocation: InvocationFrame;
  readonly #inputDigest: string;
  readonly #inheritedKeys: string[];

  constructor({ graph, plan, subgraphWrites }: Run, invocation: InvocationFrame, input: unknown) {
    const { values, run } = invocation.task;
    const isTracked = (key: string): boolean =>
      values[key] !== undefined && !run.plan.untrackedKeys.includes(key);
    const inheritedKeys = subgraphWrites?.inheritedKeys ?? new Set();
    this.#invocation = invocation;
    this.#inheritedKeys = [...inheritedKeys].filter(isTracked).sort();

    const ownInput = isPlainObject(input)
      ? Object.fromEntries(Object.entries(input).filter(([key]) => !inheritedKeys.has(key)))
      : input;
    // Passing the whole state stays the same call when a later version of the graph adds a key.
    const isWholeState = Object.keys(values).every(
      (key) => inheritedKeys.has(key) || !isTracked(key),
    );
    this.#inputDigest = computeDigest([ownInput, isWholeState || this.#inheritedKeys]);
    const entryNodes = plan.start.edges.map(({ target }) => target);
    this.digest = `${computeDigest([graph.options.name, entryNodes]).slice(0, 8)}${this.#inputDigest}`;
  }

  /** Returns an unfinished call with the same input, whose graph's code has since changed. */
  findEarlierVersion(calls: Iterable<MatchedCall>): MatchedCall {
    const call = Iterator.from(calls).find(
      ({ saved }) => saved?.status !== "completed" && saved?.digest?.endsWith(this.#inputDigest),
    );
    if (call) return call;
    throw createArgumentsChangedError(this.#invocation.task.node, undefined);
  }

  digestInheritedValues(): string {
    const { values } = this.#invocation.task;
    return computeDigest(this.#inheritedKeys.map((key) => values[key]));
  }

  /** A saved result must not be used if a state update has changed the input that produced it. */
  assertSameInput(savedDigest: unknown): void {
    const wasCarriedOver = this.#invocation.task.spec.identity !== undefined;
    if (!wasCarriedOver || savedDigest === this.digestInheritedValues()) return;
    throw createArgumentsChangedError(this.#invocation.task.node, undefined);
  }
}
