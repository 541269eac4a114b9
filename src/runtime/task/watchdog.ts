import { NodeTimeoutError } from "../../core/errors/graph-errors.ts";
import type { TimeoutPolicy } from "../../core/plan/policies.ts";
import { clampTimerDelay } from "../event-loop.ts";

export type Timeout = number | TimeoutPolicy;

interface WatchdogTarget {
  readonly name: string;
  abort(reason: unknown): void;
}

/** Aborts `target` with a `NodeTimeoutError` when it exceeds its run timeout or idle timeout. */
export class Watchdog {
  readonly #target: WatchdogTarget;
  readonly #policy: TimeoutPolicy;
  readonly #startTime = Date.now();
  #lastProgressTime = this.#startTime;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #reject: ((error: unknown) => void) | undefined;

  constructor(target: WatchdogTarget, timeout: Timeout) {
    this.#target = target;
    this.#policy = typeof timeout === "number" ? { runTimeout: timeout } : timeout;
    this.#checkDeadline();
  }

  /** Settles as `promise` does, or rejects if the timeout expires first. */
  race(promise: PromiseLike<unknown>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.#reject = reject;
      Promise.resolve(promise).then(resolve, reject);
    });
  }

  /** Records the time without resetting the timer, because it may be called for every token. */
  reportProgress(isHeartbeat: boolean): void {
    if (isHeartbeat || this.#policy.refreshOn !== "heartbeat") this.#lastProgressTime = Date.now();
  }

  cancel(): void {
    clearTimeout(this.#timer);
  }

  /** Aborts the target if the nearer deadline has passed, and otherwise sets a timer for it. */
  #checkDeadline(): void {
    const { runTimeout = Infinity, idleTimeout = Infinity } = this.#policy;
    const now = Date.now();
    const runRemainingMs = this.#startTime + runTimeout - now;
    const remainingMs = Math.min(runRemainingMs, this.#lastProgressTime + idleTimeout - now);
    if (remainingMs > 0 || this.#timer === undefined) {
      this.#timer = setTimeout(() => this.#checkDeadline(), clampTimerDelay(remainingMs));
      return;
    }
    const [kind, limit] =
      runRemainingMs <= 0 ? (["run", runTimeout] as const) : (["idle", idleTimeout] as const);
    const error = new NodeTimeoutError(this.#target.name, kind, limit, now - this.#startTime);
    this.#reject?.(error);
    this.#target.abort(error);
  }
}
