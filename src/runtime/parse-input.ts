import { describeType, quote } from "../core/errors/format.ts";
import { InvalidUpdateError } from "../core/errors/graph-errors.ts";
import { INTERRUPT, START } from "../core/plan/reserved-names.ts";
import { type Field, sharesValidator } from "../core/schema/field.ts";
import { isObject, type PlainObject } from "../core/values/plain-object.ts";
import type { Run } from "./run.ts";
import { createUnknownKeyError } from "./task/create-write.ts";
import { NodeResult } from "./task/node-result.ts";

/** Converts `input` to the result of the START task. */
export function parseInput(run: Run, input: unknown): NodeResult {
  if (!isObject(input) || Array.isArray(input)) {
    throw new InvalidUpdateError(
      "INVALID_UPDATE",
      `The input is ${describeType(input)}. Pass an object with state keys, or a Command.`,
      { node: START },
    );
  }
  const { plan, parent } = run;
  const result = new NodeResult(run, plan.start);
  for (const key of Object.keys(input)) {
    const inputField = plan.definition.input.get(key);
    const field = plan.fields.get(key);
    const rawValue = (input as PlainObject)[key];
    const isInherited = run.subgraphWrites?.inheritedKeys.has(key) === true;
    if (field && inputField) {
      const value = parent ? inheritParentValue(run, parent.task.run, field, rawValue) : rawValue;
      const isValidated =
        plan.strict &&
        isInherited &&
        sharesValidator(parent?.task.run.plan.fields.get(key), inputField);
      result.addWrite(field, value, isValidated ? null : inputField.writeSchema);
    } else if (!field && plan.strict && !parent && key !== INTERRUPT) {
      throw createUnknownKeyError(run, START, key);
    } else if (
      field &&
      plan.strict &&
      rawValue !== undefined &&
      !isInherited &&
      !run.subgraphCall?.isNode
    ) {
      const message = `The input has the key ${quote(key)}, which is not in the graph's input schema. Add it there, or remove it.`;
      throw new InvalidUpdateError("UNKNOWN_KEY", message, { node: START, key });
    }
  }
  return result;
}

/** A value from the parent's state is already reduced, so it bypasses a reducer that both share. */
function inheritParentValue(
  run: Run,
  parentRun: Run,
  { key, reducer }: Field,
  value: unknown,
): unknown {
  if (!run.subgraphWrites?.inheritedKeys.has(key)) return value;
  const parentValue = parentRun.state.values[key];
  const isReduced = reducer !== undefined && reducer === parentRun.plan.fields.get(key)?.reducer;
  return isReduced && run.graph.checkpointer !== true
    ? { __overwrite__: parentValue }
    : parentValue;
}
