import { rejectUnknownOptions } from "../core/options.ts";
import type { DiagramEdge, DiagramNode, GraphDescription, GraphJson } from "./description.ts";
import type { MermaidOptions, PngOptions, SvgOptions } from "./draw-options.ts";
import { writeMermaid } from "./mermaid.ts";
import { loadRenderer } from "./renderer.ts";

const STYLE_OPTIONS = ["withStyles", "curveStyle", "nodeColors", "wrapLabelNWords"];
const MERMAID_OPTIONS = ["direction", ...STYLE_OPTIONS];
const SVG_OPTIONS = ["direction", "path", "coverage", "theme", "backgroundColor"];
const PNG_OPTIONS = [...SVG_OPTIONS, ...STYLE_OPTIONS, "scale", "fonts"];

/** A graph's nodes and edges, with methods that render them locally. */
export class DrawableGraph implements GraphDescription {
  declare readonly nodes: Record<string, DiagramNode>;
  declare readonly edges: DiagramEdge[];
  declare readonly subgraphs: DiagramNode[];

  constructor(description: GraphDescription) {
    Object.assign(this, description);
  }

  /** Returns the JSON that LangGraph's clients read, with Edgewise's additional fields. */
  toJSON(): GraphJson {
    const nodes = Object.values(this.nodes).map((node) =>
      node.kind === "start" || node.kind === "end"
        ? { ...node, type: "schema" as const, data: {} }
        : { ...node, type: "runnable" as const, data: { id: ["edgewise"], name: node.name } },
    );
    return { nodes, edges: this.edges, subgraphs: this.subgraphs };
  }

  /** Returns the source of a Mermaid flowchart. */
  drawMermaid(options?: MermaidOptions): string {
    rejectUnknownOptions("drawMermaid()", options, MERMAID_OPTIONS);
    return writeMermaid(this, options);
  }

  /** Returns an SVG document. */
  async drawSvg(options?: SvgOptions): Promise<string> {
    rejectUnknownOptions("drawSvg()", options, SVG_OPTIONS);
    return (await loadRenderer()).drawSvg(this, options);
  }

  /** Rasterizes the output of `drawSvg()`. The name is LangGraph's: Mermaid is not involved. */
  async drawMermaidPng(options?: PngOptions): Promise<Blob> {
    rejectUnknownOptions("drawMermaidPng()", options, PNG_OPTIONS);
    return (await loadRenderer()).drawPng(this, options);
  }
}
