/** Derives a thread's pending interrupts and its status from a saved checkpoint. */
import { parseRecordKey } from "../../core/address.ts";
import { EMPTY_LIST } from "../../core/step/initial-state.ts";
import type { InterruptRecord, SavedCheckpoint, TaskRecord, ThreadStatus } from "../checkpoint.ts";

/** Returns the interrupts of one task that have no entry in `resumeValues`. */
export function getPendingInterrupts(
  record: TaskRecord | undefined,
  resumeValues = record?.resumeValues,
): readonly InterruptRecord[] {
  if (record?.status !== "interrupted") return EMPTY_LIST;
  return (record.interrupts ?? EMPTY_LIST).filter(
    ({ path }) => !resumeValues || !Object.hasOwn(resumeValues, path),
  );
}

/** Returns the pending interrupts of all tasks at `saved`, including those of their subgraphs. */
export function listPendingInterrupts(saved: SavedCheckpoint | undefined): InterruptRecord[] {
  return [...(saved?.records.values() ?? EMPTY_LIST)].flatMap((record) =>
    getPendingInterrupts(record),
  );
}

/** Whether the run stopped at a breakpoint of its own graph or of a subgraph. */
export function isAtBreakpoint({ checkpoint, records }: SavedCheckpoint): boolean {
  return checkpoint.breakpoint || records.values().some(isAtSubgraphBreakpoint);
}

/** Returns the status of a thread whose latest checkpoint is `saved` and whose lease is free. */
export function getIdleStatus(saved: SavedCheckpoint | undefined): ThreadStatus {
  if (saved === undefined) return "empty";
  if (saved.checkpoint.tasks.length === 0) return "done";
  const tasks = [...saved.records.values()].filter(({ key }) => !parseRecordKey(key)?.callPath);
  if (tasks.some(({ status }) => status === "failed" || status === "unrouted")) return "failed";
  // A task whose interrupts all have resume values is only unfinished.
  const isPaused = tasks.some(({ status }) => status === "interrupted")
    ? tasks.some((task) => isAtSubgraphBreakpoint(task) || getPendingInterrupts(task).length > 0)
    : saved.checkpoint.breakpoint;
  return isPaused ? "interrupted" : "pending";
}

function isAtSubgraphBreakpoint({ status, interrupts }: TaskRecord): boolean {
  return status === "interrupted" && !interrupts?.length;
}
