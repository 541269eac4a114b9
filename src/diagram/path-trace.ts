import { joinNodePath, namespaceToNodePath } from "../core/address.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import type { Route } from "../core/plan/plan.ts";
import type { DiagramEdge, GraphDescription } from "./description.ts";
import type { Path } from "./draw-options.ts";

/** The result of matching a path against a diagram. */
export interface PathTrace {
  /** Has the diagram's edges, followed by traversed edges that the graph does not declare. */
  readonly traversalCounts: Map<DiagramEdge, number>;
  /** The nodes and expanded subgraphs that are an endpoint of a traversed route. */
  readonly visitedNodeIds: Set<string>;
  /** The edges that a Send traversed. */
  readonly sendEdges: Set<DiagramEdge>;
}

/** Counts the traversals of each edge in `path`. Routes inside collapsed subgraphs are skipped. */
export function tracePath(graph: GraphDescription, path: Path): PathTrace {
  const trace: PathTrace = {
    traversalCounts: new Map(),
    visitedNodeIds: new Set(),
    sendEdges: new Set(),
  };
  const edgesByEndpoints = new Map<string, DiagramEdge[]>();
  const getEdgesBetween = (...endpoints: string[]) =>
    edgesByEndpoints.getOrInsert(JSON.stringify(endpoints), []);
  for (const edge of graph.edges) {
    trace.traversalCounts.set(edge, 0);
    getEdgesBetween(edge.from, edge.to).push(edge);
  }

  for (const [route, traversalCount] of iterateRoutes(path)) {
    const { source: from, target: to, kind } = route;
    const candidateEdges = getEdgesBetween(from, to);
    const traversedEdges = matchEdges(route, candidateEdges);
    if (
      traversedEdges.length === 0 &&
      Object.hasOwn(graph.nodes, from) &&
      Object.hasOwn(graph.nodes, to)
    ) {
      const conditional = kind !== "edge" && kind !== "join";
      traversedEdges.push({ source: from, target: to, from, to, kind, conditional });
      candidateEdges.push(...traversedEdges);
    }
    trace.visitedNodeIds.add(from);
    if (kind !== "join") trace.visitedNodeIds.add(to);
    for (const edge of traversedEdges) {
      trace.traversalCounts.set(edge, (trace.traversalCounts.get(edge) ?? 0) + traversalCount);
      trace.visitedNodeIds.add(edge.source);
      if (kind === "send") trace.sendEdges.add(edge);
      // The target of a list join counts as visited only once all of its sources have completed.
      const isCompleted = (source: string) =>
        getEdgesBetween(source, to).some((other) => other.join && trace.traversalCounts.get(other));
      if (edge.join?.every(isCompleted) !== false) trace.visitedNodeIds.add(to).add(edge.target);
    }
  }
  return trace;
}

/** Yields each route, with node ids as its endpoints, and its traversal count. */
function* iterateRoutes(path: Path): Iterable<[Route, number]> {
  if (!(Symbol.iterator in Object(path))) throw createInvalidPathError();
  for (const entry of path) {
    if (typeof entry === "string") throw createInvalidPathError();
    if (!("routes" in entry)) {
      yield [entry, entry.times ?? 1];
      continue;
    }
    const graphPath = namespaceToNodePath(entry.config?.configurable?.checkpoint_ns ?? "");
    for (const route of entry.routes) yield [qualifyRoute(graphPath, route), 1];
  }
}

function createInvalidPathError(): GraphValueError {
  return new GraphValueError(
    "INVALID_CONFIG",
    "A path to draw must be an array of routes or snapshots. Pass the `routes` of " +
      "traceRun(), or collect what getStateHistory() yields into an array.",
  );
}

/** Converts the endpoints of a route in the subgraph at `graphPath` from names to node paths. */
export function qualifyRoute(graphPath: string, route: Route): Route {
  const source = joinNodePath(graphPath, route.source);
  return { ...route, source, target: joinNodePath(graphPath, route.target) };
}

/** Returns the `edges` that a route traversed. One route can belong to several list joins. */
function matchEdges({ kind, label }: Route, edges: readonly DiagramEdge[]): DiagramEdge[] {
  const exactMatches = edges.filter(
    (edge) => edge.kind === kind && (edge.label ?? label) === label,
  );
  const declaredMatches = exactMatches.filter((edge) => !edge.undeclared);
  if (exactMatches.length > 0 || kind !== "send")
    return declaredMatches.length > 0 ? declaredMatches : exactMatches;
  // A Send has no edge of its own. It uses its router's edge, or its node's entry in `ends`.
  const senderKind = label === undefined ? "goto" : "router";
  return edges.filter((edge) => edge.kind === senderKind).slice(0, 1);
}
