import { importRenderer } from "#diagram";
import { EdgewiseError } from "../core/errors/edgewise-error.ts";
import type { GraphDescription } from "./description.ts";
import type { PngOptions, SvgOptions } from "./draw-options.ts";

/** The SVG and PNG renderers. The root entry does not include them, to keep bundles small. */
export interface Renderer {
  drawSvg(graph: GraphDescription, options?: SvgOptions): string;
  drawPng(graph: GraphDescription, options?: PngOptions): Promise<Blob>;
}

let registeredRenderer: Renderer | undefined;

/** Called when `edgewise/diagram` is imported, which is how a browser bundle opts in. */
export function registerRenderer(renderer: Renderer): void {
  registeredRenderer = renderer;
}

export async function loadRenderer(): Promise<Renderer> {
  if (registeredRenderer === undefined) await importRenderer();
  if (registeredRenderer) return registeredRenderer;
  throw new EdgewiseError(
    "DIAGRAM_UNAVAILABLE",
    'Outside Node, add `import "edgewise/diagram"` to draw pictures.',
  );
}
