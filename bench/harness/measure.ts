import { runWithProfiler } from "./profile.ts";
import type { Measurement } from "./suite.ts";

const WARM_UP_SECONDS = 0.6;
const SAMPLING_SECONDS = 1;
/** The target duration of a batch of calls, long enough that reading the clock is negligible. */
const BATCH_SECONDS = 0.005;

/** Returns elapsed seconds or, with `--cpu`, this process's CPU seconds. */
export function readClock(): number {
  if (!process.env.BENCH_CPU) return performance.now() / 1e3;
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

export interface Work<Result, Input> {
  /** Creates the input of one call. Not timed. */
  prepare?(): Input | Promise<Input>;
  run(input: Input): Result | Promise<Result>;
  /** Throws if a result is wrong. Called for every result, and not timed. */
  check(result: Result, input: Input): unknown;
  /** The number of steps, tasks or other units in one call. The measurement is per unit. */
  readonly units?: number;
  /** The minimum number of samples. Defaults to 5. */
  readonly samples?: number;
}

/** Returns the median time of `work`, after a warm-up. */
export async function measureTime<Result, Input = undefined>(
  work: Work<Result, Input>,
): Promise<Measurement> {
  let callCount = 1;
  for (const isExpired = startTimer(WARM_UP_SECONDS); !isExpired();) {
    const callsPerBatch = Math.floor(BATCH_SECONDS / (await timeBatch(work, callCount)));
    // A prepared input may be valid only until the next one is created, so those are not batched.
    if (!work.prepare) callCount = Math.max(1, Math.min(callsPerBatch, callCount * 4));
  }
  const samples: number[] = [];
  await runWithProfiler(async () => {
    const isExpired = startTimer(SAMPLING_SECONDS);
    while (samples.length < (work.samples ?? 5) || !isExpired()) {
      samples.push(await timeBatch(work, callCount));
    }
  });
  return fromSeconds(computeMedian(samples) / (work.units ?? 1));
}

async function timeBatch<Result, Input>(
  work: Work<Result, Input>,
  callCount: number,
): Promise<number> {
  const input = (await work.prepare?.()) as Input;
  const results: Result[] = [];
  const start = readClock();
  for (let call = 0; call < callCount; call++) results.push(await work.run(input));
  const elapsed = readClock() - start;
  for (const result of results) await work.check(result, input);
  return elapsed / callCount;
}

function startTimer(durationSeconds: number): () => boolean {
  const end = performance.now() + durationSeconds * 1e3;
  return () => performance.now() >= end;
}

/** Returns the bytes in use after a full garbage collection. */
export function measureLiveBytes(): number {
  (globalThis.gc as () => void)();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

export const fromSeconds = (value: number): Measurement => ({ value, kind: "time" });
export const fromBytes = (value: number): Measurement => ({ value, kind: "bytes" });

export function computeMedian(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] as number;
}
