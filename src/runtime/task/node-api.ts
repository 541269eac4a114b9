/** The functions by which user code reaches the running node without receiving its config. */
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { contextStorage } from "../async-context.ts";
import type { BaseStore } from "../base-store.ts";
import type { InvocationFrame } from "../run.ts";
import type { RunConfig } from "../run-config.ts";
import type { InterruptOptions, NodeConfig } from "../run-options.ts";
import { getConfigInvocation } from "./node-config.ts";
import { raiseInterrupt } from "./raise-interrupt.ts";

/** Returns the invocation in the current async context. */
export function getCurrentInvocation(): InvocationFrame | undefined {
  return contextStorage.getStore() as InvocationFrame | undefined;
}

/** Returns the invocation of `config`, or else the one in the current async context. */
export function findInvocation(config?: RunConfig): InvocationFrame | undefined {
  return getConfigInvocation(config) ?? getCurrentInvocation();
}

/** As `findInvocation`, but throws an error that names `callerName` if none is active. */
export function requireInvocation(callerName: string, config?: RunConfig): InvocationFrame {
  const invocation = findInvocation(config);
  if (invocation?.isActive) return invocation;
  throw createOutsideNodeError(callerName, invocation);
}

export function createOutsideNodeError(
  callerName: string,
  endedInvocation: InvocationFrame | undefined,
): GraphValueError {
  const timing = endedInvocation ? "after its node had returned" : "outside a running node";
  return new GraphValueError(
    "OUTSIDE_NODE",
    `${callerName} was called ${timing}. Call it from a node, and await the code that calls it. ` +
      "In a browser, use the node's config (its second argument) after the first await.",
  );
}

/**
 * Pauses the run with `value`. `Command({ resume })` runs the node again from its start, and this
 * call then returns the resume value. Wrap earlier side effects in `task()`, so they do not repeat.
 */
// biome-ignore lint/suspicious/noExplicitAny: only the caller knows the resume value's type.
export function interrupt<Value = unknown, ResumeValue = any>(
  value: Value,
  options?: InterruptOptions<ResumeValue>,
): ResumeValue {
  return raiseInterrupt(requireInvocation("interrupt()"), value, options) as ResumeValue;
}

/** Returns the running node's config. Outside a node it returns `undefined`, despite its type. */
export function getConfig(): NodeConfig {
  return getCurrentInvocation()?.config as NodeConfig;
}

/** Returns the running node's `config.writer`, or `undefined` outside a node. */
export function getWriter(config?: RunConfig): NodeConfig["writer"] | undefined {
  return findInvocation(config)?.config.writer;
}

/** Sends `chunk` to the `custom` stream of the running node. */
export function writer(chunk: unknown): void {
  requireInvocation("writer()").emit("custom", chunk);
}

/** Returns the long-term store of the running node's graph. */
export function getStore(config?: RunConfig): BaseStore | undefined {
  return config?.store ?? requireInvocation("getStore()", config).config.store;
}

/** Returns the running node's input: the state, or its Send's argument. */
export function getCurrentTaskInput<Input = unknown>(config?: RunConfig): Input {
  let invocation = requireInvocation("getCurrentTaskInput()", config);
  while (invocation.hidden && invocation.parent) invocation = invocation.parent;
  return invocation.input as Input;
}
