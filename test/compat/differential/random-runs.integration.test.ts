import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { nonStrictFixture, strictFixture } from "../../support/graph-fixtures.ts";
import { langGraphFixture } from "../../support/langgraph-fixture.ts";
import { blueprintArbitrary, createPropertyOptions } from "./blueprints.ts";
import { normalizeStream } from "./normalize-output.ts";
import { buildRandomGraph, createLogInput } from "./random-graph.ts";

const config = { recursionLimit: 200 };
const streamMode = ["values", "updates", "custom", "tasks", "debug"];

async function recordRun(fixture, blueprint, features) {
  const graph = buildRandomGraph(fixture, blueprint, features).compile();
  const stream = await graph.stream(createLogInput(), { ...config, streamMode, subgraphs: true });
  const chunks = await Array.fromAsync(stream);
  return { result: await graph.invoke(createLogInput(), config), stream: normalizeStream(chunks) };
}

describe("a random graph has LangGraph's result and stream chunks", { timeout: 300_000 }, () => {
  // The cases exclude three documented differences: converging branches in a strict graph, a
  // deferred node with pending Sends, and a list join whose target has another incoming edge.
  const joinFeatures = { joins: true, listJoins: "isolated" };
  const subgraphFeatures = { cycles: true, sends: true, subgraphs: "isolated" };
  test.each([
    ["with branches, Sends and self-loops", strictFixture, { cycles: true, sends: true }],
    ["with branches and a deferred node", strictFixture, { cycles: true, defers: true }],
    ["with subgraphs and handoffs", strictFixture, subgraphFeatures],
    ["with joins, under strict: false", nonStrictFixture, { ...joinFeatures, defers: true }],
    [
      "with joins and cycles, under strict: false",
      nonStrictFixture,
      { ...joinFeatures, cycles: true },
    ],
    [
      "with joins, cycles, Sends and subgraphs, under strict: false",
      nonStrictFixture,
      { ...joinFeatures, ...subgraphFeatures },
    ],
  ])("%s", async (_title, fixture, features) => {
    const property = fc.asyncProperty(blueprintArbitrary, async (blueprint) => {
      const expected = await recordRun(langGraphFixture, blueprint, features);
      expect(await recordRun(fixture, blueprint, features)).toEqual(expected);
    });
    await fc.assert(property, createPropertyOptions(80));
  });
});
