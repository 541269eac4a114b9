/**
 * Computes the nodes that each join waits for.
 *
 * With plain supersteps, a node where branches of unequal length converge runs once for each length.
 * To run once, it must wait for every pending branch that leads to it, but not for the next iteration
 * of an enclosing loop. Its immediate dominator, the last node on every path to it from START,
 * separates the two cases:
 *
 *   Q is upstream of J if Q is not J's immediate dominator, and reaches J without passing through it.
 */

import { type Adjacency, findReachable, reverseAdjacency } from "./adjacency.ts";
import { START } from "./reserved-names.ts";

/**
 * Maps each node with several predecessors to a function that returns its upstream nodes. They are
 * computed lazily, because computing them for all joins can take quadratic time.
 */
export function findJoins(declaredSuccessors: Adjacency): Map<string, () => ReadonlySet<string>> {
  const successors = addImplicitEntries(declaredSuccessors);
  const predecessors = reverseAdjacency(successors);
  const joins = new Map<string, () => ReadonlySet<string>>();
  let dominators: ReadonlyMap<string, string> | undefined;
  for (const [join, sources] of predecessors) {
    if (sources.size < 2) continue;
    let upstreamNodes: Set<string> | undefined;
    joins.set(join, () => {
      if (upstreamNodes === undefined) {
        dominators ??= findImmediateDominators(successors, predecessors);
        upstreamNodes = findReachable(predecessors, [join], dominators.get(join));
        upstreamNodes.delete(join);
      }
      return upstreamNodes;
    });
  }
  return joins;
}

/** Adds edges from START to the components that only a router with no declared targets can reach. */
function addImplicitEntries(successors: Adjacency): Adjacency {
  const entries = new Set(successors.get(START));
  const edgeTargets = new Set(successors.values().flatMap((targets) => targets.values()));
  for (const name of successors.keys()) {
    if (name !== START && !edgeTargets.has(name)) entries.add(name);
  }
  const visited = findReachable(successors, [START, ...entries]);
  // Any node that is still unvisited is on a cycle, or downstream of one.
  for (const name of successors.keys()) {
    if (visited.has(name)) continue;
    entries.add(name);
    for (const node of findReachable(successors, [name])) visited.add(node);
  }
  return new Map(successors).set(START, entries);
}

/** The iterative method of Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". */
function findImmediateDominators(
  successors: Adjacency,
  predecessors: Adjacency,
): Map<string, string> {
  const order = listPostorder(successors);
  const postorderIndex = new Map(order.map((name, index) => [name, index]));
  const dominators = new Map([[START, START]]);

  const findCommonDominator = (first: string, second: string): string => {
    let [a, b] = [first, second];
    while (a !== b) {
      if ((postorderIndex.get(a) as number) < (postorderIndex.get(b) as number))
        a = dominators.get(a) as string;
      else b = dominators.get(b) as string;
    }
    return a;
  };

  const reversePostorder = order.slice(0, -1).reverse();
  let hasChanged = true;
  while (hasChanged) {
    hasChanged = false;
    for (const name of reversePostorder) {
      const dominator = [...(predecessors.get(name) ?? [])]
        .filter((source) => dominators.has(source))
        .reduce(findCommonDominator);
      hasChanged ||= dominators.get(name) !== dominator;
      dominators.set(name, dominator);
    }
  }
  return dominators;
}

/** Uses an explicit stack, because recursion would overflow the call stack on a long chain. */
function listPostorder(successors: Adjacency): string[] {
  const order: string[] = [];
  const visited = new Set([START]);
  const createFrame = (name: string): [name: string, successors: Iterator<string>] => [
    name,
    (successors.get(name) as Set<string>).values(),
  ];
  const stack = [createFrame(START)];
  for (let frame = stack.at(-1); frame !== undefined; frame = stack.at(-1)) {
    const [name, remainingSuccessors] = frame;
    const { done, value } = remainingSuccessors.next();
    if (done) {
      order.push(name);
      stack.pop();
    } else if (!visited.has(value)) {
      visited.add(value);
      stack.push(createFrame(value));
    }
  }
  return order;
}
