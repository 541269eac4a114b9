/** The routes of LangGraph's thread protocol: commands, and a subscription to a thread's events. */
import { Hono } from "hono";
import { hasTaskId, joinNamespace } from "../../core/address.ts";
import { quote, quoteList } from "../../core/errors/format.ts";
import {
  matchesChannel,
  matchesNamespace,
  type Subscription,
} from "../../protocol/events/subscription.ts";
import { type JsonObject, pickFields, stringifyWireJson } from "../../protocol/json.ts";
import type { RequestSchema } from "../../protocol/requests/field-schemas.ts";
import { CreateRunSchema } from "../../protocol/requests/run-requests.ts";
import {
  CommandEnvelopeSchema,
  ForkParamsSchema,
  GetStateParamsSchema,
  ListCheckpointsParamsSchema,
  ProtocolCommandSchema,
  RespondParamsSchema,
  SubscribeSchema,
} from "../../protocol/requests/thread-protocol-requests.ts";
import { formatSseEvent, SSE_CONTENT_TYPE } from "../../protocol/sse.ts";
import { isResumeMap } from "../../runtime/thread/resume-values.ts";
import { ApiError } from "../api-error.ts";
import { type FollowThreadOptions, followThread } from "../events/follow-thread.ts";
import { getCursorAfterEpoch, type RunEvent } from "../events/run-event.ts";
import type { AppEnv, RequestContext } from "../http/context.ts";
import { sendJson, sendStream } from "../http/responses.ts";
import { getPathId, parseBodyPart, validateBody } from "../http/validation.ts";
import { enqueueRun, prepareSubmission } from "../runs/enqueue-run.ts";
import type { Services } from "../services.ts";
import type { RunRow } from "../tables/run-table.ts";
import type { ThreadRow } from "../tables/thread-table.ts";
import { ensureRequestThread, getRequestThread } from "../threads/lifecycle.ts";
import { getThreadGraph } from "../threads/state.ts";

interface CommandResult {
  readonly result: JsonObject;
  /** Events with a `seq` up to this value precede the command's effect. */
  readonly meta?: { readonly applied_through_seq: number };
}

type CommandHandler = (
  services: Services,
  c: RequestContext,
  params: JsonObject,
) => Promise<CommandResult>;

const COMMAND_HANDLERS = new Map<string, CommandHandler>([
  ["run.start", startRun],
  ["input.respond", resumeInterrupts],
  ["state.get", getState],
  ["state.listCheckpoints", listCheckpoints],
  ["state.fork", forkThread],
]);

const PROTOCOL_ERROR_CODES: Readonly<Record<string, string>> = {
  NOT_SUPPORTED: "not_supported",
  INVALID_RESUME: "no_such_interrupt",
};

export function createThreadProtocolRoutes(services: Services): Hono<AppEnv> {
  const { limits } = services;
  const app = new Hono<AppEnv>();

  app.post("/threads/:thread/commands", validateBody(CommandEnvelopeSchema, limits), async (c) => {
    const { id = null, ...command } = c.req.valid("json");
    try {
      const { method, params } = parseBodyPart(ProtocolCommandSchema, command, limits);
      const handleCommand = COMMAND_HANDLERS.get(method);
      if (!handleCommand) {
        throw ApiError.notSupported(
          `The command ${quote(method)} is not supported. The commands are ${quoteList([...COMMAND_HANDLERS.keys()])}.`,
        );
      }
      return sendJson(c, { type: "success", id, ...(await handleCommand(services, c, params)) });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const { code, message, status } = error;
      const protocolCode = PROTOCOL_ERROR_CODES[code] ?? "invalid_argument";
      return c.json({ type: "error", id, error: protocolCode, message, code }, status);
    }
  });

  app.post("/threads/:thread/stream/events", validateBody(SubscribeSchema, limits), (c) => {
    const { since, ...subscription } = c.req.valid("json");
    const threadId = getPathId(c, "thread");
    // A client can subscribe to one subgraph task long after its run, so those events are replayed.
    const namespaces = subscription.namespaces?.filter((path) => hasTaskId(path.at(-1) ?? ""));
    const taskSubscription = { ...subscription, namespaces };
    const options: FollowThreadOptions = {
      threadId,
      owner: c.get("owner"),
      afterId: since,
      includeHistorical: since === undefined && Boolean(namespaces?.length),
      formatEvent: (event, isHistorical) =>
        formatProtocolEvent(isHistorical ? taskSubscription : subscription, event),
      createSubstituteEvent: (run, eventId) => createFinalStateEvent(services, run, eventId),
    };
    return sendStream(c, services, {
      threadId,
      contentType: SSE_CONTENT_TYPE,
      generateChunks: (watcher) => followThread(services, watcher, options),
    });
  });

  return app;
}

