import { formatCallLabel, formatRecordKey, INLINE_SUFFIX } from "../../core/address.ts";
import { isGraphBubbleUp } from "../../core/errors/control-flow.ts";
import { describeType, quote } from "../../core/errors/format.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { validateTaskOptions } from "../../core/plan/parse-policies.ts";
import type { RetryPolicy } from "../../core/plan/policies.ts";
import { cloneMutable, rejectDroppedProperties, toImmutable } from "../../core/values/immutable.ts";
import { awaitValue, type Coroutine, toPromise } from "../coroutine.ts";
import { computeDigest } from "../digest.ts";
import type { InvocationFrame } from "../run.ts";
import type { RunConfig } from "../run-config.ts";
import type { NodeConfig } from "../run-options.ts";
import { type CallRecord, createStartRecord } from "./call-log.ts";
import {
  type CallRequest,
  createArgumentsChangedError,
  findCallByOrder,
  type MatchedCall,
} from "./call-matcher.ts";
import { type CallSite, Invocation } from "./invocation.ts";
import { getCurrentInvocation, requireInvocation } from "./node-api.ts";
import { getUnresumedInterrupts } from "./raise-interrupt.ts";
import { Retryable } from "./retry.ts";
import { InterruptSignal, type TaskGroup } from "./task-group.ts";
import type { Timeout } from "./watchdog.ts";

export interface TaskOptions<Args extends unknown[] = unknown[]> {
  /** On a replay, a call is matched to its saved result by this name and by its arguments. */
  name: string;
  /** Identifies a call in place of its arguments, if those may differ between replays. */
  key?: ((...args: Args) => string | number) | undefined;
  retry?: RetryPolicy | undefined;
  timeout?: Timeout | undefined;
}

/** The options of one call. Integrations set them directly. */
export interface RunTaskOptions extends Omit<TaskOptions, "key"> {
  /** Becomes part of the call's label. Calls with the same label match by order. */
  key?: string | undefined;
  /** Returns the value whose digest identifies the call among those with the same label. */
  getIdentity?: (() => unknown) | undefined;
  /** Whether `getIdentity` is the user's `key`, so that an unknown digest means a new call. */
  hasKey?: boolean | undefined;
  /** Omits the call from the `updates` stream. */
  hidden?: boolean | undefined;
  /** The input that hooks and `getCurrentTaskInput` receive. */
  input?: unknown;
}

/**
 * Wraps a function that must not run again when its node is retried or resumed. Once a call has
 * returned, its result is saved, and a replay of the node gets that result. Inside the function,
 * `getConfig().executionInfo.taskId` is the same on every replay: an idempotency key.
 */
export function task<Args extends unknown[], Result>(
  nameOrOptions: string | TaskOptions<NoInfer<Args>>,
  action: (...args: Args) => Result,
): (...args: Args) => Promise<Awaited<Result>> {
  const options = typeof nameOrOptions === "string" ? { name: nameOrOptions } : nameOrOptions;
  if (typeof options?.name !== "string" || typeof action !== "function") {
    throw new GraphValueError(
      "INVALID_TASK",
      'task() takes a name and a function: task("name", fn).',
    );
  }
  validateTaskOptions(options);
  const { name, key, retry, timeout } = options;
  const hasKey = key !== undefined;
  return (...args) => {
    const getIdentity = () => (key ? validateKey(name, key(...args)) : args);
    const callOptions = { name, retry, timeout, getIdentity, hasKey, input: args };
    const result = runTask(callOptions, () => action(...args));
    return TaskPromise.wrap(result, (getCurrentInvocation() as InvocationFrame).taskGroup);
  };
}

/** A key that is `undefined` for every call would silently match calls by order. */
function validateKey(name: string, key: unknown): unknown {
  if (typeof key === "string" || Number.isFinite(key)) return key;
  throw new GraphValueError(
    "INVALID_TASK",
    `The key of the task ${quote(name)} returned ${describeType(key)}. Return a string or a number.`,
  );
}

/** Runs `action` as a `task()` call of the invocation of `config`, or else of the current one. */
export function runTask<Result>(
  options: RunTaskOptions,
  action: (config: NodeConfig) => Result,
  config?: RunConfig,
): Promise<Awaited<Result>> {
  const parent = requireInvocation(`The task ${quote(options.name)}`, config);
  const { run, index } = parent.task;
  // In LangGraph, a tool call is part of its node. An imported task must keep those interrupt
  // paths.
  if (options.hidden && run.journal?.records.has(formatRecordKey(index, INLINE_SUFFIX))) {
    return Promise.try(action, parent.config);
  }
  const call = new TaskCall(parent, options, action);
  return parent.taskGroup.track(() => call.start(), call) as Promise<Awaited<Result>>;
}

class TaskCall extends Retryable implements CallSite {
  readonly parent: InvocationFrame;
  readonly name: string;
  readonly hidden: boolean;
  readonly hasKey: boolean;
  readonly hasRetryPolicy: boolean;
  readonly #options: RunTaskOptions;
  readonly #action: (config: NodeConfig) => unknown;
  readonly #digest: string | undefined;
  #path = "";

