import { join } from "node:path";
import { SqliteSaver } from "edgewise/sqlite";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { blueprintArbitrary, createPropertyOptions } from "../../compat/differential/blueprints.ts";
import {
  ALL_FEATURES,
  buildRandomGraph,
  createLogInput,
  getResumeValue,
} from "../../compat/differential/random-graph.ts";
import { nonStrictFixture, strictFixture } from "../../support/graph-fixtures.ts";
import { createTempDirectory } from "../../support/temp-directory.ts";
import { createThreadFixture } from "../../support/thread-fixtures.ts";

const durabilities = fc.constantFrom("sync", "async", "exit");
const delays = fc.array(fc.nat(2), { minLength: 8, maxLength: 8 });
const choices = fc.iterator(fc.nat(20), { minLength: Number.POSITIVE_INFINITY });
const HIGH_STEP_LIMIT = { recursionLimit: 200 };

const createResumeCommand = ({ id, value }, update?: object) =>
  new strictFixture.Command({ resume: { [id]: getResumeValue(value) }, update });

/** Avoids a disk sync for each of the thousands of calls. A separate test below uses a file. */
function createInMemorySqliteSaver() {
  const saver = SqliteSaver.fromConnString(":memory:");
  onTestFinished(() => saver.end());
  return saver;
}

/** Runs the graph without a checkpointer. Each interrupt is replaced by its resume value. */
async function runUninterrupted(fixture, blueprint, extraOptions) {
  const visits = [];
  const options = {
    ...ALL_FEATURES,
    ...extraOptions,
    interrupt: getResumeValue,
    onNodeEnd: (visit) => visits.push(visit),
  };
  const result = await buildRandomGraph(fixture, blueprint, options)
    .compile()
    .invoke(createLogInput(), HIGH_STEP_LIMIT);
  return { result, visits: visits.sort() };
}

describe.each([
  ["MemorySaver", createThreadFixture(strictFixture)],
  ["SqliteSaver", createThreadFixture(strictFixture, createInMemorySqliteSaver)],
  ["MemorySaver, under strict: false", createThreadFixture(nonStrictFixture)],
])(
  "any graph on %s has the result of an uninterrupted run",
  { timeout: 300_000 },
  (_name, fixture) => {
    const assertProperty = (...args) =>
      fc.assert(fc.asyncProperty(blueprintArbitrary, ...args), createPropertyOptions(40));

    /** Calls `callGraph` until the thread is done. `getNextInput` returns each input after the first. */
    async function runUntilDone(blueprint, options, callGraph, getNextInput = () => null) {
      const visits = [];
      const onNodeEnd = (visit) => visits.push(visit);
      const thread = fixture.createThread(
        buildRandomGraph(fixture, blueprint, { ...ALL_FEATURES, ...options, onNodeEnd }),
      );
      await callGraph(thread, createLogInput());
      for (let callCount = 1; ; callCount++) {
        const snapshot = await thread.getState();
        if (snapshot.status === "done") return { result: snapshot.values, visits: visits.sort() };
        expect(callCount).toBeLessThan(2000);
        await callGraph(thread, getNextInput(snapshot));
      }
    }

    test("when it pauses before every step", () =>
      assertProperty(durabilities, async (blueprint, durability) => {
        const callGraph = ({ invoke }, callInput) =>
          invoke(callInput, { ...HIGH_STEP_LIMIT, durability, interruptBefore: "*" });
        expect(await runUntilDone(blueprint, {}, callGraph)).toEqual(
          await runUninterrupted(fixture, blueprint),
        );
      }));

    test("when its interrupts are resumed one at a time, in any order", () =>
      assertProperty(
        durabilities,
        delays,
        choices,
        async (blueprint, durability, delays, choices) => {
          const maxConcurrency = 1 + (choices.next().value % 4);
          const callGraph = ({ invoke }, callInput) =>
            invoke(callInput, { ...HIGH_STEP_LIMIT, durability, maxConcurrency });
          const getNextInput = ({ interrupts: pending }) =>
            createResumeCommand(pending[choices.next().value % pending.length]);
          expect(
            await runUntilDone(blueprint, { interrupts: true, delays }, callGraph, getNextInput),
          ).toEqual(await runUninterrupted(fixture, blueprint, { interrupts: true }));
        },
      ));

    test("when it is drained at any node", () =>
      assertProperty(
        durabilities,
        delays,
        choices,
        async (blueprint, durability, delays, choices) => {
          let control: InstanceType<typeof fixture.RunControl>;
          const onNodeStart = () => choices.next().value % 3 === 1 && control.requestDrain();
          const callGraph = ({ invoke }, callInput) => {
            control = new fixture.RunControl();
            return invoke(callInput, { ...HIGH_STEP_LIMIT, durability, control }).catch(
              ignoreErrorNamed("GraphDrained"),
            );
          };
          expect(await runUntilDone(blueprint, { onNodeStart, delays }, callGraph)).toEqual(
            await runUninterrupted(fixture, blueprint),
          );
        },
      ));

    test("when each call may take only one step", () =>
      assertProperty(durabilities, async (blueprint, durability) => {
        const callGraph = ({ invoke }, callInput) =>
          invoke(callInput, { recursionLimit: 1, durability }).catch(
            ignoreErrorNamed("GraphRecursionError"),
          );
        const { result } = await runUntilDone(blueprint, {}, callGraph);
        expect(result).toEqual((await runUninterrupted(fixture, blueprint)).result);
      }));

    test.each(["fails", "aborts the call"])("when any node %s between interrupts", (failureMode) =>
      assertProperty(
        durabilities,
        delays,
        choices,
        async (blueprint, durability, delays, choices) => {
          let controller: AbortController;
          let remainingFailures = 6;
          const onNodeStart = () => {
            if (choices.next().value % 3 !== 1 || remainingFailures-- <= 0) return;
            if (failureMode === "fails") throw new RangeError();
            controller.abort(new RangeError());
          };
          const callGraph = ({ invoke }, callInput) => {
            controller = new AbortController();
            const { signal } = controller;
            return invoke(callInput, { ...HIGH_STEP_LIMIT, durability, signal }).catch(
              ignoreErrorNamed("RangeError"),
            );
          };
          const getNextInput = ({ interrupts: [pending] }) =>
            pending ? createResumeCommand(pending) : null;
          const options = { interrupts: true, onNodeStart, delays };
          const { result } = await runUntilDone(blueprint, options, callGraph, getNextInput);
          expect(result).toEqual(
            (await runUninterrupted(fixture, blueprint, { interrupts: true })).result,
          );
        },
      ),
    );

    test("when it is forked from any checkpoint", () =>
      assertProperty(async (blueprint) => {
        const { graph, invoke, getHistory } = fixture.createThread(
          buildRandomGraph(fixture, blueprint, ALL_FEATURES),
        );
        const result = await invoke(createLogInput(), HIGH_STEP_LIMIT);
        const snapshotsBefore = await getHistory();
        for (const { config } of snapshotsBefore) {
          expect(await graph.invoke(null, { ...config, ...HIGH_STEP_LIMIT })).toEqual(result);
        }
        expect((await getHistory()).slice(-snapshotsBefore.length + 1)).toEqual(
          snapshotsBefore.slice(1),
        );
      }));
  },
);

