import type { ThreadStatus } from "../../runtime/checkpoint.ts";
import type { OpenOptions } from "../../runtime/persistence-port.ts";
import { createThreadBusyError, createThreadLostError } from "../errors.ts";
import type { Lease, ThreadBackend } from "./backend.ts";
import type { KeyedMutex } from "./keyed-mutex.ts";

const MAX_POLL_INTERVAL_MS = 100;

/** Combines a thread's in-process mutex with its lease, which it renews until `unlock`. */
export class ThreadLock {
  readonly threadId: string;
  readonly lease: Lease;
  readonly #mutex: KeyedMutex;
  readonly #onLeaseLost: OpenOptions["onLeaseLost"];
  #renewalTimer: ReturnType<typeof setTimeout> | undefined;
  #isRenewing = true;

  static async acquire(
    backend: ThreadBackend,
    mutex: KeyedMutex,
    threadId: string,
    options: OpenOptions,
  ): Promise<ThreadLock> {
    const { busyTimeout, signal } = options;
    signal?.throwIfAborted();
    const deadline = performance.now() + busyTimeout;
    const mutexWait = mutex.acquire(threadId, options);
    if (mutexWait) await mutexWait;
    try {
      for (let backoffMs = 2; ; backoffMs = Math.min(backoffMs * 1.5, MAX_POLL_INTERVAL_MS)) {
        const lease = await backend.acquire(threadId);
        if (lease) return new ThreadLock(mutex, threadId, lease, options.onLeaseLost);
        const remainingMs = deadline - performance.now();
        if (remainingMs <= 0) throw createThreadBusyError(threadId, busyTimeout);
        options.onWait?.();
        await new Promise((resolve) =>
          setTimeout(resolve, Math.min(remainingMs, backoffMs * Math.random())),
        );
        signal?.throwIfAborted();
      }
    } catch (error) {
      mutex.release(threadId);
      throw error;
    }
  }

  private constructor(
    mutex: KeyedMutex,
    threadId: string,
    lease: Lease,
    onLeaseLost: OpenOptions["onLeaseLost"],
  ) {
    this.threadId = threadId;
    this.lease = lease;
    this.#mutex = mutex;
    this.#onLeaseLost = onLeaseLost;
    if (lease.renew) this.#scheduleRenewal();
  }

  /** Tries to release the lease after a failure. If that fails too, the lease expires. */
  async abandon(status?: ThreadStatus): Promise<void> {
    try {
      await this.lease.release([], status);
    } catch {
      // The caller reports the original error.
    }
  }

  /** Call this before releasing the lease, or a concurrent renewal would report it as lost. */
  stopRenewing(): void {
    this.#isRenewing = false;
    clearTimeout(this.#renewalTimer);
  }

  /** Releases the mutex. The lease must already be released or abandoned. */
  unlock(): void {
    this.stopRenewing();
    this.#mutex.release(this.threadId);
  }

  #scheduleRenewal(): void {
    this.#renewalTimer = setTimeout(async () => {
      // A database error does not imply that the lease is lost, and every commit is fenced.
      const isHeld = await Promise.try(() => this.lease.renew?.() ?? true).catch(() => true);
      if (!this.#isRenewing) return;
      if (isHeld) this.#scheduleRenewal();
      else this.#onLeaseLost?.(createThreadLostError(this.threadId));
    }, this.lease.renewEvery);
    this.#renewalTimer.unref?.();
  }
}
