import { createElement } from "./markup.ts";
import type { Rasterizer } from "./rasterizer.ts";

/** No font has this noncharacter, so it renders as the missing-glyph outline. */
const NONCHARACTER = "\u{10ffff}";

/** Returns the fonts needed to render `text`, and the characters that no available font has. */
export async function chooseFonts(
  text: string,
  userFonts: readonly Uint8Array[],
  rasterizer: Rasterizer,
): Promise<{ fonts: Uint8Array[]; missing: Set<string> }> {
  const fonts = [rasterizer.bundledFont, ...userFonts];
  const nonAsciiCharacters = new Set(
    text.replace(/[ -~\p{Z}\p{Default_Ignorable_Code_Point}]/gu, ""),
  );
  let missing = findMissingGlyphs([...nonAsciiCharacters], fonts, rasterizer);
  for await (const font of missing.length > 0 ? rasterizer.readSystemFonts() : []) {
    const stillMissing = findMissingGlyphs(missing, [...fonts, font], rasterizer);
    if (stillMissing.length < missing.length) fonts.push(font);
    missing = stillMissing;
    if (missing.length === 0) break;
  }
  return { fonts, missing: new Set(missing) };
}

/**
 * resvg does not report missing glyphs, but it can serialize an image with text converted to paths.
 * Each character is rendered in a unique color, and its path is compared with the missing glyph's.
 */
function findMissingGlyphs(
  characters: string[],
  fontBuffers: Uint8Array[],
  { Resvg }: Rasterizer,
): string[] {
  if (characters.length === 0) return [];
  const getColor = (index: number) => `#${(index + 1).toString(16).padStart(6, "0")}`;
  const samples = [...characters, NONCHARACTER].map((character, index) =>
    createElement("text", { fill: getColor(index), "font-family": "Inter" }, character),
  );
  const svg = createElement(
    "svg",
    { xmlns: "http://www.w3.org/2000/svg", width: 1, height: 1 },
    ...samples,
  );
  const resvg = new Resvg(svg, { font: { fontBuffers } });
  const paths = resvg.toString().matchAll(/<path [^>]*?fill="(#\w+)"[^>]*? d="([^"]*)"/g);
  resvg.free();
  const outlines = new Map([...paths].map(([, fill, outline]) => [fill, outline]));
  const missingOutlines = [undefined, outlines.get(getColor(characters.length))];
  return characters.filter((_, index) => missingOutlines.includes(outlines.get(getColor(index))));
}
