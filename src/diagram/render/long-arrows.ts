import { computeDepths } from "../layout/depths.ts";
import type { Arrow, Figure } from "./figure.ts";

/** The total number of ranks that all arrows may cross. Layout time is proportional to it. */
const MAX_TOTAL_SPAN = 900;
/** An arrow that crosses at most this many ranks is never shortened. */
const ALWAYS_DRAWN_SPAN = 3;
/** If `MAX_TOTAL_SPAN` is exceeded, every arrow that crosses this many ranks is shortened. */
const SHORTENED_SPAN = 8;

/**
 * Redirects the longest arrows of a large graph to a small shape that names their target. Hundreds
 * of full-length arrows are slow to lay out and unreadable.
 */
export function shortenLongArrows(figure: Figure): void {
  const getDepth = computeDepths(figure.shapes, figure.arrows);
  const getSpan = ({ source, target }: Arrow) =>
    Math.max(0, Math.abs(getDepth(source) - getDepth(target)) - 1);
  // Frames add ranks between those of the shapes.
  let budget = figure.frames.length > 0 ? MAX_TOTAL_SPAN / 3 : MAX_TOTAL_SPAN;
  const spans = figure.arrows.map(getSpan).sort((a, b) => a - b);
  const firstExcessSpan = spans.find((span) => {
    budget -= span;
    return budget < 0 && span > ALWAYS_DRAWN_SPAN;
  });
  if (firstExcessSpan === undefined) return;

  const shapes = new Map([...figure.shapes, ...figure.frames].map((shape) => [shape.id, shape]));
  const getFullName = (id: string): string => {
    const { within, text } = shapes.get(id) ?? {};
    return within === undefined ? `${text}` : `${getFullName(within)} › ${text}`;
  };
  figure.arrows.forEach((arrow, index) => {
    if (
      getSpan(arrow) < Math.min(firstExcessSpan, SHORTENED_SPAN) ||
      shapes.get(arrow.target)?.kind === "join"
    )
      return;
    const { source, target, emphasis } = arrow;
    const [id, within, text] = [
      `:${index}`,
      shapes.get(source)?.within,
      `→ ${getFullName(target)}`,
    ];
    figure.shapes.push({ id, within, kind: "reference", text, notes: [], emphasis });
    figure.arrows[index] = { ...arrow, target: id };
  });
}
