/**
 * Detects an update such as `{ ...state, done: true }`, whose repeated values would be reduced or
 * transformed again. A repeated object is recognized by identity. A primitive has none, so the state
 * carries a marker that the spread copies.
 */
import { quote } from "../../core/errors/format.ts";
import { InvalidUpdateError } from "../../core/errors/graph-errors.ts";
import type { Plan } from "../../core/plan/plan.ts";
import type { StateValues } from "../../core/schema/field.ts";
import { applyTaskWrites } from "../../core/step/apply-writes.ts";
import { isObject } from "../../core/values/plain-object.ts";
import { SPREAD_MARKER } from "../../core/values/value-metadata.ts";

/** Marks `state` only if `values` has a primitive at risk, since the marker is visible to user code. */
export function markSpreadSource(state: object, values: StateValues, plan: Plan): void {
  for (const key of plan.nonIdempotentKeys) {
    if (values[key] === undefined || isObject(values[key])) continue;
    (state as Record<symbol, true>)[SPREAD_MARKER] = true;
    return;
  }
}

export function isSpread(update: object): boolean {
  return SPREAD_MARKER in update;
}

/** Throws if reducing the already reduced `value` into `values` gives anything but `value`. */
export function checkSpreadValue(
  plan: Plan,
  node: string,
  values: StateValues,
  key: string,
  value: unknown,
): void {
  const reducedValue = applyTaskWrites(plan, values, { node }, [{ key, value }])[key];
  if (!Object.is(reducedValue, value)) throw createSpreadError(node, key);
}

/** Checks the update of a Command to the parent graph, which would validate each value again. */
export function checkParentSpread(
  plan: Plan,
  node: string,
  update: unknown,
  view: { readonly values: StateValues; readonly state: object } | undefined,
): void {
  if (!view || !isObject(update) || !isSpread(update)) return;
  for (const key of plan.nonIdempotentKeys) {
    const value: unknown = Reflect.get(update, key);
    if (value === undefined || isObject(value) || value !== view.values[key]) continue;
    if (plan.fields.get(key)?.transform === "always") throw createSpreadError(node, key);
    if (update !== view.state) checkSpreadValue(plan, node, view.values, key, value);
  }
}

function createSpreadError(node: string, key: string): InvalidUpdateError {
  return new InvalidUpdateError(
    "REPEATED_VALUE",
    `Node ${quote(node)} spreads a state into its update, which would apply ${quote(key)} twice. ` +
      "Return only the keys that change.",
    { node, key },
  );
}
