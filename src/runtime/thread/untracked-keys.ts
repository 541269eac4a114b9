/** Removes the values of `UntrackedValue` keys from everything that is saved. */
import type { Plan } from "../../core/plan/plan.ts";
import type { ExecutionState, Task, TaskOutput } from "../../core/step/execution-state.ts";
import { toImmutable } from "../../core/values/immutable.ts";
import { isPlainObject } from "../../core/values/plain-object.ts";

/** `value` is the state's values or a Send's argument. */
export function omitUntrackedKeys<Value>({ untrackedKeys }: Plan, value: Value): Value {
  if (untrackedKeys.length === 0 || !isPlainObject(value)) return value;
  const entries = Object.entries(value).filter(([key]) => !untrackedKeys.includes(key));
  return toImmutable(Object.fromEntries(entries)) as Value;
}

export function omitUntrackedState(plan: Plan, state: ExecutionState): ExecutionState {
  if (plan.untrackedKeys.length === 0) return state;
  return {
    ...state,
    values: omitUntrackedKeys(plan, state.values),
    tasks: state.tasks.map((task) => omitUntrackedArgs(plan, task)),
    waiting: state.waiting.map((entry) => ({
      ...entry,
      task: omitUntrackedArgs(plan, entry.task),
    })),
  };
}

/** Always returns a new plain object, because the argument may be a `NodeResult`. */
export function omitUntrackedWrites(plan: Plan, { writes, routes, sends }: TaskOutput): TaskOutput {
  if (plan.untrackedKeys.length === 0) return { writes, routes, sends };
  return {
    writes: writes.filter(({ key }) => !plan.untrackedKeys.includes(key)),
    routes,
    sends: sends.map((task) => omitUntrackedArgs(plan, task)),
  };
}

function omitUntrackedArgs(plan: Plan, task: Task): Task {
  const { send } = task;
  return send ? { ...task, send: { ...send, args: omitUntrackedKeys(plan, send.args) } } : task;
}