test("any graph has the same result when each call opens a new SQLite connection", {
  timeout: 300_000,
}, async () => {
  const directory = createTempDirectory();
  const property = fc.asyncProperty(blueprintArbitrary, async (blueprint) => {
    const builder = buildRandomGraph(strictFixture, blueprint, {
      ...ALL_FEATURES,
      interrupts: true,
    });
    const config = { ...HIGH_STEP_LIMIT, configurable: { thread_id: crypto.randomUUID() } };
    const callGraph = async (callInput) => {
      await using checkpointer = SqliteSaver.fromConnString(join(directory, "threads.db"));
      return await builder.compile({ checkpointer }).invoke(callInput, config);
    };
    let result = await callGraph(createLogInput());
    while (result.__interrupt__)
      result = await callGraph(createResumeCommand(result.__interrupt__.at(-1)));
    expect(result).toEqual(
      (await runUninterrupted(strictFixture, blueprint, { interrupts: true })).result,
    );
  });
  await fc.assert(property, createPropertyOptions(40));
});

// A subgraph that a Send invokes returns its own `log`, so no case combines the two.
describe.each([
  ["Sends", { subgraphs: undefined }],
  ["subgraphs", { sends: false }],
])(
  "in any graph with %s, no write is lost or duplicated",
  { timeout: 300_000 },
  (_description, features) => {
    /** An update may change an interrupt's value. The thread is then paused at the new one. */
    const resumeOrReadPause = ({ invoke, getState }, input) =>
      invoke(input, HIGH_STEP_LIMIT).catch(async (error) => {
        if (error.code !== "INTERRUPT_CHANGED") throw error;
        return { __interrupt__: (await getState()).interrupts };
      });
    const edits = {
      "an update in the resuming Command": (thread, pending, update) =>
        resumeOrReadPause(thread, createResumeCommand(pending, update)),
      "updateState before resuming": async (thread, _pending, update) => {
        // If `asNode` is ambiguous, the update is rejected and nothing is written.
        const isRejected = await thread
          .updateState(update)
          .then(() => false, ignoreErrorNamed("InvalidUpdateError"));
        if (isRejected !== false) update.log.pop();
        const [pending] = (await thread.getState()).interrupts;
        return resumeOrReadPause(thread, pending ? createResumeCommand(pending) : null);
      },
    };

    test.each(Object.entries(edits))("by %s", async (_edit, editAndResume) => {
      const property = fc.asyncProperty(blueprintArbitrary, async (blueprint) => {
        const expectedLog = ["input"];
        const onNodeEnd = (_visit, entry) => entry && expectedLog.push(entry);
        const options = { ...ALL_FEATURES, ...features, interrupts: true, onNodeEnd };
        const thread = createThreadFixture(strictFixture).createThread(
          buildRandomGraph(strictFixture, blueprint, options),
        );
        let result = await thread.invoke(createLogInput(), HIGH_STEP_LIMIT);
        for (let pauseCount = 0; result.__interrupt__; pauseCount++) {
          expect(pauseCount).toBeLessThan(2000);
          // An update reruns the routers, so a run that is updated at every pause may never end.
          if (pauseCount >= 3) {
            result = await resumeOrReadPause(thread, createResumeCommand(result.__interrupt__[0]));
            continue;
          }
          const update = { log: ["edit"] };
          result = await editAndResume(thread, result.__interrupt__[0], update);
          expectedLog.push(...update.log);
        }
        expect(result.log.sort()).toEqual(expectedLog.sort());
      });
      await fc.assert(property, createPropertyOptions(60));
    });
  },
);

/** Returns a rejection handler that ignores the expected error. */
const ignoreErrorNamed = (name) => (error) => {
  if (error.name !== name) throw error;
};
