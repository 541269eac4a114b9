/**
 * LangGraph stores a `task()` result under a hash of the task's name, so the translation can find
 * only the results of registered names.
 */

/** Bounds the memory of a program that generates task names from data. */
const MAX_TASK_NAMES = 1000;

const taskNames = new Set<string>();

export function registerTaskName(name: string): void {
  if (taskNames.size < MAX_TASK_NAMES) taskNames.add(name);
}

export function getTaskNames(): ReadonlySet<string> {
  return taskNames;
}
