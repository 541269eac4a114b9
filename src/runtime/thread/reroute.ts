import { formatRecordKey } from "../../core/address.ts";
import type { Plan, Route } from "../../core/plan/plan.ts";
import { END } from "../../core/plan/reserved-names.ts";
import { advanceStep } from "../../core/step/advance.ts";
import type {
  ExecutionState,
  Task,
  TaskOutput,
  WaitingTask,
} from "../../core/step/execution-state.ts";
import { EMPTY_LIST } from "../../core/step/initial-state.ts";
import { isDeepEqual } from "../../core/values/deep-equal.ts";
import { isObject } from "../../core/values/plain-object.ts";
import { createInstantRecord, findTaskRecord, type PendingTask } from "./pending-tasks.ts";

interface StateEdit {
  /** The checkpoint's state, with the update applied. */
  readonly state: ExecutionState;
  readonly pendingTasks: readonly PendingTask[];
  /** The tasks that were already waiting before the last step. */
  readonly previouslyWaiting: readonly WaitingTask[];
  /** `undefined` if the update acts as no node, so that only the values change. */
  readonly node: string | undefined;
  /** Whether the caller passed `asNode`. */
  readonly isExplicitNode: boolean;
  readonly output: TaskOutput;
}

interface RerouteResult {
  readonly state: ExecutionState;
  readonly pendingTasks: readonly PendingTask[];
}

/**
 * Decides what runs after `updateState` has acted as `edit.node`:
 *
 * - If the node is pending, it counts as completed. Its step ends unless another is unfinished.
 * - If it ran in the last step, its routers' new routes replace their old ones. Other tasks remain.
 * - Otherwise the thread continues after the node, and the pending tasks are dropped.
 */
export function rerouteAfterUpdate(plan: Plan, edit: StateEdit): RerouteResult {
  const { state, pendingTasks, node, output } = edit;
  if (node === END) return advanceFrom(plan, { ...state, waiting: EMPTY_LIST }, []);
  if (edit.isExplicitNode && pendingTasks.some(({ task }) => task.node === node))
    return completePendingNode(plan, edit);
  const ranInLastStep = node === undefined || state.routes.some(({ source }) => source === node);
  // If the thread is paused at a removed node, an explicit `asNode` drops the pending tasks.
  const hasMissingNode =
    edit.isExplicitNode && pendingTasks.some(({ task }) => !plan.nodes.has(task.node));
  return ranInLastStep && !hasMissingNode
    ? replaceRoutes(plan, edit)
    : advanceFrom(plan, state, [output]);
}

function advanceFrom(
  plan: Plan,
  baseState: ExecutionState,
  outputs: readonly TaskOutput[],
): RerouteResult {
  const waiting = baseState.waiting.filter(({ task }) => plan.nodes.has(task.node));
  const nextState = advanceStep(plan, { ...baseState, waiting }, outputs, baseState.values);
  return { state: nextState, pendingTasks: nextState.tasks.map((task) => ({ task, records: [] })) };
}

function completePendingNode(
  plan: Plan,
  { state, pendingTasks, node, output }: StateEdit,
): RerouteResult {
  const isCompleted = (entry: PendingTask): boolean =>
    findTaskRecord(entry)?.status === "completed";
  const otherTasks = pendingTasks.filter((entry) => entry.task.node !== node || isCompleted(entry));
  if (otherTasks.every(isCompleted)) {
    return advanceFrom(plan, state, [
      ...otherTasks.map((entry) => findTaskRecord(entry)?.output as TaskOutput),
      output,
    ]);
  }
  const { routes, sends } = output;
  const record = createInstantRecord(formatRecordKey(0), "completed", {
    writes: EMPTY_LIST,
    routes,
    sends,
  });
  const { task } = pendingTasks.find((entry) => entry.task.node === node) as PendingTask;
  return {
    state: { ...state, step: state.step + 1 },
    pendingTasks: [...otherTasks, { task, records: [record] }],
  };
}

