/** Translates LangGraph's checkpoints to Edgewise's, for both the importer and the saver adapter. */
import { EDIT_RECORD_KEY } from "../../../core/address.ts";
import type { Route } from "../../../core/plan/plan.ts";
import type { StateValues } from "../../../core/schema/field.ts";
import type { Task, Write } from "../../../core/step/execution-state.ts";
import { isDeepEqual } from "../../../core/values/deep-equal.ts";
import { toImmutable } from "../../../core/values/immutable.ts";
import type {
  Checkpoint,
  CheckpointOrigin,
  SavedCheckpoint,
  TaskRecord,
} from "../../../runtime/checkpoint.ts";
import type { ExecutableGraph } from "../../../runtime/executable-graph.ts";
import { matchesBreakpoint } from "../../../runtime/loop.ts";
import { decodeCheckpoint, decodePendingRecords } from "../edgewise-tuples.ts";
import { createMigrationError } from "../errors.ts";
import { FORMAT_VERSION, isEdgewiseTuple, type Tuple, type TupleSource } from "../tuple.ts";
import { hasOutput, isRoutingWrite, isStateWrite, toStateWrites, toTaskOutput } from "./output.ts";
import { createRecord, translateRecords } from "./records.ts";
import { DELTA_COUNTERS_KEY, StateReader } from "./state-reader.ts";
import { type ChannelWrite, getTaskWrites, type Step, StepReader } from "./step.ts";
import { isStatefulNamespace, locateSubgraph } from "./subgraphs.ts";
import { NULL_TASK_ID } from "./task-ids.ts";

/** The metadata keys that LangGraph sets. All others come from the caller's config. */
const INTERNAL_METADATA_KEYS = new Set([
  "source",
  "step",
  "parents",
  "thread_id",
  "delta_writes_versioned",
  DELTA_COUNTERS_KEY,
]);

/** Reads the checkpoints of one thread. Either library may have written each of them. */
export class Translator {
  readonly #steps: StepReader;
  readonly #states: StateReader;
  #lastOrigin: CheckpointOrigin | undefined;

  constructor(source: TupleSource, graph: ExecutableGraph | undefined) {
    this.#steps = new StepReader(source, graph);
    this.#states = new StateReader(this.#steps);
  }

