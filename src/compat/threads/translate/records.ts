/** Translates the pending writes of a step to Edgewise's task records. */
import { formatRecordKey, INLINE_SUFFIX } from "../../../core/address.ts";
import { START } from "../../../core/plan/reserved-names.ts";
import type { Write } from "../../../core/step/execution-state.ts";
import { toImmutable } from "../../../core/values/immutable.ts";
import type { TaskRecord } from "../../../runtime/checkpoint.ts";
import { createMigrationError, isMigrationError } from "../errors.ts";
import type { Tuple } from "../tuple.ts";
import {
  ERROR_CHANNEL,
  hasOutput,
  INTERRUPT_CHANNEL,
  isRoutingWrite,
  RETURN_CHANNEL,
  toStateWrites,
  toTaskOutput,
} from "./output.ts";
import { parseInterruptWrites, TaskProgress } from "./progress.ts";
import {
  type ChannelWrite,
  getTaskWrites,
  type Step,
  type StepReader,
  type StepTask,
} from "./step.ts";
import { locateSubgraph } from "./subgraphs.ts";
import { NULL_TASK_ID } from "./task-ids.ts";

type TaskOutcome = Omit<TaskRecord, "key" | "startedAt" | "duration" | "attempts">;

/** LangGraph stores no timing for tasks, so the record gets the checkpoint's time and no duration. */
export function createRecord(tuple: Tuple, key: string, outcome: TaskOutcome): TaskRecord {
  return { key, startedAt: Date.parse(tuple.checkpoint.ts), duration: 0, attempts: 1, ...outcome };
}

/** If `isHead` is set, the thread resumes from `step`, so an untranslatable write is an error. */
export async function translateRecords(
  steps: StepReader,
  step: Step,
  isHead: boolean,
): Promise<TaskRecord[]> {
  const records: TaskRecord[] = [];
  const matchedTaskIds = new Set([NULL_TASK_ID]);
  const isSubgraph = step.tuple.namespace !== "";
  let pathPrefix: string | undefined;
  for (const [taskIndex, stepTask] of step.tasks.entries()) {
    const addRecord = (outcome: TaskOutcome, callPath?: string): void => {
      records.push(createRecord(step.tuple, formatRecordKey(taskIndex, callPath), outcome));
    };
    const writes = getTaskWrites(step, stepTask.id);
    const isFinished = hasOutput(writes);
    matchedTaskIds.add(stepTask.id);
    if (isFinished) addRecord(getFinishedOutcome(step, stepTask, isHead));
    else if (stepTask.task.node === START) addRecord(getInputOutcome(step, isHead));
    if (!isHead && (isFinished || writes.length === 0)) continue;

    if (isSubgraph) pathPrefix ??= (await locateSubgraph(steps, step)).pathPrefix;
    const taskPath = isSubgraph ? pathPrefix + stepTask.task.identity.stableKey : "";
    const progress = await TaskProgress.read(steps, step, stepTask, taskPath).catch(
      (error: unknown) => {
        // Only a task that will resume needs its progress.
        if ((isHead && !isFinished) || !isMigrationError(error)) throw error;
      },
    );
    for (const callId of progress?.callIds ?? []) matchedTaskIds.add(callId);
    if (isFinished || !progress) continue;
    for (const [callPath, result] of progress.callResults) {
      addRecord({ status: "completed", result }, callPath);
    }
    const outcome = getUnfinishedOutcome(writes, progress, isSubgraph);
    if (outcome === undefined) continue;
    addRecord(outcome);
    addRecord({ status: "completed" }, INLINE_SUFFIX);
  }
  if (isHead) assertAllWritesMatched(step, matchedTaskIds);
  return records;
}

function getFinishedOutcome(step: Step, { id, task }: StepTask, isHead: boolean): TaskOutcome {
  const writes = getTaskWrites(step, id);
  const output = toTaskOutput(task.node, writes, step.graph);
  const error = findError(writes);
  // Without routing writes, the error came from a router. With them, it is from an earlier attempt.
  if (isHead && error && !writes.some(isRoutingWrite)) {
    return { ...createUnroutedOutcome(step, task.node, output.writes), error };
  }
  const { interrupts, resumeValues } = parseInterruptWrites(writes, "");
  if (interrupts.length === 0) return { status: "completed", output };
  return { status: "completed", output, interrupts, resumeValues: toImmutable(resumeValues) };
}

/** For a run that saved its input, and ended before it applied the input to the state. */
function getInputOutcome(step: Step, isHead: boolean): TaskOutcome {
  if (isHead && step.graph === undefined) {
    throw createMigrationError(
      "The thread belongs to an entrypoint, or stopped before its input was applied. " +
        "Import it with its graph: edgewise import SOURCE --graph FILE",
    );
  }
  const inputWrites = Object.entries(step.tuple.checkpoint.channel_values[START] ?? {}).filter(
    ([key]) => step.graph?.definition.input.has(key) ?? true,
  );
  return createUnroutedOutcome(step, START, toStateWrites(inputWrites, step.graph));
}

function createUnroutedOutcome(
  { graph }: Step,
  node: string,
  writes: readonly Write[],
): TaskOutcome {
  const routes = graph?.plan.nodes.get(node)?.edges ?? [];
  return { status: "unrouted", output: { writes, routes, sends: [] } };
}

/** Returns `undefined` for a task that has saved nothing. */
function getUnfinishedOutcome(
  writes: readonly ChannelWrite[],
  { interrupts, resumeValues, subgraphNamespaces, hasUnfinishedSubgraph }: TaskProgress,
  isSubgraph: boolean,
): TaskOutcome | undefined {
  const hasPendingInterrupt = interrupts.some(({ path }) => !Object.hasOwn(resumeValues, path));
  if (!hasPendingInterrupt && !hasUnfinishedSubgraph && writes.length === 0) return undefined;
  const error = hasPendingInterrupt ? undefined : findError(writes);
  return {
    status: error ? "failed" : "interrupted",
    error,
    interrupts,
    resumeValues: isSubgraph ? undefined : toImmutable(resumeValues),
    namespaces: subgraphNamespaces.length > 0 ? subgraphNamespaces : undefined,
  };
}

function findError(writes: readonly ChannelWrite[]): TaskRecord["error"] {
  const error = writes.find(([channel]) => channel === ERROR_CHANNEL)?.[1] as
    | Partial<Error>
    | undefined;
  return error && { name: error.name ?? "Error", message: error.message ?? "" };
}

/** Dropping the writes of an unidentified task would repeat its side effects or its interrupt. */
function assertAllWritesMatched(
  { writesByTaskId }: Step,
  matchedTaskIds: ReadonlySet<string>,
): void {
  const unmatchedWrites = [...writesByTaskId].flatMap(([taskId, writes]) =>
    matchedTaskIds.has(taskId) ? [] : writes,
  );
  if (
    unmatchedWrites.some(([channel]) => channel === RETURN_CHANNEL || channel === INTERRUPT_CHANNEL)
  ) {
    throw createMigrationError(
      "The thread stopped in a node with a finished or paused task() whose name is unknown. " +
        "Import it with --graph FILE, or name the task: edgewise import SOURCE --task NAME",
    );
  }
  if (hasOutput(unmatchedWrites)) {
    throw createMigrationError(
      "The thread stopped in a step with writes that belong to no node, such as those of an " +
        "errorHandler. Finish that step under LangGraph.",
    );
  }
}
