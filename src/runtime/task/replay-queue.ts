import { findPartitionPoint } from "../../core/binary-search.ts";
import { yieldToEventLoop } from "../event-loop.ts";

/**
 * Releases saved results in the order in which they first finished, and then starts unfinished
 * calls. Each result gets its own turn of the event loop, so the code that awaits it runs up to its
 * next call before another is released. A race therefore keeps its winner.
 */
export class ReplayQueue {
  /** Sorted by descending `finishOrder`, so that the next result is last. */
  readonly #savedCalls: { finishOrder: number; start(): Promise<unknown> }[] = [];
  readonly #unfinishedCalls: (() => unknown)[] = [];
  #isDraining = false;

  /** Schedules `action`. `finishOrder` is `undefined` for a call that has no saved result. */
  add<Result>(finishOrder: number | undefined, action: () => Promise<Result>): Promise<Result> {
    const { promise, resolve } = Promise.withResolvers<Result>();
    const start = (): Promise<unknown> => {
      resolve(Promise.try(action));
      return promise.catch(() => {});
    };
    if (finishOrder === undefined) this.#unfinishedCalls.push(start);
    else {
      const index = findPartitionPoint(this.#savedCalls, (call) => call.finishOrder <= finishOrder);
      this.#savedCalls.splice(index, 0, { finishOrder, start });
    }
    if (!this.#isDraining) void this.#drain();
    return promise;
  }

  async #drain(): Promise<void> {
    this.#isDraining = true;
    for (;;) {
      await yieldToEventLoop();
      const call = this.#savedCalls.pop();
      if (call === undefined) break;
      await call.start();
    }
    this.#isDraining = false;
    for (const start of this.#unfinishedCalls.splice(0)) start();
  }
}
