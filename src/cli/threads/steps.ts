/** Derives steps from a thread's checkpoints. The types are the output of `threads history --json`. */
import { formatRecordKey } from "../../core/address.ts";
import type { Route } from "../../core/plan/plan.ts";
import { START } from "../../core/plan/reserved-names.ts";
import type { StateValues } from "../../core/schema/field.ts";
import { isDeepEqual } from "../../core/values/deep-equal.ts";
import type { Checkpoint, SavedCheckpoint, TaskError } from "../../runtime/checkpoint.ts";
import type { ThreadAccess } from "../../runtime/persistence-port.ts";

export interface StateChange {
  readonly key: string;
  readonly kind: "set" | "append" | "delete";
  /** The new value, or the appended items. */
  readonly value?: unknown;
}

export interface NodeExecution {
  readonly node: string;
  /** In milliseconds. */
  readonly duration: number | undefined;
  readonly error: TaskError | undefined;
  /** The value of each interrupt that the node raised, with its resume value if it has one. */
  readonly asked: readonly { readonly question: unknown; readonly answer?: unknown }[];
  /** The steps of the subgraphs that the node ran. */
  readonly steps: readonly HistoryStep[];
}

/** The transition from a checkpoint's parent to the checkpoint. */
export interface HistoryStep {
  readonly step: number;
  /** Absent for an unfinished step. */
  readonly checkpointId?: string;
  /** "pruned" means that the parent was deleted, so `changes` is the whole state. */
  readonly source: Checkpoint["source"] | "pruned" | "unfinished";
  readonly at: Date;
  /** The number of the parent step, if that is not the previous step in the list. */
  readonly forkedFrom?: number | undefined;
  readonly nodes: readonly NodeExecution[];
  readonly changes: readonly StateChange[];
  readonly routes: readonly Route[];
}

/** Returns the last `limit` steps of `namespace`, oldest first, and whether earlier ones exist. */
export async function readSteps(
  thread: ThreadAccess,
  namespace: string,
  limit?: number,
): Promise<{ steps: HistoryStep[]; hasMore: boolean }> {
  const history = await Array.fromAsync(thread.history(namespace, { limit: limit && limit + 1 }));
  history.reverse();

  const hasMore = limit !== undefined && history.length > limit;
  const steps: HistoryStep[] = [];
  for (const [index, { checkpoint }] of history.entries()) {
    if ((hasMore && index === 0) || checkpoint.tasks[0]?.node === START) continue;
    const previous = history[index - 1];
    const { parentId } = checkpoint;
    const isFork = parentId !== previous?.checkpoint.id;
    const parent = isFork && parentId ? await thread.read(namespace, parentId) : previous;
    const step = await readCompletedStep(thread, checkpoint, parent);
    steps.push(isFork ? { ...step, forkedFrom: parent?.checkpoint.step } : step);
  }
  const latest = history.at(-1);
  if (latest?.checkpoint.tasks.length) steps.push(await readUnfinishedStep(thread, latest));
  return { steps, hasMore };
}

async function readCompletedStep(
  thread: ThreadAccess,
  { step, id, source, createdAt, values, routes, parentId }: Checkpoint,
  parent: SavedCheckpoint | undefined,
): Promise<HistoryStep> {
  const isInput = parent?.checkpoint.tasks[0]?.node === START;
  const isPruned = !parent && (parentId || source === "loop");
  return {
    step,
    checkpointId: id,
    source: isInput ? "input" : isPruned ? "pruned" : source,
    at: new Date(createdAt),
    nodes: parent && source === "loop" && !isInput ? await readNodeExecutions(thread, parent) : [],
    changes: diffStates(parent?.checkpoint.values ?? {}, values),
    routes,
  };
}

async function readUnfinishedStep(
  thread: ThreadAccess,
  latest: SavedCheckpoint,
): Promise<HistoryStep> {
  const { step, createdAt } = latest.checkpoint;
  const nodes = await readNodeExecutions(thread, latest);
  return {
    step: step + 1,
    source: "unfinished",
    at: new Date(createdAt),
    nodes,
    changes: [],
    routes: [],
  };
}

async function readNodeExecutions(
  thread: ThreadAccess,
  { checkpoint, records }: SavedCheckpoint,
): Promise<NodeExecution[]> {
  const executions: NodeExecution[] = [];
  for (const [taskIndex, { node }] of checkpoint.tasks.entries()) {
    const record = records.get(formatRecordKey(taskIndex));
    const { duration, error, interrupts = [], resumeValues = {}, namespaces = [] } = record ?? {};
    const asked = [
      // A record stores only the task's latest interrupts, so an older resume value may have none.
      ...Object.entries(resumeValues).map(([path, answer]) => ({
        question: interrupts.find((interrupt) => interrupt.path === path)?.value,
        answer,
      })),
      // A subgraph's record has no resume values, because they are stored with the root task.
      ...interrupts
        .filter(({ path }) => !Object.hasOwn(resumeValues, path))
        .map(({ value }) => ({ question: value })),
    ];
    const subgraphs = await Array.fromAsync(namespaces, (namespace) =>
      readSteps(thread, namespace),
    );
    executions.push({
      node,
      duration,
      error,
      asked,
      steps: subgraphs.flatMap(({ steps }) => steps),
    });
  }
  return executions;
}

function diffStates(before: StateValues, after: StateValues): StateChange[] {
  return Object.keys({ ...before, ...after })
    .sort()
    .flatMap((key): StateChange[] => {
      const [oldValue, value] = [before[key], after[key]];
      if (isDeepEqual(oldValue, value)) return [];
      if (!Object.hasOwn(after, key)) return [{ key, kind: "delete" }];
      const isAppend =
        Array.isArray(oldValue) &&
        Array.isArray(value) &&
        oldValue.length < value.length &&
        oldValue.every((item, index) => isDeepEqual(item, value[index]));
      return [
        isAppend
          ? { key, kind: "append", value: value.slice(oldValue.length) }
          : { key, kind: "set", value },
      ];
    });
}
