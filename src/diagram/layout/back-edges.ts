import type { Cell, Grid, LayoutLink } from "./ranks.ts";

/** Extra width that moves a back edge past a typical box, so that it can attach to the side. */
const CLEARANCE = 16;
const SPACER_WIDTH = 8;

/** Gives each of two opposite links a spacer label, so that dagre adds a rank to separate them in. */
export function separateOppositeLinks(links: readonly LayoutLink[]): LayoutLink[] {
  const pairs = new Set(links.map(({ source, target }) => JSON.stringify([source, target])));
  return links.map((link) => {
    const { source, target, label } = link;
    const hasOpposite = source !== target && pairs.has(JSON.stringify([target, source]));
    return hasOpposite && !label ? { ...link, label: { width: SPACER_WIDTH, height: 1 } } : link;
  });
}

/**
 * If two boxes link to each other, as an agent and its tools do, dagre may put the back edge between
 * the forward edge and its siblings. This swaps the two, so that the back edge looks like a loop.
 */
export function moveBackEdgesOutward({ routes }: Grid): void {
  const allRoutes = [...routes.values()];
  const forwardCells = new Map(
    allRoutes.filter(({ isBackEdge }) => !isBackEdge).map(({ cells }) => [cells[1], cells]),
  );
  for (const { cells } of allRoutes.filter(
    ({ isBackEdge, cells }) => isBackEdge && cells.length === 3,
  )) {
    const [upper, waypoint, lower] = cells as [Cell, Cell, Cell];
    const row = waypoint.rank.cells;
    const index = row.indexOf(waypoint);
    for (const side of [-1, 1]) {
      const oppositeCell = row[index + side];
      const [from, , to] = forwardCells.get(oppositeCell) ?? [];
      if (
        !oppositeCell ||
        from !== upper ||
        to !== lower ||
        row[index + 2 * side]?.kind === "waypoint"
      )
        continue;
      if (row[index - side]?.kind !== "waypoint") continue;
      [waypoint.x, oppositeCell.x] = [oppositeCell.x, waypoint.x];
      [row[index], row[index + side]] = [oppositeCell, waypoint];
      waypoint[side < 0 ? "right" : "left"] += CLEARANCE;
      break;
    }
  }
}
