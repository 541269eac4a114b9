/** Converts state snapshots to their wire form. */
import type { CheckpointConfig, StateSnapshot, TaskSnapshot } from "../runtime/state-snapshot.ts";
import { redactStack } from "./failure.ts";
import { type JsonObject, pickFields } from "./json.ts";
import type { WireCheckpoint, WireState, WireTask } from "./wire-types.ts";

export interface WireStateOptions {
  /** Whether the errors of tasks include their stacks. */
  readonly includeStacks: boolean;
  /** Fields of `WireState`, `values.<key>`, or `task_summaries` for tasks without `result`. */
  readonly select?: readonly string[] | undefined;
}

const VALUE_PREFIX = "values.";

/** Whether `select` needs the state's values, which are the expensive part to load. */
export function isValuesSelected(select: readonly string[] | undefined): boolean {
  return !select || select.some((selector) => getSelectedField(selector) === "values");
}

/** Returns the fields of `WireState` that `options.select` lists, or all of them. */
export function toWireState(snapshot: StateSnapshot, options: WireStateOptions): JsonObject {
  return pickFields(toFullWireState(snapshot, options), options.select?.map(getSelectedField));
}

export function toWireCheckpoint({ configurable }: CheckpointConfig): WireCheckpoint {
  return {
    thread_id: configurable.thread_id,
    checkpoint_ns: configurable.checkpoint_ns ?? "",
    checkpoint_id: configurable.checkpoint_id ?? null,
    checkpoint_map: configurable.checkpoint_map ?? null,
  };
}

function toFullWireState(snapshot: StateSnapshot, options: WireStateOptions): WireState {
  return {
    values: selectValues(snapshot.values, options.select),
    next: snapshot.next,
    tasks: snapshot.tasks.map((task) => toWireTask(task, options)),
    interrupts: snapshot.interrupts,
    metadata: snapshot.metadata ?? {},
    created_at: snapshot.createdAt ?? null,
    checkpoint: toWireCheckpoint(snapshot.config),
    parent_checkpoint: snapshot.parentConfig ? toWireCheckpoint(snapshot.parentConfig) : null,
    status: snapshot.status,
    routes: snapshot.routes,
    waiting: snapshot.waiting.map(({ node, waitsFor }) => ({ node, waits_for: waitsFor })),
  };
}

function getSelectedField(selector: string): string {
  if (selector === "task_summaries") return "tasks";
  return selector.startsWith(VALUE_PREFIX) ? "values" : selector;
}

function selectValues(values: JsonObject, select: readonly string[] | undefined): JsonObject {
  if (!select || select.includes("values")) return values;
  const keys = select
    .filter((selector) => selector.startsWith(VALUE_PREFIX))
    .map((selector) => selector.slice(VALUE_PREFIX.length));
  return pickFields(values, keys);
}

function toWireTask(task: TaskSnapshot, { includeStacks, select }: WireStateOptions): WireTask {
  const { state, error } = task;
  const subgraphState = state && "values" in state ? state : undefined;
  const subgraphConfig = subgraphState?.config ?? (state as CheckpointConfig | undefined);
  return {
    id: task.id,
    name: task.name,
    path: task.path,
    interrupts: task.interrupts,
    result: select?.includes("task_summaries") ? undefined : (task.result ?? null),
    error: error ? JSON.stringify({ name: error.name, message: error.message }) : null,
    failure: error && redactStack(error, includeStacks),
    checkpoint: subgraphConfig ? toWireCheckpoint(subgraphConfig) : null,
    state: subgraphState ? toFullWireState(subgraphState, { includeStacks }) : null,
    started_at: task.startedAt,
    duration: task.duration,
    attempts: task.attempts,
  };
}