  constructor(
    parent: InvocationFrame,
    options: RunTaskOptions,
    action: (config: NodeConfig) => unknown,
  ) {
    super();
    this.parent = parent;
    this.name = options.name;
    this.hidden = options.hidden ?? false;
    this.hasKey = options.hasKey ?? false;
    this.hasRetryPolicy = options.retry !== undefined;
    this.#options = options;
    this.#action = action;
    const canReplay = parent.task.run.journal !== undefined || parent.isRetryable;
    const { getIdentity } = options;
    this.#digest = getIdentity && canReplay ? computeDigest(getIdentity()) : undefined;
  }

  start(): Promise<unknown> {
    const { parent } = this;
    if (parent.aborted) return Promise.reject(parent.aborted.reason);
    const request: CallRequest = {
      label: formatCallLabel(this.name, this.#options.key),
      digest: this.#digest,
      reusesResult: true,
      resolveMismatch: (calls, callOrder) => this.#resolveMismatch(calls, callOrder),
    };
    return parent.callMatcher.run(request, (call) => toPromise(this.#execute(call)));
  }

  #resolveMismatch(calls: Iterable<MatchedCall>, callOrder: number): MatchedCall | undefined {
    const { run, spec, node, callLog } = this.parent.task;
    if (this.hasKey) return undefined;
    if (!run.plan.strict) return findCallByOrder(calls, callOrder);
    // A state update may have corrected the arguments of a call that failed with nothing saved.
    const isCorrected = ({ saved, path }: MatchedCall): boolean =>
      spec.identity !== undefined && saved?.status === "failed" && !callLog.hasCalls(path);
    if (Iterator.from(calls).every(isCorrected)) return undefined;
    throw createArgumentsChangedError(node, this.name);
  }

  *#execute({ path, saved }: MatchedCall): Coroutine<unknown> {
    const { task: nodeTask, aborted } = this.parent;
    const { journal, observers } = nodeTask.run;
    this.#path = path;
    if (aborted) throw aborted.reason;
    this.parent.reportProgress(false);
    if (saved?.status === "completed") return cloneMutable(saved.result);
    const interrupts = getUnresumedInterrupts(nodeTask, path);
    if (interrupts.length > 0) throw new InterruptSignal(interrupts);

    const startRecord = createStartRecord(this.#digest);
    if (this.#digest !== undefined) {
      // The idempotency key derives from `path`, so a crash must not let another call take it.
      this.#save(startRecord);
      yield* awaitValue(journal?.session.commit(true));
      this.throwIfAborted();
    }
    let result: unknown;
    try {
      result = toImmutable(yield* this.runWithRetry(this.#options.retry));
    } catch (error) {
      const hasFailed = this.#digest !== undefined && !this.aborted && !isGraphBubbleUp(error);
      if (hasFailed) this.#save({ ...this.#finishRecord(startRecord), status: "failed" });
      throw error;
    }
    // A call that finishes after its attempt was aborted has had its effect, so its result is saved,
    // unless a later attempt has already saved one.
    if (nodeTask.callLog.get(path)?.status === "completed") this.throwIfAborted();
    if (nodeTask.run.plan.strict && !this.hidden) rejectDroppedProperties(result);
    journal?.validateValue(result, this.name, nodeTask.node);
    this.#save({ ...this.#finishRecord(startRecord), status: "completed", result });
    if (nodeTask.aborted) throw nodeTask.aborted.reason;
    if (nodeTask.outcome === undefined) yield* awaitValue(journal?.session.commit());
    for (const observer of observers) observer.callEnded?.(this.invocation as Invocation, result);
    return cloneMutable(result);
  }

  #finishRecord(startRecord: CallRecord): CallRecord {
    const duration = Date.now() - startRecord.startedAt;
    return { ...startRecord, duration, attempts: this.attempts };
  }

  /** Once the task has ended, the journal may be at another step, so only a retry sees `record`. */
  #save(record: CallRecord): void {
    const { callLog, run, outcome, aborted } = this.parent.task;
    callLog.save(this.#path, record, outcome || aborted ? undefined : run.journal);
  }

  protected runAttempt(): Coroutine<unknown> {
    const { input, timeout } = this.#options;
    const action = (_input: unknown, config: NodeConfig): unknown => this.#action(config);
    this.invocation = new Invocation(this.parent.task, "call", this.#path, this);
    return this.invocation.run(action, input, timeout);
  }
}

/** The promise of a `task()` call. If it rejects and never gets a handler, the node fails. */
class TaskPromise<Value> extends Promise<Value> {
  #isHandled = false;
  #taskGroup: TaskGroup | undefined;

  static wrap<Value>(result: Promise<Value>, taskGroup: TaskGroup): Promise<Value> {
    const promise = new TaskPromise<Value>((resolve, reject) => {
      result.then(resolve, (error: unknown) => {
        if (!promise.#isHandled) {
          taskGroup.unhandledRejections ??= new Map();
          taskGroup.unhandledRejections.set(promise, error);
        }
        reject(error);
      });
    });
    promise.#taskGroup = taskGroup;
    // The task group reports the rejection, so the process must not report it as unhandled.
    Promise.prototype.then.call(promise, undefined, () => {});
    return promise;
  }

  // biome-ignore lint/suspicious/noThenProperty: `await`, `catch` and `Promise.all` all call this.
  override then<Fulfilled = Value, Rejected = never>(
    onFulfilled?: ((value: Value) => Fulfilled | PromiseLike<Fulfilled>) | null,
    onRejected?: ((error: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Fulfilled | Rejected> {
    this.#isHandled = true;
    this.#taskGroup?.unhandledRejections?.delete(this);
    return super.then(onFulfilled, onRejected);
  }
}
