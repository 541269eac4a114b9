/** `edgewise/diagram`: layout and rendering. A browser bundle imports it to enable `drawSvg()`. */
import "../diagram/render/register.ts";

export { drawMermaid } from "../diagram/highlighted-mermaid.ts";
export type { Box, Point, Size } from "../diagram/layout/geometry.ts";
export {
  type Layout,
  type LayoutInput,
  layOut,
  type PositionedLink,
} from "../diagram/layout/layout.ts";
export { drawPng } from "../diagram/render/png.ts";
export { drawSvg } from "../diagram/render/svg.ts";
export { measureTextWidth } from "../diagram/render/text.ts";
