import type { ListJoin, Plan, PlanNode, Route } from "../plan/plan.ts";
import { END } from "../plan/reserved-names.ts";
import type { StateValues } from "../schema/field.ts";
import type { ExecutionState, JoinProgress, Task, TaskOutput } from "./execution-state.ts";
import { EMPTY_LIST } from "./initial-state.ts";
import { scheduleTasks } from "./schedule.ts";

/**
 * Returns the execution state that follows `current`, given the `outputs` of its tasks and the
 * `values` that result from their writes.
 */
export function advanceStep(
  plan: Plan,
  current: ExecutionState,
  outputs: readonly Pick<TaskOutput, "routes" | "sends">[],
  values: StateValues,
): ExecutionState {
  const { routes, sends } = combineOutputs(outputs);
  const triggeredNodes: PlanNode[] = [];
  const joinRoutes: Route[] = [];
  for (const route of routes) {
    if (route.kind === "send" || route.target === END) continue;
    if (route.kind === "join") joinRoutes.push(route);
    else triggeredNodes.push(plan.nodes.get(route.target) as PlanNode);
  }
  let { joinProgress } = current;
  if (joinRoutes.length > 0) {
    joinProgress = updateJoinProgress(plan, joinProgress, joinRoutes, triggeredNodes);
  }

  const step = current.step + 1;
  const { tasks, waiting } = scheduleTasks(plan, step, triggeredNodes, sends, current.waiting);
  if (tasks.length === 0) joinProgress = EMPTY_LIST;
  return { step, values, tasks, waiting, joinProgress, routes };
}

type Routing = Pick<TaskOutput, "routes" | "sends">;

/** Concatenates the Sends and deduplicates the routes, which the plan interns. */
function combineOutputs(outputs: readonly Routing[]): Routing {
  if (outputs.length === 1) return outputs[0] as Routing;
  const routes = new Set<Route>();
  const sends: Task[] = [];
  for (const output of outputs) {
    for (const route of output.routes) routes.add(route);
    for (const send of output.sends) sends.push(send);
  }
  return { routes: [...routes], sends };
}

/** Applies `joinRoutes` to `progress`. Adds the target of each completed join to `triggeredNodes`. */
function updateJoinProgress(
  plan: Plan,
  progress: readonly JoinProgress[],
  joinRoutes: readonly Route[],
  triggeredNodes: PlanNode[],
): readonly JoinProgress[] {
  const arrivedByJoin = new Map<ListJoin, Set<string>>();
  const getArrivedSources = (join: ListJoin): Set<string> =>
    new Set(progress.find((entry) => isProgressForJoin(entry, join))?.arrived);
  for (const { source, target } of joinRoutes) {
    for (const join of plan.nodes.get(source)?.listJoins ?? EMPTY_LIST) {
      if (join.target !== target) continue;
      arrivedByJoin.getOrInsertComputed(join, getArrivedSources).add(source);
    }
  }
  let nextProgress = [...progress];
  for (const [join, arrived] of arrivedByJoin) {
    nextProgress = nextProgress.filter((entry) => !isProgressForJoin(entry, join));
    if (arrived.size < join.sources.length) nextProgress.push({ ...join, arrived: [...arrived] });
    else triggeredNodes.push(plan.nodes.get(join.target) as PlanNode);
  }
  return nextProgress;
}

export function isProgressForJoin({ target, sources }: JoinProgress, join: ListJoin): boolean {
  if (target !== join.target || sources.length !== join.sources.length) return false;
  return sources.every((source, index) => source === join.sources[index]);
}
