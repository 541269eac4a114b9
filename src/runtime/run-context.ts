/** A call's `context`: its validation, and the check that a resume does not silently lack a key. */
import { quote } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import type { StandardSchema } from "../core/schema/standard-schema.ts";
import { isPlainObject, type PlainObject } from "../core/values/plain-object.ts";
import { awaitValue, type Coroutine } from "./coroutine.ts";
import type { Run } from "./run.ts";
import { validateSchema } from "./validate-schema.ts";

/** Validates the call's context against `schema`, and sets `run.context` to the result. */
export function* validateContext(run: Run, schema: StandardSchema): Coroutine {
  const rawContext = run.context ?? run.config.configurable ?? {};
  const createError = (issues: string, cause: unknown): Error => {
    const message = `The call's context does not match the graph's context schema. ${issues}`;
    return new GraphValueError("INVALID_CONTEXT", message, { cause });
  };
  const context = yield* awaitValue(validateSchema(schema, rawContext, createError));
  // Keys that `schema` omits are retained, because a nested subgraph may need them.
  run.context =
    isPlainObject(context) && isPlainObject(run.context)
      ? Object.assign(copyProperties(run.context), context)
      : context;
}

/**
 * Returns the context keys to save with the run's checkpoints. `savedKeys` are those of the call that
 * this one continues. A context is never saved, so reading a saved key that this call lacks throws:
 * otherwise the work would continue with a default in place of the value that it started with.
 */
export function trackContextKeys(
  run: Run,
  savedKeys: readonly string[] = [],
): readonly string[] | undefined {
  const { context, configurable } = run.config;
  const source = context ?? (run.plan.definition.context ? configurable : undefined) ?? {};
  if (!isPlainObject(source)) return undefined;
  const missingKeys = savedKeys.filter((key) => !(key in source));
  if (missingKeys.length > 0) {
    run.context = copyProperties(source);
    for (const key of missingKeys) {
      Object.defineProperty(run.context, key, { get: () => throwMissingContext(key) });
    }
  }
  const keys = Object.keys(source).filter((key) => source[key] !== undefined && !isAddressKey(key));
  return keys.length + missingKeys.length > 0 ? [...keys, ...missingKeys] : undefined;
}

function isAddressKey(key: string): boolean {
  return key === "thread_id" || key.startsWith("checkpoint_");
}

/** Unlike a spread, this keeps the non-enumerable getters of missing keys. */
function copyProperties(object: PlainObject): PlainObject {
  const copy = { ...object };
  for (const key of Object.getOwnPropertyNames(object)) {
    if (Object.hasOwn(copy, key)) continue;
    Object.defineProperty(copy, key, Object.getOwnPropertyDescriptor(object, key) ?? {});
  }
  return copy;
}

function throwMissingContext(key: string): never {
  throw new GraphValueError(
    "MISSING_CONTEXT",
    `The run was started with ${quote(key)} in its context, but this call does not pass it. ` +
      `A context is not saved: pass it again, or pass ${quote(key)} as undefined to go without it.`,
    { key },
  );
}
