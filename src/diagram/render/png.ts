import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { escapeInvisibleCharacters } from "../captions.ts";
import type { GraphDescription } from "../description.ts";
import type { PngOptions } from "../draw-options.ts";
import { clamp, type Size } from "../layout/geometry.ts";
import { composeFigure } from "./figure.ts";
import { chooseFonts } from "./fonts.ts";
import { loadRasterizer } from "./rasterizer.ts";
import { drawFigure } from "./svg.ts";

/** Rendering time is proportional to the pixel count, so large images get a lower default scale. */
const MAX_PIXELS_AT_2X = 6e6;
const MAX_PIXELS_AT_1X = 15e6;
const MAX_PIXELS = 100e6;

/** Rasterizes the output of `drawSvg`. A character that no font has is shown as its code point. */
export async function drawPng(graph: GraphDescription, options: PngOptions = {}): Promise<Blob> {
  const rasterizer = await loadRasterizer();
  const figure = composeFigure(graph, options);
  const { shapes, frames, arrows, footnotes } = figure;
  const captions = [
    ...shapes,
    ...frames,
    ...arrows.flatMap((arrow) => arrow.captions),
    ...footnotes,
  ];
  const text = captions.map(({ text }) => escapeInvisibleCharacters(text)).join("");
  const { fonts, missing } = await chooseFonts(text, options.fonts ?? [], rasterizer);
  if (missing.size > 0) {
    const text = "\\u{…} stands for a character that no font has. Pass one in `fonts`, or use SVG.";
    footnotes.push({ text, emphasis: "plain" });
  }

  const escapeMissingGlyph = (character: string) =>
    missing.has(character) ? `\\u{${character.codePointAt(0)?.toString(16)}}` : character;
  const drawing = drawFigure(figure, options, (text) =>
    Array.from(escapeInvisibleCharacters(text), escapeMissingGlyph).join(""),
  );
  const resvg = new rasterizer.Resvg(drawing.markup, {
    font: { fontBuffers: fonts },
    fitTo: { mode: "zoom", value: chooseScale(drawing, options.scale) },
  });
  const image = resvg.render();
  const png = new Blob([image.asPng() as Uint8Array<ArrayBuffer>], { type: "image/png" });
  image.free();
  resvg.free();
  return png;
}

function chooseScale({ width, height }: Size, scale: number | undefined): number {
  const getScaleForPixels = (pixels: number) => Math.sqrt(pixels / (width * height));
  if (scale === undefined) {
    const lowerBound = getScaleForPixels(MAX_PIXELS_AT_2X);
    return Math.min(2, clamp(1, lowerBound, getScaleForPixels(MAX_PIXELS_AT_1X)));
  }
  const [minScale, maxScale] = [1 / Math.min(width, height), getScaleForPixels(MAX_PIXELS)];
  if (scale >= minScale && scale <= maxScale) return scale;
  throw new GraphValueError(
    "DIAGRAM_TOO_LARGE",
    `For this image, scale must be from ${minScale.toPrecision(2)} to ${maxScale.toPrecision(2)}: ` +
      `a PNG has at most ${MAX_PIXELS / 1e6} million pixels. An SVG has no such limit.`,
  );
}
