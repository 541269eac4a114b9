import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { getEdgeCaption, getNodeNotes, getNodeTitle } from "../captions.ts";
import type { DiagramEdge, DiagramNode, GraphDescription } from "../description.ts";
import type { MarkOptions } from "../draw-options.ts";
import { type PathTrace, tracePath } from "../path-trace.ts";
import { filterUndeclaredEdges } from "./undeclared-edges.ts";

/** The content of an image, before sizes, positions and colors are computed. */
export interface Figure {
  readonly shapes: Shape[];
  readonly frames: Shape[];
  readonly arrows: Arrow[];
  /** Text below the graph. */
  readonly footnotes: Caption[];
}

/** The visual states of an element, by descending priority. */
const EMPHASES = ["fault", "taken", "missed", "plain", "faded"] as const;
export type Emphasis = (typeof EMPHASES)[number];

export interface Caption {
  readonly text: string;
  readonly emphasis: Emphasis;
}

/** A node, an expanded subgraph, a list join's bar, or a reference to a distant node. */
export interface Shape extends Caption {
  readonly id: string;
  readonly within: string | undefined;
  readonly kind: DiagramNode["kind"] | "join" | "reference";
  readonly notes: readonly string[];
  readonly hasPause?: boolean;
  /** The node is the target of a Send, so it may run many times in parallel. */
  readonly isSendTarget?: boolean;
}

/** All the edges of one style between two shapes. */
export interface Arrow {
  readonly source: string;
  readonly target: string;
  readonly style: "solid" | "dashed" | "dotted";
  readonly emphasis: Emphasis;
  readonly captions: readonly Caption[];
  /** The edges that the arrow represents. After a list join's bar, all edges of that join. */
  readonly edges: readonly DiagramEdge[];
}

interface Highlights extends PathTrace {
  /** Returns the emphasis of an element that has no diagnostic. */
  getEmphasis(isTraversed: boolean): Emphasis;
  /** Returns the footnote marker of each diagnostic message, such as `[1]`. */
  getFootnoteMarkers(messages: readonly string[] | undefined): string[];
}

/** dagre's recursion depth is the longest path, and its running time is superlinear. */
const MAX_SHAPES = 1200;
const MAX_ARROWS = 2400;

export function composeFigure(graph: GraphDescription, { path, coverage }: MarkOptions): Figure {
  const nodes = Object.values(graph.nodes);
  const elements = [...nodes, ...graph.subgraphs, ...graph.edges];
  const diagnostics = [...new Set(elements.flatMap((element) => element.faults ?? []))];
  const untraversedEmphasis = coverage ? "missed" : path ? "faded" : "plain";
  const highlights: Highlights = {
    ...tracePath(graph, coverage ?? path ?? []),
    getEmphasis: (isTraversed) => (isTraversed ? "taken" : untraversedEmphasis),
    getFootnoteMarkers: (messages = []) =>
      messages.map((message) => `[${diagnostics.indexOf(message) + 1}]`),
  };

  const edges = filterUndeclaredEdges(highlights.traversalCounts);
  const sendTargetIds = new Set(
    edges.filter((edge) => isSendEdge(edge, highlights)).map(({ to }) => to),
  );
  const undeclaredRouterIds = new Set(
    graph.edges.filter((edge) => edge.undeclared).map(({ from }) => from),
  );
  const toShape = (node: DiagramNode) =>
    createShape(node, highlights, sendTargetIds, undeclaredRouterIds);
  const figure: Figure = {
    // The layout starts at the first shape, but integer-like names come first in `graph.nodes`.
    shapes: nodes.toSorted((a, b) => Number(isEntry(b)) - Number(isEntry(a))).map(toShape),
    frames: graph.subgraphs.map(toShape),
    arrows: [],
    footnotes: diagnostics.map((text) => ({
      text: `${highlights.getFootnoteMarkers([text])} ${text}`,
      emphasis: "fault",
    })),
  };
  addArrows(figure, edges, highlights);
  assertFigureSize(figure);
  if (coverage) figure.footnotes.push(...createCoverageLegend(graph.edges, highlights));
  return figure;
}

function assertFigureSize({ shapes, arrows }: Figure): void {
  if (shapes.length <= MAX_SHAPES && arrows.length <= MAX_ARROWS) return;
  throw new GraphValueError(
    "DIAGRAM_TOO_LARGE",
    `An image can have at most ${MAX_SHAPES} nodes and ${MAX_ARROWS} edges, but this one has ` +
      `${shapes.length} and ${arrows.length}. Draw subgraphs separately, or use drawMermaid().`,
  );
}

