/**
 * Selects which of the pending tasks run in the next step.
 *
 * - A join is blocked while a pending node is upstream of it (see plan/joins.ts). If each of the
 *   two is upstream of the other, the join waits only if that node leads to it by fixed edges alone.
 * - A deferred node waits until no other task can run. Neither rule applies to a Send.
 * - If every task would wait, they all run, so a run cannot deadlock.
 * - A join that is unblocked because its last upstream node routed elsewhere runs first, in a
 *   separate step. It was triggered before the other tasks, so they must see its writes.
 */
import type { Plan, PlanNode } from "../plan/plan.ts";
import type { ExecutionState, Task, WaitingTask } from "./execution-state.ts";
import { EMPTY_LIST } from "./initial-state.ts";

interface Candidate {
  readonly node: PlanNode;
  readonly task: Task;
  /** The last step in which a route triggered the task. */
  readonly since: number;
  isBlocked: boolean;
}

export function scheduleTasks(
  plan: Plan,
  step: number,
  triggeredNodes: readonly PlanNode[],
  sends: readonly Task[],
  waiting: readonly WaitingTask[],
): Pick<ExecutionState, "tasks" | "waiting"> {
  if (waiting.length === 0) {
    // No task can be blocked if there are only Sends, or if there is only one node.
    if (triggeredNodes.length === 0) return { tasks: sends, waiting };
    if (triggeredNodes.length === 1 && sends.length === 0) {
      return { tasks: [(triggeredNodes[0] as PlanNode).task], waiting };
    }
  }

  const candidates = collectCandidates(plan, step, triggeredNodes, sends, waiting);
  markBlocked(candidates);

  let minPriority = Number.POSITIVE_INFINITY;
  let oldestStep = step;
  for (const candidate of candidates) {
    const priority = getPriority(candidate);
    minPriority = Math.min(minPriority, priority);
    if (priority === 0) oldestStep = Math.min(oldestStep, candidate.since);
  }

  const tasks: Task[] = [];
  const stillWaiting: WaitingTask[] = [];
  for (const candidate of candidates) {
    const { node, task, since, isBlocked } = candidate;
    const isRunnable =
      getPriority(candidate) === minPriority && (minPriority > 0 || since === oldestStep);
    if (isRunnable) tasks.push(task);
    else if (node.defer && !task.send) stillWaiting.push({ task, reason: "defer", since });
    else stillWaiting.push({ task, reason: isBlocked || since < step ? "join" : "turn", since });
  }
  return { tasks, waiting: stillWaiting.length > 0 ? stillWaiting : EMPTY_LIST };
}

/** Returns one candidate for each pending node, sorted by rank, followed by one for each Send. */
function collectCandidates(
  plan: Plan,
  step: number,
  triggeredNodes: readonly PlanNode[],
  sends: readonly Task[],
  waiting: readonly WaitingTask[],
): Candidate[] {
  const nodeCandidates = triggeredNodes.map((node) => createCandidate(node, node.task, step));
  const sendCandidates: Candidate[] = [];
  const addCandidate = (task: Task, since: number): void => {
    const node = plan.nodes.get(task.node) as PlanNode;
    (task.send ? sendCandidates : nodeCandidates).push(createCandidate(node, task, since));
  };
  for (const { task, reason, since } of waiting)
    addCandidate(task, reason === "turn" ? step : since);
  for (const task of sends) addCandidate(task, step);

  // Skipping an unnecessary `sort` and `concat` saves 13% of a step in the ladder benchmark.
  // The sort is stable, so a newly triggered node precedes its waiting duplicate, and replaces it.
  const isSorted = nodeCandidates.every(
    ({ node }, index) =>
      index === 0 || node.rank >= (nodeCandidates[index - 1] as Candidate).node.rank,
  );
  if (!isSorted) nodeCandidates.sort((a, b) => a.node.rank - b.node.rank);
  const distinctCandidates = nodeCandidates.filter(
    ({ node }, index) => index === 0 || node !== nodeCandidates[index - 1]?.node,
  );
  return sendCandidates.length > 0 ? distinctCandidates.concat(sendCandidates) : distinctCandidates;
}

function createCandidate(node: PlanNode, task: Task, since: number): Candidate {
  return { node, task, since, isBlocked: false };
}

function markBlocked(candidates: readonly Candidate[]): void {
  if (candidates.length < 2) return;
  let pendingNodes: Map<string, PlanNode> | undefined;
  for (const candidate of candidates) {
    if (candidate.task.send || candidate.node.getUpstreamNodes === undefined) continue;
    pendingNodes ??= new Map(candidates.map(({ node }) => [node.name, node]));
    candidate.isBlocked = findBlockingNodes(candidate.node, pendingNodes).length > 0;
  }
}

/** Returns the names of the `pendingNodes` that `join` must wait for. */
export function findBlockingNodes(
  join: PlanNode,
  pendingNodes: ReadonlyMap<string, PlanNode>,
): string[] {
  const pendingUpstream = join.getUpstreamNodes?.().intersection(pendingNodes) ?? EMPTY_LIST;
  return [...pendingUpstream].filter((name) => {
    const upstream = pendingNodes.get(name) as PlanNode;
    if (!upstream.getUpstreamNodes?.().has(join.name)) return true;
    return (
      upstream.getFixedDescendants?.().has(join.name) && !join.getFixedDescendants?.().has(name)
    );
  });
}

/** Lower runs first: 0 is ready, 1 is deferred, 2 is blocked, and 3 is blocked and deferred. */
function getPriority({ node, task, isBlocked }: Candidate): number {
  return (isBlocked ? 2 : 0) + (node.defer && !task.send ? 1 : 0);
}
