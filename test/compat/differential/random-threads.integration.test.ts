import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { nonStrictFixture, strictFixture } from "../../support/graph-fixtures.ts";
import { langGraphFixture } from "../../support/langgraph-fixture.ts";
import {
  createThreadFixture,
  getInterruptValues,
  saverFixtures,
} from "../../support/thread-fixtures.ts";
import { blueprintArbitrary, createPropertyOptions } from "./blueprints.ts";
import { normalizeSnapshot, normalizeStream } from "./normalize-output.ts";
import { buildRandomGraph, createLogInput, getResumeValue } from "./random-graph.ts";

const config = { recursionLimit: 200, durability: "sync" };

/** Runs two inputs to completion on one thread. Returns each call's output, and the history. */
async function recordThread(fixture, blueprint, { breakpoints, streamMode, ...features }) {
  const thread = fixture.createThread(buildRandomGraph(fixture, blueprint, features), breakpoints);
  async function callGraph(input) {
    if (streamMode) {
      const options = { ...config, streamMode, subgraphs: true };
      return normalizeStream(await thread.collectStream(input, options));
    }
    const result = await thread.invoke(input, config);
    return { ...result, __interrupt__: getInterruptValues(result)?.sort() };
  }

  const calls = [];
  for (const entry of ["first", "second"]) {
    let input = createLogInput(entry);
    while (input !== undefined) {
      const result = await callGraph(input);
      const snapshot = await thread.getState();
      calls.push({ result, snapshot: normalizeSnapshot(snapshot) });
      input = getNextInput(fixture, snapshot);
    }
  }
  return { calls, history: (await thread.getHistory()).map(normalizeSnapshot) };
}

/** Returns the input that continues the thread, or `undefined` if it has finished. */
function getNextInput({ Command }, { tasks }) {
  if (tasks.length === 0) return undefined;
  const interrupts = tasks.flatMap((task) => task.interrupts);
  const resume = Object.fromEntries(interrupts.map(({ id, value }) => [id, getResumeValue(value)]));
  return interrupts.length > 0 ? new Command({ resume }) : null;
}

describe("a random thread has LangGraph's interrupts, results and history", {
  timeout: 300_000,
}, () => {
  const routingFeatures = { cycles: true, sends: true };
  const interruptFeatures = { ...routingFeatures, interrupts: true };
  const memoryFixture = createThreadFixture(strictFixture);
  const streamMode = ["values", "updates", "custom", "tasks", "checkpoints", "debug"];
  test.each([
    ...saverFixtures.map(([saverName, fixture]) => [`on ${saverName}`, fixture, interruptFeatures]),
    ["with subgraphs", memoryFixture, { ...interruptFeatures, subgraphs: "isolated" }],
    [
      "with joins, under strict: false",
      createThreadFixture(nonStrictFixture),
      { ...interruptFeatures, joins: true },
    ],
    [
      "with interruptBefore",
      memoryFixture,
      { ...routingFeatures, breakpoints: { interruptBefore: "*" } },
    ],
    [
      "with interruptAfter",
      memoryFixture,
      { ...routingFeatures, breakpoints: { interruptAfter: ["m"] } },
    ],
    ["when streamed", memoryFixture, { ...routingFeatures, streamMode }],
    [
      "when streamed with interrupts",
      memoryFixture,
      { ...interruptFeatures, streamMode: ["updates", "custom"] },
    ],
  ])("%s", async (_title, fixture, features) => {
    const property = fc.asyncProperty(blueprintArbitrary, async (blueprint) => {
      const expected = await recordThread(
        createThreadFixture(langGraphFixture),
        blueprint,
        features,
      );
      expect(await recordThread(fixture, blueprint, features)).toEqual(expected);
    });
    await fc.assert(property, createPropertyOptions(30));
  });
});
