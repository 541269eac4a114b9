import { formatRecordKey } from "../../core/address.ts";
import type { Plan, PlanNode } from "../../core/plan/plan.ts";
import { START } from "../../core/plan/reserved-names.ts";
import { pickFields } from "../../core/schema/field.ts";
import type { ExecutionState, Task } from "../../core/step/execution-state.ts";
import { EMPTY_LIST } from "../../core/step/initial-state.ts";
import { findBlockingNodes } from "../../core/step/schedule.ts";
import { cloneMutable } from "../../core/values/immutable.ts";
import type { Checkpoint, SavedCheckpoint } from "../checkpoint.ts";
import {
  type CheckpointConfig,
  type StateSnapshot,
  type TaskSnapshot,
  toInterrupt,
  type WaitingSnapshot,
} from "../state-snapshot.ts";
import { formatTaskResult, groupWrites } from "../stream/format-writes.ts";
import { getChildNamespace, getTaskId, getTaskPath } from "../task-identity.ts";
import { applyCompletedWrites } from "./pending-tasks.ts";
import { getIdleStatus, getPendingInterrupts, listPendingInterrupts } from "./thread-status.ts";

export interface SnapshotOptions {
  readonly threadId: string;
  /** `undefined` for a subgraph that a node's code invokes and does not declare. */
  readonly plan: Plan | undefined;
  /** If true, `values` has the writes of completed tasks, and `next` omits those tasks. */
  readonly isLatest: boolean;
  /** `false` leaves the snapshot's `values` empty. */
  readonly values?: boolean;
}

export function createSnapshot(saved: SavedCheckpoint, options: SnapshotOptions): StateSnapshot {
  const { checkpoint, records } = saved;
  const { threadId, plan, isLatest } = options;
  const { id, parentId, source, step, origin } = checkpoint;
  const taskIndexes = getListingOrder(checkpoint.tasks, plan);
  const tasks = taskIndexes.map((index) => createTaskSnapshot(saved, index, options));
  const unfinishedTasks = tasks.filter(
    (_, index) =>
      records.get(formatRecordKey(taskIndexes[index] as number))?.status !== "completed",
  );
  const values =
    isLatest && plan ? applyCompletedWrites(plan, checkpoint, records) : checkpoint.values;
  return {
    values: options.values === false ? {} : cloneMutable(pickFields(values, plan?.fields)),
    next: (isLatest && unfinishedTasks.length > 0 ? unfinishedTasks : tasks).map(
      ({ name }) => name,
    ),
    status: getIdleStatus(saved),
    tasks,
    interrupts: listPendingInterrupts(saved).map(toInterrupt),
    routes: checkpoint.routes.map((route) => ({ ...route })),
    waiting: listWaitingNodes(checkpoint, plan),
    config: createCheckpointConfig(threadId, checkpoint, id),
    parentConfig:
      parentId === undefined ? undefined : createCheckpointConfig(threadId, checkpoint, parentId),
    metadata: {
      ...cloneMutable(origin.metadata),
      source,
      step,
      parents: { ...origin.parents },
      thread_id: threadId,
    },
    createdAt: new Date(checkpoint.createdAt).toISOString(),
  };
}

/** Returns task indexes in LangGraph's listing order: Sends, then nodes in definition order. */
function getListingOrder(tasks: readonly Task[], plan: Plan | undefined): number[] {
  const indexes = [...tasks.keys()];
  if (tasks.length < 2) return indexes;
  const definitionIndexes = new Map(
    [...(plan?.definition.nodes.keys() ?? EMPTY_LIST)].map((name, index) => [name, index]),
  );
  const sortKeys = tasks.map(({ node, send }) =>
    send ? -1 : (definitionIndexes.get(node) ?? definitionIndexes.size),
  );
  return indexes.sort((a, b) => (sortKeys[a] as number) - (sortKeys[b] as number));
}

export function createCheckpointConfig(
  thread_id: string,
  { namespace, origin }: Checkpoint,
  checkpoint_id: string,
): CheckpointConfig {
  const configurable = { thread_id, checkpoint_ns: namespace, checkpoint_id };
  if (namespace === "") return { configurable };
  const checkpoint_map = { ...origin.parents, [namespace]: checkpoint_id };
  return { configurable: { ...configurable, checkpoint_map } };
}

function createTaskSnapshot(
  { checkpoint, records }: SavedCheckpoint,
  index: number,
  { threadId, plan, isLatest }: SnapshotOptions,
): TaskSnapshot {
  const task = checkpoint.tasks[index] as Task;
  const record = records.get(formatRecordKey(index));
  const id = getTaskId(checkpoint.id, task, index);
  const isGraph = plan?.nodes.get(task.node)?.definition?.subgraph !== undefined;
  const namespace =
    record?.namespaces?.at(-1) ?? (isGraph && getChildNamespace(checkpoint.namespace, task, id));
  const interrupts = isLatest ? getPendingInterrupts(record) : (record?.interrupts ?? EMPTY_LIST);
  const snapshot: TaskSnapshot = {
    id,
    name: task.node,
    path: getTaskPath(checkpoint.tasks, index),
    interrupts: interrupts.map(toInterrupt),
    result:
      record?.output &&
      formatTaskResult(groupWrites(record.output.writes, cloneMutable, !!namespace)),
  };
  if (namespace)
    snapshot.state = { configurable: { thread_id: threadId, checkpoint_ns: namespace } };
  if (record?.error) snapshot.error = { ...record.error };
  if (record && task.node !== START) {
    snapshot.startedAt = new Date(record.startedAt).toISOString();
    snapshot.duration = record.duration;
    snapshot.attempts = record.attempts;
  }
  return snapshot;
}

/** Lists the scheduled nodes that cannot run yet, each with the nodes that block it. */
function listWaitingNodes(state: ExecutionState, plan: Plan | undefined): WaitingSnapshot[] {
  const { tasks, waiting, joinProgress } = state;
  const partialJoins = joinProgress.map(({ target, sources, arrived }) => ({
    node: target,
    waitsFor: sources.filter((source) => !arrived.includes(source)),
  }));
  if (waiting.length === 0) return partialJoins;

  const nextNodes = [...new Set(tasks.map(({ node }) => node))];
  const pendingNodes = new Map<string, PlanNode>();
  for (const name of [...nextNodes, ...waiting.map(({ task }) => task.node)]) {
    const node = plan?.nodes.get(name);
    if (node) pendingNodes.set(name, node);
  }
  const waitingTasks = waiting.map(({ task, reason }) => {
    const node = reason === "join" ? pendingNodes.get(task.node) : undefined;
    const blockingNodes = node ? findBlockingNodes(node, pendingNodes) : EMPTY_LIST;
    return {
      node: task.node,
      waitsFor: [...(blockingNodes.length > 0 ? blockingNodes : nextNodes)],
    };
  });
  return [...waitingTasks, ...partialJoins];
}
