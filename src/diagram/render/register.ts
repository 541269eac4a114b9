// Importing this module makes SVG and PNG rendering available to every `DrawableGraph`.
import { registerRenderer } from "../renderer.ts";
import { drawPng } from "./png.ts";
import { drawSvg } from "./svg.ts";

registerRenderer({ drawSvg, drawPng });
