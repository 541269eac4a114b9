import type { GraphDefinition, RouterDefinition } from "./definition.ts";
import { START } from "./reserved-names.ts";

/** An adjacency list: maps each node to its neighbours. */
export type Adjacency = ReadonlyMap<string, ReadonlySet<string>>;

/** Returns the successors of START and of each node, from edges, path maps and `ends`. */
export function getDeclaredSuccessors({ nodes, edges, routers }: GraphDefinition): Adjacency {
  const successors = new Map([START, ...nodes.keys()].map((name) => [name, new Set<string>()]));
  const addEdges = (source: string, targets: Iterable<string> = []): void => {
    for (const target of targets) if (nodes.has(target)) successors.get(source)?.add(target);
  };
  for (const { sources, target } of edges) for (const source of sources) addEdges(source, [target]);
  for (const { source, targets } of routers) addEdges(source, targets?.values());
  for (const { name, ends } of nodes.values()) addEdges(name, ends);
  return successors;
}

/** Returns the successors by unconditional edges, which excludes list joins. */
export function getFixedSuccessors({ edges }: GraphDefinition): Adjacency {
  const successors = new Map<string, Set<string>>();
  for (const { sources, target } of edges) {
    if (sources.length === 1) successors.getOrInsert(sources[0] as string, new Set()).add(target);
  }
  return successors;
}

/** If `router` declares no targets, estimates them as the string literals in its source code. */
export function withInferredTargets(router: RouterDefinition): RouterDefinition {
  if (router.targets) return router;
  const literals = String(router.route).matchAll(/(["'`])(.*?)\1/g);
  return { ...router, targets: new Map(literals.map(([, , name = ""]) => [name, name])) };
}

export function reverseAdjacency(adjacency: Adjacency): Adjacency {
  const reverse = new Map([...adjacency.keys()].map((name) => [name, new Set<string>()]));
  for (const [source, targets] of adjacency) {
    for (const target of targets) reverse.get(target)?.add(source);
  }
  return reverse;
}

/** Returns `startNodes` and every node that is reachable from them without entering `barrier`. */
export function findReachable(
  adjacency: Adjacency,
  startNodes: Iterable<string>,
  barrier?: string,
): Set<string> {
  const visited = new Set(startNodes);
  // A Set iterator also visits the elements that are added during iteration.
  for (const name of visited) {
    for (const next of adjacency.get(name) ?? []) if (next !== barrier) visited.add(next);
  }
  return visited;
}
