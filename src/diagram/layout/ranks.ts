import { Graph, layout } from "@dagrejs/dagre";
import { computeDepths } from "./depths.ts";
import type { Box, Point, Size } from "./geometry.ts";

export interface GroupMember {
  readonly id: string;
  /** The id of the enclosing group. */
  readonly within?: string | undefined;
}

export interface LayoutLink {
  readonly source: string;
  readonly target: string;
  readonly label?: Size | undefined;
}

/** An element that occupies width in a rank. `x` is its center, which later passes change. */
export interface Cell {
  /** A box, a point of a link that crosses the rank, or the left or right border of a group. */
  readonly kind: "box" | "waypoint" | "groupBorder";
  x: number;
  readonly rank: Rank;
  /** The width that the cell occupies on each side of its center. */
  left: number;
  right: number;
  /** For a group border, the direction of the group's inside: left (-1) or right (1). */
  readonly inward?: -1 | 1;
}

export interface Rank {
  y: number;
  /** Half the height of its tallest cell. */
  halfHeight: number;
  /** From left to right. */
  readonly cells: Cell[];
  /** Set if the top or bottom border of a group is on this rank. */
  border?: "top" | "bottom";
}

/** A link's cells from top to bottom, whatever the link's direction. */
export interface EdgeRoute {
  readonly cells: readonly Cell[];
  readonly isBackEdge: boolean;
  readonly label: Cell | undefined;
}

/** A graph as ranks from top to bottom. Each rank has a box, a label or a group border. */
export interface Grid {
  readonly ranks: readonly Rank[];
  readonly boxes: ReadonlyMap<string, Cell>;
  /** The cells of each group's left and right borders, from top to bottom. */
  readonly groupBorders: ReadonlyMap<string, readonly [Cell[], Cell[]]>;
  readonly routes: ReadonlyMap<LayoutLink, EdgeRoute>;
}

/** The space that a box needs around its center. */
export interface BoxExtent extends GroupMember {
  readonly left: number;
  readonly right: number;
  readonly height: number;
}

/** Assigns boxes and links to ranks. `titlePadding` is reserved inside each group's left border. */
export function rankGraph(
  extents: readonly BoxExtent[],
  groups: readonly GroupMember[],
  links: readonly LayoutLink[],
  titlePadding: number,
): Grid {
  const { getNode, getEdge } = runDagre(extents, groups, links);
  const ranksByY = new Map<number, Rank>();
  const getOrCreateRank = (y: number, height: number): Rank => {
    const rank = ranksByY.get(Math.round(y)) ?? { y, halfHeight: 0, cells: [] };
    ranksByY.set(Math.round(y), rank);
    rank.halfHeight = Math.max(rank.halfHeight, height / 2);
    return rank;
  };
  const addCell = (cell: Cell) => {
    cell.rank.cells.push(cell);
    return cell;
  };

  const boxes = new Map<string, Cell>();
  for (const { id, left, right, height } of extents) {
    const { x, y } = getNode(id);
    boxes.set(id, addCell({ kind: "box", x, rank: getOrCreateRank(y, height), left, right }));
  }
  links.forEach(({ label }, index) => {
    if (label) getOrCreateRank(getEdge(index).y, label.height);
  });
  for (const { y, height } of groups.map(({ id }) => getNode(id))) {
    getOrCreateRank(y + height / 2, 0).border ??= "bottom";
    getOrCreateRank(y - height / 2, 0).border = "top";
  }
  const ranks = [...ranksByY.values()].sort((a, b) => a.y - b.y);

  const groupBorders = groups.map(({ id }): [string, [Cell[], Cell[]]] => {
    const { x, y, width, height } = getNode(id);
    const spannedRanks = ranks.filter((rank) => Math.abs(rank.y - y) < height / 2 + 1);
    const createBorder = (inward: -1 | 1, right: number) =>
      spannedRanks.map((rank) =>
        addCell({ kind: "groupBorder", x: x - (inward * width) / 2, rank, left: 0, right, inward }),
      );
    return [id, [createBorder(1, titlePadding), createBorder(-1, 0)]];
  });
  const routes = links.map((link, index): [LayoutLink, EdgeRoute] => {
    const { points, y: labelY } = getEdge(index);
    const labelRank = link.label && ranksByY.get(Math.round(labelY));
    const waypoints = points.slice(1, -1).flatMap(({ x, y }) => {
      const rank = ranksByY.get(Math.round(y));
      const halfWidth = link.label && rank === labelRank ? link.label.width / 2 : 0;
      return rank ? addCell({ kind: "waypoint", x, rank, left: halfWidth, right: halfWidth }) : [];
    });
    const [source, target] = [boxes.get(link.source), boxes.get(link.target)] as [Cell, Cell];
    const isBackEdge = target.rank.y < source.rank.y;
    const cells = [source, ...waypoints, target];
    const label = waypoints.find(({ rank }) => rank === labelRank);
    return [link, { cells: isBackEdge ? cells.reverse() : cells, isBackEdge, label }];
  });
  for (const { cells } of ranks) cells.sort((a, b) => a.x - b.x);
  return { ranks, boxes, groupBorders: new Map(groupBorders), routes: new Map(routes) };
}

