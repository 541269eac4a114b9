/** The status and timing of a step's tasks. */
import type { WireTask } from "../../../src/protocol/wire-types.ts";
import type { Step } from "./steps.ts";

/** In order of precedence: a step has the first status that any of its tasks has. */
const STATUSES = ["running", "failed", "interrupted", "paused", "handled", "done"] as const;

/** A `paused` task has not started. A `handled` task failed, and an error handler took over. */
export type Status = (typeof STATUSES)[number];

export function getTaskStatus(
  task: WireTask,
  { before, after }: Pick<Step, "before" | "after">,
  isStepRunning: boolean,
): Status {
  if (after) return task.failure ? "handled" : "done";
  if (task.interrupts.length > 0) return "interrupted";
  if (task.failure) return isStepRunning ? "running" : "failed";
  // A task that paused also has a duration, so `next` decides. `next` lists nodes, though, and
  // cannot distinguish the Sends to one node.
  const isSend = task.path[0] === "__pregel_push" && !task.checkpoint;
  if (task.duration !== undefined && (isSend || !before?.next.includes(task.name))) return "done";
  return isStepRunning ? "running" : "paused";
}

export function getStepStatus(step: Step, isRunning: boolean): Status {
  if (isRunning) return "running";
  const taskStatuses = new Set(step.tasks.map((task) => getTaskStatus(task, step, false)));
  const status = STATUSES.find((status) => taskStatuses.has(status)) ?? "done";
  return status === "done" && !step.after ? "paused" : status;
}

export interface TaskSpan {
  readonly task: WireTask;
  /** Relative to the start of the step. */
  readonly startMs: number;
  readonly durationMs: number;
}

/**
 * Returns a span for each of `tasks`, and their total extent. Intervals in which no task ran are
 * removed, because a resumed task can start days after its siblings.
 */
export function getTaskSpans(tasks: readonly WireTask[]): { spans: TaskSpan[]; totalMs: number } {
  const spans = tasks.map((task) => ({
    task,
    startMs: Date.parse(task.started_at ?? "") || 0,
    durationMs: task.duration ?? 0,
  }));
  let originMs = 0;
  let totalMs = 0;
  for (const span of spans.toSorted((a, b) => a.startMs - b.startMs)) {
    originMs = Math.max(originMs, span.startMs - totalMs);
    span.startMs -= originMs;
    totalMs = Math.max(totalMs, span.startMs + span.durationMs);
  }
  return { spans, totalMs };
}
