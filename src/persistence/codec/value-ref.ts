import type { StateValues } from "../../core/schema/field.ts";
import { hasUnserializable, toImmutable } from "../../core/values/immutable.ts";
import {
  copyObject,
  isPlainArray,
  isPlainObject,
  type PlainObject,
} from "../../core/values/plain-object.ts";
import { assertShape, assertString } from "./assertions.ts";
import { type Change, PATCH } from "./diff.ts";
import { Draft } from "./draft.ts";

/** A reference to the value at `path` in a stored state, optionally with `change` applied to it. */
export class ValueRef {
  readonly path: readonly string[];
  readonly change: Change | undefined;

  constructor(path: readonly string[], change?: Change) {
    this.path = path;
    this.change = change;
  }

  resolve(state: StateValues): unknown {
    let value: unknown = state;
    assertShape(this.path.length > 0);
    for (const key of this.path) {
      assertShape(isPlainObject(value) && Object.hasOwn(value, assertString(key)));
      value = value[key];
    }
    if (this.change === undefined) return value;
    const draft = new Draft({ value });
    draft.apply([PATCH, [["value", this.change]]]);
    return draft.finish().value;
  }
}

/** Replaces each `ValueRef` in `storedValue` by its value. Calls `getState` only if there is one. */
export function resolveValueRefs(storedValue: unknown, getState: () => StateValues): unknown {
  // A `ValueRef` is the only stored value without a codec, so `hasUnserializable` locates it.
  const resolveChild = (child: unknown): unknown => {
    if (child instanceof ValueRef) return child.resolve(getState());
    return hasUnserializable(child) ? mapChildren(child, resolveChild) : child;
  };
  return toImmutable(resolveChild(storedValue));
}

/** Maps the children of a plain array or object, and copies it only if one of them changes. */
export function mapChildren(
  value: unknown,
  mapper: (child: unknown, key: string) => unknown,
): unknown {
  if (!isPlainArray(value) && !isPlainObject(value)) return value;
  let copy: object = value;
  for (const [key, child] of Object.entries(value)) {
    const replacement = mapper(child, key);
    if (Object.is(replacement, child)) continue;
    if (copy === value) copy = isPlainArray(value) ? [...value] : copyObject(value);
    (copy as PlainObject)[key] = replacement;
  }
  return copy;
}
