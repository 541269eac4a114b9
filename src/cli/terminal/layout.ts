/** Aligns, truncates and wraps text. All widths are in terminal columns. */
import { stripVTControlCharacters } from "node:util";

const DOUBLE_WIDTH =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\uff01-\uff60]/u;
const ZERO_WIDTH = /\p{M}|\p{Cf}/u;

function getCharacterWidth(character: string): number {
  if (character < "\u0300") return 1;
  return DOUBLE_WIDTH.test(character) ? 2 : ZERO_WIDTH.test(character) ? 0 : 1;
}

/** Returns the display width of `text`, ignoring color codes. */
export function getWidth(text: string): number {
  let width = 0;
  for (const character of stripVTControlCharacters(text)) width += getCharacterWidth(character);
  return width;
}

export function getMaxWidth(texts: readonly string[]): number {
  return texts.reduce((maxWidth, text) => Math.max(maxWidth, getWidth(text)), 0);
}

export function padText(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - getWidth(text)));
}

/** Truncates `text`, which must have no color codes, to `maxWidth` including the ellipsis. */
export function truncateText(text: string, maxWidth: number): string {
  let width = 0;
  let prefix = "";
  for (const character of text) {
    width += getCharacterWidth(character);
    if (width > maxWidth) return `${prefix}…`;
    if (width < maxWidth) prefix += character;
  }
  return text;
}

/** Aligns `rows` in columns. Only the last cell of a row may span several lines. */
export function formatTable(rows: readonly (readonly string[])[], indent = ""): string[] {
  const widths = (rows[0] ?? [])
    .slice(1)
    .map((_, column) => getMaxWidth(rows.map((row) => row[column] ?? "")));
  return rows.map((row) => {
    const prefix =
      indent + widths.map((width, column) => `${padText(row[column] ?? "", width)}  `).join("");
    const lastCell = row.at(-1) ?? "";
    return (prefix + lastCell.replaceAll("\n", `\n${" ".repeat(getWidth(prefix))}`)).trimEnd();
  });
}

/** Wraps `text` at spaces, and starts each continuation line with `indent`. */
export function wrapText(text: string, maxWidth: number, indent: string): string {
  const lines = text.split("\n").map((line) => {
    let width = -1;
    const words = line.split(" ").map((word, index) => {
      width += 1 + getWidth(word);
      if (index === 0) return word;
      if (width <= maxWidth) return ` ${word}`;
      width = indent.length + getWidth(word);
      return `\n${indent}${word}`;
    });
    return words.join("");
  });
  return lines.join("\n");
}
