/**
 * Pure functions over a checkpoint's unfinished step, for a later checkpoint that carries it over.
 */
import { formatRecordKey, parseRecordKey } from "../../core/address.ts";
import { quote } from "../../core/errors/format.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import type { Plan } from "../../core/plan/plan.ts";
import { END, START } from "../../core/plan/reserved-names.ts";
import type { StateValues } from "../../core/schema/field.ts";
import { applyWrites, RejectedWrite } from "../../core/step/apply-writes.ts";
import type { ExecutionState, Task, TaskOutput } from "../../core/step/execution-state.ts";
import { EMPTY_LIST } from "../../core/step/initial-state.ts";
import type { Checkpoint, SavedCheckpoint, TaskRecord } from "../checkpoint.ts";
import { getChildNamespace, getTaskId, pinTaskIdentity } from "../task-identity.ts";

type Records = SavedCheckpoint["records"];

/** A task with its saved progress: its own record, if any, and the records of its calls. */
export interface PendingTask {
  readonly task: Task;
  readonly records: TaskRecord[];
}

/** Creates a record that has no duration, such as that of the input or of `updateState`. */
export function createInstantRecord(
  key: string,
  status: TaskRecord["status"],
  output?: TaskOutput,
): TaskRecord {
  return { key, status, startedAt: Date.now(), duration: 0, attempts: 1, output };
}

/**
 * Returns the state's values with the writes in `records` applied. If a write is rejected, returns
 * the values unchanged so that the thread stays readable, unless `throwsOnRejection` is set.
 */
export function applyCompletedWrites(
  plan: Plan,
  { values, tasks }: ExecutionState,
  records: Records,
  { throwsOnRejection = false } = {},
): StateValues {
  if (records.size === 0) return values;
  const outputs = tasks.map(
    (_, index) => records.get(formatRecordKey(index))?.output ?? { writes: EMPTY_LIST },
  );
  try {
    return applyWrites(plan, values, { tasks, outputs });
  } catch (thrown) {
    if (!throwsOnRejection) return values;
    throw thrown instanceof RejectedWrite ? thrown.error : thrown;
  }
}

/** Pairs each task of `checkpoint` with its `records`, and pins its identity. */
export function attachRecords(
  checkpoint: Checkpoint,
  records: Iterable<TaskRecord>,
): PendingTask[] {
  const pendingTasks = checkpoint.tasks.map(
    (task, index): PendingTask => ({ task: pinTaskIdentity(checkpoint, task, index), records: [] }),
  );
  for (const record of records) {
    const key = parseRecordKey(record.key);
    if (key) pendingTasks[key.taskIndex]?.records.push(record);
  }
  return pendingTasks;
}

/**
 * As `attachRecords`, without the writes: for a state to which `applyCompletedWrites` added them.
 */
export function getPendingTasks(checkpoint: Checkpoint, records: Records): PendingTask[] {
  const omitWrites = (record: TaskRecord): TaskRecord =>
    record.output ? { ...record, output: { ...record.output, writes: EMPTY_LIST } } : record;
  return attachRecords(checkpoint, records.values().map(omitWrites));
}

/** Returns the record of the task itself, as opposed to those of its calls. */
export function findTaskRecord({ records }: PendingTask): TaskRecord | undefined {
  return records.find(({ key }) => parseRecordKey(key)?.callPath === "");
}

/**
 * Returns `pendingTasks` plus the tasks of a Command's `goto`, apart from those already pending.
 */
export function addCommandTasks(
  plan: Plan,
  pendingTasks: readonly PendingTask[],
  command: TaskOutput,
): PendingTask[] {
  const result = [...pendingTasks];
  for (const { kind, target } of command.routes) {
    const node = kind === "goto" ? plan.nodes.get(target) : undefined;
    const isPending = result.some(({ task }) => task.node === target && !task.send);
    if (node && !isPending) result.push({ task: node.task, records: [] });
  }
  return result.concat(command.sends.map((task) => ({ task, records: [] })));
}

interface ForkOptions {
  /** The checkpoints from which subgraphs fork, by namespace. */
  readonly forkCheckpointIds: ReadonlyMap<string, string>;
  readonly isResuming: boolean;
}

/** Returns the tasks of a historical checkpoint, for a fork to run again under new ids. */
export function getReplayTasks(
  { checkpoint, records }: SavedCheckpoint,
  { forkCheckpointIds, isResuming }: ForkOptions,
): PendingTask[] {
  return checkpoint.tasks.map((task, index): PendingTask => {
    const record = records.get(formatRecordKey(index));
    const taskId = getTaskId(checkpoint.id, task, index);
    const nodeNamespace = getChildNamespace(checkpoint.namespace, task, taskId);
    // If the fork starts inside this task's subgraph, the task keeps the id in that namespace.
    const containsForkPoint = [nodeNamespace, ...(record?.namespaces ?? EMPTY_LIST)].some(
      (namespace) => forkCheckpointIds.has(namespace),
    );
    const { identity, ...newTask } = task;
    const forkRecord = record && getForkRecord(record, task.node, isResuming);
    return {
      task: containsForkPoint ? pinTaskIdentity(checkpoint, task, index) : newTask,
      records: forkRecord ? [forkRecord] : [],
    };
  });
}

/** A fork that `isResuming` starts as the step was when it paused. Any other restarts the step. */
function getForkRecord(
  record: TaskRecord,
  node: string,
  isResuming: boolean,
): TaskRecord | undefined {
  const { key, startedAt, duration, attempts, output, interrupts = EMPTY_LIST } = record;
  if (node === START && output) {
    const routes = output.routes.filter((route) => !route.label);
    const input = { writes: output.writes, routes, sends: EMPTY_LIST };
    return { ...record, status: "unrouted", output: input, error: undefined };
  }
  if (!isResuming) return undefined;
  if (interrupts.length === 0) return record.status === "completed" ? record : undefined;
  const resumeValues = { ...record.resumeValues };
  for (const { path } of interrupts) delete resumeValues[path];
  const progress = { interrupts, resumeValues, interruptDigests: record.interruptDigests };
  return { key, status: "interrupted", startedAt, duration, attempts, ...progress };
}

/** Returns the name of a node that still has to run and that `plan` does not have. */
export function findMissingNode(
  plan: Plan,
  { tasks, waiting }: ExecutionState,
  records: Records,
): string | undefined {
  const routes = [...records.values()].flatMap(({ output }) => output?.routes ?? EMPTY_LIST);
  return [
    ...tasks.map((task) => task.node),
    ...waiting.map(({ task }) => task.node),
    ...routes.map(({ target }) => target),
  ].find((name) => name !== END && !plan.nodes.has(name));
}

export function assertNodesExist(plan: Plan, state: ExecutionState, records: Records): void {
  const node = findMissingNode(plan, state, records);
  if (node === undefined) return;
  throw new GraphValueError(
    "STRANDED_THREAD",
    `The thread is paused at ${quote(node)}, which is not a node of this graph. If it was renamed, ` +
      `compile with { renamed: { ${quote(node)}: "newName" } }. If it was removed, call ` +
      "updateState(config, values, asNode) to continue from another node, or pass new input.",
    { node },
  );
}
