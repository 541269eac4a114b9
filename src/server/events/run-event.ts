import { redactStack } from "../../protocol/failure.ts";
import type { RunOutcome, RunRow } from "../tables/run-table.ts";

/** One serialized event of a run. On Postgres it is stored as JSON, so its keys must not change. */
export interface RunEvent {
  /** Increases within a thread, and is consecutive within one attempt of a run. */
  readonly id: number;
  readonly runId: string;
  /** Whether the event is for run streams, for the thread protocol, or for both. */
  readonly audience: "run" | "thread" | "both";
  /** The stream mode, or the thread protocol's method. */
  readonly name: string;
  readonly namespace: readonly string[];
  readonly node?: string | undefined;
  /** In Unix milliseconds. */
  readonly time: number;
  /** JSON text. */
  readonly data: string;
}

/** Retains each thread's recent events, and notifies the thread's watchers of new ones. */
export interface EventLog {
  /** Never blocks. If a size limit is exceeded, the oldest events are evicted. */
  append(threadId: string, event: RunEvent): void;
  /** Resolves once the thread's appended events are readable. */
  flush(threadId: string): Promise<void> | undefined;
  /** Returns the next batch of retained events with an id above `afterId`. */
  read(threadId: string, afterId: number): readonly RunEvent[] | Promise<readonly RunEvent[]>;
  clear(threadId: string): Promise<void> | undefined;
  /** Evicts the events that were created before `cutoffTime`. */
  expire(cutoffTime: number): Promise<void> | undefined;
}

/**
 * Each attempt takes the next epoch of its thread, and numbers its events within that epoch's range.
 * Ids therefore stay ordered across crashes and takeovers without a shared counter or a clock.
 */
const EVENT_IDS_PER_EPOCH = 100_000_000;

export function getFirstEventId(epoch: number): number {
  return epoch * EVENT_IDS_PER_EPOCH;
}

/** Returns a cursor that is after all events of `epoch`, and before those of any later attempt. */
export function getCursorAfterEpoch(epoch: number): number {
  return getFirstEventId(epoch + 1) - 1;
}

export function getEventEpoch(eventId: number): number {
  return Math.floor(eventId / EVENT_IDS_PER_EPOCH);
}

export function isFirstEventOfAttempt(eventId: number): boolean {
  return eventId % EVENT_IDS_PER_EPOCH === 0;
}

/**
 * Returns the events that end a run's streams. They depend only on `outcome`, so a reader can
 * recreate them with the same ids after eviction. If the run never started, their ids are 0.
 */
export function createTerminalEvents(
  run: Pick<RunRow, "id" | "graph_id">,
  outcome: RunOutcome,
  includeStacks: boolean,
): RunEvent[] {
  const { status, failure, lastEventId } = outcome;
  const events: RunEvent[] = [];
  const addEvent = (audience: RunEvent["audience"], name: string, payload: object): void => {
    const id = lastEventId === undefined ? 0 : lastEventId + events.length + 1;
    const data = JSON.stringify(payload);
    events.push({ id, runId: run.id, audience, name, namespace: [], time: Date.now(), data });
  };
  if (lastEventId !== undefined)
    addEvent("thread", "lifecycle", { ...toLifecycleData(outcome), graph_name: run.graph_id });
  if (failure) addEvent("run", "error", redactStack(failure, includeStacks));
  addEvent("run", "end", { run_id: run.id, status });
  return events;
}

function toLifecycleData({ status, paused, failure }: RunOutcome): object {
  if (!failure) return { event: status === "success" && !paused ? "completed" : "interrupted" };
  const { message, pending_ids } = failure;
  // `reason` makes clients show again the interrupts that they hid when they sent a resume value.
  return {
    event: "failed",
    error: message,
    reason: pending_ids && "unknown_interrupt",
    pending_ids,
  };
}
