/** Counts the traversals of a graph's edges, and names those edges. */
import "./routes.css";
import type { ReactNode } from "react";
import { joinNodePath, splitNodePath } from "../../../src/core/address.ts";
import type { Route } from "../../../src/core/plan/plan.ts";
import type { DiagramEdge, GraphDescription } from "../../../src/diagram/description.ts";
import { qualifyRoute, tracePath } from "../../../src/diagram/path-trace.ts";
import type { WireRouteCounts } from "../../../src/protocol/wire-types.ts";
import { formatNodeName } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";

export interface EdgeCount {
  readonly edge: DiagramEdge;
  readonly count: number;
}

/** Converts route counts to a path for `tracePath`, which reads each count from `times`. */
export function toWeightedPath({ routes }: WireRouteCounts): (Route & { times: number })[] {
  return routes.map((route) => ({
    ...qualifyRoute(joinNodePath(...route.graph), route),
    times: route.count,
  }));
}

/** Returns every declared edge, and each undeclared one that `path` traverses, by source node. */
export function countEdgesBySource(
  graph: GraphDescription,
  path: readonly Route[],
): Map<string, EdgeCount[]> {
  // An expanded subgraph is missing from `graph.nodes`, but a Send can still target it.
  const subgraphsById = Object.fromEntries(graph.subgraphs.map((node) => [node.id, node]));
  const nodes = { ...graph.nodes, ...subgraphsById };
  const nodeIndexes = new Map(Object.keys(nodes).map((id, index) => [id, index]));
  const getSourceIndex = ({ edge }: EdgeCount): number => nodeIndexes.get(edge.source) ?? 0;
  const edgeCounts = [...tracePath({ ...graph, nodes }, path).traversalCounts]
    .map(([edge, count]) => ({ edge, count }))
    .filter(({ edge, count }) => count > 0 || !edge.undeclared)
    .sort((a, b) => getSourceIndex(a) - getSourceIndex(b));
  return Map.groupBy(edgeCounts, ({ edge }) => edge.from);
}

/** Returns a React key that is unique among the edges from one source. */
export const getEdgeKey = ({ to, kind, label, join }: DiagramEdge): string =>
  JSON.stringify([to, kind, label, join]);

/** Renders the label of `edge`, if it has one, and the name of its target. */
export function EdgeName({ edge: { data, to } }: { edge: DiagramEdge }): ReactNode {
  return (
    <span className="edge-name">
      {data !== undefined && <code>{data || '""'}</code>}
      <Icon name="arrow" />
      <span>{formatNodeName(splitNodePath(to).at(-1) as string)}</span>
    </span>
  );
}
