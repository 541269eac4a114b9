/**
 * Why a watcher was woken, in increasing priority.
 * - `events`: the event log has new events.
 * - `poll`: a run may have ended without an event, or a heartbeat is due.
 * - `closed`: the client has disconnected, or the server is stopping.
 */
export type WakeReason = "events" | "poll" | "closed";

const PRIORITIES: Readonly<Record<WakeReason, number>> = { events: 1, poll: 2, closed: 3 };

/** Events that arrive within this interval share one read of the log and one socket write. */
const BATCH_INTERVAL_MS = 5;

/** Lets one reader wait for changes to a thread. A wake-up between waits is kept for the next. */
export class ThreadWatcher implements Disposable {
  readonly #unregister: () => void;
  #pendingReason: WakeReason | undefined;
  #resolveSleep: (() => void) | undefined;
  #lastWakeTime = Number.NEGATIVE_INFINITY;

  constructor(unregister: () => void) {
    this.#unregister = unregister;
  }

  get isClosed(): boolean {
    return this.#pendingReason === "closed";
  }

  wake(reason: WakeReason): void {
    if (this.#pendingReason && PRIORITIES[reason] <= PRIORITIES[this.#pendingReason]) return;
    this.#pendingReason = reason;
    this.#resolveSleep?.();
    this.#resolveSleep = undefined;
  }

  async wait(): Promise<WakeReason> {
    if (!this.#pendingReason) await this.#sleep();
    const remainingMs = this.#lastWakeTime + BATCH_INTERVAL_MS - performance.now();
    if (this.#pendingReason === "events" && remainingMs >= 1) await this.#sleep(remainingMs);
    this.#lastWakeTime = performance.now();
    const reason = this.#pendingReason as WakeReason;
    if (reason !== "closed") this.#pendingReason = undefined;
    return reason;
  }

  close(): void {
    this.wake("closed");
    this.#unregister();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** Resolves at a wake-up with a higher priority than the pending one, or after `timeoutMs`. */
  #sleep(timeoutMs?: number): Promise<void> {
    return new Promise((resolve) => {
      this.#resolveSleep = resolve;
      if (timeoutMs) setTimeout(resolve, Math.floor(timeoutMs));
    });
  }
}

/** The watchers in this process, by thread id. */
export class WatcherRegistry {
  readonly #watchersByThread = new Map<string, Set<ThreadWatcher>>();
  #isClosed = false;

  /** Whether the server has stopped executing runs and is closing its streams. */
  get isClosed(): boolean {
    return this.#isClosed;
  }

  has(threadId: string): boolean {
    return this.#watchersByThread.has(threadId);
  }

  watch(threadId: string): ThreadWatcher {
    const watchers = this.#watchersByThread.getOrInsertComputed(threadId, () => new Set());
    const watcher: ThreadWatcher = new ThreadWatcher(() => {
      if (watchers.delete(watcher) && watchers.size === 0) this.#watchersByThread.delete(threadId);
    });
    watchers.add(watcher);
    if (this.#isClosed) watcher.close();
    return watcher;
  }

  notify(threadId: string, reason: WakeReason): void {
    for (const watcher of this.#watchersByThread.get(threadId) ?? []) watcher.wake(reason);
  }

  notifyAll(reason: WakeReason): void {
    for (const threadId of this.#watchersByThread.keys()) this.notify(threadId, reason);
  }

  close(): void {
    this.#isClosed = true;
    this.notifyAll("closed");
  }
}
