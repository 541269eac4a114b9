import type { Plan } from "../../core/plan/plan.ts";
import { type StateValues, sharesValidator } from "../../core/schema/field.ts";
import { applyTaskWrites } from "../../core/step/apply-writes.ts";
import type { Write } from "../../core/step/execution-state.ts";
import { EMPTY_LIST } from "../../core/step/initial-state.ts";
import { isDeepEqual } from "../../core/values/deep-equal.ts";
import { isObject, type PlainObject } from "../../core/values/plain-object.ts";
import { isSpread, markSpreadSource } from "./spread-check.ts";

const sourceByEntries = new WeakMap<object, SubgraphWrites>();

/** Whether `update` is the update of a subgraph node that has already validated `key`. */
export function isValidatedEntry(update: object, key: string): boolean {
  return Array.isArray(update) && sourceByEntries.get(update)?.isValidated(key) === true;
}

/**
 * Converts a subgraph's writes to an update of its parent. The subgraph's final state includes its
 * input, so reducing that state into the parent's would duplicate entries. The rules for a key are:
 *
 * - If the subgraph never wrote it, the parent gets no write.
 * - If both graphs have a reducer for it, the parent gets each of the subgraph's writes.
 * - Otherwise the parent gets the final value. This also applies if the parent's reducer is
 *   idempotent, as for messages, or returns that value unchanged, as `(_, next) => next` does.
 *   A strict parent also gets the removal of messages that the subgraph removed.
 */
export class SubgraphWrites {
  /** The keys whose input value equals the parent's state value. */
  readonly inheritedKeys = new Set<string>();
  readonly #parentPlan: Plan;
  readonly #childPlan: Plan;
  readonly #writesByKey = new Map<string, unknown[] | "final" | "overwritten">();
  #parentValues: StateValues = {};
  /** Whether other tasks run in the parent's step. */
  #hasSiblings = false;
  #childValues: StateValues = {};
  #result: PlainObject | undefined;

  constructor(parentPlan: Plan, childPlan: Plan) {
    this.#parentPlan = parentPlan;
    this.#childPlan = childPlan;
  }

  hasField(key: string): boolean {
    return this.#childPlan.fields.has(key);
  }

  /** Computes `inheritedKeys`. It is also called for a subgraph that resumes. */
  recordInput(input: unknown, parentValues: StateValues, hasSiblings: boolean): void {
    this.#parentValues = parentValues;
    this.#hasSiblings = hasSiblings;
    for (const [key, value] of Object.entries(input ?? {})) {
      if (isDeepEqual(parentValues[key], value)) this.inheritedKeys.add(key);
    }
  }

  addWrites(writes: readonly Write[]): void {
    for (const { key, value, mode } of writes) {
      const reducer = this.#parentPlan.fields.get(key)?.reducer;
      if (!reducer || reducer.idempotent || !this.#childPlan.fields.get(key)?.reducer) {
        this.#writesByKey.set(key, "final");
      } else if (mode) {
        this.#writesByKey.set(key, "overwritten");
      } else {
        const values = this.#writesByKey.getOrInsert(key, []);
        if (Array.isArray(values)) values.push(value);
      }
    }
  }

  /** Takes over the writes of the failed attempt that this subgraph run continues. */
  inheritWrites(previous: SubgraphWrites): void {
    for (const [key, writes] of previous.#writesByKey) this.#writesByKey.set(key, writes);
  }

  /** `result` is the object that a nested `invoke` returns to the node's code. */
  recordResult(finalValues: StateValues, result?: PlainObject): void {
    this.#childValues = finalValues;
    this.#result = result;
    if (result) markSpreadSource(result, result, this.#parentPlan);
  }

  /** Whether the parent must not validate `key` again, which would repeat a transform. */
  isValidated(key: string): boolean {
    const field = this.#parentPlan.fields.get(key);
    if (!field || !this.#parentPlan.strict) return false;
    const childField = this.#childPlan.fields.get(key);
    // A reduced key can have a separate schema for its writes.
    if (field.reducer)
      return field.reducer === childField?.reducer && sharesValidator(childField, field);
    return sharesValidator(childField, field);
  }

  /** Whether `update` takes `value` from this subgraph's result, as opposed to computing an equal one. */
  isResultValue(key: string, value: unknown, update: object): boolean {
    const result = this.#result;
    if (!result || !Object.hasOwn(result, key) || value !== result[key]) return false;
    const isTraceable = update === result || isObject(value) || isSpread(update);
    return isTraceable && isDeepEqual(this.#childValues[key], value);
  }

  /** Returns the update of a node that is the subgraph itself. */
  toUpdateEntries(): [string, unknown][] {
    const entries: [string, unknown][] = [];
    for (const key of this.#childPlan.definition.output.keys()) {
      if (!this.#parentPlan.fields.has(key)) continue;
      for (const value of this.#getParentWrites(key)) entries.push([key, value]);
    }
    sourceByEntries.set(entries, this);
    return entries;
  }

  /**
   * Returns the values to write for one entry in the update of a Command to the parent.
   * `stateValues` is the subgraph's state, and is given only if `value` is unchanged from it.
   */
  resolveParentCommandWrites(
    key: string,
    value: unknown,
    stateValues: StateValues | undefined,
  ): readonly unknown[] {
    const field = this.#parentPlan.fields.get(key);
    if (field === undefined && this.hasField(key)) return EMPTY_LIST;
    const wouldDuplicate =
      field?.reducer && !field.reducer.idempotent && this.inheritedKeys.has(key);
    if (!stateValues || !wouldDuplicate) return [value];
    this.#childValues = stateValues;
    return this.#getParentWrites(key);
  }

  /** Returns the values to write for a result value, if it includes the parent's own value. */
  resolveResultWrites(key: string, value: unknown, update: object): readonly unknown[] | undefined {
    // In a spread, a primitive may be an explicit write that happens to equal the result's.
    const isCertain = update === this.#result || isObject(value);
    return isCertain && this.inheritedKeys.has(key) ? this.#getParentWrites(key) : undefined;
  }

  #getParentWrites(key: string): readonly unknown[] {
    const writes = this.#writesByKey.get(key);
    const value = this.#childValues[key];
    if (writes === undefined) return EMPTY_LIST;
    if (writes === "overwritten") return [{ __overwrite__: value }];
    if (writes !== "final") return this.#isPreservedByParent(key, value) ? [value] : writes;
    const reducer = this.#parentPlan.fields.get(key)?.reducer;
    const isShared =
      this.#parentPlan.strict &&
      this.inheritedKeys.has(key) &&
      this.#childPlan.definition.input.has(key) &&
      reducer === this.#childPlan.fields.get(key)?.reducer;
    return (
      (isShared &&
        reducer?.getTransitionWrites?.(this.#parentValues[key], value, this.#hasSiblings)) || [
        value,
      ]
    );
  }

  /** Whether the parent has a different reducer for `key`, which reduces `value` to itself. */
  #isPreservedByParent(key: string, value: unknown): boolean {
    const plan = this.#parentPlan;
    const isSameReducer =
      plan.fields.get(key)?.reducer === this.#childPlan.fields.get(key)?.reducer;
    if (isSameReducer || !this.inheritedKeys.has(key)) return false;
    try {
      const values = applyTaskWrites(plan, this.#parentValues, plan.start.task, [{ key, value }]);
      return isDeepEqual(values[key], value);
    } catch {
      return false;
    }
  }
}
