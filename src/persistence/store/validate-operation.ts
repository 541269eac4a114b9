import { describeType, quote } from "../../core/errors/format.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { isObject, isPlainObject } from "../../core/values/plain-object.ts";
import type { Operation } from "../../runtime/base-store.ts";
import { validateInteger } from "../validate-arguments.ts";

/** A Postgres index entry is limited to about 2,700 bytes, and an escaped character takes five. */
const MAX_ADDRESS_LENGTH = 512;

/** Thrown when a store operation has a malformed namespace. */
export class InvalidNamespaceError extends GraphValueError {
  override name = "InvalidNamespaceError";

  constructor(message: string) {
    super("INVALID_NAMESPACE", message);
  }
}

export function validateOperation(operation: Operation): void {
  if (!isObject(operation)) throw createInvalidItemError("A store operation must be an object.");
  if ("namespace" in operation) {
    validateAddress(operation.namespace, operation.key);
    const value = "value" in operation ? operation.value : null;
    if (value === null || isPlainObject(value)) return;
    throw createInvalidItemError(
      `The value for key ${quote(operation.key)} must be a plain object, not ` +
        `${describeType(value)}. Wrap it, as in { value }.`,
    );
  }
  validateInteger("limit", operation.limit ?? 0, 0);
  validateInteger("offset", operation.offset ?? 0, 0);
  if ("namespacePrefix" in operation) validateLabels(operation.namespacePrefix);
  else {
    validateInteger("maxDepth", operation.maxDepth ?? 1, 1);
    for (const { path } of operation.matchConditions ?? []) validateLabels(path);
  }
}

function validateAddress(namespace: readonly string[], key: string): void {
  validateLabels(namespace);
  if (namespace.length === 0) throw new InvalidNamespaceError("namespace must not be empty.");
  if (typeof key !== "string") {
    throw createInvalidItemError(`key must be a string, not ${describeType(key)}.`);
  }
  const length = namespace.reduce((sum, label) => sum + label.length + 1, key.length);
  if (length <= MAX_ADDRESS_LENGTH) return;
  throw createInvalidItemError(
    `namespace and key have ${length} characters in total, and the maximum is ` +
      `${MAX_ADDRESS_LENGTH}. Replace the long part with a hash.`,
  );
}

function validateLabels(labels: readonly string[]): void {
  if (!Array.isArray(labels)) {
    throw new InvalidNamespaceError(
      `namespace must be an array of labels, not ${describeType(labels)}.`,
    );
  }
  for (const [index, label] of labels.entries()) {
    if (typeof label === "string" && label !== "" && !label.includes(".")) continue;
    const problem =
      typeof label !== "string" ? `is ${describeType(label)}` : label ? 'contains "."' : "is empty";
    throw new InvalidNamespaceError(
      `The namespace label at index ${index} ${problem}. A label must be a non-empty string without ".".`,
    );
  }
}

function createInvalidItemError(message: string): GraphValueError {
  return new GraphValueError("INVALID_ITEM", message);
}
