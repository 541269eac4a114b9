/** Decides where an attempt starts, so that a run's input is applied exactly once across crashes. */
import { EdgewiseError } from "../../core/errors/edgewise-error.ts";
import { quote } from "../../core/errors/format.ts";
import type { SavedCheckpoint } from "../../runtime/checkpoint.ts";
import type { ThreadAccess } from "../../runtime/persistence-port.ts";
import { isAtBreakpoint, listPendingInterrupts } from "../../runtime/thread/thread-status.ts";
import type { Services } from "../services.ts";
import type { QueuedRun } from "../tables/run-queue.ts";
import { getResumedInterruptIds, type RunRequest, toCommand } from "./run-request.ts";

/** The arguments with which an attempt invokes the graph. */
export interface StartPoint {
  readonly input: unknown;
  readonly checkpointId?: string | undefined;
}

const CONTINUE_FROM_HEAD: StartPoint = { input: null };

/**
 * Returns `"paused"` if an earlier attempt had reached a breakpoint, which invoking the graph again
 * would skip. Throws if the run has reached `maxCrashes`.
 */
export async function findStartPoint(
  { runQueue, limits }: Services,
  run: QueuedRun,
  request: RunRequest,
  thread: Pick<ThreadAccess, "read">,
): Promise<StartPoint | "paused"> {
  if (run.attempts === 1) return getInitialStartPoint(request);
  const head = await thread.read("");
  const hasStarted = head !== undefined && isCreatedByRun(head, run);
  if (hasStarted && head.checkpoint.id !== run.head)
    await runQueue.recordProgress(run, head.checkpoint.id);
  else if (run.crashes >= limits.maxCrashes) {
    throw new EdgewiseError(
      "RUN_KEEPS_CRASHING",
      `Run ${quote(run.id)} failed: its worker crashed ${run.crashes} times in one step (maxCrashes = ${limits.maxCrashes}). Look for a node that exits, runs out of memory or blocks the event loop.`,
    );
  }
  if (hasStarted) return continueFrom(head);
  // A fork inside an unfinished subgraph creates no checkpoint in the root namespace.
  const subgraphHead = request.checkpoint_ns ? await thread.read(request.checkpoint_ns) : undefined;
  if (subgraphHead && isCreatedByRun(subgraphHead, run)) return continueFrom(subgraphHead);
  return head && hasSavedResumeValues(head, request)
    ? CONTINUE_FROM_HEAD
    : getInitialStartPoint(request);
}

function getInitialStartPoint({ input, command, checkpoint_id }: RunRequest): StartPoint {
  return { input: command ? toCommand(command) : input, checkpointId: checkpoint_id };
}

function continueFrom(head: SavedCheckpoint): StartPoint | "paused" {
  return isAtBreakpoint(head) ? "paused" : CONTINUE_FROM_HEAD;
}

function isCreatedByRun({ checkpoint }: SavedCheckpoint, run: QueuedRun): boolean {
  return checkpoint.origin.metadata.run_id === run.id;
}

/** A resume creates no checkpoint. Its values are saved in the interrupted tasks' records. */
function hasSavedResumeValues(head: SavedCheckpoint, request: RunRequest): boolean {
  const resumedIds = getResumedInterruptIds(request.command);
  const headId = head.checkpoint.id;
  if (resumedIds.length === 0 || (request.checkpoint_id ?? headId) !== headId) return false;
  if (listPendingInterrupts(head).some(({ id }) => resumedIds.includes(id))) return false;
  return head.records.values().some(({ resumeValues }) => resumeValues !== undefined);
}
