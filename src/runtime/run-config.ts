import { clampTimerDelay } from "./event-loop.ts";
import type { RunHooks } from "./hooks.ts";
import type { RunOptions } from "./run-options.ts";
import { validateNumber } from "./validate-config.ts";

/** The options of one call. */
export interface RunConfig<Context = unknown> extends RunOptions<Context>, RunHooks {}

/**
 * Merges two configs. `configurable` and `metadata` merge by key, lists of tags, hooks and
 * callbacks are united, and either signal aborts. For other keys, a defined override wins.
 */
export function mergeConfig<Context>(
  base: RunConfig<Context> | undefined,
  overrides: RunConfig<Context> | undefined,
): RunConfig<Context> {
  if (base === undefined || overrides === undefined) return base ?? overrides ?? {};
  const merged: RunConfig<Context> & Record<string, unknown> = { ...base };
  for (const [key, value] of Object.entries(overrides)) {
    if (value !== undefined) merged[key] = value;
  }
  for (const key of ["configurable", "metadata"] as const) {
    if (base[key] && overrides[key]) merged[key] = { ...base[key], ...overrides[key] };
  }
  for (const key of ["tags", "observers", "interceptors", "callbacks"] as const) {
    const [first, second] = [base[key], overrides[key]];
    if (Array.isArray(first) && Array.isArray(second)) {
      merged[key] = [...new Set([...first, ...second])];
    }
  }
  if (base.signal && overrides.signal && base.signal !== overrides.signal) {
    merged.signal = AbortSignal.any([base.signal, overrides.signal]);
  }
  return merged;
}

/** Returns `config` with a `signal` that also aborts after `config.timeout`. */
export function applyTimeout(config: RunConfig): RunConfig {
  const { timeout } = config;
  if (timeout === undefined) return config;
  validateNumber("timeout", timeout, 0);
  // AbortSignal.timeout accepts only integers.
  return mergeConfig(config, { signal: AbortSignal.timeout(clampTimerDelay(Math.ceil(timeout))) });
}
