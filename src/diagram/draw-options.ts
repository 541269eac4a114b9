import type { Route } from "../core/plan/plan.ts";

/** The fields of a state snapshot that path highlighting reads. */
export interface PathSnapshot {
  readonly routes: readonly Route[];
  readonly config?: { readonly configurable?: { readonly checkpoint_ns?: string } };
}

/**
 * Snapshots from `getStateHistory()`, or plain routes. A subgraph's snapshot is located by its
 * namespace. A plain route in a subgraph uses node ids, such as `"research:search"`. `times` is the
 * route's traversal count, and defaults to 1.
 */
export type Path = Iterable<(Route & { readonly times?: number }) | PathSnapshot>;

/** Highlighting and orientation options, for all formats. */
export interface MarkOptions {
  /** Highlights the traversed routes, with a count on repeated ones, and fades the others. */
  readonly path?: Path | undefined;
  /** The routes of any number of runs. Highlights traversed and untraversed routes differently. */
  readonly coverage?: Path | undefined;
  /** Top to bottom (the default), or left to right. */
  readonly direction?: "TB" | "LR" | undefined;
}

/** Options of `drawMermaid()`. */
export interface MermaidOptions extends Pick<MarkOptions, "direction"> {
  /** `false` omits colors and the curve style. */
  readonly withStyles?: boolean | undefined;
  /** One of Mermaid's curves, such as `"linear"`. */
  readonly curveStyle?: string | undefined;
  /** Mermaid styles by class (`default`, `first`, `last`), such as `"fill:#fee"`. */
  readonly nodeColors?: Readonly<Record<string, string>> | undefined;
  /** Accepted for compatibility with LangGraph, and ignored: long labels wrap by width. */
  readonly wrapLabelNWords?: number | undefined;
}

/** Options of `drawSvg()`. */
export interface SvgOptions extends MarkOptions {
  /** Default `"light"`. */
  readonly theme?: "light" | "dark" | undefined;
  /** A CSS color, or `"transparent"`. Defaults to the theme's background. */
  readonly backgroundColor?: string | undefined;
}

/** Options of `drawMermaidPng()`. Mermaid options are accepted, and have no effect. */
export interface PngOptions extends SvgOptions, MermaidOptions {
  /** Pixels per SVG unit. Defaults to 2, or less for a very large image. */
  readonly scale?: number | undefined;
  /** Font files (TTF, OTF or TTC) for characters that the bundled font lacks. */
  readonly fonts?: readonly Uint8Array[] | undefined;
}
