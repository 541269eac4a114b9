import { GraphInterrupt } from "../../core/errors/control-flow.ts";
import type { InterruptRecord } from "../checkpoint.ts";
import type { Coroutine } from "../coroutine.ts";
import type { SubgraphWrites } from "./subgraph-writes.ts";
import type { Watchdog } from "./watchdog.ts";

/** Unwinds interrupted user code. Unlike a user's `GraphInterrupt`, its `records` have ids. */
export class InterruptSignal extends GraphInterrupt {
  readonly records: readonly InterruptRecord[];

  constructor(records: readonly InterruptRecord[]) {
    super(records);
    this.records = records;
  }
}

/**
 * Controls asynchronous work that an invocation has started, such as a `task()` call or a graph.
 */
interface ChildWork {
  readonly isGraph?: boolean;
  abort?(reason: unknown): void;
  /** Called when the invocation's code has ended and the group starts to wait for this work. */
  onJoin?(): void;
}

/**
 * Tracks the interrupts and child work of one invocation independently of its code. A `catch` then
 * cannot swallow an interrupt, and a `Promise.all` that rejects early cannot lose a result.
 */
export class TaskGroup {
  readonly subgraphs: SubgraphWrites[] = [];
  /** The errors of `task()` calls whose promise has no handler, by that promise. */
  unhandledRejections: Map<object, unknown> | undefined;
  graphCount = 0;
  /** Sparse, and indexed by start order, so that the order does not depend on timing. */
  readonly #interrupts: (readonly InterruptRecord[])[] = [];
  readonly #interruptCounts = new Map<string | undefined, number>();
  /** Each running child, with a promise that resolves when it has settled. */
  readonly #children = new Map<ChildWork, Promise<unknown>>();
  #startedCount = 0;
  #isAborted = false;

  /** Counts an `interrupt()` call, and returns its index among the calls with this `key`. */
  countInterrupt(key: string | undefined): number {
    const index = this.#interruptCounts.get(key) ?? 0;
    this.#interruptCounts.set(key, index + 1);
    return index;
  }

  /** Makes the invocation end as interrupted, even if its code catches the returned signal. */
  addInterrupts(
    records: readonly InterruptRecord[],
    startOrder = this.#startedCount++,
  ): InterruptSignal {
    this.#interrupts[startOrder] = records;
    return new InterruptSignal(records);
  }

  /** Calls `start` and tracks its promise. If the child is interrupted, so is the invocation. */
  track<Result>(start: () => Promise<Result>, child: ChildWork = {}): Promise<Result> {
    const startOrder = this.#startedCount++;
    const result = start();
    const settlement = result.then(
      () => this.#children.delete(child),
      (error: unknown) => {
        if (error instanceof InterruptSignal) this.addInterrupts(error.records, startOrder);
        this.#children.delete(child);
      },
    );
    this.#children.set(child, settlement);
    return result;
  }

  abort(reason: unknown): void {
    this.#isAborted = true;
    for (const child of this.#children.keys()) child.abort?.(reason);
  }

  /**
   * Waits for the running children, then throws if there is an interrupt or an unhandled rejection.
   * If the code `hasReturned` without an interrupt, a graph may keep running in the background.
   */
  *join(hasReturned: boolean, watchdog: Watchdog | undefined): Coroutine {
    while (!this.#isAborted) {
      const includesGraphs = !hasReturned || this.#interrupts.length > 0;
      const children = [...this.#children].filter(([{ isGraph }]) => includesGraphs || !isGraph);
      if (children.length === 0) break;
      for (const [child] of children) child.onJoin?.();
      const allSettled = Promise.all(children.map(([, settlement]) => settlement));
      yield watchdog ? watchdog.race(allSettled) : allSettled;
    }
    if (this.#interrupts.length > 0 && !this.#isAborted) {
      throw new InterruptSignal(this.#interrupts.flat());
    }
    if (hasReturned && this.unhandledRejections?.size) {
      throw this.unhandledRejections.values().next().value;
    }
  }
}
