import { AsyncResource } from "node:async_hooks";
import { MemoryEventLog } from "../events/memory-event-log.ts";
import type { WatcherRegistry } from "../events/watchers.ts";
import type { Limits } from "../limits.ts";
import type { Cluster, Worker } from "./cluster.ts";

/** The cluster of a server that is the only process on its SQLite database. */
export class InProcessCluster implements Cluster {
  readonly eventLog: MemoryEventLog;
  readonly #watchers: WatcherRegistry;
  /** In FIFO order. */
  readonly #queuedThreadIds = new Set<string>();
  readonly #activeDrains = new Map<string, Promise<void>>();
  /** The threads woken during their own drain, which may already have made its last query. */
  readonly #requeuedThreadIds = new Set<string>();
  #worker: Worker | undefined;
  #drainThread: Worker["drainThread"] = async () => {};

  constructor(watchers: WatcherRegistry, limits: Limits) {
    this.eventLog = new MemoryEventLog(limits, watchers);
    this.#watchers = watchers;
  }

  async wakeThread(threadId: string): Promise<void> {
    (this.#activeDrains.has(threadId) ? this.#requeuedThreadIds : this.#queuedThreadIds).add(
      threadId,
    );
    this.#dispatchQueued();
  }

  async broadcastCancellation(threadId: string): Promise<void> {
    this.#worker?.applyCancellations();
    this.#watchers.notify(threadId, "poll");
  }

  startWorker(worker: Worker): void {
    this.#worker = worker;
    // A run must not inherit the async context of the request that woke its thread.
    this.#drainThread = AsyncResource.bind((threadId: string) => worker.drainThread(threadId));
    this.#dispatchQueued();
  }

  async stopWorker(): Promise<void> {
    this.#worker = undefined;
    await Promise.all(this.#activeDrains.values());
  }

  async close(): Promise<void> {}

  #dispatchQueued(): void {
    const worker = this.#worker;
    for (const threadId of this.#queuedThreadIds) {
      if (!worker || this.#activeDrains.size >= worker.concurrency) return;
      this.#queuedThreadIds.delete(threadId);
      const drain = this.#drainThread(threadId).then(() => {
        this.#activeDrains.delete(threadId);
        if (this.#requeuedThreadIds.delete(threadId)) this.#queuedThreadIds.add(threadId);
        this.#dispatchQueued();
      });
      this.#activeDrains.set(threadId, drain);
    }
  }
}
