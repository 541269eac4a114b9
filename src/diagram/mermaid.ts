import {
  escapeInvisibleCharacters,
  getEdgeCaption,
  getNodeNotes,
  getNodeTitle,
} from "./captions.ts";
import type { DiagramNode, GraphDescription } from "./description.ts";
import type { MermaidOptions } from "./draw-options.ts";

/** A name is used as a Mermaid id if it is an identifier, and not a Mermaid keyword. */
const PLAIN_ID_PATTERN = /^([a-z][a-z\d_]*|__start__|__end__)$/i;
const RESERVED_ID_PATTERN =
  /^(end|graph|subgraph|flowchart|swimlane|style|linkStyle|class|classDef|click|call|href|default|interpolate|accTitle|accDescr|[ovx])$|direction$/;

/** Returns the source of a Mermaid flowchart for `graph`. */
export function writeMermaid(graph: GraphDescription, options: MermaidOptions = {}): string {
  const { withStyles = true, curveStyle, direction } = options;
  const nodes = [...Object.values(graph.nodes), ...graph.subgraphs];
  const ids = new Map(nodes.map(({ id }, index) => [id, toMermaidId(id, index)]));
  const lines = [`graph ${direction === "LR" ? "LR" : "TD"};`];
  const styles = Object.entries({
    default: "fill:#eef2ff,stroke:#818cf8,color:#1e293b",
    first: "fill:#fff",
    last: "fill:#c7d2fe",
    ...options.nodeColors,
  }).map(([name, style]) => `\tclassDef ${name} ${style};`);

  const declareNodes = (within: string | undefined, indent: string) => {
    for (const node of nodes.filter((node) => node.within === within)) {
      const id = ids.get(node.id);
      const label = `"${[getNodeTitle(node), ...getNodeNotes(node)].map(escapeText).join("<br>")}"`;
      if (graph.subgraphs.includes(node)) {
        lines.push(`${indent}subgraph ${id} [${label}]`);
        declareNodes(node.id, `${indent}\t`);
        lines.push(`${indent}end`);
      } else lines.push(indent + id + formatNodeShape(node, label));
    }
  };
  declareNodes(undefined, "\t");

  for (const edge of graph.edges) {
    const caption = edge.join ? "all" : getEdgeCaption(edge, edge.sends === true, 0);
    const arrow = edge.conditional ? "-.->" : edge.join ? "==>" : "-->";
    const label = caption && `|"${escapeText(caption)}"|`;
    lines.push(`\t${ids.get(edge.source)} ${arrow}${label} ${ids.get(edge.target)};`);
  }

  if (withStyles && curveStyle) {
    lines.unshift(`%%{init: ${JSON.stringify({ flowchart: { curve: curveStyle } })}}%%`);
  }
  return `${lines.concat(withStyles ? styles : []).join("\n")}\n`;
}

/** Returns a valid, unique Mermaid id. `index` counts the nodes, then the expanded subgraphs. */
export function toMermaidId(id: string, index: number): string {
  if (PLAIN_ID_PATTERN.test(id) && !RESERVED_ID_PATTERN.test(id) && !(id in {})) return id;
  return `_${id.replace(/\W/g, "_").slice(0, 24)}_${index}`;
}

function formatNodeShape({ kind }: DiagramNode, label: string): string {
  if (kind === "start") return `([${label}]):::first`;
  if (kind === "end" || kind === "parent") return `([${label}]):::last`;
  return kind === "subgraph" ? `[[${label}]]` : `(${label})`;
}

/** Mermaid interprets HTML, Markdown, icons and math in a label, so punctuation becomes entities. */
function escapeText(text: string): string {
  return escapeInvisibleCharacters(text).replace(
    /[!-/:-@[-^`{-~]|(?<![a-z\d])_|_(?![a-z\d])|(?<=direction) /gi,
    (character) => `#${character.charCodeAt(0)};`,
  );
}
