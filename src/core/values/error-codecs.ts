import type { PlainObject } from "./plain-object.ts";
import type { TypeCodec } from "./type-codec.ts";

/** An error's own properties. `stack` and `message` are among the non-enumerable ones. */
type ErrorData = [nonEnumerable: PlainObject, enumerable: PlainObject];

/** Returns a codec for errors whose prototype is exactly `prototype`. */
export function createErrorCodec(name: string, prototype: object): TypeCodec<Error, ErrorData> {
  return {
    name,
    prototype,
    toData: (error) => getErrorProperties(error, prototype),
    fromData: (data) => createError(data, prototype),
  };
}

const STANDARD_ERROR_CLASSES = [
  TypeError,
  RangeError,
  SyntaxError,
  ReferenceError,
  EvalError,
  URIError,
  AggregateError,
  Error,
];

/**
 * Returns a codec for `base` and its unregistered subclasses, since rejecting those would mask the
 * original failure. A copy retains the subclass. A deserialized error is an instance of `base`, with
 * the same `name` and properties.
 */
function createSubclassCodec(
  base: (typeof STANDARD_ERROR_CLASSES)[number],
): TypeCodec<Error, ErrorData> {
  return {
    ...createErrorCodec(base.name, base.prototype),
    matches: (value) => value instanceof base,
    copy(error, copyChild) {
      const prototype =
        error instanceof DOMException ? base.prototype : Object.getPrototypeOf(error);
      return createError(copyChild(getErrorProperties(error, prototype)), prototype);
    },
  };
}

function getErrorProperties(error: Error, prototype: object): ErrorData {
  const nonEnumerable: [string, unknown][] = [];
  const enumerable: [string, unknown][] = [];
  for (const key of Object.getOwnPropertyNames(error)) {
    const isEnumerable = Object.prototype.propertyIsEnumerable.call(error, key);
    (isEnumerable ? enumerable : nonEnumerable).push([key, Reflect.get(error, key)]);
  }
  for (const key of ["name", "message"] as const) {
    const isInherited = Object.getPrototypeOf(error) !== prototype && !Object.hasOwn(error, key);
    if (isInherited && error[key] !== Reflect.get(prototype, key)) {
      nonEnumerable.push([key, error[key]]);
    }
  }
  return [Object.fromEntries(nonEnumerable), Object.fromEntries(enumerable)];
}

function createError([nonEnumerable, enumerable]: ErrorData, prototype: object): Error {
  const error: Error = Object.setPrototypeOf(new Error(), prototype);
  delete error.stack;
  defineProperties(error, nonEnumerable, false);
  defineProperties(error, enumerable, true);
  return error;
}

function defineProperties(error: Error, properties: PlainObject, enumerable: boolean): void {
  for (const [key, value] of Object.entries(properties)) {
    Object.defineProperty(error, key, { value, enumerable, writable: true, configurable: true });
  }
}

export const ERROR_CODECS: readonly TypeCodec[] = STANDARD_ERROR_CLASSES.map(createSubclassCodec);
