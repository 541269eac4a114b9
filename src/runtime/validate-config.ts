import { splitNodePath } from "../core/address.ts";
import { describeType, quote, quoteList, suggestName } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import type { Plan } from "../core/plan/plan.ts";
import type { PlainObject } from "../core/values/plain-object.ts";
import type { RunOptions } from "./run-options.ts";

/** Throws for options that would otherwise be ignored or would hang the run. */
export function validateConfig(plan: Plan, config: RunOptions): void {
  const { recursionLimit, maxConcurrency, interruptBefore, interruptAfter } = config;
  if (recursionLimit !== undefined) validateNumber("recursionLimit", recursionLimit, 1);
  if (maxConcurrency !== undefined) validateNumber("maxConcurrency", maxConcurrency, 1);
  for (const option of ["outputKeys", "encoding"]) {
    if ((config as PlainObject)[option]) {
      throw createInvalidConfigError(`The option ${option} is unsupported. Remove it.`);
    }
  }
  if (interruptBefore) validateBreakpoints(plan, "interruptBefore", interruptBefore);
  if (interruptAfter) validateBreakpoints(plan, "interruptAfter", interruptAfter);
}

export function validateNumber(option: string, value: unknown, minimum: number): void {
  if (typeof value === "number" && value >= minimum) return;
  throw createInvalidConfigError(`${option} must be a number, and at least ${minimum}.`);
}

export function validateChoice(option: string, value: unknown, choices: readonly string[]): void {
  if (choices.includes(value as string)) return;
  const actual = typeof value === "string" ? quote(value) : describeType(value);
  throw createInvalidConfigError(
    `${option} cannot be ${actual}. Choose from ${quoteList(choices)}.`,
  );
}

function validateBreakpoints(plan: Plan, option: string, nodePaths: unknown): void {
  if (nodePaths === "*") return;
  if (!Array.isArray(nodePaths)) {
    throw createInvalidConfigError(`${option} must be an array of node names, or "*".`);
  }
  for (const nodePath of nodePaths) {
    const [name = ""] = splitNodePath(String(nodePath));
    if (plan.nodes.has(name)) continue;
    const hint = suggestName(name, plan.definition.nodes.keys(), "nodes");
    throw createInvalidConfigError(`${option} names ${quote(name)}, which is not a node. ${hint}`);
  }
}

function createInvalidConfigError(message: string): GraphValueError {
  return new GraphValueError("INVALID_CONFIG", message);
}
