import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { quote } from "../../core/errors/format.ts";
import { pickFields } from "../../protocol/json.ts";
import {
  CancelQuerySchema,
  CancelRunsSchema,
  CreateRunBatchSchema,
  type CreateRunBody,
  CreateRunSchema,
  JoinRunQuerySchema,
  ListRunsQuerySchema,
  type WireStreamMode,
} from "../../protocol/requests/run-requests.ts";
import { ApiError } from "../api-error.ts";
import { waitForOutcome } from "../events/follow-run.ts";
import { getCursorAfterEpoch } from "../events/run-event.ts";
import { RunEventFormatter } from "../events/run-event-formatter.ts";
import type { AppEnv, RequestContext } from "../http/context.ts";
import {
  findPathId,
  getLastEventId,
  getPathId,
  validateBody,
  validateQuery,
} from "../http/validation.ts";
import { enqueueRun, prepareSubmission } from "../runs/enqueue-run.ts";
import { cancelRuns } from "../runs/run-control.ts";
import type { RunRequest } from "../runs/run-request.ts";
import type { Services } from "../services.ts";
import type { RunRow } from "../tables/run-table.ts";
import type { ThreadRow } from "../tables/thread-table.ts";
import { ensureRequestThread, getRequestThread } from "../threads/lifecycle.ts";
import { getRunPath, sendRunEvents, sendRunResult, toWireRun } from "./run-responses.ts";

interface CreatedRun {
  readonly run: RunRow;
  /** The thread as it was before the run was inserted. */
  readonly thread: ThreadRow;
}

const DEFAULT_STREAM_MODES: WireStreamMode[] = ["values"];

export function createRunRoutes(services: Services): Hono<AppEnv> {
  const { runs, admission, watchers, limits } = services;
  const app = new Hono<AppEnv>();
  const validateRunBody = validateBody(CreateRunSchema, limits);
  const validateJoinQuery = validateQuery(JoinRunQuerySchema, limits);
  const validateCancelQuery = validateQuery(CancelQuerySchema, limits);

  app.on("ALL", ["/runs/crons/*", "/threads/:thread/runs/crons"], () => {
    throw ApiError.notSupported("Crons are not supported. Create the runs from a scheduler.");
  });

  // Without the thread prefix, a run is stateless.
  for (const prefix of ["/threads/:thread", ""]) {
    app.post(`${prefix}/runs`, validateRunBody, async (c) => {
      const { run } = await createRun(services, c, c.req.valid("json"));
      return c.json(toWireRun(run), 200, { "content-location": getRunPath(run) });
    });

    app.post(`${prefix}/runs/stream`, validateRunBody, async (c) => {
      const body = c.req.valid("json");
      const modes = body.stream_mode ?? DEFAULT_STREAM_MODES;
      const { run, thread } = await createRun(services, c, { ...body, stream_mode: modes });
      const options = {
        formatter: new RunEventFormatter(modes, body.stream_subgraphs ?? false),
        afterId: getCursorAfterEpoch(thread.epoch),
        isStartingNow: thread.status !== "busy" && run.due_at === 0,
      };
      return sendRunEvents(c, services, run, options, body.on_disconnect === "cancel");
    });

    app.post(`${prefix}/runs/wait`, validateRunBody, async (c) => {
      const body = c.req.valid("json");
      // No other client can be streaming a stateless run's thread, so it needs no events.
      const modes = body.stream_mode ?? (prefix ? DEFAULT_STREAM_MODES : []);
      const { run } = await createRun(services, c, { ...body, stream_mode: modes });
      return sendRunResult(c, services, run, body.on_disconnect === "cancel");
    });

    app.get(`${prefix}/runs/:run/stream`, validateJoinQuery, async (c) => {
      const { stream_mode, cancel_on_disconnect } = c.req.valid("query");
      const run = await getRequestRun(services, c);
      const request = JSON.parse(run.request) as RunRequest;
      const modes = stream_mode ?? request.stream_mode ?? DEFAULT_STREAM_MODES;
      const options = {
        formatter: new RunEventFormatter(modes, request.stream_subgraphs ?? false),
        afterId: getLastEventId(c) ?? 0,
        isStartingNow: false,
      };
      return sendRunEvents(c, services, run, options, cancel_on_disconnect);
    });
  }

  app.post("/runs/batch", validateBody(CreateRunBatchSchema, limits), async (c) => {
    // All runs are checked before any is stored, so that an invalid one starts none.
    const inserts = await Promise.all(
      c.req.valid("json").map((body) => prepareRun(services, c, body)),
    );
    const createdRuns = await admission.reserve(inserts.length, () =>
      Promise.all(inserts.map((insertRun) => insertRun())),
    );
    return c.json(createdRuns.map(({ run }) => toWireRun(run)));
  });

  app.post(
    "/runs/cancel",
    validateBody(CancelRunsSchema, limits),
    validateCancelQuery,
    async (c) => {
      const { thread_id, run_ids, status = "all" } = c.req.valid("json");
      const activeRuns = await runs.listActive(c.get("owner"), thread_id);
      const targets = activeRuns.filter(
        (run) =>
          (!run_ids || run_ids.includes(run.id)) && (status === "all" || status === run.status),
      );
      await cancelRuns(services, targets, c.req.valid("query").action);
      return c.body(null, 204);
    },
  );

  app.get("/threads/:thread/runs", validateQuery(ListRunsQuerySchema, limits), async (c) => {
    const { status, select, ...page } = c.req.valid("query");
    const thread = await getRequestThread(services, c);
    const rows = await runs.list(thread.id, status, page);
    return c.json(rows.map((run) => pickFields(toWireRun(run), select)));
  });

  app.get("/threads/:thread/runs/:run", async (c) =>
    c.json(toWireRun(await getRequestRun(services, c))),
  );

  app.get("/threads/:thread/runs/:run/join", validateJoinQuery, async (c) => {
    const run = await getRequestRun(services, c);
    return sendRunResult(c, services, run, c.req.valid("query").cancel_on_disconnect);
  });

  app.post("/threads/:thread/runs/:run/cancel", validateCancelQuery, async (c) => {
    const { action, reason, wait } = c.req.valid("query");
    const run = await getRequestRun(services, c);
    await cancelRuns(services, [run], action, reason);
    if (!wait) return c.body(null, 202);
    using watcher = watchers.watch(run.thread_id);
    for await (const _heartbeat of waitForOutcome(services, run.id, watcher));
    return c.body(null, watcher.isClosed ? 202 : 204);
  });

  app.delete("/threads/:thread/runs/:run", async (c) => {
    const run = await getRequestRun(services, c);
    if (run.outcome === null)
      throw ApiError.conflict(`Run ${quote(run.id)} has not ended. Cancel it first.`);
    await runs.delete(run.id);
    return c.body(null, 204);
  });

  return app;
}

