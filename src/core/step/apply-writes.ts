import { quote } from "../errors/format.ts";
import {
  GraphValueError,
  InvalidUpdateError,
  translateFrozenError,
} from "../errors/graph-errors.ts";
import { formatNodeName } from "../plan/diagnostics.ts";
import { needsMutableState, type Plan } from "../plan/plan.ts";
import type { Reducer, StateValues } from "../schema/field.ts";
import {
  cloneMutable,
  toImmutable,
  toReadonlyView,
  toShallowMutable,
} from "../values/immutable.ts";
import { copyObject } from "../values/plain-object.ts";
import type { Task, TaskOutput, Write } from "./execution-state.ts";
import { sortBySchemaOrder } from "./initial-state.ts";

/** Thrown when a step's writes cannot be applied. `error` is attributed to task `taskIndex`. */
export class RejectedWrite {
  readonly taskIndex: number;
  readonly error: unknown;

  constructor(taskIndex: number, error: unknown) {
    this.taskIndex = taskIndex;
    this.error = error;
  }
}

/** The tasks of a step and their outputs, as parallel arrays. */
export interface StepWrites {
  readonly tasks: readonly Task[];
  readonly outputs: readonly Pick<TaskOutput, "writes">[];
}

/** Returns `values` with all writes of `step` applied, in task order. */
export function applyWrites(plan: Plan, values: StateValues, step: StepWrites): StateValues {
  if (step.outputs.every(({ writes }) => writes.length === 0)) return values;

  const nextValues = copyObject(values);
  let hasNewKey = false;
  for (const [key, writes] of groupWritesByKey(step.outputs)) {
    hasNewKey ||= !Object.hasOwn(values, key);
    nextValues[key] = reduceKey(plan, values, key, writes, step);
  }
  return hasNewKey ? sortBySchemaOrder(plan, nextValues) : nextValues;
}

/** Applies the `writes` of one task. On failure it throws the cause, not a `RejectedWrite`. */
export function applyTaskWrites(
  plan: Plan,
  values: StateValues,
  task: Task,
  writes: readonly Write[],
): StateValues {
  try {
    return applyWrites(plan, values, { tasks: [task], outputs: [{ writes }] });
  } catch (error) {
    throw error instanceof RejectedWrite ? error.error : error;
  }
}

function groupWritesByKey(outputs: StepWrites["outputs"]): Iterable<[string, readonly Write[]]> {
  // Skipping the Map for a single write saves 7% of a call in the routing benchmark.
  const taskWrites = outputs.length === 1 ? outputs[0]?.writes : undefined;
  if (taskWrites?.length === 1) return [[(taskWrites[0] as Write).key, taskWrites]];
  const writesByKey = new Map<string, Write[]>();
  for (const { writes } of outputs) {
    for (const write of writes) writesByKey.getOrInsert(write.key, []).push(write);
  }
  return writesByKey;
}

/**
 * Returns the new value of `key`. An `Overwrite` takes precedence over all other `writes`. Otherwise
 * an in-place edit replaces the current value, and the remaining writes are reduced into it.
 */
function reduceKey(
  plan: Plan,
  values: StateValues,
  key: string,
  writes: readonly Write[],
  step: StepWrites,
  copiesUpdate = needsMutableState(plan),
): unknown {
  const field = plan.fields.get(key);
  const reducer = field?.reducer;
  let edit: Write | undefined;
  let replacement: Write | undefined;
  for (const write of writes) {
    if (write.mode === "edit") {
      if (edit) throw createConflict(step, edit, write);
      edit = write;
    } else if (write.mode === "overwrite" || reducer === undefined) {
      if (replacement && !field?.lastWriteWins) throw createConflict(step, replacement, write);
      replacement = write;
    }
  }
  if (replacement || reducer === undefined) return (replacement ?? edit)?.value;

  let hasValue = edit !== undefined || Object.hasOwn(values, key);
  const previousValue = edit ? edit.value : hasValue ? values[key] : undefined;
  let value = previousValue;
  let write: Write | undefined;
  try {
    let isImmutable = true;
    for (write of writes) {
      if (write === edit) continue;
      value = hasValue
        ? callReducer(plan, reducer, value, write.value, isImmutable, copiesUpdate)
        : write.value;
      if (value instanceof Promise && !isStoredValue(value, previousValue, writes))
        throw createAsyncReducerError(key, value);
      isImmutable = !hasValue;
      hasValue = true;
    }
    return toImmutable(value, previousValue);
  } catch (error) {
    const source = `The reducer of ${quote(key)}`;
    const cause = translateFrozenError(error, source, { key });
    // A reducer may mutate its update. That is rare, so it gets a copy only after failing without.
    if (cause !== error && !copiesUpdate) return reduceKey(plan, values, key, writes, step, true);
    throw new RejectedWrite(findWriterIndex(step, write), cause);
  }
}

/**
 * Copies `current` only while it is immutable, which is for the first write of a step. Copying it for
 * every write would make a fan-out quadratic.
 */
function callReducer(
  plan: Plan,
  reducer: Reducer,
  current: unknown,
  update: unknown,
  isImmutable: boolean,
  copiesUpdate: boolean,
): unknown {
  const reduce = reducer as (current: unknown, update: unknown, canMutate?: boolean) => unknown;
  if (reducer.pure) return reduce(current, update, !isImmutable);
  if (needsMutableState(plan)) {
    return reduce(isImmutable ? cloneMutable(current) : current, cloneMutable(update));
  }
  const needsCopy = isImmutable || Object.isFrozen(current);
  return reduce(
    needsCopy ? toShallowMutable(current) : current,
    copiesUpdate ? cloneMutable(update) : toReadonlyView(update),
  );
}

/** Whether `value` is a promise that the state holds as data, and that the reducer only selected. */
function isStoredValue(value: unknown, previousValue: unknown, writes: readonly Write[]): boolean {
  return value === previousValue || writes.some((write) => write.value === value);
}

function createAsyncReducerError(key: string, result: Promise<unknown>): GraphValueError {
  result.catch(() => {});
  const message = `The reducer of ${quote(key)} returned a promise. Make it synchronous.`;
  return new GraphValueError("ASYNC_REDUCER", message, { key });
}

function findWriterIndex({ outputs }: StepWrites, write: Write | undefined): number {
  return outputs.findIndex(({ writes }) => writes.includes(write as Write));
}

function createConflict(step: StepWrites, first: Write, second: Write): RejectedWrite {
  const { key, mode } = second;
  const taskIndex = findWriterIndex(step, second);
  const firstNode = step.tasks[findWriterIndex(step, first)]?.node ?? "";
  const node = step.tasks[taskIndex]?.node ?? "";
  const verb = mode === "edit" ? "changed" : mode === "overwrite" ? "overwrote" : "wrote";
  const fix = mode
    ? "Let only one of them do so"
    : "Give the key a reducer, or let only one write it";
  const error = new InvalidUpdateError(
    "CONCURRENT_UPDATE",
    `${formatNodeName(firstNode)} and ${formatNodeName(node)} both ${verb} ${quote(key)} ` +
      `in the same step. ${fix}.`,
    { node, key },
  );
  return new RejectedWrite(taskIndex, error);
}
