import type { Plan } from "../plan/plan.ts";
import { pickFields, type StateValues } from "../schema/field.ts";
import { toImmutable } from "../values/immutable.ts";
import type { ExecutionState } from "./execution-state.ts";

/** A shared empty array. */
export const EMPTY_LIST: readonly never[] = [];

/**
 * Returns the execution state before a run's input, with START as its only task. Only the values and
 * the step number carry over from `previous`: its pending tasks and join progress are discarded.
 */
export function createInitialState(
  plan: Plan,
  previous: ExecutionState | undefined,
): ExecutionState {
  return {
    step: previous ? previous.step + 1 : -1,
    values: applyDefaults(plan, previous?.values ?? {}),
    tasks: [plan.start.task],
    waiting: EMPTY_LIST,
    joinProgress: EMPTY_LIST,
    routes: EMPTY_LIST,
  };
}

/**
 * Returns `values` in schema order, with a new default for each missing key that has one. It returns
 * the same object if that changes nothing.
 */
export function applyDefaults(plan: Plan, values: StateValues): StateValues {
  if (isCompleteAndSorted(plan, values)) return values;
  const result: Record<string, unknown> = {};
  for (const { key, createDefault } of plan.fields.values()) {
    if (Object.hasOwn(values, key)) result[key] = values[key];
    else if (createDefault) result[key] = toImmutable(createDefault());
  }
  return toFastObject(Object.assign(result, values));
}

function isCompleteAndSorted({ fields }: Plan, values: StateValues): boolean {
  const keys = Object.keys(values);
  let index = 0;
  for (const { key, createDefault } of fields.values()) {
    if (keys[index] === key) index++;
    else if (createDefault || Object.hasOwn(values, key)) return false;
  }
  return true;
}

/**
 * Sorts keys by declaration, so that a state's JSON does not depend on the order of first writes.
 * Keys that a thread stored and the schema lacks are retained, after the others.
 */
export function sortBySchemaOrder({ fields }: Plan, values: StateValues): StateValues {
  return toFastObject(Object.assign(pickFields(values, fields), values));
}

/** V8 makes a hash table of an object that is assigned many keys, which is slow to copy in each step. */
function toFastObject(values: StateValues): StateValues {
  return Object.keys(values).length > 12 ? Object.fromEntries(Object.entries(values)) : values;
}
