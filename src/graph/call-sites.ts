import type { GraphDefinition } from "../core/plan/definition.ts";
import { isObject } from "../core/values/plain-object.ts";

let isRecording = false;

/** Makes builders record where each node and edge is added. Off by default: stack traces are slow. */
export function recordCallSites(isEnabled = true): void {
  isRecording = isEnabled;
}

export function captureCallSite(): Error | undefined {
  return isRecording ? new Error() : undefined;
}

const failedDefinitions = new WeakMap<object, GraphDefinition>();

export function recordFailedDefinition(error: unknown, definition: GraphDefinition): void {
  if (isObject(error)) failedDefinitions.set(error, definition);
}

/** Returns the definition whose `compile()` threw `error`, so that a diagram can show its errors. */
export function getFailedDefinition(error: unknown): GraphDefinition | undefined {
  return isObject(error) ? failedDefinitions.get(error) : undefined;
}
