import { needsMutableState, type Plan } from "../../core/plan/plan.ts";
import { type FieldTable, pickFields, type StateValues } from "../../core/schema/field.ts";
import { isDeepEqual } from "../../core/values/deep-equal.ts";
import {
  cloneMutable,
  isCopiedOnRead,
  isMutationChecked,
  toReadonlyView,
} from "../../core/values/immutable.ts";
import {
  copyObject,
  isObject,
  isPlainObject,
  type PlainObject,
} from "../../core/values/plain-object.ts";
import { markSpreadSource } from "./spread-check.ts";

const VIEW = Symbol("edgewise.view");
const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/**
 * The state object of one call of user code. It shares the engine's frozen values. A value that
 * cannot be shared is copied when its key is first read.
 */
export class StateView {
  readonly values: StateValues;
  readonly state: PlainObject;
  /** Whether every object is copied, instead of only those that freezing cannot protect. */
  readonly #copiesAll: boolean;
  readonly #isStrict: boolean;
  #copies: Map<string, unknown> | undefined;

  constructor(values: StateValues, fields: FieldTable | undefined, plan: Plan) {
    this.values = values;
    this.#isStrict = plan.strict;
    this.#copiesAll = needsMutableState(plan);
    const state = pickFields(values, fields);
    this.state = state;
    for (const key in state) {
      if (!this.#needsCopy(state[key])) continue;
      this.state = this.#createLazyState(state);
      break;
    }
    markSpreadSource(this.state, values, plan);
  }

  #needsCopy(value: unknown): boolean {
    return isObject(value) && (this.#copiesAll || isCopiedOnRead(value));
  }

  /** Builds a new object, because redefining a property as an accessor makes V8 deoptimize one. */
  #createLazyState(values: PlainObject): PlainObject {
    const state: PlainObject = {};
    for (const key in values) {
      if (!this.#needsCopy(values[key])) state[key] = values[key];
      else Object.defineProperty(state, key, accessors.getOrInsertComputed(key, createAccessor));
    }
    Object.defineProperty(state, VIEW, { value: this });
    return Object.defineProperty(state, INSPECT, { value: inspectState });
  }

  /**
   * Returns the view's copy of `key`. If there is none yet, `isPeek` returns the engine's value.
   */
  readKey(key: string, isPeek?: true): unknown {
    let copy = this.#copies?.get(key);
    if (copy !== undefined) return copy;
    const value = this.values[key];
    if (isPeek) return value;
    copy = this.#copiesAll ? cloneMutable(value) : toReadonlyView(value);
    this.#copies ??= new Map();
    this.#copies.set(key, copy);
    return copy;
  }

  /** Whether `value` is the object that this view has for `key`, and has not been mutated. */
  isUnchanged(key: string, value: unknown): boolean {
    if (!isObject(value)) return false;
    const original = this.values[key];
    return value === original || (value === this.#copies?.get(key) && isDeepEqual(original, value));
  }

  /** Returns the mutated copies by key. A strict view skips instances that allow mutation. */
  getMutations(): [string, unknown][] | undefined {
    if (this.#copies === undefined) return undefined;
    return [...this.#copies].filter(([key, copy]) => {
      const original = this.values[key];
      const isChecked = !this.#isStrict || isMutationChecked(original) || !isCopiedOnRead(original);
      return isChecked && !isDeepEqual(original, copy);
    });
  }
}

/**
 * Shared by all views. V8 allocates accessors in old space, so one that closed over a view would
 * retain its copies, such as a whole conversation, until a full garbage collection.
 */
const accessors = new Map<string, PropertyDescriptor>();

function createAccessor(key: string): PropertyDescriptor {
  return {
    enumerable: true,
    configurable: true,
    get(this: { [VIEW]: StateView }, isPeek?: true) {
      return this[VIEW].readKey(key, isPeek);
    },
    set(this: PlainObject, value: unknown) {
      Object.defineProperty(this, key, { value, writable: true });
    },
  };
}

/** Reads `state[key]` without causing a copy. The caller must not mutate the result. */
export function peekStateKey<State extends object, Key extends keyof State>(
  state: State,
  key: Key,
): State[Key] {
  const getter = Object.getOwnPropertyDescriptor(state, key)?.get;
  return getter ? Reflect.apply(getter, state, [true]) : state[key];
}

/** Makes `console.log(state)` print values instead of getters. */
function inspectState(this: PlainObject): PlainObject {
  return { ...this };
}

/** Returns a Send's argument for its task. As with the state, its top-level keys are assignable. */
export function createSendArgumentView(args: unknown, plan: Plan): unknown {
  if (needsMutableState(plan)) return cloneMutable(args);
  const view = toReadonlyView(args);
  return isPlainObject(view) ? copyObject(view) : view;
}
