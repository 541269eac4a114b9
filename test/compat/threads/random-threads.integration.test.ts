import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { nonStrictFixture, strictFixture } from "../../support/graph-fixtures.ts";
import { langGraphFixture } from "../../support/langgraph-fixture.ts";
import { blueprintArbitrary, createPropertyOptions } from "../differential/blueprints.ts";
import { normalizeSnapshot } from "../differential/normalize-output.ts";
import { buildRandomGraph, createLogInput, getResumeValue } from "../differential/random-graph.ts";
import { createThreadConfig, MIGRATIONS } from "./savers.ts";

/** Runs `turns`, resuming every interrupt. `getRunner(callIndex)` returns `[fixture, graph]`. */
async function runTurns(getRunner, threadId, turns) {
  const config = { ...createThreadConfig(threadId), recursionLimit: 200 };
  const calls = [];
  for (const turn of turns) {
    for (let createInput = () => createLogInput(turn); createInput;) {
      const [fixture, graph] = await getRunner(calls.length);
      const stateBefore = normalizeSnapshot(
        await graph.getState(config).then(fillDefaults).then(omitResumedInterrupts),
      );
      const { __interrupt__, ...values } = await graph.invoke(createInput(fixture), config);
      const { tasks } = omitResumedInterrupts(await graph.getState(config));
      calls.push({ stateBefore, values });
      const interrupts = tasks.flatMap((task) => task.interrupts);
      const resume = Object.fromEntries(
        interrupts.map(({ id, value }) => [id, getResumeValue(value)]),
      );
      createInput =
        tasks.length > 0 &&
        (({ Command }) => (interrupts.length > 0 ? new Command({ resume }) : null));
    }
  }
  const [, graph] = await getRunner(calls.length);
  return {
    calls,
    history: (await Array.fromAsync(graph.getStateHistory(config)))
      .map(fillDefaults)
      .map(normalizeSnapshot),
  };
}

/** LangGraph's Postgres saver omits a key that still has its default, until the next run. */
function fillDefaults({ values, metadata = {}, ...state }) {
  return { ...state, metadata, values: { log: [], trace: [], sum: 0, ...values } };
}

/** LangGraph still lists the interrupt of a task that was resumed and has finished. */
function omitResumedInterrupts({ tasks, ...state }) {
  return {
    ...state,
    tasks: tasks.map((task) => (task.result ? { ...task, interrupts: [] } : task)),
  };
}

const BRANCHING_FEATURES = { interrupts: true, cycles: true, sends: true };
const CASES = [
  ["cycles and Sends", strictFixture, BRANCHING_FEATURES],
  ["subgraphs", strictFixture, { ...BRANCHING_FEATURES, subgraphs: "isolated" }],
  ["joins", nonStrictFixture, { ...BRANCHING_FEATURES, joins: true }],
  [
    // In a second turn, LangGraph would count the join arrivals of the first: a documented difference.
    "list joins and deferred nodes",
    nonStrictFixture,
    { interrupts: true, joins: true, listJoins: "isolated", defers: true, turns: ["only"] },
  ],
  ["breakpoints", strictFixture, { cycles: true, sends: true, options: { interruptBefore: "*" } }],
];

describe.for(MIGRATIONS)(
  "a random thread, %s, continues as on LangGraph",
  ([, setUp, isSkipped]) => {
    test.skipIf(isSkipped).each(CASES)(
      "%s",
      { timeout: 600_000 },
      async (_name, fixture, { options, turns = ["first", "second"], ...features }) => {
        const { langGraphSaver, migrate } = await setUp();
        let threadCount = 0;
        const property = fc.asyncProperty(
          blueprintArbitrary,
          fc.nat(20),
          async (blueprint, choice) => {
            const compileGraph = (library, checkpointer) =>
              buildRandomGraph(library, blueprint, features).compile({ checkpointer, ...options });
            const referenceRunner = [
              langGraphFixture,
              compileGraph(langGraphFixture, new langGraphFixture.MemorySaver()),
            ];
            const expected = await runTurns(() => referenceRunner, "t", turns);

            const threadId = `thread ${threadCount++}`;
            const migrationCallIndex = 1 + (choice % expected.calls.length);
            let runner = [langGraphFixture, compileGraph(langGraphFixture, langGraphSaver)];
            const getRunner = async (callIndex) => {
              if (callIndex === migrationCallIndex) {
                const graphs = choice % 3 === 0 ? [] : [compileGraph(fixture)];
                runner = [
                  fixture,
                  compileGraph(fixture, await migrate({ threads: [threadId], graphs })),
                ];
              }
              return runner;
            };
            expect(await runTurns(getRunner, threadId, turns)).toEqual(expected);
          },
        );
        await fc.assert(property, { ...createPropertyOptions(10), endOnFailure: true });
      },
    );
  },
);
