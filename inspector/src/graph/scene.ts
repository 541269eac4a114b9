/** Computes what the graph pane draws, and where. */
import { getRelativeNodePath } from "../../../src/core/address.ts";
import { escapeInvisibleCharacters, getEdgeCaption } from "../../../src/diagram/captions.ts";
import type {
  DiagramEdge,
  DiagramNode,
  GraphDescription,
} from "../../../src/diagram/description.ts";
import type { Path } from "../../../src/diagram/draw-options.ts";
import type { Box, Size } from "../../../src/diagram/layout/geometry.ts";
import { layOut, type PositionedLink } from "../../../src/diagram/layout/layout.ts";
import { tracePath } from "../../../src/diagram/path-trace.ts";
import { type Arrow, composeFigure, type Shape } from "../../../src/diagram/render/figure.ts";
import { shortenLongArrows } from "../../../src/diagram/render/long-arrows.ts";
import { measureTextWidth } from "../../../src/diagram/render/text.ts";

/** A graph with its layout. A run only highlights a scene, so elements do not move during it. */
export interface Scene extends Size {
  /** The graph that contains the `edges` of `arrows`. */
  readonly graph: GraphDescription;
  /** In reading order. */
  readonly shapes: readonly PositionedShape[];
  /** The expanded subgraphs. */
  readonly frames: readonly PositionedShape[];
  readonly arrows: readonly PositionedArrow[];
}

export interface PositionedShape extends Shape {
  readonly box: Box;
}

export interface PositionedArrow extends Arrow, PositionedLink {
  readonly index: number;
  readonly labels: readonly EdgeLabel[];
}

interface EdgeLabel {
  readonly edge: DiagramEdge;
  readonly text: string;
}

export type Direction = "TB" | "LR";

// In pixels. The font sizes and line heights must match graph.css.
const NAME_FONT_SIZE = 13;
const SMALL_FONT_SIZE = 11;
const NOTE_HEIGHT = 14;
const LABEL_HEIGHT = 18;
const MAX_TEXT_WIDTH = 240;

/** Whether an element is a user's node, as opposed to START, END, a join or a reference. */
export const isUserNode = ({ kind }: Pick<Shape, "kind">): boolean =>
  kind === "node" || kind === "subgraph";

/** Takes a fully expanded graph, and collapses every subgraph that is not in `expandedIds`. */
export function collapseSubgraphs(
  { nodes, edges, subgraphs }: GraphDescription,
  expandedIds: readonly string[],
): GraphDescription {
  const collapsedNodes = subgraphs.filter(({ id }) => !expandedIds.includes(id));
  // `subgraphs` is ordered outermost first, so this finds the outermost collapsed ancestor.
  const getVisibleId = (id: string): string =>
    collapsedNodes.find((ancestor) => getRelativeNodePath(id, ancestor.id))?.id ?? id;
  const isVisible = ({ id }: DiagramNode): boolean => getVisibleId(id) === id;
  const visibleNodes = [...Object.values(nodes), ...collapsedNodes].filter(isVisible);
  return {
    nodes: Object.fromEntries(visibleNodes.map((node) => [node.id, node])),
    edges: edges
      .filter(({ from }) => getVisibleId(from) === from)
      .map((edge) => ({
        ...edge,
        source: getVisibleId(edge.source),
        target: getVisibleId(edge.target),
      })),
    subgraphs: subgraphs.filter((node) => expandedIds.includes(node.id) && isVisible(node)),
  };
}

/** Returns the edges that `path` traverses and `graph` does not declare. */
export function findUndeclaredEdges(graph: GraphDescription, path: Path): DiagramEdge[] {
  const declaredEdges = new Set(graph.edges.filter((edge) => !edge.undeclared || edge.mentioned));
  return [...tracePath(graph, path).traversalCounts]
    .filter(([edge, count]) => count > 0 && !declaredEdges.has(edge))
    .map(([edge]) => edge);
}

export function buildScene(
  baseGraph: GraphDescription,
  undeclaredEdges: readonly DiagramEdge[],
  direction: Direction,
): Scene {
  const edges: DiagramEdge[] = [
    ...baseGraph.edges.filter((edge) => !undeclaredEdges.includes(edge)),
    // `composeFigure` omits an undeclared edge unless it is `mentioned`.
    ...undeclaredEdges.map((edge): DiagramEdge => ({ ...edge, undeclared: true, mentioned: true })),
  ];
  const graph = { ...baseGraph, edges };
  const figure = composeFigure(graph, {});
  shortenLongArrows(figure);
  const arrows = figure.arrows.map((arrow, index) => ({
    ...arrow,
    index,
    labels: getEdgeLabels(arrow),
  }));
  const layout = layOut({
    boxes: figure.shapes.map((shape) => ({ ...shape, ...measureShape(shape) })),
    groups: figure.frames.map((frame) => ({
      ...frame,
      titleWidth: measureLines([frame.text], NAME_FONT_SIZE) + 28,
    })),
    links: arrows.map((arrow) => ({ ...arrow, label: measureLabels(arrow.labels) })),
    direction,
  });
  const addBox = (shape: Shape): PositionedShape => ({
    ...shape,
    box: layout.boxes.get(shape.id) as Box,
  });
  const mainAxis = direction === "TB" ? "y" : "x";
  return {
    graph,
    width: layout.width,
    height: layout.height,
    shapes: figure.shapes
      .map(addBox)
      .sort(({ box: a }, { box: b }) => a[mainAxis] - b[mainAxis] || a.x - b.x || a.y - b.y),
    frames: figure.frames.map(addBox),
    arrows: arrows.map((arrow) => ({ ...arrow, ...(layout.links[arrow.index] as PositionedLink) })),
  };
}

function getEdgeLabels({ edges }: Arrow): EdgeLabel[] {
  return edges.flatMap((edge) => {
    // A label that repeats the target's name is normally omitted, but not next to other labels.
    const labelledEdge = edges.length > 1 ? { ...edge, data: edge.label } : edge;
    const text = getEdgeCaption(labelledEdge, edge.sends ?? edge.kind === "send", 0);
    return text ? { edge, text } : [];
  });
}

function measureLines(lines: readonly string[], fontSize: number): number {
  const widths = lines.map((line) => measureTextWidth(escapeInvisibleCharacters(line), fontSize));
  return Math.min(MAX_TEXT_WIDTH, Math.max(0, ...widths));
}

function measureShape(shape: Shape): Size {
  const { kind, text, notes } = shape;
  if (kind === "join") return { width: 64, height: 18 };
  if (!isUserNode(shape)) {
    return { width: Math.max(64, measureLines([text], SMALL_FONT_SIZE) + 24), height: 24 };
  }
  const textWidth = Math.max(
    measureLines([text], NAME_FONT_SIZE),
    measureLines(notes, SMALL_FONT_SIZE),
  );
  const padding = kind === "subgraph" ? 64 : 36;
  return {
    width: Math.max(96, Math.ceil(textWidth) + padding),
    height: 34 + notes.length * NOTE_HEIGHT,
  };
}

function measureLabels(labels: readonly EdgeLabel[]): Size | undefined {
  if (labels.length === 0) return undefined;
  // Reserves the width of a two-digit traversal count.
  const lines = labels.map(({ text }) => `${text} ×99`);
  return { width: measureLines(lines, SMALL_FONT_SIZE) + 12, height: labels.length * LABEL_HEIGHT };
}
