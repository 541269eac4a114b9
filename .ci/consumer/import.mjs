import assert from "node:assert/strict";
import * as edgewise from "edgewise";
import { SqliteSaver } from "edgewise/sqlite";
import runSmokeTest from "./smoke-test.cjs";

// These entries need no optional peer, so they must load in a project that has none.
for (const entry of ["diagram", "testing", "server"]) await import(`edgewise/${entry}`);

const graph = await runSmokeTest(edgewise, SqliteSaver.fromConnString("threads.db"));
const png = await graph.getGraph().drawMermaidPng();
assert.equal(await png.slice(1, 4).text(), "PNG");
console.log("Works with import.");
