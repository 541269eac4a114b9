import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { blueprintArbitrary, createPropertyOptions } from "../compat/differential/blueprints.ts";
import {
  ALL_FEATURES,
  buildRandomGraph,
  createLogInput,
} from "../compat/differential/random-graph.ts";
import { nonStrictFixture, strictFixture } from "../support/graph-fixtures.ts";

const PROPERTY_OPTIONS = createPropertyOptions(200);
const config = { recursionLimit: 200 };

describe.each([
  ["strict", strictFixture],
  ["non-strict", nonStrictFixture],
])("in any %s graph", { timeout: 120_000 }, (_mode, fixture) => {
  const compile = (blueprint, overrides) =>
    buildRandomGraph(fixture, blueprint, { ...ALL_FEATURES, ...overrides }).compile();

  test("the order in which tasks finish never matters", async () => {
    const anyDelays = fc.array(fc.nat(3), { minLength: 8, maxLength: 8 });
    const property = fc.asyncProperty(blueprintArbitrary, anyDelays, async (blueprint, delays) => {
      const expected = await compile(blueprint).invoke(createLogInput(), config);
      const graph = compile(blueprint, { delays });
      expect(await graph.invoke(createLogInput(), config)).toEqual(expected);
      expect(await graph.invoke(createLogInput(), { ...config, maxConcurrency: 1 })).toEqual(
        expected,
      );
    });
    await fc.assert(property, PROPERTY_OPTIONS);
  });

  test("the last values chunk is the final state", async () => {
    const property = fc.asyncProperty(blueprintArbitrary, async (blueprint) => {
      const graph = compile(blueprint);
      const chunks = await Array.fromAsync(
        await graph.stream(createLogInput(), { ...config, streamMode: "values" }),
      );
      expect(chunks.at(-1)).toEqual(await graph.invoke(createLogInput(), config));
    });
    await fc.assert(property, PROPERTY_OPTIONS);
  });

  test("the updates, reduced, equal the final state", async () => {
    const property = fc.asyncProperty(blueprintArbitrary, async (blueprint) => {
      const graph = compile(blueprint);
      const updates = (await Array.fromAsync(await graph.stream(createLogInput(), config)))
        .flatMap(Object.values)
        .flat();
      const { log, sum } = await graph.invoke(createLogInput(), config);
      const logEntries = [createLogInput(), ...updates].flatMap((update) => update.log ?? []);
      expect(logEntries.sort()).toEqual(log.sort());
      expect(updates.reduce((total, update) => total + (update.sum ?? 0), 0)).toBe(sum);
    });
    await fc.assert(property, PROPERTY_OPTIONS);
  });

  test("running it as a subgraph changes nothing", async () => {
    const property = fc.asyncProperty(blueprintArbitrary, async (blueprint) => {
      const graph = compile(blueprint);
      const { log } = await graph.invoke(createLogInput(), config);
      const schema = fixture.Annotation.Root({ log: fixture.createListField() });
      for (const node of [graph, (state) => graph.invoke(state)]) {
        const outer = fixture.compileSingleNode(node, {}, schema);
        expect(await outer.invoke(createLogInput(), config)).toEqual({ log });
      }
    });
    await fc.assert(property, PROPERTY_OPTIONS);
  });
});

test("no node runs twice in an acyclic graph with declared targets and no Sends", async () => {
  let nonStrictRepeatCount = 0;
  for (const blueprint of await fc.sample(blueprintArbitrary, createPropertyOptions(1000))) {
    for (const fixture of [strictFixture, nonStrictFixture]) {
      const visitedNodes = [];
      const onNodeStart = (visit) => visitedNodes.push(visit.split("@")[0]);
      const features = { joins: true, listJoins: true, defers: true, onNodeStart };
      await buildRandomGraph(fixture, blueprint, features)
        .compile()
        .invoke(createLogInput(), config);
      if (new Set(visitedNodes).size === visitedNodes.length) continue;
      nonStrictRepeatCount++;
      expect(fixture === nonStrictFixture, `${visitedNodes} in ${JSON.stringify(blueprint)}`).toBe(
        true,
      );
    }
  }
  // Without the join rule, many of the same graphs repeat a node, so the sample exercises the rule.
  expect(nonStrictRepeatCount).toBeGreaterThan(100);
});
