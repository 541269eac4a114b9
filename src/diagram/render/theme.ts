import type { Emphasis } from "./figure.ts";

/** The colors of one emphasis. */
export interface Palette {
  readonly fill: string;
  readonly border: string;
  readonly text: string;
  /** The color of node annotations and edge labels. */
  readonly note: string;
  readonly line: string;
}

export interface Theme extends Record<Emphasis, Palette> {
  readonly background: string;
  /** The fill of an expanded subgraph. It is translucent, so nested frames are darker. */
  readonly frame: string;
  readonly pause: string;
}

function createPalette(
  fill: string,
  border: string,
  text: string,
  note: string,
  line: string,
): Palette {
  return { fill, border, text, note, line };
}

export const THEMES: Record<"light" | "dark", Theme> = {
  light: {
    background: "#ffffff",
    frame: "#64748b",
    pause: "#d97706",
    plain: createPalette("#eef2ff", "#8b95f6", "#1e1b4b", "#475569", "#748196"),
    taken: createPalette("#dbeafe", "#2563eb", "#172554", "#1d4ed8", "#2563eb"),
    faded: createPalette("#f8fafc", "#cbd5e1", "#64748b", "#748196", "#c2ccd9"),
    missed: createPalette("#fff7ed", "#ea580c", "#7c2d12", "#c2410c", "#ea580c"),
    fault: createPalette("#fef2f2", "#dc2626", "#7f1d1d", "#b91c1c", "#dc2626"),
  },
  dark: {
    background: "#0d1117",
    frame: "#94a3b8",
    pause: "#f59e0b",
    plain: createPalette("#1e2146", "#6d74e8", "#e0e7ff", "#a8b3c5", "#8592a6"),
    taken: createPalette("#14295a", "#60a5fa", "#eff6ff", "#93c5fd", "#60a5fa"),
    faded: createPalette("#141a23", "#364152", "#8592a6", "#748196", "#3d495c"),
    missed: createPalette("#3a1d0c", "#fb923c", "#ffedd5", "#fdba74", "#fb923c"),
    fault: createPalette("#3d1418", "#f87171", "#fee2e2", "#fca5a5", "#f87171"),
  },
};
