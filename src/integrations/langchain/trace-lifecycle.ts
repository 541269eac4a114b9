/** Ends LangChain's traced runs. A node's trace stays open until its routers, its children, end. */
import type { CallbackManagerForChainRun } from "@langchain/core/callbacks/manager";
import { cloneMutable } from "../../core/values/immutable.ts";
import { isPlainObject } from "../../core/values/plain-object.ts";
import type { InvocationView, RunView, TaskView } from "../../runtime/hooks.ts";

/** A run in LangChain's callback system. */
export type Trace = CallbackManagerForChainRun;

/** A node that has returned, and whose routers have not all run. */
interface UnroutedNode {
  readonly trace: Trace;
  readonly output: Record<string, unknown>;
  pendingRouterCount: number;
}

const unroutedNodesByRun = new WeakMap<RunView, Map<TaskView, UnroutedNode>>();

export function getUnroutedNode(task: TaskView): UnroutedNode | undefined {
  return unroutedNodesByRun.get(task.run)?.get(task);
}

/** Copies `value`, which a handler may read much later, and wraps a non-object as `{ [key]: value }`. */
export function toChainValues(value: unknown, key: "input" | "output"): Record<string, unknown> {
  const copy = cloneMutable(value);
  return isPlainObject(copy) ? copy : { [key]: copy };
}

async function runAndEndTraceOnError(trace: Trace, action: () => unknown): Promise<unknown> {
  try {
    return await action();
  } catch (error) {
    await trace.handleChainError(error);
    throw error;
  }
}

/** Runs `action`, and ends `trace` with its result or its error. */
export async function runAndEndTrace(trace: Trace, action: () => unknown): Promise<unknown> {
  const output = await runAndEndTraceOnError(trace, action);
  await trace.handleChainEnd(toChainValues(output, "output"));
  return output;
}

/** Runs a node's `action`. If the node has routers, `trace` is left open for `traceRouter`. */
export async function traceNode(
  { task, config }: InvocationView,
  trace: Trace,
  action: () => unknown,
): Promise<unknown> {
  const { run, node } = task;
  const routers = run.graph.definition.routers.filter(({ source }) => source === node);
  if (routers.length === 0) return runAndEndTrace(trace, action);
  const result = await runAndEndTraceOnError(trace, action);
  const output = toChainValues(result, "output");
  // An attempt that timed out or was aborted is never routed.
  if (config.signal.aborted) await trace.handleChainEnd(output);
  else {
    const unroutedNodes = unroutedNodesByRun.getOrInsertComputed(run, () => new Map());
    unroutedNodes.set(task, { trace, output, pendingRouterCount: routers.length });
  }
  return result;
}

/** Runs a router's `action`, and ends the trace of `node` if it fails or is the last router. */
export async function traceRouter(
  task: TaskView,
  node: UnroutedNode,
  action: () => unknown,
): Promise<unknown> {
  const unroutedNodes = unroutedNodesByRun.get(task.run);
  unroutedNodes?.delete(task);
  const result = await runAndEndTraceOnError(node.trace, action);
  if (--node.pendingRouterCount > 0) unroutedNodes?.set(task, node);
  else await node.trace.handleChainEnd(node.output);
  return result;
}

/** For a node whose routers will not run, after an invalid update or a Command to the parent graph. */
export async function endUnroutedNode(task: TaskView): Promise<void> {
  const node = getUnroutedNode(task);
  unroutedNodesByRun.get(task.run)?.delete(task);
  await node?.trace.handleChainEnd(node.output);
}

export async function endUnroutedNodes(run: RunView): Promise<void> {
  for (const task of unroutedNodesByRun.get(run)?.keys() ?? []) await endUnroutedNode(task);
}