/** Schedules the last step's routes again, with the new routes of the node's routers. */
function replaceRoutes(
  plan: Plan,
  { state, pendingTasks, previouslyWaiting, node, output }: StateEdit,
): RerouteResult {
  const isReplacedRoute = ({ source, label }: Route): boolean =>
    source === node && label !== undefined;
  const retainedRoutes = state.routes.filter((route) => !isReplacedRoute(route));
  const isWithdrawn = (task: Task): boolean => {
    const leadsToTask = ({ target, kind }: Route): boolean =>
      target === task.node && (kind === "send") === !!task.send;
    if (!state.routes.some((route) => isReplacedRoute(route) && leadsToTask(route))) return false;
    return (
      !retainedRoutes.some(leadsToTask) &&
      !previouslyWaiting.some((entry) => entry.task.node === task.node)
    );
  };
  const retainedTasks = pendingTasks.filter(({ task }) => !isWithdrawn(task));
  const waiting = state.waiting.filter(({ task }) => !isWithdrawn(task));

  // The node's static edges, join progress and retained Sends were counted when it ran.
  const isNew = (route: Route): boolean =>
    !retainedRoutes.some((other) => isDeepEqual(other, route));
  const routes = output.routes.filter(isNew);
  const retainedPool = new TaskPool(retainedTasks);
  const sends = output.sends.filter((task) => !retainedPool.claim(task));
  const unscheduledState = {
    ...state,
    step: state.step + 1,
    routes: [...retainedRoutes, ...routes],
  };
  if (retainedTasks.some(({ task }) => !plan.nodes.has(task.node)))
    return { state: unscheduledState, pendingTasks };

  const pendingPool = new TaskPool(pendingTasks);
  const retainedWaiting = retainedTasks.map(
    ({ task }): WaitingTask => ({ task, reason: "turn", since: state.step }),
  );
  const baseState = { ...state, waiting: [...retainedWaiting, ...waiting] };
  const nextState = advanceStep(plan, baseState, [{ routes, sends }], state.values);
  return {
    state: { ...nextState, routes: unscheduledState.routes },
    pendingTasks: nextState.tasks.map((task) => pendingPool.claim(task) ?? { task, records: [] }),
  };
}

/** Pending tasks, each of which one task with the same node and Send argument can claim. */
class TaskPool {
  /** Each bucket is reversed, so that claiming tasks in order removes them from the end. */
  readonly #buckets: Map<string, PendingTask[]>;

  constructor(pendingTasks: readonly PendingTask[]) {
    this.#buckets = Map.groupBy(pendingTasks.toReversed(), ({ task }) => getBucketKey(task));
  }

  claim(task: Task): PendingTask | undefined {
    const bucket = this.#buckets.get(getBucketKey(task)) ?? [];
    const index = bucket.findLastIndex((entry) => isDeepEqual(entry.task.send, task.send));
    return index < 0 ? undefined : bucket.splice(index, 1)[0];
  }
}

function getBucketKey({ node, send }: Task): string {
  return `${node}:${getFingerprint(send?.args, 3)}`;
}

const MAX_FINGERPRINT_CHILDREN = 16;

/**
 * A bounded-cost hash that is the same for equal values. It avoids comparing all pairs of Sends.
 */
function getFingerprint(value: unknown, depth: number): string {
  if (typeof value === "string") return value.length + value.slice(0, 64) + value.slice(-64);
  if (!isObject(value)) return typeof value === "function" ? "" : String(value);
  if (depth === 0 || ArrayBuffer.isView(value)) return "";
  const children = Array.isArray(value) ? value : Object.values(value);
  const fingerprints = Array.from(children.slice(-MAX_FINGERPRINT_CHILDREN), (child) =>
    getFingerprint(child, depth - 1),
  );
  return fingerprints.join();
}
