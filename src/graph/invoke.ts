import { GraphValueError } from "../core/errors/graph-errors.ts";
import { rejectUnknownOptions } from "../core/options.ts";
import { INTERRUPT } from "../core/plan/reserved-names.ts";
import { isObject } from "../core/values/plain-object.ts";
import type { ExecutableGraph } from "../runtime/executable-graph.ts";
import type { RunConfig } from "../runtime/run-config.ts";
import { createRun, startRun } from "../runtime/start-run.ts";
import type { Interrupt } from "../runtime/state-snapshot.ts";
import { streamGraph } from "../runtime/stream/stream-graph.ts";
import { validateNumber } from "../runtime/validate-config.ts";

/**
 * Resolves to the run's result, or to all of its chunks if `streamMode` is not `"values"`. It is not
 * `async`, so that a calling node receives the same promise that its task group tracks.
 */
export function invokeGraph(
  graph: ExecutableGraph,
  input: unknown,
  config: RunConfig | undefined,
): Promise<unknown> {
  try {
    const mode = config?.streamMode ?? "values";
    if (mode !== "values") return Array.fromAsync(streamGraph(graph, input, config));
    return startRun(createRun(graph, config), input);
  } catch (error) {
    return Promise.reject(error);
  }
}

export interface BatchOptions<ReturnExceptions extends boolean = boolean> {
  /** The maximum number of inputs that run concurrently. */
  maxConcurrency?: number | undefined;
  /** Returns a failed input's error as its result, instead of rejecting. */
  returnExceptions?: ReturnExceptions | undefined;
}

/** After a failure, the remaining inputs are not started, unless `returnExceptions` is set. */
export async function batchGraph(
  graph: ExecutableGraph,
  inputs: readonly unknown[],
  config: RunConfig | readonly RunConfig[] | undefined,
  options: BatchOptions = {},
): Promise<unknown[]> {
  rejectUnknownOptions("batch()", options, ["maxConcurrency", "returnExceptions"]);
  const { maxConcurrency, returnExceptions } = options;
  const configs = Array.isArray(config) ? (config as readonly RunConfig[]) : undefined;
  if (configs && configs.length !== inputs.length) {
    const message = `batch() was given ${inputs.length} inputs and ${configs.length} configs. Give one config, or one for each input.`;
    throw new GraphValueError("INVALID_CONFIG", message);
  }
  const getConfig = (index: number): RunConfig | undefined =>
    configs ? configs[index] : (config as RunConfig | undefined);
  const limit = maxConcurrency ?? getConfig(0)?.maxConcurrency ?? graph.defaults?.maxConcurrency;
  if (limit !== undefined) validateNumber("maxConcurrency", limit, 1);

  const results = new Array<unknown>(inputs.length);
  let nextIndex = 0;
  const runWorker = async (): Promise<void> => {
    while (nextIndex < inputs.length) {
      const index = nextIndex++;
      try {
        results[index] = await invokeGraph(graph, inputs[index], getConfig(index));
      } catch (error) {
        results[index] = error;
        if (returnExceptions) continue;
        nextIndex = inputs.length;
        throw error;
      }
    }
  };
  const workerCount = Math.min(limit ?? inputs.length, inputs.length);
  await Promise.all(Array.from({ length: workerCount }, runWorker));
  return results;
}

/** Whether a result or chunk is from an interrupted run. At a breakpoint, `__interrupt__` is empty. */
export function isInterrupted<Value = unknown>(
  values: unknown,
): values is { [INTERRUPT]: Interrupt<Value>[] } {
  return isObject(values) && INTERRUPT in values && Array.isArray(values[INTERRUPT]);
}
