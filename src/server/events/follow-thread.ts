import { SSE_HEARTBEAT } from "../../protocol/sse.ts";
import type { Services } from "../services.ts";
import { parseOutcome, type RunRow } from "../tables/run-table.ts";
import { createTerminalEvents, getCursorAfterEpoch, type RunEvent } from "./run-event.ts";
import type { ThreadWatcher } from "./watchers.ts";

export interface FollowThreadOptions {
  readonly threadId: string;
  readonly owner: string;
  /** The id of the last event that the client received. By default the latest runs are replayed. */
  readonly afterId: number | undefined;
  /** Whether `formatEvent` also receives older events, with `isHistorical` set. */
  readonly includeHistorical?: boolean | undefined;
  /** Returns the SSE text of `event`, or `""` to skip it. */
  formatEvent(event: RunEvent, isHistorical: boolean): string;
  /** Returns the event to send in place of a run's evicted events. */
  createSubstituteEvent?(run: RunRow, eventId: number): Promise<RunEvent>;
}

/** Yields the events of all of a thread's runs until `watcher` closes. The thread need not exist. */
export async function* followThread(
  { threads, runs, cluster: { eventLog }, includeStacks }: Services,
  watcher: ThreadWatcher,
  options: FollowThreadOptions,
): AsyncGenerator<string, void> {
  const { threadId, owner, formatEvent } = options;
  yield SSE_HEARTBEAT;
  let thread = await threads.get(threadId, owner);
  const [newestRun] = thread ? await runs.list(threadId, undefined, { limit: 1, offset: 0 }) : [];
  // Clients attribute the first terminal event to their own run, so older runs are not replayed.
  const startCursor =
    options.afterId ??
    (newestRun ? getCursorAfterEpoch(await runs.getPrecedingEpoch(newestRun)) : 0);
  let cursor = options.includeHistorical ? 0 : startCursor;
  /** The run whose terminal events the client has not received yet. */
  let openRunId = newestRun?.id;
  let shouldPoll = true;
  while (!watcher.isClosed) {
    let events = await eventLog.read(threadId, cursor);
    // Ownership is checked after the read, because another user can reuse a deleted thread's id.
    if (events.length > 0 && (owner !== "" || !thread)) {
      const previousThread = thread;
      thread = await threads.get(threadId, owner);
      if (previousThread && previousThread.created_at !== thread?.created_at) return;
      // The events belong to another user, or to a thread that another process has deleted.
      if (!thread) events = [];
    }
    let text = "";
    for (const event of events) {
      cursor = event.id;
      if (event.id > startCursor && event.name === "metadata") openRunId = event.runId;
      else if (event.name === "end" && event.runId === openRunId) openRunId = undefined;
      text += formatEvent(event, event.id <= startCursor);
    }
    if (text) yield text;
    if (events.length > 0) continue;
    if (shouldPoll && openRunId !== undefined) {
      const run = await runs.get(openRunId);
      const outcome = parseOutcome(run);
      if (outcome && (await eventLog.read(threadId, cursor)).length > 0) continue;
      if (outcome) openRunId = undefined;
      // The run has ended, but the log does not have its terminal events.
      if (run && outcome?.lastEventId !== undefined) {
        const { lastEventId } = outcome;
        const substitute =
          cursor < lastEventId
            ? await options.createSubstituteEvent?.(run, lastEventId)
            : undefined;
        const missingEvents = [
          ...(substitute ? [substitute] : []),
          ...createTerminalEvents(run, outcome, includeStacks),
        ].filter(({ id }) => id > cursor);
        cursor = missingEvents.at(-1)?.id ?? cursor;
        yield missingEvents.map((event) => formatEvent(event, false)).join("") || SSE_HEARTBEAT;
      }
    }
    shouldPoll = (await watcher.wait()) === "poll";
    if (shouldPoll) yield SSE_HEARTBEAT;
  }
}
