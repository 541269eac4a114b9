import { EdgewiseError } from "../../core/errors/edgewise-error.ts";
import { quote, suggestName } from "../../core/errors/format.ts";
import { InvalidUpdateError } from "../../core/errors/graph-errors.ts";
import { START } from "../../core/plan/reserved-names.ts";
import type { Field } from "../../core/schema/field.ts";
import type { StandardSchema } from "../../core/schema/standard-schema.ts";
import type { Write } from "../../core/step/execution-state.ts";
import { rejectDroppedProperties, toImmutable } from "../../core/values/immutable.ts";
import { parseOverwrite } from "../../core/values/overwrite.ts";
import type { Run } from "../run.ts";
import { validateSchema } from "../validate-schema.ts";

/** Returns the subject of an error message about an update. START's update is the input. */
export function describeUpdate(node: string): string {
  return node === START ? "The input" : `The update of ${quote(node)}`;
}

export function createUnknownKeyError(run: Run, node: string, key: string): InvalidUpdateError {
  const hint = suggestName(key, run.plan.fields.keys(), "keys");
  return new InvalidUpdateError(
    "UNKNOWN_KEY",
    `${describeUpdate(node)} has the key ${quote(key)}, which is not in the state. ${hint}`,
    { node, key },
  );
}

/**
 * Validates one value of an update, and converts it to a write. Asynchronous if the schema is. A
 * `writeSchema` of `null` means that the value is already validated.
 */
export function createWrite(
  run: Run,
  node: string,
  field: Field,
  rawValue: unknown,
  writeSchema: StandardSchema | undefined | null = field.writeSchema,
): Write | Promise<Write> {
  const overwrite = parseOverwrite(rawValue, field.reducer !== undefined);
  const mode = overwrite && "overwrite";
  const value = overwrite ? overwrite.__overwrite__ : rawValue;
  const schema = mode ? field.valueSchema : writeSchema;
  if (!schema || writeSchema === null) return createImmutableWrite(run, node, field, value, mode);

  const { key } = field;
  const createError = (issues: string, cause: unknown): Error => {
    const message = `${describeUpdate(node)} does not match the state's schema. ${issues}`;
    return new InvalidUpdateError("INVALID_VALUE", message, { node, key, cause });
  };
  const result = validateSchema(schema, value, createError, [key]);
  // If `value` is itself a promise, a synchronous schema returns it, and it must not be awaited.
  return result instanceof Promise && result !== value
    ? result.then((validValue) => createImmutableWrite(run, node, field, validValue, mode))
    : createImmutableWrite(run, node, field, result, mode);
}

/** Prepares `rawValue` for the field's reducer, freezes it, and checks that it can be saved. */
export function createImmutableWrite(
  run: Run,
  node: string,
  { key, reducer, untracked, beforeWrite }: Field,
  rawValue: unknown,
  mode: Write["mode"],
): Write {
  let value: unknown;
  try {
    const preparedValue = reducer?.prepare
      ? reducer.prepare(rawValue, node === START && !run.parent ? run.plan : undefined)
      : rawValue;
    beforeWrite?.(preparedValue);
    value = toImmutable(preparedValue, reducer && !mode ? undefined : run.state.values[key]);
    if (run.plan.strict) rejectDroppedProperties(value);
  } catch (error) {
    if (!(error instanceof EdgewiseError) || error.key !== undefined) throw error;
    const message = `${describeUpdate(node)} cannot be written to ${quote(key)}. ${error.message}`;
    throw new InvalidUpdateError(error.code, message, { node, key, cause: error.cause });
  }
  if (!untracked) run.journal?.validateValue(value, key, node);
  return mode ? { key, value, mode } : { key, value };
}

export function isInvalidValueError(error: unknown): boolean {
  return error instanceof InvalidUpdateError && error.code === "INVALID_VALUE";
}
