/** The routes that read, update and stream a thread's state. */
import { Hono } from "hono";
import { quote } from "../../core/errors/format.ts";
import { Overwrite } from "../../core/values/overwrite.ts";
import type { JsonObject } from "../../protocol/json.ts";
import { WIRE_STREAM_MODES } from "../../protocol/requests/run-requests.ts";
import {
  type CheckpointSelector,
  GetStateQuerySchema,
  GetStateSchema,
  HistoryQuerySchema,
  type HistoryRequest,
  HistorySchema,
  type StateRequest,
  ThreadStreamQuerySchema,
  UpdateStateSchema,
} from "../../protocol/requests/thread-requests.ts";
import { formatSseEvent, SSE_CONTENT_TYPE } from "../../protocol/sse.ts";
import { isValuesSelected, toWireCheckpoint, toWireState } from "../../protocol/state.ts";
import { applyEdit } from "../../protocol/state-edit.ts";
import { ApiError } from "../api-error.ts";
import { followThread } from "../events/follow-thread.ts";
import { getCursorAfterEpoch, type RunEvent } from "../events/run-event.ts";
import { RunEventFormatter } from "../events/run-event-formatter.ts";
import type { Graph } from "../graphs.ts";
import type { AppEnv, RequestContext } from "../http/context.ts";
import { sendJson, sendStream } from "../http/responses.ts";
import { findPathId, getLastEventId, validateBody, validateQuery } from "../http/validation.ts";
import { toUserConfigurable } from "../runs/run-request.ts";
import type { Services } from "../services.ts";
import type { ThreadRow } from "../tables/thread-table.ts";
import { getRequestThread } from "../threads/lifecycle.ts";
import { type CheckpointAddress, getThreadGraph, updateThreadState } from "../threads/state.ts";

export function createThreadStateRoutes(services: Services): Hono<AppEnv> {
  const { limits } = services;
  const app = new Hono<AppEnv>();

  app.get("/threads/:thread/state/:checkpoint?", validateQuery(GetStateQuerySchema, limits), (c) =>
    sendState(c, services, {
      ...c.req.valid("query"),
      checkpoint: undefined,
      checkpoint_id: findPathId(c, "checkpoint"),
    }),
  );
  app.post("/threads/:thread/state/checkpoint", validateBody(GetStateSchema, limits), (c) =>
    sendState(c, services, c.req.valid("json")),
  );

  app.get("/threads/:thread/history", validateQuery(HistoryQuerySchema, limits), (c) =>
    sendHistory(c, services, c.req.valid("query")),
  );
  app.post("/threads/:thread/history", validateBody(HistorySchema, limits), (c) =>
    sendHistory(c, services, c.req.valid("json")),
  );

  app.post("/threads/:thread/state", validateBody(UpdateStateSchema, limits), async (c) => {
    const body = c.req.valid("json");
    const thread = await getRequestThread(services, c);
    if (thread.status === "busy")
      throw ApiError.conflict(
        `Thread ${quote(thread.id)} has a run in progress. Wait for it, or cancel it.`,
      );
    const address = { ...toCheckpointAddress(thread, body), ...toUserConfigurable(c.get("user")) };
    const values =
      body.values && body.overwrite
        ? await toOverwrites(getThreadGraph(services, thread), address, body.values)
        : body.values;
    const config = await updateThreadState(services, thread, address, values, body.as_node);
    const checkpoint = toWireCheckpoint(config);
    return sendJson(c, { ...config, checkpoint, checkpoint_id: checkpoint.checkpoint_id });
  });

  app.get("/threads/:thread/stream", validateQuery(ThreadStreamQuerySchema, limits), async (c) => {
    const { id: threadId, owner, epoch, status } = await getRequestThread(services, c);
    const afterId = getLastEventId(c) ?? getCursorAfterEpoch(status === "busy" ? epoch - 1 : epoch);
    const formatEvent = createThreadEventFormatter(c.req.valid("query").stream_mode);
    return sendStream(c, services, {
      threadId,
      contentType: SSE_CONTENT_TYPE,
      generateChunks: (watcher) =>
        followThread(services, watcher, { threadId, owner, afterId, formatEvent }),
    });
  });

  return app;
}

/** The thread is always the one in the path, whatever `thread_id` the body's checkpoint has. */
function toCheckpointAddress(
  thread: ThreadRow,
  { checkpoint, checkpoint_id }: CheckpointSelector,
): CheckpointAddress {
  return {
    thread_id: thread.id,
    checkpoint_ns: checkpoint?.checkpoint_ns ?? "",
    checkpoint_id: checkpoint?.checkpoint_id ?? checkpoint_id,
  };
}

/** A thread that has no graph has no checkpoints either, so any graph can read it. */
function getGraphForReading(services: Services, thread: ThreadRow): Graph {
  const graph_id = thread.graph_id ?? services.graphs.names[0] ?? null;
  return getThreadGraph(services, { ...thread, graph_id });
}

async function sendState(
  c: RequestContext,
  services: Services,
  request: StateRequest,
): Promise<Response> {
  const { subgraphs, select } = request;
  const thread = await getRequestThread(services, c);
  const config = { configurable: toCheckpointAddress(thread, request) };
  const snapshot = await getGraphForReading(services, thread).getState(config, { subgraphs });
  return sendJson(c, toWireState(snapshot, { includeStacks: services.includeStacks, select }));
}

async function sendHistory(
  c: RequestContext,
  services: Services,
  request: HistoryRequest,
): Promise<Response> {
  const { limit, before, metadata, select } = request;
  const thread = await getRequestThread(services, c);
  const history = getGraphForReading(services, thread).getStateHistory(
    { configurable: toCheckpointAddress(thread, request) },
    {
      limit,
      before: before === undefined ? undefined : { configurable: { checkpoint_id: before } },
      filter: metadata,
      values: isValuesSelected(select),
    },
  );
  const options = { includeStacks: services.includeStacks, select };
  return sendJson(c, await Array.fromAsync(history, (snapshot) => toWireState(snapshot, options)));
}

/** Wraps each of `values` in an `Overwrite`, restoring the classes of the saved values. */
async function toOverwrites(
  graph: Graph,
  address: CheckpointAddress,
  values: JsonObject,
): Promise<JsonObject> {
  const { checkpoint_id, ...latestAddress } = address;
  // Only a read without `checkpoint_id` includes the writes of a paused step's finished tasks.
  const latest = await graph.getState({ configurable: latestAddress });
  const isHistorical = checkpoint_id && checkpoint_id !== latest.config.configurable.checkpoint_id;
  const snapshot = isHistorical ? await graph.getState({ configurable: address }) : latest;
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [
      key,
      new Overwrite(applyEdit(snapshot.values[key], value, [key])),
    ]),
  );
}

/** Each run's start and end are always sent. `modes` selects its other events, or only its states. */
function createThreadEventFormatter(modes: readonly string[]): (event: RunEvent) => string {
  const runFormatter = new RunEventFormatter(
    WIRE_STREAM_MODES.filter((mode) => mode !== "messages"),
    true,
  );
  return (event) => {
    const { id, name, runId, namespace, data } = event;
    if (name === "end")
      return formatSseEvent("metadata", JSON.stringify({ run_id: runId, status: "run_done" }), id);
    if (name === "metadata" || modes.includes("run_modes")) return runFormatter.format(event);
    const isStateUpdate =
      name === "values" && namespace.length === 0 && modes.includes("state_update");
    return isStateUpdate ? formatSseEvent("state_update", `{"values":${data}}`, id) : "";
  };
}
