import { randomUUID } from "node:crypto";
import { quote, quoteList } from "../../core/errors/format.ts";
import {
  type CreateRunBody,
  type MultitaskStrategy,
  type RunArguments,
  toRunArguments,
  type WireCommand,
} from "../../protocol/requests/run-requests.ts";
import { findResumeTarget, listResumeTargets } from "../../runtime/thread/resume-values.ts";
import { ApiError } from "../api-error.ts";
import type { RequestContext } from "../http/context.ts";
import type { Services } from "../services.ts";
import type { Assistant } from "../tables/assistant-table.ts";
import type { NewRun, RunRow } from "../tables/run-table.ts";
import type { ThreadRow } from "../tables/thread-table.ts";
import { cancelRuns, wakeThread } from "./run-control.ts";
import { getResumedInterruptIds, type RunRequest } from "./run-request.ts";

/** A validated request for a run, with its assistant resolved. */
export interface RunSubmission {
  readonly assistant: Assistant;
  readonly runArguments: RunArguments;
  readonly strategy: MultitaskStrategy;
  readonly delayMs: number;
}

/** A run with a longer delay gets no timer. The periodic maintenance starts it. */
const MAX_TIMER_DELAY_MS = 60_000;

/** Returns the assistant of `owner` with this id, or the default assistant of this graph name. */
export async function getAssistant(
  { graphs, assistants }: Services,
  idOrGraphName: string,
  owner: string,
): Promise<Assistant> {
  const assistant =
    graphs.findDefaultAssistant(idOrGraphName) ?? (await assistants.get(idOrGraphName, owner));
  // This throws the 404 both for an unknown assistant and for one whose graph is not served.
  graphs.get(assistant?.graph_id ?? idOrGraphName);
  return assistant as Assistant;
}

/** Performs the checks that need the assistant and its graph. It stores nothing. */
export async function prepareSubmission(
  services: Services,
  owner: string,
  body: CreateRunBody,
): Promise<RunSubmission> {
  const assistant = await getAssistant(services, body.assistant_id, owner);
  if (
    body.stream_mode?.includes("events") &&
    !("lc_runnable" in services.graphs.get(assistant.graph_id))
  ) {
    throw ApiError.notSupported(
      'The stream_mode "events" is not supported without LangChain. Add import "edgewise/langchain" to the graph\'s file, or use "tasks".',
    );
  }
  return {
    assistant,
    runArguments: toRunArguments(body),
    strategy: body.multitask_strategy,
    delayMs: body.after_seconds * 1000,
  };
}

/**
 * Stores a run and wakes a worker. The caller must hold a slot from the `AdmissionController`.
 * Once this resolves, the run is durable and will be executed even after a crash.
 */
export async function enqueueRun(
  services: Services,
  c: RequestContext,
  thread: ThreadRow,
  submission: RunSubmission,
): Promise<RunRow> {
  const { assistant, runArguments, strategy, delayMs } = submission;
  const request: RunRequest = {
    ...applyAssistantSettings(runArguments, assistant),
    command: await bindResumeValue(services, thread, submission),
    user: c.get("user"),
    trace: services.tracing?.createTraceCarrier((name) => c.req.header(name)),
  };
  const now = Date.now();
  const run = await insertRun(services, thread.owner, {
    id: randomUUID(),
    thread_id: thread.id,
    assistant_id: assistant.assistant_id,
    graph_id: assistant.graph_id,
    strategy,
    request: JSON.stringify(request),
    // 0 rather than `now`, because a worker's clock may be behind this machine's.
    due_at: delayMs > 0 ? now + delayMs : 0,
    created_at: now,
  });
  if (strategy === "interrupt" || strategy === "rollback") {
    const activeRuns = await services.runs.listActive(thread.owner, thread.id);
    const earlierRuns = activeRuns.filter(({ position }) => position < run.position);
    await cancelRuns(services, earlierRuns, strategy);
  }
  if (delayMs === 0) wakeThread(services, thread.id);
  else if (delayMs <= MAX_TIMER_DELAY_MS)
    setTimeout(wakeThread, delayMs + 1, services, thread.id).unref();
  await services.database.sync();
  return run;
}

/** Retries if a concurrent insert took the run's position. */
async function insertRun(
  { runs, threads, limits }: Services,
  owner: string,
  run: NewRun,
): Promise<RunRow> {
  const { thread_id, strategy } = run;
  // A run that cancels the earlier ones must be accepted even when the thread's queue is full.
  const queueCapacity = limits.maxQueuedRuns * (strategy === "enqueue" ? 1 : 2);
  const maxActiveCount = strategy === "reject" ? 1 : queueCapacity;
  for (;;) {
    const row = await runs.insert(run, owner, maxActiveCount);
    if (row) return row;
    if (!(await threads.get(thread_id, owner))) throw ApiError.notFound("thread", thread_id);
    if ((await runs.listActive(owner, thread_id)).length < maxActiveCount) continue;
    const subject = `Thread ${quote(thread_id)}`;
    throw strategy === "reject"
      ? ApiError.conflict(`${subject} has a run in progress, and multitask_strategy is "reject".`)
      : ApiError.limitExceeded(429, `${subject} has too many queued runs`, limits, "maxQueuedRuns");
  }
}

/** Keys a bare resume value by the pending interrupt's id, so that it cannot resume a later one. */
async function bindResumeValue(
  { checkpointer }: Services,
  thread: ThreadRow,
  { runArguments }: RunSubmission,
): Promise<WireCommand | undefined> {
  const { command, checkpoint_id } = runArguments;
  if (command?.resume === undefined || getResumedInterruptIds(command).length > 0) return command;
  const head = await checkpointer.thread(thread.id).read("");
  // The interrupts of a historical checkpoint cannot change while the run is queued.
  if (checkpoint_id !== undefined && checkpoint_id !== head?.checkpoint.id) return command;
  const targets = listResumeTargets(head, false, command);
  const id = findResumeTarget(command.resume, targets);
  if (id !== undefined) return { ...command, resume: { [id]: command.resume } };
  const problem =
    targets.pendingIds.length > 0
      ? `has several pending interrupts. Resume them by id: ${quoteList(targets.pendingIds)}.`
      : "has no pending interrupt to resume. To continue it, send no input and no command.";
  throw new ApiError(409, "INVALID_RESUME", `Thread ${quote(thread.id)} ${problem}`);
}

/** Copies the settings, so that a later update of the assistant does not affect a queued run. */
function applyAssistantSettings(
  runArguments: RunArguments,
  { config, context }: Assistant,
): RunArguments {
  const defaults = config as RunArguments["config"];
  const {
    tags = defaults.tags,
    recursion_limit = defaults.recursion_limit,
    configurable,
  } = runArguments.config;
  const hasContext = Object.keys(context).length > 0;
  return {
    ...runArguments,
    config: { tags, recursion_limit, configurable: { ...defaults.configurable, ...configurable } },
    context: hasContext ? { ...context, ...runArguments.context } : runArguments.context,
  };
}
