import { writeFile } from "node:fs/promises";
import { extname } from "node:path";
import { InvalidEdgeError } from "../core/errors/graph-errors.ts";
import { attachDiagnostics } from "../diagram/attach-diagnostics.ts";
import { describeGraph } from "../diagram/describe.ts";
import type { SvgOptions } from "../diagram/draw-options.ts";
import type { DrawableGraph } from "../diagram/drawable-graph.ts";
import { drawMermaid } from "../diagram/highlighted-mermaid.ts";
import { getFailedDefinition } from "../graph/call-sites.ts";
import { reportError } from "./diagnostics.ts";
import { createFileError, UsageError } from "./errors.ts";
import { Project } from "./project/project.ts";
import { EXIT_CODE, redirectUserOutput, stderr, stdout } from "./terminal/output.ts";
import { escapeLine } from "./terminal/text.ts";

interface DrawFlags extends Pick<SvgOptions, "direction" | "theme"> {
  readonly out?: string;
  readonly xray?: boolean;
}

type Renderer = (graph: DrawableGraph, options: SvgOptions) => Promise<string | Uint8Array>;

const RENDERERS: Readonly<Record<string, Renderer>> = {
  ".svg": (graph, options) => graph.drawSvg(options),
  ".png": async (graph, options) => (await graph.drawMermaidPng(options)).bytes(),
  ".mmd": async (graph, options) => drawMermaid(graph, options),
};

/** `edgewise draw`. */
export async function drawGraph(file: string | undefined, flags: DrawFlags): Promise<number> {
  const { out: outputPath, xray, direction, theme } = flags;
  const render = RENDERERS[extname(outputPath ?? "graph.mmd").toLowerCase()];
  if (!render) throw new UsageError(`--out must end in .svg, .png or .mmd, but is ${outputPath}.`);

  redirectUserOutput();
  const { graph, exitCode } = await loadDrawableGraph(new Project(file), xray);
  const diagram = await render(graph, { direction, theme });
  if (outputPath === undefined) stdout.writeLine(String(diagram).trimEnd());
  else {
    await writeFile(outputPath, diagram).catch((error) => {
      throw createFileError("write", outputPath, error);
    });
    stderr.writeLine(
      `Wrote ${escapeLine(outputPath)}${exitCode ? ", with the errors marked" : ""}`,
    );
  }
  return exitCode;
}

/** If the graph fails to compile, reports the errors and returns its definition with them marked. */
async function loadDrawableGraph(
  project: Project,
  xray: boolean | undefined,
): Promise<{ graph: DrawableGraph; exitCode: number }> {
  try {
    const graph = await project.loadSingleGraph();
    return { graph: graph.getGraph({ xray }), exitCode: EXIT_CODE.success };
  } catch (error) {
    const definition = getFailedDefinition(error);
    if (!definition || !(error instanceof InvalidEdgeError)) throw error;
    const graph = describeGraph({ definition, options: {} }, { xray });
    return { graph: attachDiagnostics(graph, error.faults), exitCode: reportError(error) };
  }
}
