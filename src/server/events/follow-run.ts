import { formatSseEvent, SSE_HEARTBEAT } from "../../protocol/sse.ts";
import type { Services } from "../services.ts";
import { parseOutcome, type RunOutcome, type RunRow } from "../tables/run-table.ts";
import { createTerminalEvents, isFirstEventOfAttempt } from "./run-event.ts";
import type { RunEventFormatter } from "./run-event-formatter.ts";
import type { ThreadWatcher } from "./watchers.ts";

export interface FollowRunOptions {
  readonly formatter: RunEventFormatter;
  /** The id of the last event that the client received. */
  readonly afterId: number;
  /** Whether the run is about to emit events, which makes the initial heartbeat unnecessary. */
  readonly isStartingNow: boolean;
}

/** Yields a run's retained events and then its live events as SSE text, through its `end` event. */
export async function* followRun(
  { runs, cluster, watchers, includeStacks }: Services,
  run: RunRow,
  watcher: ThreadWatcher,
  { formatter, afterId, isStartingNow }: FollowRunOptions,
): AsyncGenerator<string, void> {
  const gapText = formatSseEvent("gap", JSON.stringify({ run_id: run.id }));
  // `cursor` also advances over other runs' events. `lastRunEventId` tracks only this run's.
  let cursor = afterId;
  let lastRunEventId = afterId;
  let outcome = parseOutcome(run);
  let shouldPoll = false;
  if (!isStartingNow) yield SSE_HEARTBEAT;
  for (;;) {
    const events = await cluster.eventLog.read(run.thread_id, cursor);
    let text = "";
    for (const event of events) {
      cursor = event.id;
      if (event.runId !== run.id) continue;
      if (event.id !== lastRunEventId + 1 && !isFirstEventOfAttempt(event.id)) text += gapText;
      lastRunEventId = event.id;
      text += formatter.format(event);
      if (event.name === "end") return yield text;
    }
    if (text) yield text;
    // During a shutdown the client is still connected, so it receives the remaining events.
    if (watcher.isClosed && (events.length === 0 || !watchers.isClosed)) return;
    if (events.length > 0) continue;
    if (outcome) {
      // The run has ended, but the log does not have its `end` event.
      const hasGap = lastRunEventId < (outcome.lastEventId ?? 0);
      const terminalText = createTerminalEvents(run, outcome, includeStacks)
        .filter(({ id }) => id === 0 || id > lastRunEventId)
        .map((event) => formatter.format(event))
        .join("");
      return yield hasGap ? gapText + terminalText : terminalText;
    }
    if (shouldPoll) {
      outcome = await runs.getOutcome(run.id);
      if (!outcome) yield SSE_HEARTBEAT;
      shouldPoll = false;
    } else shouldPoll = (await watcher.wait()) === "poll";
  }
}

/**
 * Returns the run's outcome, or `undefined` if `watcher` closes first. Meanwhile it yields newlines
 * as heartbeats, which are valid before a JSON value.
 */
export async function* waitForOutcome(
  { runs }: Services,
  runId: string,
  watcher: ThreadWatcher,
): AsyncGenerator<string, RunOutcome | undefined> {
  for (let isFirstPoll = true; !watcher.isClosed; isFirstPoll = false) {
    const outcome = await runs.getOutcome(runId);
    if (outcome) return outcome;
    if (!isFirstPoll) yield "\n";
    while ((await watcher.wait()) === "events");
  }
  return undefined;
}
