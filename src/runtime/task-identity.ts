import { appendNamespaceLevel, formatStableKey, getStableKeyNode } from "../core/address.ts";
import type { Task } from "../core/step/execution-state.ts";
import type { Checkpoint } from "./checkpoint.ts";
import { deriveId } from "./ids.ts";

/** A task that is carried over from an earlier checkpoint keeps its id, and so its saved work. */
export function getTaskId(checkpointId: string, task: Task, index: number): string {
  return task.identity?.id ?? deriveId(checkpointId, index);
}

/** Identifies a task within its run. Unlike the task's id, this key is the same in a fork. */
export function getTaskStableKey(checkpointStep: number, task: Task, index: number): string {
  return task.identity?.stableKey ?? formatStableKey(checkpointStep + 1, index, task.node);
}

/**
 * Returns the label of the namespaces of `task`'s subgraphs. Renaming the node does not change it.
 */
export function getTaskLabel(task: Task): string {
  return (task.identity && getStableKeyNode(task.identity.stableKey)) ?? task.node;
}

/**
 * Returns the namespace of a graph that `task` invokes. `id` is that of the task or of a call in
 * it.
 */
export function getChildNamespace(namespace: string, task: Task, id: string): string {
  return appendNamespaceLevel(namespace, getTaskLabel(task), id);
}

/** Returns `task` with an explicit `identity`, so that a later checkpoint can carry it over. */
export function pinTaskIdentity(
  checkpoint: Pick<Checkpoint, "id" | "step">,
  task: Task,
  index: number,
): Task {
  const id = getTaskId(checkpoint.id, task, index);
  return { ...task, identity: { id, stableKey: getTaskStableKey(checkpoint.step, task, index) } };
}

/** Returns LangGraph's `path` for `tasks[index]`, which clients and tracers read. */
export function getTaskPath(tasks: readonly Task[], index: number): (string | number | boolean)[] {
  const task = tasks[index] as Task;
  if (!task.send) return ["__pregel_pull", task.node];
  return ["__pregel_push", index - tasks.findIndex(({ send }) => send), false];
}

/** Returns LangGraph's `triggers` for a task of `node`. */
export function getTaskTriggers(node: string, isSend: boolean): string[] {
  return [isSend ? "__pregel_push" : `branch:to:${node}`];
}
