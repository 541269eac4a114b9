import { quoteList } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import { type Command, isCommand } from "../core/plan/command.ts";
import type { StateValues } from "../core/schema/field.ts";
import { toImmutable } from "../core/values/immutable.ts";
import { assertStorable } from "../core/values/storable.ts";
import type { ForkRange, SavedCheckpoint } from "./checkpoint.ts";
import { DEFAULT_BUSY_TIMEOUT } from "./persistence-port.ts";
import type { Run } from "./run.ts";
import { trackContextKeys } from "./run-context.ts";
import { getCurrentInvocation } from "./task/node-api.ts";
import { createCheckpointId } from "./thread/checkpoint-ids.ts";
import { ThreadJournal } from "./thread/journal.ts";
import {
  assertResumable,
  bindResumeValues,
  listResumeTargets,
  type ResumeValuesById,
} from "./thread/resume-values.ts";
import {
  readCheckpoint,
  resolveThreadAddress,
  type ThreadAddress,
} from "./thread/thread-address.ts";
import { ThreadSession } from "./thread/thread-session.ts";
import { isAtBreakpoint, listPendingInterrupts } from "./thread/thread-status.ts";
import { validateChoice, validateNumber } from "./validate-config.ts";

const EMPTY_OBJECT: Readonly<Record<string, never>> = /* @__PURE__ */ toImmutable({});

/** Acquires the lease for the run's `thread_id`, and loads the checkpoint to continue from. */
export async function openThread(run: Run, input: unknown): Promise<void> {
  const { graph } = run;
  const command = isCommand(input) ? input : undefined;
  const isNewInput = input != null && command === undefined;
  const address = resolveThreadAddress(graph, run.config);
  const metadata = getCheckpointMetadata(run);
  const forkCheckpointIds =
    address.checkpointId === undefined ? new Map() : await readForkCheckpointIds(address);
  const resumeValues =
    command?.resume === undefined
      ? undefined
      : await bindBeforeLease(address, forkCheckpointIds, command);

  let hasWaited = false;
  const session = await openSession(run, address, () => {
    hasWaited = true;
  });
  session.forkCheckpointIds = forkCheckpointIds;
  const { saved, isHistorical } = await session.readStart("");
  if (resumeValues) assertResumable(resumeValues, listResumeTargets(saved, isHistorical, command));
  else if (saved && !isHistorical) assertPauseIsKnown(run, saved, input, hasWaited);
  session.resumeValues = resumeValues;
  session.lastFork = getLastFork(saved, isHistorical);

  const contextKeys = graph.plan.strict
    ? trackContextKeys(run, isNewInput ? undefined : saved?.checkpoint.origin.contextKeys)
    : undefined;
  const origin = { metadata, parents: EMPTY_OBJECT, contextKeys, lastFork: session.lastFork };
  const journal = new ThreadJournal(session, { graph, namespace: "", origin, isRoot: true });
  if (saved) journal.load(saved, isHistorical);
  run.journal = journal;
}

/**
 * Throws if `input` would discard or pass a pause that its caller cannot have seen, because the call
 * was waiting for the thread, or that the caller has asked to keep.
 */
function assertPauseIsKnown(
  { config }: Run,
  saved: SavedCheckpoint,
  input: unknown,
  hasWaited: boolean,
): void {
  const isRejected = config.onInterrupted === "reject" && input != null && !isCommand(input);
  if (!hasWaited && !isRejected) return;
  const pendingIds = listPendingInterrupts(saved).map(({ id }) => id);
  const isAtPause = saved.checkpoint.tasks.length > 0 && isAtBreakpoint(saved);
  // With no input, a task only raises its pending interrupt again.
  if (!isAtPause && (pendingIds.length === 0 || input == null)) return;
  const cause = hasWaited ? "It paused while this call was waiting" : 'onInterrupted is "reject"';
  const pause = pendingIds.length > 0 ? `the interrupt ${quoteList(pendingIds)}` : "a breakpoint";
  throw new GraphValueError(
    "THREAD_INTERRUPTED",
    `The thread is paused at ${pause}. ${cause}, so the input was not applied. Read the thread ` +
      "with getState(), then resume it or send the input again.",
  );
}

/** Returns the most recent fork of the branch that continues from the root checkpoint `saved`. */
export function getLastFork(
  saved: SavedCheckpoint | undefined,
  isHistorical: boolean,
): ForkRange | undefined {
  if (!saved || !isHistorical) return saved?.checkpoint.origin.lastFork;
  return { fromId: saved.checkpoint.id, untilId: createCheckpointId(Date.now()) };
}

/** Waits for the lease on the thread at `address`, and sets `run.session`. */
export async function openSession(
  run: Run,
  address: ThreadAddress,
  onWait?: () => void,
): Promise<ThreadSession> {
  const {
    durability,
    onBusy,
    onInterrupted,
    busyTimeout = DEFAULT_BUSY_TIMEOUT,
    signal,
  } = run.config;
  validateNumber("busyTimeout", busyTimeout, 0);
  if (durability) validateChoice("durability", durability, ["sync", "async", "exit"]);
  if (onBusy) validateChoice("onBusy", onBusy, ["wait", "reject"]);
  if (onInterrupted) validateChoice("onInterrupted", onInterrupted, ["replace", "reject"]);
  run.throwIfStopped();
  // Cancelling a stream stops its run without aborting `signal`, and must also end the wait.
  const waitController = run.consumer && new AbortController();
  if (waitController) run.currentOperation = { stop: (reason) => waitController.abort(reason) };
  const stopRun = (error: unknown): void => run.stop(error);
  const writer = await address.access.open({
    busyTimeout: onBusy === "reject" ? 0 : busyTimeout,
    signal: waitController?.signal ?? signal,
    onWait,
    onLeaseLost: stopRun,
  });
  run.threadOpener = getCurrentInvocation();
  run.session = new ThreadSession(address, writer, durability ?? "sync", stopRun);
  return run.session;
}

/** Returns the call's `metadata` as an immutable, storable value. */
export function getCheckpointMetadata({ config }: Run): StateValues {
  if (config.metadata === undefined) return EMPTY_OBJECT;
  const metadata = toImmutable(config.metadata);
  assertStorable(metadata, ["metadata"]);
  return metadata;
}

/**
 * A fork from a subgraph's checkpoint also forks each enclosing graph from its parent checkpoint.
 */
async function readForkCheckpointIds({
  access,
  namespace,
  checkpointId,
}: ThreadAddress): Promise<Map<string, string>> {
  const { checkpoint } = (await readCheckpoint(access, namespace, checkpointId)) as SavedCheckpoint;
  return new Map(Object.entries(checkpoint.origin.parents)).set(namespace, checkpoint.id);
}

/**
 * Binds `resume` to interrupt ids before the call waits for the lease, so that it cannot apply to
 * an interrupt that is raised during the wait. Likewise, if the call names the checkpoint that is
 * now the latest, that entry is removed from `forkCheckpointIds`, so that waiting cannot cause a
 * fork.
 */
async function bindBeforeLease(
  { access }: ThreadAddress,
  forkCheckpointIds: Map<string, string>,
  command: Command,
): Promise<ResumeValuesById> {
  const head = await access.read("");
  if (forkCheckpointIds.get("") === head?.checkpoint.id) forkCheckpointIds.delete("");
  const isHistorical = forkCheckpointIds.has("");
  const saved = isHistorical ? await access.read("", forkCheckpointIds.get("")) : head;
  return bindResumeValues(command.resume, listResumeTargets(saved, isHistorical, command));
}
