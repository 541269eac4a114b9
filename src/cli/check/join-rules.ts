/** Lint rules for joins that never run, or that run twice. */
import { quote } from "../../core/errors/format.ts";
import { type Adjacency, findReachable, withInferredTargets } from "../../core/plan/adjacency.ts";
import type { GraphDefinition } from "../../core/plan/definition.ts";
import { formatNodeName } from "../../core/plan/diagnostics.ts";
import { findJoins } from "../../core/plan/joins.ts";
import type { Plan, PlanNode } from "../../core/plan/plan.ts";
import { START } from "../../core/plan/reserved-names.ts";
import { findBlockingNodes } from "../../core/step/schedule.ts";
import type { LintWarning } from "./lint-rules.ts";

/** An outgoing edge or router. A node takes all its transitions, and each selects one target. */
interface Transition {
  readonly source: string;
  /** Excludes END. */
  readonly targets: readonly string[];
  /** "conditional" is a router or the `ends` of a node. */
  readonly kind: "fixed" | "listJoin" | "conditional";
}

type TransitionsByNode = ReadonlyMap<string, readonly Transition[]>;

interface JoinSource {
  readonly name: string;
  /** For each node that reaches this source, nearest first, the transitions by which it does. */
  readonly ancestors: ReadonlyMap<string, ReadonlySet<Transition>>;
}

function getTransitions({ nodes, edges, routers }: GraphDefinition): TransitionsByNode {
  const transitions = new Map(
    [START, ...nodes.keys()].map((name): [string, Transition[]] => [name, []]),
  );
  const addTransition = (
    source: string,
    names: Iterable<string>,
    kind: Transition["kind"],
  ): void => {
    const targets = [...new Set(names)].filter((name) => nodes.has(name));
    if (targets.length > 0) transitions.get(source)?.push({ source, targets, kind });
  };
  for (const { sources, target } of edges) {
    for (const source of sources)
      addTransition(source, [target], sources.length > 1 ? "listJoin" : "fixed");
  }
  for (const router of routers) {
    addTransition(
      router.source,
      withInferredTargets(router).targets?.values() ?? [],
      "conditional",
    );
  }
  for (const { name, ends = [] } of nodes.values()) addTransition(name, ends, "conditional");
  return transitions;
}

/** A list join waits for every source, so it never runs if two of them are mutually exclusive. */
export function* findExclusiveJoinSources({ definition }: Plan): Iterable<LintWarning> {
  const incoming = new Map<string, Transition[]>();
  for (const transition of [...getTransitions(definition).values()].flat()) {
    for (const target of transition.targets) incoming.getOrInsert(target, []).push(transition);
  }

  for (const { sources, target, site } of definition.edges) {
    if (sources.length < 2) continue;
    const joinSources = sources.map((name) => ({
      name,
      ancestors: findAncestors(name, incoming, target),
    }));
    for (const [index, second] of joinSources.entries()) {
      const first = joinSources
        .slice(0, index)
        .find((source) => findDecisionNode(source, second) !== undefined);
      if (!first) continue;
      const message =
        `The join into ${formatNodeName(target)} requires both ${quote(first.name)} and ${quote(second.name)}, but ` +
        `${formatNodeName(findDecisionNode(first, second) as string)} selects one of them. Unless it selects ` +
        "several at once, the join never runs. Add a separate edge from each source.";
      yield { code: "JOIN_OF_ALTERNATIVES", message, site };
      break;
    }
  }
}

/** Searches backwards from `name`. It stops at `join`, whose successors cannot trigger the join. */
function findAncestors(
  name: string,
  incoming: TransitionsByNode,
  join: string,
): JoinSource["ancestors"] {
  const ancestors = new Map([[name, new Set<Transition>()]]);
  for (const node of ancestors.keys()) {
    for (const transition of node === join ? [] : (incoming.get(node) ?? [])) {
      ancestors.getOrInsert(transition.source, new Set()).add(transition);
    }
  }
  return ancestors;
}

/**
 * Returns the nearest common ancestor of `a` and `b` if they are mutually exclusive: neither
 * reaches the other, and every common ancestor reaches both through one and the same transition.
 */
function findDecisionNode(a: JoinSource, b: JoinSource): string | undefined {
  if (a.ancestors.has(b.name) || b.ancestors.has(a.name)) return undefined;
  let nearestAncestor: string | undefined;
  for (const [node, transitionsToA] of a.ancestors) {
    const transitionsToB = b.ancestors.get(node);
    if (!transitionsToB) continue;
    if (transitionsToA.union(transitionsToB).size > 1) return undefined;
    nearestAncestor ??= node;
  }
  return nearestAncestor;
}

/**
 * Simulates each pair of parallel branches with the engine's scheduling rules. A join runs twice if
 * one branch runs it while the other branch is still upstream of it.
 */
