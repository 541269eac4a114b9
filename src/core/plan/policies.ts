/** When and how often a failed node or task is retried. Intervals are in milliseconds. */
export interface RetryPolicy {
  /** The total number of attempts, including the first. Default 3. */
  maxAttempts?: number;
  /** The delay before the second attempt. Default 500. */
  initialInterval?: number;
  /** The factor by which each delay exceeds the previous one. Default 2. */
  backoffFactor?: number;
  /** The maximum delay. Default 128,000. */
  maxInterval?: number;
  /** Increases each delay by a random fraction. Default true. */
  jitter?: boolean;
  /** By default, all errors are retried except aborts, HTTP client errors and usage errors. */
  // biome-ignore lint/suspicious/noExplicitAny: callers read properties such as `status` unchecked.
  retryOn?: (error: any) => boolean;
  /** Accepted for compatibility with LangGraph. Edgewise never writes to the console. */
  logWarning?: boolean;
}

/** The timeouts of one attempt of a node or task, in milliseconds. A bare number is a `runTimeout`. */
export interface TimeoutPolicy {
  /** The maximum duration of the attempt. */
  runTimeout?: number;
  /** The maximum interval between two progress events. */
  idleTimeout?: number;
  /** What counts as progress: `config.heartbeat()` alone, or also streaming and tasks (default). */
  refreshOn?: "auto" | "heartbeat";
}

/** When a node's output can be reused, in a graph that is compiled with a `cache`. */
export interface CachePolicy {
  /** Returns the cache key for `[input]`. By default, the key is derived from the whole input. */
  keyFunc?: ((args: unknown[]) => string) | undefined;
  /** The time to live, in seconds. By default, entries do not expire. */
  ttl?: number | undefined;
}
