import { type Box, type Curve, clamp, type Line, type Point, reverseLine } from "./geometry.ts";
import { ARROW_LENGTH, type Port } from "./ports.ts";
import type { EdgeRoute, LayoutLink } from "./ranks.ts";

/** The fraction of the distance to the corner at which a 90° curve has its control points. */
const CORNER_CONTROL_RATIO = 0.7;

/** Builds a line that is vertical within ranks and curves between them, so it crosses no box. */
export function buildLine(
  { cells, isBackEdge }: EdgeRoute,
  [upper, lower]: readonly [Port, Port],
): Line {
  const start = getAttachmentPoint(upper, 1, isBackEdge);
  const end = getAttachmentPoint(lower, -1, !isBackEdge);
  const curves: Curve[] = [];
  const getCurrentPoint = () => curves.at(-1)?.[2] ?? start;
  const appendCurve = (x: number, y: number) => {
    // Outer ports of a fan-out bend at a different height, which keeps their lines apart.
    const outward =
      Math.sign(x - getCurrentPoint().x) * (upper.x - upper.box.x + lower.x - lower.box.x);
    const maxOffset = (y - getCurrentPoint().y) / 4;
    const middle = (getCurrentPoint().y + y) / 2 - clamp(outward / 5, -maxOffset, maxOffset);
    if (y > getCurrentPoint().y)
      curves.push([
        { x: getCurrentPoint().x, y: middle },
        { x, y: middle },
        { x, y },
      ]);
  };

  if (upper.side) {
    const { x, rank } = upper.adjacentCell;
    const to = { x, y: rank.y - rank.halfHeight };
    curves.push([...getCornerControlPoints(start, to), to]);
  } else
    appendCurve(
      start.x,
      upper.cell.rank.y + upper.cell.rank.halfHeight + (isBackEdge ? ARROW_LENGTH : 6),
    );

  const waypoints = cells.slice(1, -1);
  waypoints.forEach(({ x, rank }, index) => {
    // Consecutive waypoints with the same x share one curve.
    if (x !== getCurrentPoint().x) appendCurve(x, rank.y - rank.halfHeight);
    if (x !== waypoints[index + 1]?.x) appendCurve(x, rank.y + rank.halfHeight);
  });

  if (lower.side) {
    const [near, far] = getCornerControlPoints(end, getCurrentPoint());
    curves.push([far, near, end]);
  } else {
    appendCurve(
      end.x,
      lower.cell.rank.y - lower.cell.rank.halfHeight - (isBackEdge ? 6 : ARROW_LENGTH),
    );
    appendCurve(end.x, end.y);
  }
  return isBackEdge ? reverseLine({ start, curves }) : { start, curves };
}

/** Returns the point where a link meets its box: on a side, or the bottom (1) or top (-1) `face`. */
function getAttachmentPoint({ box, x, side }: Port, face: -1 | 1, hasArrowhead: boolean): Point {
  const gap = hasArrowhead ? ARROW_LENGTH : 0;
  if (side) return { x: box.x + side * (box.width / 2 + gap), y: box.y };
  return { x, y: box.y + face * (box.height / 2 + gap) };
}

/** Returns the control points of a curve that is horizontal at `from` and vertical at `to`. */
function getCornerControlPoints(from: Point, to: Point): [Point, Point] {
  return [
    { x: from.x + CORNER_CONTROL_RATIO * (to.x - from.x), y: from.y },
    { x: to.x, y: to.y + CORNER_CONTROL_RATIO * (from.y - to.y) },
  ];
}

const SELF_LOOP_WIDTH = 28;
const LABEL_GAP = 4;

/** Returns the width that self-loops and their labels need on the right of their box. */
export function measureSelfLoops(loops: readonly LayoutLink[]): number {
  return loops.reduce(
    (sum, { label }) => sum + SELF_LOOP_WIDTH + (label ? LABEL_GAP + label.width : 0),
    0,
  );
}

/** Builds the self-loop `loop`, outside those that precede it in `loops`. */
export function buildSelfLoop(
  box: Box,
  loops: readonly LayoutLink[],
  loop: LayoutLink,
): { line: Line; label: Point } {
  const index = loops.indexOf(loop);
  const rightX = box.x + box.width / 2;
  const outerX = rightX + measureSelfLoops(loops.slice(0, index)) + SELF_LOOP_WIDTH;
  const halfHeight = Math.min(9 + 6 * index, box.height / 2);
  const toPoint = (x: number, y: number) => ({ x, y: box.y + y });
  const curves: Curve[] = [
    [toPoint(outerX - 8, halfHeight), toPoint(outerX, halfHeight), toPoint(outerX, 0)],
    [
      toPoint(outerX, -halfHeight),
      toPoint(outerX - 8, -halfHeight),
      toPoint(rightX + ARROW_LENGTH, -halfHeight),
    ],
  ];
  const label = toPoint(outerX + LABEL_GAP + (loop.label?.width ?? 0) / 2, 0);
  return { line: { start: toPoint(rightX, halfHeight), curves }, label };
}
