import { quote } from "../../../core/errors/format.ts";
import { START } from "../../../core/plan/reserved-names.ts";
import type { StateValues } from "../../../core/schema/field.ts";
import { applyTaskWrites } from "../../../core/step/apply-writes.ts";
import { applyDefaults } from "../../../core/step/initial-state.ts";
import { toImmutable } from "../../../core/values/immutable.ts";
import { isObject } from "../../../core/values/plain-object.ts";
import type { ExecutableGraph } from "../../../runtime/executable-graph.ts";
import { decodeChannel } from "../edgewise-tuples.ts";
import { createMigrationError } from "../errors.ts";
import type { Tuple } from "../tuple.ts";
import { isStateKey } from "./channels.ts";
import { toStateWrites } from "./output.ts";
import {
  type ChannelWrite,
  getTaskWrites,
  isEntrypoint,
  type Step,
  type StepReader,
} from "./step.ts";
import { NULL_TASK_ID } from "./task-ids.ts";

/** The metadata key that lists a checkpoint's delta channels. */
export const DELTA_COUNTERS_KEY = "counters_since_delta_snapshot";

type StateEntry = [key: string, value: unknown];

/** Reconstructs the state at LangGraph's checkpoints. */
export class StateReader {
  readonly #steps: StepReader;
  /** Caches the states with delta keys, because each is computed from that of its parent. */
  readonly #valuesByCheckpointId = new Map<string, StateValues>();
  /** The last state read in each namespace. The next one shares its unchanged values. */
  readonly #lastValuesByNamespace = new Map<string, StateValues>();

  constructor(steps: StepReader) {
    this.#steps = steps;
  }

  async readValues(step: Step): Promise<StateValues> {
    const { tuple, graph } = step;
    const cachedValues = this.#valuesByCheckpointId.get(tuple.checkpoint.id);
    if (cachedValues) return cachedValues;
    const entries = [...listStoredEntries(step), ...(await this.#replayDeltaKeys(step))];
    const storedValues = Object.fromEntries(entries);
    const allValues = graph ? applyDefaults(graph.plan, storedValues) : storedValues;
    // Postgres returns the keys in an unspecified order.
    const keyOrder = [...(graph?.plan.fields.keys() ?? []), ...Object.keys(allValues).sort()];
    const values: StateValues = toImmutable(
      Object.fromEntries(pickEntries(allValues, keyOrder)),
      this.#lastValuesByNamespace.get(tuple.namespace),
    );
    this.#lastValuesByNamespace.set(tuple.namespace, values);
    if (DELTA_COUNTERS_KEY in tuple.metadata) {
      this.#valuesByCheckpointId.set(tuple.checkpoint.id, values);
    }
    return values;
  }

  /** Applies `writes` with the graph's reducers, where LangGraph stored them but not their result. */
  applyWrites(step: Step, values: StateValues, writes: readonly ChannelWrite[]): StateValues {
    let result = values;
    for (const write of writes) {
      const [key] = write;
      const graph = this.#getGraphWithKey(step, key);
      const { plan } = graph;
      const oldValues = Object.hasOwn(result, key) ? result : applyDefaults(plan, result);
      const newValues = applyTaskWrites(
        plan,
        oldValues,
        plan.start.task,
        toStateWrites([write], graph),
      );
      result = { ...result, [key]: newValues[key] };
    }
    return result;
  }

  async #replayDeltaKeys(step: Step): Promise<StateEntry[]> {
    const deltaKeys = listDeltaKeys(step.tuple);
    if (deltaKeys.length === 0 || step.tuple.parentId === undefined) return [];
    const previousStep = await this.#steps.findPreviousStep(step);
    if (previousStep === undefined) {
      throw createMigrationError(
        `The delta key ${quote(deltaKeys[0] as string)} depends on checkpoints that have been ` +
          "deleted. Restore them from a backup.",
      );
    }
    const writes = listWritesInOrder(previousStep).filter(([key]) => deltaKeys.includes(key));
    const values = this.applyWrites(step, await this.readValues(previousStep), writes);
    return pickEntries(values, deltaKeys);
  }

  /** A subgraph that a tool invokes cannot be found statically, so it uses the root's reducers. */
  #getGraphWithKey(step: Step, key: string): ExecutableGraph {
    const graph = step.graph ?? this.#steps.rootGraph;
    if (graph?.plan.fields.has(key)) return graph;
    throw createMigrationError(
      `LangGraph saved the writes to ${quote(key)} but not its value, so the key's reducer is ` +
        "required. Import the thread with its graph: edgewise import SOURCE --graph FILE",
    );
  }
}

function pickEntries(values: StateValues, keys: readonly string[]): StateEntry[] {
  return keys.filter((key) => Object.hasOwn(values, key)).map((key) => [key, values[key]]);
}

function listStoredEntries({ tuple, graph }: Step): StateEntry[] {
  return Object.entries(tuple.checkpoint.channel_values)
    .filter(([key]) => isStateKey(key) || (key === START && isEntrypoint(graph)))
    .map(([key, value]) => [
      key,
      isDeltaSnapshot(value) ? value.value : decodeChannel(tuple, value),
    ]);
}

function isDeltaSnapshot(value: unknown): value is { value: unknown } {
  return isObject(value) && "lg_name" in value && value.lg_name === "DeltaSnapshot";
}

/** Returns the delta keys that have been written, and whose value the checkpoint omits. */
function listDeltaKeys({ checkpoint, metadata }: Tuple): string[] {
  const mayLackVersion = metadata.delta_writes_versioned !== true;
  return Object.keys(metadata[DELTA_COUNTERS_KEY] ?? {}).filter(
    (key) =>
      !(key in checkpoint.channel_values) && (mayLackVersion || key in checkpoint.channel_versions),
  );
}

/** The order is: an input Command, the tasks, then `updateState` and steps without a checkpoint. */
function listWritesInOrder(step: Step): ChannelWrite[] {
  const taskIds = new Set([
    NULL_TASK_ID,
    ...step.tasks.map(({ id }) => id),
    ...[...step.writesByTaskId.keys()].sort(),
  ]);
  return [...taskIds].flatMap((taskId) => getTaskWrites(step, taskId));
}
