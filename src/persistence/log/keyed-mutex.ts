import { clampTimerDelay } from "../../runtime/event-loop.ts";
import type { OpenOptions } from "../../runtime/persistence-port.ts";
import { createThreadBusyError } from "../errors.ts";

/** An in-process FIFO mutex for each thread id. */
export class KeyedMutex {
  /** Has an entry for each locked thread. */
  readonly #waitersByThread = new Map<string, Set<() => void>>();

  /** Returns undefined if the mutex was free, and otherwise a promise that resolves on acquisition. */
  acquire(
    threadId: string,
    { busyTimeout, signal, onWait }: OpenOptions,
  ): Promise<void> | undefined {
    const waiters = this.#waitersByThread.get(threadId);
    if (waiters === undefined) {
      this.#waitersByThread.set(threadId, new Set());
      return undefined;
    }
    if (busyTimeout <= 0) throw createThreadBusyError(threadId, 0);
    onWait?.();
    return new Promise((resolve, reject) => {
      const dequeue = (settle: () => void): void => {
        waiters.delete(onAcquired);
        clearTimeout(timer);
        signal?.removeEventListener("abort", onAbort);
        settle();
      };
      const onAcquired = () => dequeue(resolve);
      const onAbort = () => dequeue(() => reject(signal?.reason));
      const onTimeout = () => dequeue(() => reject(createThreadBusyError(threadId, busyTimeout)));
      const timer = setTimeout(onTimeout, clampTimerDelay(busyTimeout));
      signal?.addEventListener("abort", onAbort);
      waiters.add(onAcquired);
    });
  }

  release(threadId: string): void {
    const nextWaiter = this.#waitersByThread.get(threadId)?.values().next().value;
    if (nextWaiter) nextWaiter();
    else this.#waitersByThread.delete(threadId);
  }
}
