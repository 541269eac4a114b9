import type { DiagramEdge } from "../description.ts";

/** The maximum number of possible targets for which all of a router's edges are drawn. */
const MAX_DRAWN_TARGETS = 6;

/**
 * Selects the edges to draw for routers that declare no targets, since an edge to every node is
 * unreadable. Keeps the edges that the router's source mentions or that a path traversed; all edges
 * if it mentions none and has few targets; and one incoming edge for each node left without any.
 */
export function filterUndeclaredEdges(
  traversalCounts: ReadonlyMap<DiagramEdge, number>,
): DiagramEdge[] {
  const edges = [...traversalCounts.keys()];
  const routers = new Map<string, { targets: number; mentions: boolean }>();
  for (const { from, mentioned = false } of edges.filter((edge) => edge.undeclared)) {
    const { targets = 0, mentions = false } = routers.get(from) ?? {};
    routers.set(from, { targets: targets + 1, mentions: mentions || mentioned });
  }
  const drawnEdges = new Set(
    edges.filter((edge) => {
      const router = edge.undeclared && routers.get(edge.from);
      if (!router || edge.mentioned || edge.faults || traversalCounts.get(edge)) return true;
      return !router.mentions && router.targets <= MAX_DRAWN_TARGETS;
    }),
  );

  const reachedIds = new Set(
    [...drawnEdges].filter(({ from, to }) => from !== to).map(({ to }) => to),
  );
  for (const edge of edges) {
    if (reachedIds.has(edge.to) || edge.from === edge.to) continue;
    reachedIds.add(edge.to);
    drawnEdges.add(edge);
  }
  return edges.filter((edge) => drawnEdges.has(edge));
}
