import type { Point, Size } from "../layout/geometry.ts";
import { createElement, escapeXml } from "./markup.ts";

/** Advance widths of printable ASCII in the bundled font, in hundredths of the font size. */
// biome-ignore format: a table
const ASCII_WIDTHS = [
  26, 29, 40, 64, 64, 83, 65, 22, 38, 38, 52, 67, 29, 46, 28, 37, 65, 47, 61, 64, 65, 62, 64, 58,
  63, 64, 28, 29, 67, 67, 67, 53, 97, 70, 65, 74, 72, 60, 59, 75, 74, 27, 55, 66, 56, 90, 75, 77,
  64, 77, 64, 64, 65, 74, 70, 98, 67, 68, 64, 38, 37, 38, 48, 46, 50, 57, 63, 57, 63, 59, 37, 62,
  60, 25, 25, 56, 25, 88, 60, 60, 62, 62, 38, 54, 37, 59, 57, 82, 55, 57, 55, 38, 34, 38, 67,
];

/** Matches line break opportunities: after a space or separator, and before an ideograph. */
const LINE_BREAK_PATTERN = /(?<=[ _\-/.,:])(?![ _\-/.,:])|(?=\p{Ideographic})/u;
/** Matches a character with its combining marks, modifiers and zero-width joiners. */
const GRAPHEME_PATTERN = /.(?:\p{M}|\p{Emoji_Modifier}|\u200d.)*/gsu;

/** Returns the width of one line. Widths of non-ASCII characters are overestimated. */
export function measureTextWidth(text: string, fontSize: number): number {
  let width = 0;
  for (const character of text) {
    const code = character.codePointAt(0) as number;
    width += ASCII_WIDTHS[code - 32] ?? (/\p{M}/u.test(character) ? 0 : code < 0x1100 ? 66 : 108);
  }
  return (width * fontSize) / 100;
}

/** Wraps `text` to `maxWidth`. It never truncates, so distinct names stay distinct. */
export function wrapText(text: string, fontSize: number, maxWidth: number): string[] {
  const lines: string[] = [];
  let [line, lineWidth] = ["", 0];
  for (const word of text.split(LINE_BREAK_PATTERN)) {
    for (const piece of measureTextWidth(word, fontSize) > maxWidth
      ? (word.match(GRAPHEME_PATTERN) ?? [])
      : [word]) {
      const width = measureTextWidth(piece, fontSize);
      if (line !== "" && lineWidth + width > maxWidth) {
        lines.push(line);
        [line, lineWidth] = ["", 0];
      }
      line += piece;
      lineWidth += width;
    }
  }
  return [...lines, line];
}

export interface Paragraph {
  readonly text: string;
  readonly fontSize: number;
  readonly color: string;
}

/** Paragraphs that have been wrapped and measured. */
export interface TextBlock extends Size {
  /** Returns markup centered on `center`, or left-aligned at it if `anchor` is `"start"`. */
  draw(center: Point, anchor?: "start"): string;
}

const LINE_HEIGHT = 1.35;
/** The distance from the middle of a line to its baseline, as a fraction of the font size. */
const BASELINE = 0.35;

export function layOutText(paragraphs: readonly Paragraph[], maxWidth: number): TextBlock {
  const lines = paragraphs.flatMap((paragraph) => {
    const { text, fontSize } = paragraph;
    // Very long text may exceed `maxWidth`, which keeps its aspect ratio reasonable.
    const width = Math.max(maxWidth, Math.sqrt(4 * fontSize * measureTextWidth(text, fontSize)));
    return wrapText(text, fontSize, width).map((line) => ({ ...paragraph, text: line }));
  });
  const height = lines.reduce((sum, { fontSize }) => sum + fontSize * LINE_HEIGHT, 0);
  return {
    width: lines.reduce(
      (maxWidth, { text, fontSize }) => Math.max(maxWidth, measureTextWidth(text, fontSize)),
      0,
    ),
    height,
    draw({ x, y }, anchor) {
      let top = y - height / 2;
      const elements = lines.map(({ text, fontSize, color }) => {
        const y = top + fontSize * (LINE_HEIGHT / 2 + BASELINE);
        top += fontSize * LINE_HEIGHT;
        const attributes = { x, y, "font-size": fontSize, fill: color, "text-anchor": anchor };
        return createElement("text", attributes, escapeXml(text));
      });
      return elements.join("");
    },
  };
}
