import { isGraphInterrupt } from "../../core/errors/control-flow.ts";
import type { Action } from "../../core/plan/definition.ts";
import { EMPTY_LIST } from "../../core/step/initial-state.ts";
import { contextStorage } from "../async-context.ts";
import { type Coroutine, isThenable } from "../coroutine.ts";
import { createUniqueId, deriveId } from "../ids.ts";
import type { Cancellation, InvocationFrame, TaskFrame } from "../run.ts";
import type { NodeConfig, StreamMode } from "../run-options.ts";
import { getChildNamespace } from "../task-identity.ts";
import { CallMatcher } from "./call-matcher.ts";
import { createNodeConfig } from "./node-config.ts";
import { adoptInterrupts } from "./raise-interrupt.ts";
import type { SubgraphWrites } from "./subgraph-writes.ts";
import { InterruptSignal, TaskGroup } from "./task-group.ts";
import { type Timeout, Watchdog } from "./watchdog.ts";

/** The `task()` call of which an invocation is one attempt. */
export interface CallSite {
  readonly parent: InvocationFrame;
  readonly name: string;
  readonly hidden: boolean;
  readonly attempts: number;
  readonly hasKey: boolean;
  readonly hasRetryPolicy: boolean;
}

type UserFunction = (input: unknown, config: NodeConfig) => unknown;

/**
 * One call of user code: an attempt of a node, a router, an error handler or a `task()`. Its id,
 * signal and task group are created lazily, because most calls use none of them.
 */
export class Invocation implements InvocationFrame {
  readonly task: TaskFrame;
  readonly kind: InvocationFrame["kind"];
  readonly path: string;
  input: unknown;
  isActive = true;
  hasSucceeded = false;
  aborted: Cancellation | undefined;
  updates: unknown[] | undefined;
  configValues: Record<string | symbol, unknown> | undefined;
  readonly config: NodeConfig = createNodeConfig(this);
  readonly #callSite: CallSite | undefined;
  #id: string | undefined;
  #taskGroup: TaskGroup | undefined;
  #callMatcher: CallMatcher | undefined;
  #watchdog: Watchdog | undefined;
  #abortController: AbortController | undefined;

  constructor(task: TaskFrame, kind: InvocationFrame["kind"], path: string, callSite?: CallSite) {
    this.task = task;
    this.kind = kind;
    this.path = path;
    this.#callSite = callSite;
  }

  get name(): string {
    return this.#callSite?.name ?? this.task.node;
  }

  get parent(): InvocationFrame | undefined {
    return this.#callSite?.parent;
  }

  get hidden(): boolean {
    return this.#callSite?.hidden === true;
  }

  get attempts(): number {
    return (this.#callSite ?? this.task).attempts;
  }

  get hasKey(): boolean {
    return this.#callSite?.hasKey === true;
  }

  get isRetryable(): boolean {
    const hasPolicy =
      this.#callSite?.hasRetryPolicy ?? this.task.planNode.definition?.retryPolicy !== undefined;
    return hasPolicy || (this.parent ?? this.task.run.parent)?.isRetryable === true;
  }

  get callMatcher(): CallMatcher {
    this.#callMatcher ??= new CallMatcher(this.task.callLog, this.path);
    return this.#callMatcher;
  }

  get id(): string {
    const { task, path } = this;
    if (path === "") return task.id;
    // The id of a `task()` call must be the same on every retry, even without a thread.
    this.#id ??= this.#callSite || task.run.session ? deriveId(task.id, path) : createUniqueId();
    return this.#id;
  }

  get namespace(): string {
    return getChildNamespace(this.task.run.namespace, this.task.spec, this.id);
  }

  get taskGroup(): TaskGroup {
    if (this.#taskGroup === undefined) {
      this.#taskGroup = new TaskGroup();
      if (this.aborted) this.#taskGroup.abort(this.aborted.reason);
    }
    return this.#taskGroup;
  }

  /** The writes of the graphs that this code has invoked. */
  get subgraphs(): readonly SubgraphWrites[] {
    return this.#taskGroup?.subgraphs ?? EMPTY_LIST;
  }

  get signal(): AbortSignal {
    this.#abortController ??= new AbortController();
    if (this.aborted) this.#abortController.abort(this.aborted.reason);
    return this.#abortController.signal;
  }

  /** Calls `action` with `input`, and waits for it and for the child work that it started. */
  *run(action: Action, input: unknown, timeout?: Timeout): Coroutine<unknown> {
    this.input = input;
    const watchdog = timeout === undefined ? undefined : new Watchdog(this, timeout);
    this.#watchdog = watchdog;
    let result: unknown;
    let hasReturned = false;
    try {
      result = this.#dispatch(0, action as UserFunction, input);
      if (isThenable(result)) {
        result = yield watchdog ? watchdog.race(result) : Promise.resolve(result);
      }
      hasReturned = true;
    } catch (error) {
      const isThrownByUser = isGraphInterrupt(error) && !(error instanceof InterruptSignal);
      throw isThrownByUser ? adoptInterrupts(this, error) : error;
    } finally {
      try {
        if (this.#taskGroup) yield* this.#taskGroup.join(hasReturned, watchdog);
      } finally {
        this.isActive = false;
        watchdog?.cancel();
      }
    }
    this.hasSucceeded = true;
    return result;
  }

  /** Calls `action` inside the `wrapInvocation` of each interceptor from `index` on. */
  #dispatch(index: number, action: UserFunction, input: unknown): unknown {
    const interceptor = this.task.run.interceptors[index];
    if (interceptor === undefined) return contextStorage.run(this, action, input, this.config);
    const next = (): unknown => this.#dispatch(index + 1, action, input);
    return interceptor.wrapInvocation ? interceptor.wrapInvocation(this, input, next) : next();
  }

  /** Aborts `signal` and the child work. The code's later chunks and its result are ignored. */
  abort(reason: unknown): void {
    if (this.aborted || !this.isActive) return;
    this.aborted = { reason };
    this.#watchdog?.cancel();
    this.#taskGroup?.abort(reason);
    this.#abortController?.abort(reason);
  }

  reportProgress(isHeartbeat: boolean): void {
    this.#watchdog?.reportProgress(isHeartbeat);
    (this.parent ?? this.task.run.parent)?.reportProgress(isHeartbeat);
  }

  isSubscribed(mode: StreamMode): boolean {
    return this.task.run.observers.some((observer) => observer.isSubscribed?.(this, mode));
  }

  emit(mode: StreamMode, payload: unknown): void {
    if (this.aborted) return;
    this.reportProgress(false);
    for (const observer of this.task.run.observers) observer.emitted?.(this, mode, payload);
  }
}