function parseParams<Output>(
  { limits }: Services,
  schema: RequestSchema<Output>,
  params: JsonObject,
): Output {
  return parseBodyPart(schema, params, limits, "params");
}

/** Without `existingThread`, the thread in the path is created if necessary. */
async function startRun(
  services: Services,
  c: RequestContext,
  params: JsonObject,
  existingThread?: ThreadRow,
): Promise<CommandResult> {
  const body = parseParams(services, CreateRunSchema, params);
  const submission = await prepareSubmission(services, c.get("owner"), body);
  return services.admission.reserve(1, async () => {
    const thread = existingThread ?? (await ensureRequestThread(services, c));
    const run = await enqueueRun(services, c, thread, submission);
    return {
      result: { run_id: run.id, thread_id: thread.id },
      meta: { applied_through_seq: getCursorAfterEpoch(thread.epoch) },
    };
  });
}

/** Starts a run of the assistant that last ran on the thread. */
async function continueThread(
  services: Services,
  c: RequestContext,
  params: JsonObject,
): Promise<CommandResult> {
  const thread = await getRequestThread(services, c);
  const assistant_id = thread.assistant_id ?? services.graphs.resolveName(thread);
  return startRun(services, c, { ...params, assistant_id }, thread);
}

function resumeInterrupts(
  services: Services,
  c: RequestContext,
  params: JsonObject,
): Promise<CommandResult> {
  const entries = parseParams(services, RespondParamsSchema, params).map(
    ({ interrupt_id, response }) => {
      // With a malformed id, the engine would take the whole map for a single resume value.
      if (!isResumeMap({ [interrupt_id]: null }))
        throw new ApiError(422, "INVALID_RESUME", `There is no interrupt ${quote(interrupt_id)}.`);
      return [interrupt_id, response];
    },
  );
  const command = { resume: Object.fromEntries(entries), update: params.update, goto: params.goto };
  return continueThread(services, c, { ...params, command });
}

function forkThread(
  services: Services,
  c: RequestContext,
  params: JsonObject,
): Promise<CommandResult> {
  return continueThread(services, c, {
    ...params,
    ...parseParams(services, ForkParamsSchema, params),
  });
}

async function getState(
  services: Services,
  c: RequestContext,
  params: JsonObject,
): Promise<CommandResult> {
  const { namespace, keys } = parseParams(services, GetStateParamsSchema, params);
  const thread = await getRequestThread(services, c);
  const configurable = { thread_id: thread.id, checkpoint_ns: joinNamespace(namespace) };
  const { values, config } = await getThreadGraph(services, thread).getState({ configurable });
  const { checkpoint_id: id, checkpoint_ns: ns } = config.configurable;
  return { result: { values: pickFields(values, keys), checkpoint: id && { id, ns } } };
}

async function listCheckpoints(
  services: Services,
  c: RequestContext,
  params: JsonObject,
): Promise<CommandResult> {
  const { namespace, before, limit } = parseParams(services, ListCheckpointsParamsSchema, params);
  const thread = await getRequestThread(services, c);
  const history = getThreadGraph(services, thread).getStateHistory(
    { configurable: { thread_id: thread.id, checkpoint_ns: joinNamespace(namespace) } },
    {
      limit,
      before: before === undefined ? undefined : { configurable: { checkpoint_id: before } },
      values: false,
    },
  );
  const checkpoints = await Array.fromAsync(history, ({ config, createdAt, metadata }) => ({
    id: config.configurable.checkpoint_id,
    timestamp: createdAt,
    step: metadata?.step,
    metadata,
  }));
  return { result: { checkpoints } };
}

/** Returns `""` unless `event` matches `subscription`. It embeds `data` without parsing it. */
function formatProtocolEvent(subscription: Subscription, event: RunEvent): string {
  const { id, runId, audience, name, namespace, node, time, data } = event;
  if (audience === "run" || !matchesNamespace(subscription, namespace)) return "";
  if (!matchesChannel(subscription, name, () => JSON.parse(data).name)) return "";
  // Clients extract the run id from an event id in this format.
  const eventId = `synth:${runId}:${id}`;
  const envelopeFields = `"type":"event","event_id":"${eventId}","seq":${id},"method":"${name}"`;
  const sourceFields = JSON.stringify({ namespace, node, timestamp: time }).slice(1, -1);
  return formatSseEvent(
    name,
    `{${envelopeFields},"params":{${sourceFields},"data":${data}}}`,
    eventId,
  );
}

async function createFinalStateEvent(
  { graphs }: Services,
  run: RunRow,
  id: number,
): Promise<RunEvent> {
  const configurable = { thread_id: run.thread_id };
  const state = await graphs.find(run.graph_id)?.getState({ configurable });
  const data = stringifyWireJson(state?.values ?? {});
  return {
    id,
    runId: run.id,
    audience: "thread",
    name: "values",
    namespace: [],
    time: Date.now(),
    data,
  };
}
