import { type Box, clamp } from "./geometry.ts";
import type { Cell, EdgeRoute } from "./ranks.ts";

/** The gap between the end of a line and its target, which the arrowhead fills. */
export const ARROW_LENGTH = 8;
const PORT_GAP = 18;
const MIN_PORT_GAP = 9;
/** The minimum distance from a port to a corner, which may be rounded. */
const PORT_INSET = 14;
/** The minimum width that a 90° curve needs beside a box. */
const MIN_CORNER_WIDTH = 18;

/** The point at which a link attaches to a box. */
export interface Port {
  readonly cell: Cell;
  readonly box: Box;
  /** The link's next cell, going away from the box. */
  readonly adjacentCell: Cell;
  x: number;
  /** Left (-1) or right (1). Absent if the link attaches to the top or bottom. */
  side?: -1 | 1;
}

/** Chooses each route's upper and lower port. The right side of `selfLoopCells` is occupied. */
export function choosePorts(
  routes: readonly EdgeRoute[],
  getBox: (cell: Cell) => Box,
  selfLoopCells: readonly Cell[],
): Map<EdgeRoute, readonly [Port, Port]> {
  const createPort = (cell: Cell, adjacentCell: Cell): Port => ({
    cell,
    box: getBox(cell),
    adjacentCell,
    x: cell.x,
  });
  const ports = new Map<EdgeRoute, readonly [Port, Port]>();
  // Longest first: of several back edges to one box, the longest is outermost and gets the side.
  for (const route of routes.toSorted((a, b) => b.cells.length - a.cells.length)) {
    const [first, second] = route.cells as [Cell, Cell];
    const [penultimate, last] = route.cells.slice(-2) as [Cell, Cell];
    ports.set(route, [createPort(first, second), createPort(last, penultimate)]);
  }
  const faces = groupPortsByFace([...ports.values()]);
  const usedSides = { [-1]: new Set<Cell>(), 1: new Set(selfLoopCells) };
  for (const [{ isBackEdge, cells }, ends] of ports) {
    // A back edge attaches to a side where possible, so that it looks like a loop.
    for (const end of isBackEdge && cells.length > 2 ? ends : []) {
      const side = end.adjacentCell.x < end.box.x ? -1 : 1;
      const crosses = faces
        .get(end)
        ?.some(({ adjacentCell }) => side * (adjacentCell.x - end.adjacentCell.x) > 0);
      if (crosses || usedSides[side].has(end.cell) || !isSideUnobstructed(end, side)) continue;
      usedSides[side].add(end.cell);
      end.side = side;
    }
  }
  for (const face of new Set(faces.values())) {
    const facePorts = face.filter(({ side }) => !side);
    if (facePorts.length > 0) distributePorts(facePorts);
  }
  return ports;
}

/** Maps each port to all ports on the same face (top or bottom) of its box. */
function groupPortsByFace(links: readonly (readonly [Port, Port])[]): Map<Port, Port[]> {
  const faces = new Map<Port, Port[]>();
  for (const end of [0, 1] as const) {
    const byCell = new Map<Cell, Port[]>();
    for (const port of links.map((ends) => ends[end])) {
      const face = byCell.get(port.cell) ?? [];
      face.push(port);
      byCell.set(port.cell, face);
      faces.set(port, face);
    }
  }
  return faces;
}

function isSideUnobstructed({ cell, box, adjacentCell }: Port, side: -1 | 1): boolean {
  if (Math.abs(adjacentCell.x - box.x) < box.width / 2 + MIN_CORNER_WIDTH) return false;
  const next = cell.rank.cells[cell.rank.cells.indexOf(cell) + side];
  if (!next) return true;
  const edge = side > 0 ? next.x - next.left : next.x + next.right;
  return side * (edge - adjacentCell.x) >= ARROW_LENGTH;
}

/** Spaces out the ports of one face, ordered by the x of their adjacent cells. */
function distributePorts(ports: Port[]): void {
  const { box } = ports[0] as Port;
  const maxOffset = box.width / 2 - Math.min(PORT_INSET, box.width / 4);
  ports.sort((a, b) => a.adjacentCell.x - b.adjacentCell.x);
  const anchor = ports.findIndex(({ adjacentCell }) => adjacentCell.x === box.x);
  const middle = anchor < 0 ? (ports.length - 1) / 2 : anchor;
  const maxGap = (2 * maxOffset) / Math.max(1, ports.length - 1);
  // If the arrowheads would overlap, all ports stay at the center and share one.
  if (maxGap < MIN_PORT_GAP) return;

  const centeredGap = maxOffset / Math.max(middle, ports.length - 1 - middle);
  const gap = clamp(centeredGap, MIN_PORT_GAP, PORT_GAP);
  let minX = box.x - maxOffset;
  ports.forEach((port, index) => {
    const { kind, x } = port.adjacentCell;
    const isStraight = kind === "waypoint" && Math.abs(x - box.x) <= maxOffset;
    const maxX = box.x + maxOffset - gap * (ports.length - 1 - index);
    port.x = clamp(isStraight ? x : box.x + gap * (index - middle), minX, maxX);
    minX = port.x + gap;
  });
}