export function* findRepeatedJoins(plan: Plan): Iterable<LintWarning> {
  const transitions = getTransitions(plan.definition);
  const successors = new Map(
    [...transitions].map(([name, outgoing]) => [
      name,
      new Set(outgoing.flatMap(({ targets }) => targets)),
    ]),
  );
  const joins = findJoins(successors);
  const getNode = (name: string): PlanNode => plan.nodes.get(name) as PlanNode;
  // The simulation takes quadratic time, so skip it if each join waits for all its upstream nodes.
  const isEveryJoinSafe = [...joins].every(([join, getUpstreamNodes]) =>
    [...getUpstreamNodes()].every((upstream) => isBlockedBy(getNode(join), getNode(upstream))),
  );
  if (isEveryJoinSafe) return;

  const isPremature = createPrematureJoinTest(transitions, successors, joins);
  const pendingNodeByJoin = new Map<PlanNode, PlanNode>();
  simulateBranchPairs(plan, transitions, (node, pendingNode) => {
    if (!isPremature(node.name, pendingNode.name)) return true;
    pendingNodeByJoin.getOrInsert(node, pendingNode);
    // The successors of a repeated join repeat too, and need no separate warning.
    return false;
  });

  for (const [{ name, definition, getUpstreamNodes }, pendingNode] of pendingNodeByJoin) {
    if (definition?.join === "any") continue;
    const [condition, fix] =
      getUpstreamNodes || plan.strict
        ? ["", "defer: true"]
        : [" under strict: false", 'join: "all"'];
    const message =
      `Node ${quote(name)} can run twice${condition}: once while the parallel branch is still at ` +
      `${quote(pendingNode.name)}, and again when that branch reaches it. Add it with { ${fix} }.`;
    yield { code: "JOIN_RUNS_TWICE", message, site: definition?.site };
  }
}

/** The returned function tests whether `node` runs too early if `pendingNode` is also scheduled. */
function createPrematureJoinTest(
  transitions: TransitionsByNode,
  successors: Adjacency,
  joins: ReturnType<typeof findJoins>,
): (node: string, pendingNode: string) => boolean {
  const conditionals = [...transitions.values()]
    .flat()
    .filter(({ kind }) => kind === "conditional");
  const loopHeadCache = new Map<string, boolean>();
  const isLoopHead = (node: string): boolean =>
    loopHeadCache.getOrInsertComputed(node, () => {
      const descendants = findReachable(successors, [node]);
      return conditionals.some(
        ({ source, targets }) => descendants.has(source) && targets.includes(node),
      );
    });
  const isUpstream = (node: string, join: string): boolean =>
    joins.get(join)?.().has(node) === true;

  // Of two joins in one loop, the one that a router loops back to is intended to run again.
  return (node, pendingNode) =>
    isUpstream(pendingNode, node) &&
    !(isUpstream(node, pendingNode) && isLoopHead(node) && !isLoopHead(pendingNode));
}

/**
 * Calls `visit` for each node that can run while `pendingNode` is scheduled. If `visit` returns
 * false, the successors of that pair are not explored.
 */
function simulateBranchPairs(
  plan: Plan,
  transitions: TransitionsByNode,
  visit: (node: PlanNode, pendingNode: PlanNode) => boolean,
): void {
  const getTargets = ({ targets, kind }: Transition): PlanNode[] =>
    kind === "listJoin" ? [] : targets.map((name) => plan.nodes.get(name) as PlanNode);
  const successors = new Map(
    [...transitions].map(([name, outgoing]) => [name, outgoing.flatMap(getTargets)]),
  );
  const pairs = new Map<number, [PlanNode, PlanNode]>();

  const simulateStep = (a: PlanNode, b: PlanNode): void => {
    const [isABlocked, isBBlocked] = [isBlockedBy(a, b), isBlockedBy(b, a)];
    const [canRunA, canRunB] = [!isABlocked || isBBlocked, !isBBlocked || isABlocked];
    if ((canRunA && !visit(a, b)) || (canRunB && !visit(b, a))) return;
    for (const nextA of canRunA ? (successors.get(a.name) ?? []) : [a]) {
      for (const nextB of canRunB ? (successors.get(b.name) ?? []) : [b]) {
        if (nextA !== nextB) pairs.set(nextA.rank * plan.nodes.size + nextB.rank, [nextA, nextB]);
      }
    }
  };

  for (const outgoing of transitions.values()) {
    const siblings: PlanNode[] = [];
    for (const targets of outgoing.map(getTargets)) {
      for (const a of siblings) for (const b of targets) if (a !== b) simulateStep(a, b);
      siblings.push(...targets);
    }
  }
  // `pairs` is also the work list: a Map's iterator visits entries added during iteration.
  for (const [a, b] of pairs.values()) simulateStep(a, b);
}

/** Whether the engine would delay `node` until after `other`, if only those two were scheduled. */
function isBlockedBy(node: PlanNode, other: PlanNode): boolean {
  const isWaitingJoin =
    node.getUpstreamNodes !== undefined &&
    findBlockingNodes(node, new Map([[other.name, other]])).length > 0;
  return isWaitingJoin || (node.defer && !other.defer && !isBlockedBy(other, node));
}
