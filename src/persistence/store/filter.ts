import { describeType, quote, suggestName } from "../../core/errors/format.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { isObject, isPlainObject, type PlainObject } from "../../core/values/plain-object.ts";
import { isEquivalent } from "../equivalence.ts";

type Predicate = (actual: unknown) => boolean;

/**
 * Compares numerically, which covers Dates, or as text if both are strings and one is not numeric.
 * Returns NaN for values that have no order.
 */
function compareValues(a: unknown, b: unknown): number {
  if (a === null || (typeof a === "object" && !(a instanceof Date))) return Number.NaN;
  const [numberA, numberB] = [Number(a), Number(b)];
  if (numberA === numberB) return 0;
  const difference = numberA - numberB;
  if (!Number.isNaN(difference) || typeof a !== "string" || typeof b !== "string")
    return difference;
  return a < b ? -1 : a > b ? 1 : 0;
}

const OPERATORS: Record<string, (actual: unknown, expected: never) => boolean> = {
  $eq: isEquivalent,
  $ne: (actual, expected) => !isEquivalent(actual, expected),
  $gt: (actual, expected) => compareValues(actual, expected) > 0,
  $gte: (actual, expected) => compareValues(actual, expected) >= 0,
  $lt: (actual, expected) => compareValues(actual, expected) < 0,
  $lte: (actual, expected) => compareValues(actual, expected) <= 0,
  $in: (actual, choices: unknown[]) => choices.some((choice) => isEquivalent(actual, choice)),
  $nin: (actual, choices: unknown[]) => !choices.some((choice) => isEquivalent(actual, choice)),
};

/** Returns a predicate that tests whether an item's value satisfies every condition in `filter`. */
export function compileFilter(filter: PlainObject): (value: PlainObject) => boolean {
  if (!isPlainObject(filter)) {
    throw createInvalidFilterError(`filter must be an object, not ${describeType(filter)}.`);
  }
  const conditions = Object.entries(filter).flatMap(([field, condition]) =>
    compileCondition(field, condition).map((predicate) => ({ field, predicate })),
  );
  return (value) => conditions.every(({ field, predicate }) => predicate(getField(value, field)));
}

/** Reads a dotted path such as `"who.role"`. A property with that exact name takes precedence. */
function getField(parent: unknown, path: string): unknown {
  if (!isObject(parent)) return undefined;
  if (Object.hasOwn(parent, path)) return (parent as PlainObject)[path];
  const dotIndex = path.indexOf(".");
  if (dotIndex < 0) return undefined;
  return getField(getField(parent, path.slice(0, dotIndex)), path.slice(dotIndex + 1));
}

function compileCondition(field: string, condition: unknown): Predicate[] {
  if (/^\$(and|or|nor|not)$/.test(field)) {
    throw createInvalidFilterError(
      `filter does not support ${field}. Use $in, or several searches.`,
    );
  }
  if (!isPlainObject(condition) || !Object.keys(condition).some((key) => key.startsWith("$"))) {
    return [(actual) => isEquivalent(actual, condition)];
  }
  return Object.entries(condition).map(([name, expected]) => {
    const operator = Object.hasOwn(OPERATORS, name) && OPERATORS[name];
    const location = `${quote(name)} in the filter on ${quote(field)}`;
    if (!operator) {
      throw createInvalidFilterError(
        `Unknown operator ${location}. ${suggestName(name, Object.keys(OPERATORS), "operators")}`,
      );
    }
    if (name.endsWith("in") && !Array.isArray(expected)) {
      throw createInvalidFilterError(`The operand of ${location} must be an array.`);
    }
    return (actual) => operator(actual, expected as never);
  });
}

function createInvalidFilterError(message: string): GraphValueError {
  return new GraphValueError("INVALID_FILTER", message);
}