/** Returns the run in the request's path. Throws a 404 unless its thread belongs to the caller. */
async function getRequestRun({ runs, threads }: Services, c: RequestContext): Promise<RunRow> {
  const runId = getPathId(c, "run");
  const threadId = findPathId(c, "thread");
  const run = await runs.get(runId);
  const matchesPath = run && (threadId === undefined || run.thread_id === threadId);
  if (matchesPath && (await threads.get(run.thread_id, c.get("owner")))) return run;
  throw ApiError.notFound("run", runId);
}

async function createRun(
  services: Services,
  c: RequestContext,
  body: CreateRunBody,
): Promise<CreatedRun> {
  return services.admission.reserve(1, await prepareRun(services, c, body));
}

/** Checks `body` without storing anything, and returns a function that inserts the run. */
async function prepareRun(
  services: Services,
  c: RequestContext,
  body: CreateRunBody,
): Promise<() => Promise<CreatedRun>> {
  const submission = await prepareSubmission(services, c.get("owner"), body);
  const { command, checkpoint_id } = submission.runArguments;
  const isStateless = c.req.param("thread") === undefined;
  if (isStateless && (command?.resume !== undefined || checkpoint_id !== undefined))
    throw ApiError.invalidRequest(
      "A stateless run cannot resume or fork. Create the run on a thread.",
    );
  const getThread = body.if_not_exists === "create" ? ensureRequestThread : getRequestThread;
  return async () => {
    const thread = await (isStateless
      ? createStatelessThread(services, c.get("owner"), body)
      : getThread(services, c));
    return { thread, run: await enqueueRun(services, c, thread, submission) };
  };
}

/** A stateless run gets a temporary thread, so that it survives a crash and can be joined. */
function createStatelessThread(
  { threads, limits }: Services,
  owner: string,
  body: CreateRunBody,
): Promise<ThreadRow> {
  const isUnlisted = body.on_completion !== "keep";
  const ttlMs = isUnlisted ? limits.eventLifetime : undefined;
  return threads.create({
    id: randomUUID(),
    owner,
    metadata: {},
    isUnlisted,
    ttlMs,
  }) as Promise<ThreadRow>;
}
