import type { Box, Point, Size } from "../layout/geometry.ts";
import type { Arrow, Caption, Emphasis, Shape } from "./figure.ts";
import { type Attributes, createElement } from "./markup.ts";
import { layOutText } from "./text.ts";
import type { Theme } from "./theme.ts";

/** The settings that all elements of one image share. */
export interface RenderContext {
  readonly theme: Theme;
  /** Replaces the characters of user text that cannot be displayed. */
  escapeText(text: string): string;
}

/** An element with a known size, which is drawn once the layout has positioned it. */
export interface MeasuredElement extends Size {
  draw(center: Point): string;
}

const NAME_SIZE = 14;
const LABEL_SIZE = 12;
const NOTE_SIZE = 11;
const WRAP_WIDTH = 220;
const STACK_OFFSET = 4;
const BADGE_RADIUS = 8;

function drawRectangle({ x, y, width, height }: Box, attributes: Attributes): string {
  return createElement("rect", {
    x: x - width / 2,
    y: y - height / 2,
    width,
    height,
    ...attributes,
  });
}

function getStrokeWidth(tone: Emphasis): number {
  return tone === "taken" || tone === "fault" ? 2 : 1.3;
}

/** With even sizes, centers and borders fall on whole pixels. */
function roundUpToEven(length: number): number {
  return 2 * Math.ceil(length / 2);
}

export function measureShape(shape: Shape, { theme, escapeText }: RenderContext): MeasuredElement {
  const { kind, emphasis } = shape;
  const palette = theme[emphasis];
  const isPill = kind !== "node" && kind !== "subgraph" && kind !== "missing";
  const isFilled = emphasis !== "faded" && (kind === "end" || kind === "join");
  const name = { text: escapeText(shape.text), fontSize: isPill ? NOTE_SIZE : NAME_SIZE };
  const notes = shape.notes.map((text) => ({ text, fontSize: NOTE_SIZE, color: palette.note }));
  const color = isFilled ? theme.background : isPill ? palette.note : palette.text;
  const text = layOutText([{ ...name, color }, ...notes], WRAP_WIDTH);
  const padding = kind === "subgraph" ? 48 : 36;
  const width = roundUpToEven(Math.max(isPill ? 72 : 88, text.width + padding));
  const height = roundUpToEven(text.height + (kind === "join" ? 3 : isPill ? 12 : 20));
  const attributes = {
    rx: kind === "join" ? 3 : isPill ? 14 : 8,
    fill: isFilled ? palette.note : isPill ? theme.background : palette.fill,
    stroke: isFilled ? palette.note : isPill ? palette.line : palette.border,
    "stroke-width": getStrokeWidth(emphasis),
    "stroke-dasharray": (kind === "missing" || kind === "reference") && "4 3",
  };

  const draw = ({ x, y }: Point) => {
    const layers = (shape.isSendTarget ? [2, 1, 0] : [0]).map((layer) =>
      drawRectangle(
        { x: x + layer * STACK_OFFSET, y: y + layer * STACK_OFFSET, width, height },
        attributes,
      ),
    );
    if (kind === "subgraph") {
      const bars = [-1, 1].map(
        (side) => `M${x + side * (width / 2 - 8)} ${y - height / 2}v${height}`,
      );
      layers.push(createElement("path", { d: bars.join(""), stroke: palette.border }));
    }
    if (shape.hasPause)
      layers.push(drawPauseBadge({ x: x - width / 2 + 2, y: y - height / 2 + 2 }, theme));
    return createElement("g", { class: `${kind} ${emphasis}` }, ...layers, text.draw({ x, y }));
  };
  return { width, height, draw };
}

function drawPauseBadge({ x, y }: Point, { pause, background }: Theme): string {
  const bars = { d: `M${x - 2} ${y - 3.5}v7m4 0v-7`, stroke: background, "stroke-width": 2 };
  return (
    createElement("circle", { cx: x, cy: y, r: BADGE_RADIUS, fill: pause }) +
    createElement("path", bars)
  );
}

/** Measures the frame around an expanded subgraph. */
export function measureFrame(frame: Shape, { theme, escapeText }: RenderContext) {
  const palette = theme[frame.emphasis];
  const notes = [...(frame.isSendTarget ? ["one for each Send"] : []), ...frame.notes];
  const text = [escapeText(frame.text), ...notes].join(" · ");
  const title = layOutText(
    [{ text, fontSize: LABEL_SIZE, color: palette.note }],
    Number.POSITIVE_INFINITY,
  );
  const stroke = frame.emphasis === "plain" ? theme.faded.line : palette.border;
  const attributes = { rx: 12, fill: theme.frame, "fill-opacity": "0.06", stroke };
  return {
    titleWidth: title.width,
    draw({ x, y, width, height }: Box): string {
      const corner = { x: x - width / 2, y: y - height / 2 };
      return createElement(
        "g",
        { class: `frame ${frame.emphasis}` },
        drawRectangle({ x, y, width, height }, attributes),
        title.draw({ x: corner.x + 13, y: corner.y + 14 }, "start"),
        frame.hasPause ? drawPauseBadge({ x: corner.x + 2, y: corner.y + 2 }, theme) : "",
      );
    },
  };
}

export function measureLabel(
  { captions, emphasis }: Arrow,
  { theme, escapeText }: RenderContext,
): MeasuredElement | undefined {
  if (captions.length === 0) return undefined;
  const text = layOutText(toParagraphs(captions, { theme, escapeText }), WRAP_WIDTH);
  const size = { width: roundUpToEven(text.width + 16), height: roundUpToEven(text.height + 4) };
  const stroke = theme[emphasis === "plain" ? "faded" : emphasis].line;
  const attributes = { rx: 6, fill: theme.background, stroke };
  const draw = (center: Point) =>
    createElement(
      "g",
      { class: `label ${emphasis}` },
      drawRectangle({ ...center, ...size }, attributes),
      text.draw(center),
    );
  return { ...size, draw };
}

export function toParagraphs(captions: readonly Caption[], { theme, escapeText }: RenderContext) {
  return captions.map(({ text, emphasis }) => ({
    text: escapeText(text),
    fontSize: LABEL_SIZE,
    color: theme[emphasis].note,
  }));
}

const DASHES = { solid: undefined, dashed: "5 4", dotted: "1.5 4" };

export function drawArrow(
  { style, emphasis }: Arrow,
  path: string,
  { theme }: RenderContext,
): string {
  return createElement("path", {
    class: `edge ${emphasis}`,
    d: path,
    fill: "none",
    stroke: theme[emphasis].line,
    "stroke-width": getStrokeWidth(emphasis),
    "stroke-dasharray": DASHES[style],
    "marker-end": `url(#${getArrowheadId(theme[emphasis].line)})`,
  });
}

/** The id derives from the color, so that SVGs inlined in one page can safely share it. */
function getArrowheadId(color: string): string {
  return `edgewise-arrow-${color.slice(1)}`;
}

export function drawArrowhead(color: string, length: number): string {
  return createElement(
    "marker",
    {
      id: getArrowheadId(color),
      markerUnits: "userSpaceOnUse",
      markerWidth: length + 1,
      markerHeight: 8,
      refX: 1,
      refY: 4,
      orient: "auto",
    },
    createElement("path", { d: `M0 0L${length + 0.5} 4L0 8z`, fill: color }),
  );
}
