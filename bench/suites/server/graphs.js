import * as edgewise from "edgewise";
import { defineGraphs } from "./define-graphs.js";

export const { three, talking, waiting } = defineGraphs(edgewise);
