/** Reconstructs the superstep that follows a LangGraph checkpoint: its tasks and their writes. */
import { compareCodePoints } from "../../../core/plan/compile-plan.ts";
import { START } from "../../../core/plan/reserved-names.ts";
import type { ExecutionState, Task } from "../../../core/step/execution-state.ts";
import { toImmutable } from "../../../core/values/immutable.ts";
import type { ExecutableGraph } from "../../../runtime/executable-graph.ts";
import { getTaskStableKey } from "../../../runtime/task-identity.ts";
import { findGraphByNamespace } from "../../../runtime/thread/thread-address.ts";
import { EDGEWISE_CHANNEL, isEdgewiseTuple, type Tuple, type TupleSource } from "../tuple.ts";
import { getTriggerState, parseTrigger, SENDS_CHANNEL } from "./channels.ts";
import { getNodeAddress, getSendAddress, type TaskAddress } from "./task-ids.ts";

export type ChannelWrite = readonly [channel: string, value: unknown];

export interface StepTask extends TaskAddress {
  readonly task: Task & Required<Pick<Task, "identity">>;
}

export interface Step extends Pick<ExecutionState, "waiting" | "joinProgress"> {
  readonly tuple: Tuple;
  /** The graph or subgraph that ran the step, if it is known. */
  readonly graph: ExecutableGraph | undefined;
  /** In the order in which their writes apply. */
  readonly tasks: readonly StepTask[];
  readonly writesByTaskId: ReadonlyMap<string, readonly ChannelWrite[]>;
}

type AddressedTask = readonly [Task, TaskAddress];

/** Looks up the steps of one thread, and parses each tuple once. */
export class StepReader {
  /** Optional, because most threads can be translated without their graph. */
  readonly rootGraph: ExecutableGraph | undefined;
  readonly #source: TupleSource;
  readonly #stepCache = new WeakMap<Tuple, Step>();

  constructor(source: TupleSource, rootGraph: ExecutableGraph | undefined) {
    this.#source = source;
    this.rootGraph = rootGraph;
  }

  getStep(tuple: Tuple): Step {
    return this.#stepCache.getOrInsertComputed(tuple, () =>
      parseStep(tuple, this.rootGraph && findGraphByNamespace(this.rootGraph, tuple.namespace)),
    );
  }

  async findStep(namespace: string, checkpointId: string | undefined): Promise<Step | undefined> {
    if (checkpointId === undefined) return undefined;
    const tuple = await this.#source.getTuple(namespace, checkpointId);
    return tuple && this.getStep(tuple);
  }

  findPreviousStep({ tuple }: Step): Promise<Step | undefined> {
    return this.findStep(tuple.namespace, tuple.parentId);
  }

  /** Returns the newest step in `namespace` that LangGraph wrote. */
  async findLastStep(namespace: string): Promise<Step | undefined> {
    for await (const tuple of this.#source.listNewestFirst(namespace)) {
      if (!isEdgewiseTuple(tuple)) return this.getStep(tuple);
    }
    return undefined;
  }
}

export function parseStep(tuple: Tuple, graph: ExecutableGraph | undefined): Step {
  const writesByTaskId = new Map<string, ChannelWrite[]>();
  for (const [taskId, channel, value] of tuple.writes) {
    if (channel !== EDGEWISE_CHANNEL) writesByTaskId.getOrInsert(taskId, []).push([channel, value]);
  }
  const { readyTasks, waiting, joinProgress } = readTriggers(tuple, writesByTaskId);
  const inputTask = findInputTask(tuple, graph);
  const addressedTasks = inputTask ? [inputTask] : [...readyTasks, ...listSendTasks(tuple)];
  const tasks = addressedTasks.map(([task, address], index) => {
    const stableKey = getTaskStableKey(tuple.metadata.step, task, index);
    return { ...address, task: { ...task, identity: { id: address.id, stableKey } } };
  });
  return {
    tuple,
    graph,
    tasks,
    writesByTaskId,
    waiting,
    joinProgress: tasks.length > 0 ? joinProgress : [],
  };
}

export function getTaskWrites(step: Step, taskId: string): readonly ChannelWrite[] {
  return step.writesByTaskId.get(taskId) ?? [];
}

/** An entrypoint stores its input in the state under START, and has no START task. */
export function isEntrypoint(graph: ExecutableGraph | undefined): boolean {
  return graph?.plan.fields.has(START) === true;
}

/** Converts a stored Send to a task. */
export function parseSend(send: unknown): Task {
  const { node, args, timeout } = send as { node: string; args: unknown; timeout?: number };
  return { node, send: toImmutable(timeout === undefined ? { args } : { args, timeout }) };
}

function findInputTask(
  tuple: Tuple,
  graph: ExecutableGraph | undefined,
): AddressedTask | undefined {
  const node = (isEntrypoint(graph) && graph?.options.name) || START;
  const hasInput = START in tuple.checkpoint.channel_values && hasUnseenVersion(tuple, node, START);
  return hasInput ? [{ node }, getNodeAddress(tuple, node, START)] : undefined;
}

function listSendTasks(tuple: Tuple): AddressedTask[] {
  const sends = (tuple.checkpoint.channel_values[SENDS_CHANNEL] ?? []) as unknown[];
  return sends.map(parseSend).map((task, index) => [task, getSendAddress(tuple, task.node, index)]);
}

function readTriggers(
  tuple: Tuple,
  writesByTaskId: Step["writesByTaskId"],
): Pick<Step, "waiting" | "joinProgress"> & { readyTasks: AddressedTask[] } {
  const addressesByNode = new Map<string, TaskAddress[]>();
  const deferredTasks = new Map<string, Step["waiting"][number]>();
  const joinProgress: Step["joinProgress"][number][] = [];
  const channelValues = tuple.checkpoint.channel_values;
  // LangGraph tries a node's branch channel before its join channels, which is the sorted order.
  for (const channel of Object.keys(channelValues).sort()) {
    const trigger = parseTrigger(channel);
    const state = trigger && getTriggerState(trigger, channelValues[channel]);
    if (!state) continue;
    const { node } = trigger;
    if (state === "deferred") {
      deferredTasks.set(node, { task: { node }, reason: "defer", since: tuple.metadata.step });
    } else if (state !== "ready") {
      joinProgress.push(state);
    } else if (hasUnseenVersion(tuple, node, channel)) {
      addressesByNode.getOrInsert(node, []).push(getNodeAddress(tuple, node, channel));
    }
  }
  const readyTasks = [...addressesByNode]
    .sort(([leftNode], [rightNode]) => compareCodePoints(leftNode, rightNode))
    .map(([node, addresses]): AddressedTask => {
      const address = addresses.find(({ id }) => writesByTaskId.has(id)) ?? addresses[0];
      return [{ node }, address as TaskAddress];
    });
  return { readyTasks, waiting: [...deferredTasks.values()], joinProgress };
}

/** Whether `channel` has changed since it last triggered `node`. */
function hasUnseenVersion({ checkpoint }: Tuple, node: string, channel: string): boolean {
  const version = checkpoint.channel_versions[channel];
  return version !== undefined && version !== checkpoint.versions_seen[node]?.[channel];
}
