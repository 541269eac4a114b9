import { chooseVerticalSegments, toSegments } from "./alignment.ts";
import type { Cell, Grid } from "./ranks.ts";

/**
 * dagre gives a back edge the same weight as a forward edge, which makes the main path zigzag. This
 * module keeps dagre's order within each rank and recomputes x: aligned cells form a column, and
 * each column moves toward the weighted mean of its linked columns, as far as its neighbors allow.
 */

/** Cells in consecutive ranks that have the same x coordinate. */
interface Column {
  readonly cells: Cell[];
  x: number;
  /** The adjacent columns on each side, with the minimum distance to each. */
  readonly leftNeighbors: [Column, number][];
  readonly rightNeighbors: [Column, number][];
  /** The columns that share a link with this one, with the weight of each link. */
  readonly linkedColumns: [Column, number][];
}

const PASS_COUNT = 24;
const BACK_LINK_WEIGHT = 0.01;

/** Sets the x coordinate of every cell, starting at 0, and returns the total width. */
export function assignXCoordinates(grid: Grid): number {
  const columns = buildColumns(grid);
  removeOverlaps(columns);
  for (let pass = 0; pass < PASS_COUNT; pass++) {
    for (const column of pass % 2 ? columns : columns.toReversed())
      column.x = computeTargetX(column);
    if (grid.groupBorders.size > 0) removeOverlaps(columns);
  }
  const cells = grid.ranks.flatMap((rank) => rank.cells);
  for (const { cells, x } of columns) for (const cell of cells) cell.x = x;
  const origin = cells.reduce((minimum, { x, left }) => Math.min(minimum, x - left), Infinity);
  for (const cell of cells) cell.x = Math.round(cell.x - origin);
  return cells.reduce((maximum, { x, right }) => Math.max(maximum, x + right), 0);
}

/** Returns the columns in topological order: each comes after all of its left neighbors. */
function buildColumns(grid: Grid): Column[] {
  const upperCellByLower = new Map(
    [...chooseVerticalSegments(grid)].map(([upper, lower]) => [lower, upper]),
  );
  const columns = new Map<Cell | undefined, Column>();
  const getColumn = (cell: Cell) => columns.get(cell) as Column;
  for (const { cells } of grid.ranks) {
    for (const cell of cells) {
      // Every column starts at 0, because dagre's coordinates drift sideways in a long graph.
      const emptyColumn = {
        cells: [],
        x: 0,
        leftNeighbors: [],
        rightNeighbors: [],
        linkedColumns: [],
      };
      columns.set(cell, columns.get(upperCellByLower.get(cell)) ?? emptyColumn);
      getColumn(cell).cells.push(cell);
    }
    for (const [left, right] of toSegments(cells)) {
      const distance = left.right + getMinimumGap(left, right) + right.left;
      getColumn(left).rightNeighbors.push([getColumn(right), distance]);
      getColumn(right).leftNeighbors.push([getColumn(left), distance]);
    }
  }
  for (const { cells, isBackEdge } of grid.routes.values()) {
    for (const [a, b] of toSegments(cells).map(
      (segment) => segment.map(getColumn) as [Column, Column],
    )) {
      if (a === b) continue;
      a.linkedColumns.push([b, isBackEdge ? BACK_LINK_WEIGHT : 1]);
      b.linkedColumns.push([a, isBackEdge ? BACK_LINK_WEIGHT : 1]);
    }
  }

  const inDegrees = new Map(
    [...columns.values()].map((column) => [column, column.leftNeighbors.length]),
  );
  const sortedColumns = [...inDegrees.keys()].filter(
    ({ leftNeighbors }) => leftNeighbors.length === 0,
  );
  for (const { rightNeighbors } of sortedColumns) {
    for (const [next] of rightNeighbors) {
      inDegrees.set(next, (inDegrees.get(next) as number) - 1);
      if (inDegrees.get(next) === 0) sortedColumns.push(next);
    }
  }
  return sortedColumns;
}

function getMinimumGap(a: Cell, b: Cell): number {
  if (a.kind !== b.kind || a.kind === "groupBorder") return 20;
  return a.kind === "box" ? 28 : 16;
}

/** Returns a column's best x between its neighbors. A group border moves toward the group's inside. */
function computeTargetX({
  x,
  linkedColumns,
  leftNeighbors,
  rightNeighbors,
  cells,
}: Column): number {
  const inward = cells[0]?.inward;
  // A group border does not block other cells. Otherwise a group could never move as a whole.
  const isObstacle = ([other]: [Column, number]) => inward || !other.cells[0]?.inward;
  const minX = leftNeighbors
    .filter(isObstacle)
    .reduce((x, [other, gap]) => Math.max(x, other.x + gap), -Infinity);
  const maxX = rightNeighbors
    .filter(isObstacle)
    .reduce((x, [other, gap]) => Math.min(x, other.x - gap), Infinity);
  if (inward) return inward > 0 ? maxX : minX;
  const totalWeight = linkedColumns.reduce((sum, [, weight]) => sum + weight, 0);
  if (totalWeight === 0) return Number.isFinite(minX) ? minX : Number.isFinite(maxX) ? maxX : x;
  const meanX =
    linkedColumns.reduce((sum, [other, weight]) => sum + other.x * weight, 0) / totalWeight;
  return Math.max(minX, Math.min(maxX, meanX));
}

/** Resolves overlaps rightward and leftward, and takes the mean, which has no overlaps either. */
function removeOverlaps(columns: readonly Column[]): void {
  const shiftColumns = (
    order: readonly Column[],
    side: "leftNeighbors" | "rightNeighbors",
    sign: 1 | -1,
  ) => {
    const shiftedX = new Map<Column, number>();
    for (const column of order) {
      const limits = column[side].map(([other, gap]) => (shiftedX.get(other) as number) + gap);
      shiftedX.set(
        column,
        limits.reduce((a, b) => Math.max(a, b), sign * column.x),
      );
    }
    return (column: Column) => sign * (shiftedX.get(column) as number);
  };
  const [getRightShiftedX, getLeftShiftedX] = [
    shiftColumns(columns, "leftNeighbors", 1),
    shiftColumns(columns.toReversed(), "rightNeighbors", -1),
  ];
  for (const column of columns) column.x = (getRightShiftedX(column) + getLeftShiftedX(column)) / 2;
}
