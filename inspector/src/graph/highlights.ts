/** Computes the path and the node statuses that the graph pane highlights for a thread. */
import { useMemo } from "react";
import { joinNodePath, namespaceToNodePath } from "../../../src/core/address.ts";
import type { Route } from "../../../src/core/plan/plan.ts";
import type { Path } from "../../../src/diagram/draw-options.ts";
import type { WireTask } from "../../../src/protocol/wire-types.ts";
import { fetchCheckpoints } from "../api/client.ts";
import { useResource } from "../api/hooks.ts";
import { CheckpointTree, filterByRootBranch } from "../history/checkpoints.ts";
import { buildSteps, getStepsSinceInput, getTakenRoutes, type Step } from "../history/steps.ts";
import { getTaskStatus, type Status } from "../history/tasks.ts";
import { useSession } from "../session/session.ts";
import { getBranchId, isStepRunning } from "../session/thread.ts";

export interface Highlights {
  /** Elements outside this path are faded or, with `isCoverage`, marked as never taken. */
  readonly path: Path | undefined;
  readonly isCoverage?: boolean;
  /** Every route that another selected step could highlight, so that one layout fits them all. */
  readonly layoutPath: Path;
  /** The status of each running node and each node of the selected step, by node path. */
  readonly statuses: ReadonlyMap<string, Status>;
}

/** The result of one call of a subgraph. Nodes are identified by node path. */
interface SubgraphCall {
  readonly routes: readonly Route[];
  /** The nodes at which the call stopped, if it has not finished. */
  readonly pendingNodes: readonly (readonly [nodePath: string, status: Status])[];
}

/** Each call costs one request, so only the latest calls at each level are loaded. */
const MAX_CALLS_PER_LEVEL = 20;
const NO_CALLS: readonly SubgraphCall[] = [];

/** Highlights the selected step's run, from its input through that step. */
export function useThreadHighlights(expandedIds: readonly string[]): Highlights {
  const { thread, subgraphPath } = useSession();
  const { steps, selectedIndex } = thread.timeline;
  const runSteps = useMemo(() => getStepsSinceInput(steps, selectedIndex), [steps, selectedIndex]);
  const calls = useSubgraphCalls(runSteps, expandedIds);
  const callRoutes = useMemo(() => calls.flatMap(({ routes }) => routes), [calls]);
  const branchRoutes = useMemo(() => getTakenRoutes(steps, subgraphPath), [steps, subgraphPath]);
  const layoutPath = useMemo(() => [...branchRoutes, ...callRoutes], [branchRoutes, callRoutes]);
  const path = useMemo(
    () =>
      runSteps.length > 0 ? [...getTakenRoutes(runSteps, subgraphPath), ...callRoutes] : undefined,
    [runSteps, subgraphPath, callRoutes],
  );

  const step = steps[selectedIndex];
  const hasStopped = step?.kind === "unfinished" && !thread.isBusy;
  const statuses = new Map(hasStopped ? calls.flatMap(({ pendingNodes }) => pendingNodes) : []);
  for (const task of step?.tasks ?? []) {
    const status = getTaskStatus(task, step as Step, isStepRunning(thread, step as Step));
    const nodePath = joinNodePath(subgraphPath, task.name);
    if (status !== "done" || !statuses.has(nodePath)) statuses.set(nodePath, status);
  }
  if (thread.isBusy) {
    for (const nodePath of thread.activity.runningTasks.values()) statuses.set(nodePath, "running");
  }
  return { path, layoutPath, statuses };
}

/** Loads the calls that `steps` made to the expanded subgraphs, at any depth. */
function useSubgraphCalls(
  steps: readonly Step[],
  expandedIds: readonly string[],
): readonly SubgraphCall[] {
  const { thread, limits } = useSession();
  const getNamespaces = (tasks: readonly WireTask[]): string[] =>
    [...new Set(tasks.flatMap(({ checkpoint }) => checkpoint?.checkpoint_ns ?? []))]
      .filter((namespace) => expandedIds.includes(namespaceToNodePath(namespace)))
      .slice(-MAX_CALLS_PER_LEVEL);
  const loadCalls = async (namespaces: readonly string[]): Promise<SubgraphCall[]> =>
    (await Promise.all(namespaces.map(loadCallTree))).flat();

  async function loadCallTree(namespace: string): Promise<SubgraphCall[]> {
    const page = { limit: limits.maxPageSize };
    const history = (await fetchCheckpoints(thread.id as string, namespace, page)).reverse();
    const tree = new CheckpointTree(filterByRootBranch(history, thread.rootTimeline.branch));
    const head = tree.findHead();
    const branch = tree.getBranch(head);
    const subgraphPath = namespaceToNodePath(namespace);
    const call: SubgraphCall = {
      routes: getTakenRoutes(buildSteps(branch, tree), subgraphPath),
      pendingNodes: (head?.tasks ?? []).map((task) => [
        joinNodePath(subgraphPath, task.name),
        getTaskStatus(task, { before: head, after: undefined }, false),
      ]),
    };
    return [call, ...(await loadCalls(getNamespaces(branch.flatMap(({ tasks }) => tasks))))];
  }

  const namespaces =
    expandedIds.length > 0 ? getNamespaces(steps.flatMap(({ tasks }) => tasks)) : [];
  const { data } = useResource(
    namespaces.length > 0 ? thread.id : undefined,
    () => loadCalls(namespaces),
    { version: JSON.stringify([thread.version, namespaces, expandedIds, getBranchId(thread)]) },
  );
  return data ?? NO_CALLS;
}
