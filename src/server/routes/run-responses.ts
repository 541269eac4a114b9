/** The responses that describe a run, stream its events or wait for its result. */
import { redactStack } from "../../protocol/failure.ts";
import { type JsonObject, stringifyWireJson } from "../../protocol/json.ts";
import { SSE_CONTENT_TYPE } from "../../protocol/sse.ts";
import { type FollowRunOptions, followRun, waitForOutcome } from "../events/follow-run.ts";
import type { RequestContext } from "../http/context.ts";
import { sendStream } from "../http/responses.ts";
import { getErrorLogFields } from "../log.ts";
import { cancelRuns } from "../runs/run-control.ts";
import type { RunRequest } from "../runs/run-request.ts";
import type { Services } from "../services.ts";
import type { RunOutcome, RunRow } from "../tables/run-table.ts";

export function getRunPath({ id, thread_id }: RunRow): string {
  return `/threads/${encodeURIComponent(thread_id)}/runs/${id}`;
}

export function toWireRun(run: RunRow): JsonObject {
  const { user: _user, trace: _trace, metadata, ...kwargs } = JSON.parse(run.request) as RunRequest;
  return {
    run_id: run.id,
    thread_id: run.thread_id,
    assistant_id: run.assistant_id,
    status: run.status,
    metadata,
    kwargs,
    multitask_strategy: run.strategy,
    cancel_reason: run.cancel_reason,
    created_at: new Date(run.created_at).toISOString(),
    updated_at: new Date(run.updated_at).toISOString(),
  };
}

export function sendRunEvents(
  c: RequestContext,
  services: Services,
  run: RunRow,
  options: FollowRunOptions,
  cancelOnDisconnect: boolean,
): Response {
  c.header("content-location", getRunPath(run));
  // The SDK reconnects automatically to the URL in `Location`.
  c.header("location", `${getRunPath(run)}/stream`);
  return sendStream(c, services, {
    threadId: run.thread_id,
    contentType: SSE_CONTENT_TYPE,
    generateChunks: (watcher) => followRun(services, run, watcher, options),
    onDisconnect: cancelOnDisconnect ? () => cancelInBackground(services, run) : undefined,
  });
}

/** Sends the run's final state as JSON, after heartbeats that prevent idle timeouts. */
export function sendRunResult(
  c: RequestContext,
  services: Services,
  run: RunRow,
  cancelOnDisconnect: boolean,
): Response {
  c.header("content-location", getRunPath(run));
  return sendStream(c, services, {
    threadId: run.thread_id,
    contentType: "application/json",
    async *generateChunks(watcher) {
      const outcome = yield* waitForOutcome(services, run.id, watcher);
      yield stringifyWireJson(await readResult(services, c.get("owner"), run, outcome));
    },
    onDisconnect: cancelOnDisconnect ? () => cancelInBackground(services, run) : undefined,
  });
}

/** `outcome` is `undefined` if the wait ended before the run did. */
async function readResult(
  { graphs, threads, includeStacks }: Services,
  owner: string,
  run: RunRow,
  outcome: RunOutcome | undefined,
): Promise<object> {
  if (!outcome) {
    const message = `The server is stopping. The run will continue: join it at ${getRunPath(run)}/join.`;
    return { __error__: { error: "ServerStopping", message } };
  }
  if (outcome.failure) return { __error__: redactStack(outcome.failure, includeStacks) };
  // The thread may have been deleted during the wait, and its id reused by another user.
  if (!(await threads.get(run.thread_id, owner)))
    return { __error__: { error: "ThreadDeleted", message: "The run's thread was deleted." } };
  const configurable = { thread_id: run.thread_id, checkpoint_id: outcome.checkpointId };
  const { values, interrupts } = await graphs.get(run.graph_id).getState({ configurable });
  return outcome.paused ? { ...values, __interrupt__: interrupts } : values;
}

function cancelInBackground(services: Services, run: RunRow): void {
  cancelRuns(services, [run], "interrupt").catch((error) => {
    const fields = { run_id: run.id, ...getErrorLogFields(error) };
    services.log({ level: "warn", event: "cancel.failed", ...fields });
  });
}