function isEntry({ kind, within }: DiagramNode): boolean {
  return kind === "start" && within === undefined;
}

function isSendEdge(edge: DiagramEdge, { sendEdges }: PathTrace): boolean {
  return edge.sends ?? sendEdges.has(edge);
}

function createShape(
  node: DiagramNode,
  highlights: Highlights,
  sendTargetIds: Set<string>,
  undeclaredRouterIds: Set<string>,
): Shape {
  const { id, within, kind, faults } = node;
  return {
    id,
    within,
    kind,
    text: [getNodeTitle(node), ...highlights.getFootnoteMarkers(faults)].join(" "),
    notes: [...getNodeNotes(node), ...(undeclaredRouterIds.has(id) ? ["may go to any node"] : [])],
    emphasis:
      faults || kind === "missing"
        ? "fault"
        : highlights.getEmphasis(highlights.visitedNodeIds.has(id)),
    hasPause: node.pauses !== undefined,
    isSendTarget: sendTargetIds.has(id),
  };
}

function addArrows(figure: Figure, edges: readonly DiagramEdge[], highlights: Highlights): void {
  const joins = Map.groupBy(
    edges.filter((edge) => edge.join),
    ({ to, join }) => JSON.stringify([to, join]),
  );
  const nonJoinEdges = Map.groupBy(
    edges.filter((edge) => !edge.join),
    ({ source, target, conditional }) => JSON.stringify([source, target, conditional]),
  );
  for (const bundle of nonJoinEdges.values()) figure.arrows.push(createArrow(bundle, highlights));

  const parentIds = new Map(
    [...figure.shapes, ...figure.frames].map(({ id, within }) => [id, within]),
  );
  for (const [key, joinEdges] of joins) {
    const { to, target } = joinEdges[0] as DiagramEdge;
    // No node id starts with a colon, so this id is unique.
    const id = `:${key}`;
    const emphasis = highlights.getEmphasis(
      joinEdges.every((edge) => highlights.traversalCounts.get(edge)),
    );
    figure.shapes.push({
      id,
      within: parentIds.get(to),
      kind: "join",
      text: "all",
      notes: [],
      emphasis,
    });
    for (const edge of joinEdges)
      figure.arrows.push({ ...createArrow([edge], highlights), target: id });
    figure.arrows.push({
      source: id,
      target,
      style: "solid",
      emphasis,
      captions: [],
      edges: joinEdges,
    });
  }
}

/** Merges `bundle`, a non-empty list of edges with the same endpoints, into one arrow. */
function createArrow(bundle: readonly DiagramEdge[], highlights: Highlights): Arrow {
  const captions = bundle.map((edge): Caption => {
    const traversalCount = highlights.traversalCounts.get(edge) ?? 0;
    // When an arrow has several labels, one that equals the target's name is shown too.
    const labelledEdge = bundle.length > 1 ? { ...edge, data: edge.label } : edge;
    const text = [
      getEdgeCaption(labelledEdge, isSendEdge(edge, highlights), traversalCount),
      ...highlights.getFootnoteMarkers(edge.faults),
    ];
    const emphasis = edge.faults ? "fault" : highlights.getEmphasis(traversalCount > 0);
    // An undeclared route may not exist, so coverage does not report it as missed.
    return {
      text: text.filter(Boolean).join(" "),
      emphasis: emphasis === "missed" && edge.undeclared ? "faded" : emphasis,
    };
  });
  const { source, target, conditional } = bundle[0] as DiagramEdge;
  const isSpeculative = bundle.every(
    (edge) => edge.undeclared && !edge.mentioned && !highlights.traversalCounts.get(edge),
  );
  return {
    source,
    target,
    style: isSpeculative ? "dotted" : conditional ? "dashed" : "solid",
    emphasis: EMPHASES.find((emphasis) =>
      captions.some((caption) => caption.emphasis === emphasis),
    ) as Emphasis,
    captions: captions.filter(({ text }) => text !== ""),
    edges: bundle,
  };
}

function createCoverageLegend(edges: readonly DiagramEdge[], highlights: Highlights): Caption[] {
  const declaredEdges = edges.filter((edge) => !edge.undeclared);
  const missedCount = declaredEdges.filter((edge) => !highlights.traversalCounts.get(edge)).length;
  return [
    { text: `Routes taken: ${declaredEdges.length - missedCount}`, emphasis: "taken" },
    { text: `Never taken: ${missedCount}`, emphasis: missedCount > 0 ? "missed" : "plain" },
  ];
}
