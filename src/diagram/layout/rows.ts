import { toSegments } from "./alignment.ts";
import type { Grid, Rank } from "./ranks.ts";

const TITLE_HEIGHT = 30;

/** Sets every rank's y, and returns the height. A gap grows with the horizontal span of its links. */
export function assignYCoordinates({ ranks, routes }: Grid): number {
  const horizontalDistances = new Map<Rank, number>();
  for (const { cells } of routes.values()) {
    for (const [upper, lower] of toSegments(cells)) {
      horizontalDistances.set(
        lower.rank,
        Math.max(horizontalDistances.get(lower.rank) ?? 0, Math.abs(upper.x - lower.x)),
      );
    }
  }
  let bottom = 0;
  ranks.forEach((rank, index) => {
    const previous = ranks[index - 1];
    const curveGap = Math.min(140, 12 + 3.4 * Math.sqrt(horizontalDistances.get(rank) ?? 0));
    const gap = previous ? Math.max(getMinimumGap(previous, rank), curveGap) : 0;
    rank.y = Math.round(bottom + gap + rank.halfHeight);
    bottom = rank.y + rank.halfHeight;
  });
  return bottom;
}

function getMinimumGap(upper: Rank, lower: Rank): number {
  if (upper.border === "top") return TITLE_HEIGHT;
  if (lower.border === "bottom") return 18;
  const hasBox = ({ cells }: Rank) => cells.some(({ kind }) => kind === "box");
  return hasBox(upper) && hasBox(lower) ? 40 : 24;
}
