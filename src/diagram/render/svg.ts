import { escapeInvisibleCharacters } from "../captions.ts";
import type { GraphDescription } from "../description.ts";
import type { SvgOptions } from "../draw-options.ts";
import type { Box, Size } from "../layout/geometry.ts";
import { layOut, type PositionedLink } from "../layout/layout.ts";
import { ARROW_LENGTH } from "../layout/ports.ts";
import {
  drawArrow,
  drawArrowhead,
  measureFrame,
  measureLabel,
  measureShape,
  type RenderContext,
  toParagraphs,
} from "./elements.ts";
import { composeFigure, type Figure } from "./figure.ts";
import { shortenLongArrows } from "./long-arrows.ts";
import { createElement } from "./markup.ts";
import { layOutText } from "./text.ts";
import { THEMES } from "./theme.ts";

const MARGIN = 20;
const FOOTNOTE_WIDTH = 440;
const FONTS = "Inter, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif";

/** SVG markup and its size. */
export interface Drawing extends Size {
  readonly markup: string;
}

/** Renders `graph` as an SVG document with no scripts, style sheets or links. */
export function drawSvg(graph: GraphDescription, options: SvgOptions = {}): string {
  return drawFigure(composeFigure(graph, options), options, escapeInvisibleCharacters).markup;
}

export function drawFigure(
  figure: Figure,
  options: SvgOptions,
  escapeText: RenderContext["escapeText"],
): Drawing {
  const context = { theme: THEMES[options.theme === "dark" ? "dark" : "light"], escapeText };
  shortenLongArrows(figure);
  const body = drawBody(figure, context, options.direction);
  const notes = layOutText(
    toParagraphs(figure.footnotes, context),
    Math.max(body.width, FOOTNOTE_WIDTH),
  );
  const width = Math.ceil(Math.max(body.width, notes.width)) + 2 * MARGIN;
  const height = Math.ceil(body.height + (notes.height && notes.height + MARGIN)) + 2 * MARGIN;
  const colors = new Set(figure.arrows.map(({ emphasis }) => context.theme[emphasis].line));

  const content = [
    createElement("defs", {}, ...[...colors].map((color) => drawArrowhead(color, ARROW_LENGTH))),
    createElement("rect", {
      width,
      height,
      rx: 8,
      fill: options.backgroundColor ?? context.theme.background,
    }),
    createElement(
      "g",
      { transform: `translate(${Math.round((width - body.width) / 2)} ${MARGIN})` },
      body.markup,
    ),
    notes.draw({ x: MARGIN, y: height - MARGIN - notes.height / 2 }, "start"),
  ];
  const attributes = {
    xmlns: "http://www.w3.org/2000/svg",
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    "font-family": FONTS,
    "font-weight": 500,
    "text-anchor": "middle",
  };
  return { width, height, markup: `${createElement("svg", attributes, joinLines(content))}\n` };
}

function drawBody(
  figure: Figure,
  context: RenderContext,
  direction: SvgOptions["direction"],
): Drawing {
  const boxes = figure.shapes.map((shape) => ({ ...shape, ...measureShape(shape, context) }));
  const groups = figure.frames.map((frame) => ({ ...frame, ...measureFrame(frame, context) }));
  const links = figure.arrows.map((arrow) => ({ ...arrow, label: measureLabel(arrow, context) }));
  const layout = layOut({ boxes, groups, links, direction });
  const getBox = (id: string) => layout.boxes.get(id) as Box;
  const positionedLinks = links.map((link, index) => ({
    link,
    at: layout.links[index] as PositionedLink,
  }));
  // Faded lines are drawn first, so that highlighted ones cover them.
  positionedLinks.sort(
    (a, b) => Number(b.link.emphasis === "faded") - Number(a.link.emphasis === "faded"),
  );

  const markup = joinLines([
    ...groups.map(({ id, draw }) => draw(getBox(id))),
    ...positionedLinks.map(({ link, at: position }) => drawArrow(link, position.path, context)),
    ...positionedLinks.map(({ link, at: position }) => link.label?.draw(position.label) ?? ""),
    ...boxes.map(({ id, draw }) => draw(getBox(id))),
  ]);
  return { width: layout.width, height: layout.height, markup };
}

/** Puts one element on each line, so that an SVG under version control has readable diffs. */
function joinLines(elements: readonly string[]): string {
  return `\n${elements.filter(Boolean).join("\n")}\n`;
}
