import { getEdgeCaption } from "./captions.ts";
import type { GraphDescription } from "./description.ts";
import type { MarkOptions, MermaidOptions } from "./draw-options.ts";
import { toMermaidId, writeMermaid } from "./mermaid.ts";
import { tracePath } from "./path-trace.ts";

const TRAVERSED_STYLE = "stroke:#2563eb,stroke-width:3px";
const ERROR_STYLE = "stroke:#dc2626,stroke-width:2px";

/** Like `getGraph().drawMermaid()`, but also highlights diagnostics, and `path` or `coverage`. */
export function drawMermaid(
  graph: GraphDescription,
  options: MermaidOptions & MarkOptions = {},
): string {
  const { path, coverage } = options;
  const { traversalCounts, visitedNodeIds, sendEdges } = tracePath(graph, coverage ?? path ?? []);
  const captionedEdges = [...traversalCounts].map(([edge, traversalCount]) => {
    const caption = getEdgeCaption(edge, edge.sends || sendEdges.has(edge), traversalCount);
    return { ...edge, data: caption || undefined, sends: undefined };
  });
  const text = writeMermaid({ ...graph, edges: captionedEdges }, options);
  if (options.withStyles === false) return text;

  const nodeStyles = [...Object.values(graph.nodes), ...graph.subgraphs].map((node, index) => {
    const isTraversed = visitedNodeIds.has(node.id);
    const hasError = node.faults || node.kind === "missing" || (coverage && !isTraversed);
    return formatStyle(`style ${toMermaidId(node.id, index)}`, hasError, isTraversed);
  });
  const edgeStyles = [...traversalCounts].map(([edge, traversalCount], index) =>
    formatStyle(
      `linkStyle ${index}`,
      edge.faults || (coverage && !traversalCount && !edge.undeclared),
      traversalCount,
    ),
  );
  return text + nodeStyles.join("") + edgeStyles.join("");
}

function formatStyle(selector: string, hasError: unknown, isTraversed: unknown): string {
  return hasError || isTraversed
    ? `\t${selector} ${hasError ? ERROR_STYLE : TRAVERSED_STYLE};\n`
    : "";
}