/** The positions that dagre computed. */
interface DagreLayout {
  getNode(id: string): Box;
  /** `y` is the position of the label. */
  getEdge(linkIndex: number): { y: number; points: Point[] };
}

/** Runs dagre. It keys plain objects by node id, so user ids are replaced by generated ones. */
function runDagre(
  extents: readonly BoxExtent[],
  groups: readonly GroupMember[],
  links: readonly LayoutLink[],
): DagreLayout {
  const members = [...extents, ...groups];
  const keys = new Map(members.map(({ id }, index) => [id, `n${index}`]));
  const getKey = (id: string) => keys.get(id) as string;
  const getDepth = computeDepths(extents, links);
  const edges = links.map(({ source, target, label }, index) => ({
    ends: { v: getKey(source), w: getKey(target), name: `e${index}` },
    // `minlen` pins each node to its earliest rank. dagre would move a short branch down.
    label: { ...label, labelpos: "c", minlen: Math.max(1, getDepth(target) - getDepth(source)) },
  }));

  const graph = new Graph({ multigraph: true, compound: true });
  graph.setGraph({ nodesep: 32, edgesep: 16 });
  for (const { id, left, right, height } of extents) {
    graph.setNode(getKey(id), { width: left + right, height });
  }
  for (const { id } of groups) graph.setNode(getKey(id), {});
  for (const { id, within } of members) {
    if (within !== undefined) graph.setParent(getKey(id), getKey(within));
  }
  for (const { ends, label } of edges) graph.setEdge(ends, label);
  layout(graph);
  const getNode = (id: string) => graph.node(getKey(id));
  const positionedEdges = edges.map(({ ends }) => graph.edge(ends));
  if (hasReversedBranches(links, getNode)) {
    const nodes = members.map(({ id }) => getNode(id));
    for (const point of [...nodes, ...positionedEdges.flatMap(({ points }) => points)]) {
      point.x *= -1;
    }
  }
  return { getNode, getEdge: (linkIndex) => positionedEdges[linkIndex] };
}

/**
 * Whether most branches run right to left in declaration order. dagre often returns that order
 * when it has as few crossings as its mirror image.
 */
function hasReversedBranches(links: readonly LayoutLink[], getNode: (id: string) => Box): boolean {
  const forwardLinks = links.filter(({ source, target }) => getNode(source).y < getNode(target).y);
  let orderScore = 0;
  for (const branches of Map.groupBy(forwardLinks, ({ source }) => source).values()) {
    const targetXs = branches.map(({ target }) => getNode(target).x);
    for (const [index, x] of targetXs.entries()) {
      orderScore += Math.sign(x - (targetXs[index - 1] ?? x));
    }
  }
  return orderScore < 0;
}
