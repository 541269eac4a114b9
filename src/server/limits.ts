/** Bounds on requests and retained data. The error for an exceeded limit includes its name. */
export interface Limits {
  /** The size of a request's body. */
  readonly maxBodyBytes: number;
  /** The nesting depth of a body's objects and arrays. */
  readonly maxNesting: number;
  /** The `limit` of a search or listing, and the length of a batch. */
  readonly maxPageSize: number;
  /** The size of a thread's metadata, counting the full path of each value. */
  readonly maxMetadataBytes: number;
  /** The number of metadata values, and of `extract` paths, in a thread search. */
  readonly maxFilterFields: number;
  /** The highest `recursion_limit` that a client may set. */
  readonly maxSteps: number;
  /** The number of pending and running runs on one thread. */
  readonly maxQueuedRuns: number;
  /** The number of pending and running runs in total. Each server can overshoot it by 100. */
  readonly maxActiveRuns: number;
  /** The number of consecutive worker crashes in one step at which a run fails. */
  readonly maxCrashes: number;
  /** How long a run's events can be replayed, in milliseconds. */
  readonly eventLifetime: number;
  /** The size of the events retained for one thread. The oldest are evicted first. */
  readonly maxThreadEventBytes: number;
  /** The size of the events retained in memory for all threads. */
  readonly maxEventBytes: number;
}

const MEBIBYTE = 1024 * 1024;

export const DEFAULT_LIMITS: Limits = {
  maxBodyBytes: 10 * MEBIBYTE,
  maxNesting: 64,
  maxPageSize: 1000,
  maxMetadataBytes: MEBIBYTE / 4,
  maxFilterFields: 100,
  maxSteps: 10_000,
  maxQueuedRuns: 100,
  maxActiveRuns: 100_000,
  maxCrashes: 5,
  eventLifetime: 5 * 60_000,
  maxThreadEventBytes: 32 * MEBIBYTE,
  maxEventBytes: 128 * MEBIBYTE,
};
