const YIELD_INTERVAL_MS = 10;
const STEPS_PER_CLOCK_CHECK = 32;

// Captured at load time, so that a test's fake timers cannot stall a run. Browsers lack
// setImmediate.
const scheduleMacrotask: (callback: () => void) => unknown =
  globalThis.setImmediate ?? globalThis.setTimeout;

// Shared by all runs, because many short runs in sequence block the event loop as one long run
// does.
let lastYieldTime = Date.now();
let stepCount = 0;

/**
 * Yields to the event loop if no run has done so for `YIELD_INTERVAL_MS`. Nodes that do no I/O
 * never leave the microtask queue, and would otherwise starve timers and sockets.
 *
 * Unless the run `isAbortable`, only some steps check the clock. Otherwise each step that follows
 * slow I/O would yield, and a browser may delay that timer by a second in a background tab.
 */
export function yieldIfDue(isAbortable: boolean): Promise<void> | undefined {
  if (!isAbortable && ++stepCount % STEPS_PER_CLOCK_CHECK !== 0) return undefined;
  return Math.abs(Date.now() - lastYieldTime) < YIELD_INTERVAL_MS ? undefined : yieldToEventLoop();
}

export function yieldToEventLoop(): Promise<void> {
  return new Promise((resolve) => {
    scheduleMacrotask(() => {
      lastYieldTime = Date.now();
      resolve();
    });
  });
}

/** Limits a delay to the 32-bit maximum, about 25 days. A timer with a longer one fires at once. */
export function clampTimerDelay(milliseconds: number): number {
  return Math.min(milliseconds, 2 ** 31 - 1);
}