  /** `isHead` means that `tuple` is the newest in its namespace, so a run resumes from it. */
  async translateTuple(tuple: Tuple, isHead: boolean): Promise<SavedCheckpoint> {
    const [checkpoint, records] = await (isEdgewiseTuple(tuple)
      ? this.#readEdgewiseTuple(tuple)
      : this.#readLangGraphTuple(tuple, isHead));
    const allRecords = [...records, ...decodePendingRecords(tuple)];
    return { checkpoint, records: new Map(allRecords.map((record) => [record.key, record])) };
  }

  async #readEdgewiseTuple(tuple: Tuple): Promise<[Checkpoint, TaskRecord[]]> {
    const [checkpoint, records] = decodeCheckpoint(tuple);
    const { namespace, parentId } = tuple;
    if (!namespace || !parentId || (await this.#steps.findStep(namespace, parentId))) {
      return [checkpoint, records];
    }
    // The saver has dropped the history from which the parent graph collects this subgraph's writes.
    return [
      checkpoint,
      [...records, createEditRecord(tuple, toFullStateWrites(checkpoint.values))],
    ];
  }

  async #readLangGraphTuple(tuple: Tuple, isHead: boolean): Promise<[Checkpoint, TaskRecord[]]> {
    assertSupportedFormat(tuple);
    const step = this.#steps.getStep(tuple);
    const previousStep = await this.#steps.findPreviousStep(step);
    const storedValues = await this.#states.readValues(step);
    const values = isHead
      ? this.#states.applyWrites(step, storedValues, getCommandWrites(step))
      : storedValues;
    const checkpoint: Checkpoint = {
      id: tuple.checkpoint.id,
      parentId: tuple.parentId,
      namespace: tuple.namespace,
      source: tuple.metadata.source,
      step: tuple.metadata.step,
      createdAt: Date.parse(tuple.checkpoint.ts),
      origin: await this.#getOrigin(step),
      values,
      tasks: listTasks(step),
      waiting: step.waiting,
      joinProgress: step.joinProgress,
      routes: previousStep && tuple.metadata.source === "loop" ? listRoutes(previousStep) : [],
      breakpoint: isBreakpoint(step, previousStep),
    };
    const records = await translateRecords(this.#steps, step, isHead);
    const writes = tuple.namespace === "" ? [] : getUnrecordedWrites(step, previousStep, values);
    if (writes.length > 0) records.push(createEditRecord(tuple, writes));
    return [checkpoint, records];
  }

  async #getOrigin(step: Step): Promise<CheckpointOrigin> {
    const { namespace, metadata } = step.tuple;
    const userMetadata = Object.entries(metadata).filter(
      ([key]) => !INTERNAL_METADATA_KEYS.has(key),
    );
    const origin = {
      metadata: toImmutable(Object.fromEntries(userMetadata)),
      parents: metadata.parents ?? {},
      ...(isStatefulNamespace(namespace) && {
        caller: (await locateSubgraph(this.#steps, step)).callerNamespace,
      }),
    };
    // The log deduplicates origins by identity, so an equal origin reuses the previous object.
    if (!isDeepEqual(origin, this.#lastOrigin)) this.#lastOrigin = origin;
    return this.#lastOrigin as CheckpointOrigin;
  }
}

function assertSupportedFormat({ checkpoint }: Tuple): void {
  if (checkpoint.v === FORMAT_VERSION) return;
  throw createMigrationError(
    `The thread has a checkpoint of format version ${Number(checkpoint.v)}, but only version ` +
      `${FORMAT_VERSION} is supported. Run the thread once under LangGraph.js 1 to upgrade it.`,
  );
}

/** Returns the state writes of an input Command, which LangGraph saves without a new checkpoint. */
function getCommandWrites(step: Step): ChannelWrite[] {
  const writes = getTaskWrites(step, NULL_TASK_ID);
  if (!writes.some(isRoutingWrite)) return writes.filter(isStateWrite);
  throw createMigrationError(
    "The thread stopped in a step to which a Command's `goto` added a task. " +
      "Finish that step under LangGraph.",
  );
}

function listTasks(step: Step | undefined): Task[] {
  return step?.tasks.map(({ task }) => task) ?? [];
}

/** Returns the distinct routes that the finished tasks of `step` took. */
function listRoutes(step: Step): Route[] {
  const routes = step.tasks.flatMap(({ id, task }) => {
    const writes = getTaskWrites(step, id);
    if (!hasOutput(writes)) return [];
    return toTaskOutput(task.node, writes.filter(isRoutingWrite), step.graph).routes;
  });
  return [...new Map(routes.map((route) => [JSON.stringify(route), route])).values()];
}

/** LangGraph does not store that it stopped at a breakpoint, so this is inferred from the graph. */
function isBreakpoint(step: Step, previousStep: Step | undefined): boolean {
  const { interruptBefore, interruptAfter } = step.graph?.options ?? {};
  return (
    matchesBreakpoint(interruptBefore, listTasks(step)) ||
    matchesBreakpoint(interruptAfter, listTasks(previousStep))
  );
}

/**
 * A parent graph collects a subgraph's writes from its records. Returns the writes that no task
 * record has: those of `updateState`, or the whole state if the preceding steps were not saved.
 */
function getUnrecordedWrites(
  { tuple, graph }: Step,
  previousStep: Step | undefined,
  values: StateValues,
): Write[] {
  const { source, step } = tuple.metadata;
  if (source === "input") return [];
  if (
    previousStep?.tuple.metadata.step !== step - 1 ||
    (source === "loop" && !isStepComplete(previousStep))
  ) {
    return toFullStateWrites(values);
  }
  if (source !== "update") return [];
  const taskIds = new Set(previousStep.tasks.map(({ id }) => id));
  const editWrites = [...previousStep.writesByTaskId].flatMap(([taskId, writes]) =>
    taskIds.has(taskId) ? [] : writes,
  );
  return toStateWrites(editWrites, graph);
}

function isStepComplete(step: Step): boolean {
  return step.tasks.every(({ id }) => hasOutput(getTaskWrites(step, id)));
}

function toFullStateWrites(values: StateValues): Write[] {
  return Object.entries(values).map(([key, value]) => ({ key, value }));
}

function createEditRecord(tuple: Tuple, writes: readonly Write[]): TaskRecord {
  const output = { writes, routes: [], sends: [] };
  return createRecord(tuple, EDIT_RECORD_KEY, { status: "completed", output });
}
