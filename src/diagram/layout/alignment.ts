import type { Cell, EdgeRoute, Grid, Rank } from "./ranks.ts";

type Segment = readonly [upper: Cell, lower: Cell];

/** Pairs each cell with the next one. */
export function toSegments(cells: readonly Cell[]): Segment[] {
  return cells.slice(1).map((lower, index) => [cells[index] as Cell, lower]);
}

/**
 * Chooses the segments to draw vertically, as a map from upper to lower cell. No two of them cross,
 * so the resulting columns can be sorted from left to right.
 */
export function chooseVerticalSegments({ groupBorders, routes }: Grid): Map<Cell, Cell> {
  const lowerCellByUpper = new Map<Cell, Cell>();
  const segmentsByRank = new Map<Rank, Segment[]>();
  for (const [upper, lower] of [
    ...[...groupBorders.values()].flat().flatMap(toSegments),
    ...findMedianSegments([...routes.values()]),
  ]) {
    const rankSegments = segmentsByRank.getOrInsert(upper.rank, []);
    if (rankSegments.some(([a, b]) => (a.x - upper.x) * (b.x - lower.x) <= 0)) continue;
    rankSegments.push([upper, lower]);
    lowerCellByUpper.set(upper, lower);
  }
  return lowerCellByUpper;
}

/**
 * Returns the forward segments that are the median of both their upper cell's outgoing segments and
 * their lower cell's incoming ones, and the interior segments of back edges.
 */
function findMedianSegments(routes: readonly EdgeRoute[]): Segment[] {
  const forwardRoutes = routes.filter(({ isBackEdge }) => !isBackEdge);
  const sideExits = findSideExits(forwardRoutes);
  const forwardSegments = forwardRoutes.flatMap((route) =>
    toSegments(route.cells).slice(sideExits.has(route) ? 1 : 0),
  );
  const findMedians = (near: 0 | 1, far: 0 | 1) => {
    const segmentsByCell = Map.groupBy(forwardSegments, (segment) => segment[near]);
    const sortedSegments = [...segmentsByCell.values()].map((segments) =>
      segments.sort((a, b) => a[far].x - b[far].x),
    );
    return new Set(sortedSegments.map((segments) => segments[(segments.length - 1) / 2]));
  };
  const [outgoingMedians, incomingMedians] = [findMedians(0, 1), findMedians(1, 0)];
  return [
    ...forwardSegments.filter(
      (segment) => outgoingMedians.has(segment) && incomingMedians.has(segment),
    ),
    ...routes
      .filter(({ isBackEdge }) => isBackEdge)
      .flatMap(({ cells }) => toSegments(cells.slice(1, -1))),
  ];
}

/** Finds links to a sink from a box with one other successor. The link to that one stays vertical. */
function findSideExits(routes: readonly EdgeRoute[]): Set<EdgeRoute> {
  const sources = new Set(routes.map(({ cells }) => cells[0]));
  const endsAtSink = ({ cells }: EdgeRoute) => !sources.has(cells.at(-1));
  const nonSinkCounts = new Map<Cell | undefined, number>();
  for (const { cells } of routes.filter((route) => !endsAtSink(route))) {
    nonSinkCounts.set(cells[0], (nonSinkCounts.get(cells[0]) ?? 0) + 1);
  }
  return new Set(
    routes.filter((route) => endsAtSink(route) && nonSinkCounts.get(route.cells[0]) === 1),
  );
}
