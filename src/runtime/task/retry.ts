import { isGraphBubbleUp } from "../../core/errors/control-flow.ts";
import { EdgewiseError } from "../../core/errors/edgewise-error.ts";
import { NodeTimeoutError, StateMutationError } from "../../core/errors/graph-errors.ts";
import type { RetryPolicy } from "../../core/plan/policies.ts";
import type { Coroutine } from "../coroutine.ts";
import { clampTimerDelay } from "../event-loop.ts";
import type { Cancellation } from "../run.ts";
import { isInvalidValueError } from "./create-write.ts";
import type { Invocation } from "./invocation.ts";

/** A node's task or a `task()` call: work that runs as a sequence of attempts. */
export abstract class Retryable<Result = unknown> {
  attempts = 0;
  /** The latest call of user code. */
  invocation: Invocation | undefined;
  aborted: Cancellation | undefined;
  #cancelBackoff: (() => void) | undefined;

  /** Sets `invocation` to a new one, and runs the user's code in it. */
  protected abstract runAttempt(): Coroutine<Result>;

  /** Converts a thrown value to the error that `retryOn` and the caller receive. */
  protected translateError(error: unknown): unknown {
    return error;
  }

  protected runWithRetry(policy: RetryPolicy | undefined): Coroutine<Result> {
    this.attempts++;
    return policy ? this.#runAttempts(policy) : this.runAttempt();
  }

  *#runAttempts(policy: RetryPolicy): Coroutine<Result> {
    for (; ; this.attempts++) {
      try {
        return yield* this.runAttempt();
      } catch (error) {
        if (this.aborted) throw error;
        const delay = getRetryDelay(policy, this.translateError(error), this.attempts);
        if (delay === undefined) throw error;
        yield this.#waitForBackoff(delay);
      }
      this.throwIfAborted();
    }
  }

  /** Resolves after `delay` milliseconds, or earlier on `abort`. */
  #waitForBackoff(delay: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, clampTimerDelay(delay));
      this.#cancelBackoff = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  abort(reason: unknown): void {
    this.aborted ??= { reason };
    this.invocation?.abort(reason);
    this.#cancelBackoff?.();
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.aborted.reason;
  }
}

/** Returns the milliseconds until the next attempt, or `undefined` if `error` is not retried. */
function getRetryDelay(policy: RetryPolicy, error: unknown, attempts: number): number | undefined {
  const { maxAttempts = 3, initialInterval = 500, backoffFactor = 2 } = policy;
  const { maxInterval = 128_000, jitter = true, retryOn = isTransientError } = policy;
  if (attempts >= maxAttempts || isGraphBubbleUp(error)) return undefined;
  if (error instanceof StateMutationError || !retryOn(error)) return undefined;
  const interval = initialInterval * backoffFactor ** (attempts - 1);
  return Math.min(maxInterval, jitter ? interval * (1 + Math.random() / 2) : interval);
}

/** The default `retryOn`. It excludes usage errors, aborts and HTTP 4xx apart from 408 and 429. */
function isTransientError(error: unknown): boolean {
  if (error instanceof EdgewiseError) {
    return error instanceof NodeTimeoutError || isInvalidValueError(error);
  }
  const { name, status, response } = Object(error) as {
    name?: string;
    status?: number;
    response?: { status?: number };
  };
  const code = status ?? response?.status ?? 0;
  const isClientError = code >= 400 && code < 500 && code !== 408 && code !== 429;
  return name !== "AbortError" && !isClientError;
}
