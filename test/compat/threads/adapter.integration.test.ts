import { AIMessage, HumanMessage } from "@langchain/core/messages";
import { MemorySaver } from "@langchain/langgraph";
import { Command } from "edgewise";
import { checkpointerConformance } from "edgewise/testing";
import { describe, expect, test, vi } from "vitest";
import { createGate } from "../../support/gate.ts";
import { strictFixture } from "../../support/graph-fixtures.ts";
import { langGraphFixture } from "../../support/langgraph-fixture.ts";
import { createThreadConfig, LANGGRAPH_SAVERS } from "./savers.ts";

// The suite simulates another process with a second Checkpointer on the same backend. A LangGraph
// saver has neither, and the adapter's only state between calls is its thread locks.
vi.mock("../../../src/testing/conformance/graphs.ts", async (importOriginal) => ({
  ...(await importOriginal()),
  reopenSaver: (saver) => saver,
}));

/** These cases call methods of Checkpointer, or inject failures into its backend. */
const INAPPLICABLE_CASES =
  /threads are filtered|unknown thread|ids differ|locked thread|listed|deleted|prun|a copy of|rollback|failed save|resumes exactly/;

const compileSequence = (fixture, checkpointer, nodes) =>
  fixture.buildGraph("START > a > b > END", nodes).compile({ checkpointer });

describe.for(LANGGRAPH_SAVERS)(
  "the adapter on LangGraph's %s saver",
  ([, openSavers, isSkipped]) => {
    const it = test.skipIf(isSkipped);

    for (const { name, run } of checkpointerConformance(
      async () => (await openSavers()).langGraphSaver,
    )) {
      if (!INAPPLICABLE_CASES.test(name)) it(name, run, 120_000);
    }

    it("exposes the state to direct readers of the saver, and supports its deleteThread", async () => {
      const { langGraphSaver } = await openSavers();
      const graph = compileSequence(strictFixture, langGraphSaver);
      const value = [
        new HumanMessage({ id: "1", content: "Hi" }),
        new AIMessage({ id: "2", content: "Hello" }),
      ];
      await graph.invoke({ value }, createThreadConfig("t"));
      const { channel_values } = await langGraphSaver.get(createThreadConfig("t"));
      expect(channel_values.log).toEqual(["a", "b"]);
      expect(channel_values.value.map(({ type, text }) => [type, text])).toEqual([
        ["human", "Hi"],
        ["ai", "Hello"],
      ]);
      await langGraphSaver.deleteThread("t");
      expect((await graph.getState(createThreadConfig("t"))).status).toBe("empty");
    });

    it("lets the two libraries alternate on a finished thread", async () => {
      const { langGraphSaver } = await openSavers();
      for (const [turn, fixture] of [
        langGraphFixture,
        strictFixture,
        langGraphFixture,
        strictFixture,
      ].entries()) {
        // LangGraph's ids depend only on the clock, which must first pass Edgewise's last id.
        const switchTime = Date.now();
        await expect.poll(Date.now).toBeGreaterThan(switchTime + 2);
        const { log } = await compileSequence(fixture, langGraphSaver).invoke(
          { log: [turn] },
          createThreadConfig("t"),
        );
        expect(log).toEqual(
          [0, "a", "b", 1, "a", "b", 2, "a", "b", 3, "a", "b"].slice(0, 3 * turn + 3),
        );
      }
      const history = await Array.fromAsync(
        compileSequence(strictFixture, langGraphSaver).getStateHistory(createThreadConfig("t")),
      );
      expect(history.map(({ metadata }) => metadata.step)).toEqual(
        [...Array(16).keys()].map((index) => 14 - index),
      );
    });

    it("rejects an untranslatable thread instead of starting it empty", async () => {
      const { langGraphSaver } = await openSavers();
      await compileSequence(langGraphFixture, langGraphSaver).invoke(
        { log: ["old"] },
        createThreadConfig("new"),
      );
      const { checkpoint, metadata } = await langGraphSaver.getTuple(createThreadConfig("new"));
      await langGraphSaver.put(
        createThreadConfig("t"),
        { ...checkpoint, v: 1 },
        metadata,
        checkpoint.channel_versions,
      );
      const expectedError = {
        code: "THREAD_NOT_CARRIED",
        message: expect.stringMatching(/"t".*format version 1/),
      };
      await expect(
        compileSequence(strictFixture, langGraphSaver).invoke({ log: [] }, createThreadConfig("t")),
      ).rejects.toMatchObject(expectedError);
      await expect(
        compileSequence(strictFixture, langGraphSaver).invoke(
          { log: [] },
          { ...createThreadConfig("t"), onBusy: "reject" },
        ),
      ).rejects.toMatchObject(expectedError);
      expect(await Array.fromAsync(langGraphSaver.list(createThreadConfig("t")))).toHaveLength(1);
    });
  },
);

test('a locked thread has the status "running", and rejects a call with onBusy: "reject"', async () => {
  const [startGate, finishGate] = [createGate(), createGate()];
  const graph = compileSequence(strictFixture, new MemorySaver(), {
    a: () => startGate.open() ?? finishGate.opened,
  });
  const runPromise = graph.invoke({}, createThreadConfig("t"));
  await startGate.opened;
  expect((await graph.getState(createThreadConfig("t"))).status).toBe("running");
  await expect(
    graph.invoke({}, { ...createThreadConfig("t"), onBusy: "reject" }),
  ).rejects.toMatchObject({
    code: "THREAD_BUSY",
  });
  finishGate.open();
  await runPromise;
});

test("new checkpoints sort after those that LangGraph wrote with a clock that was ahead", async () => {
  const saver = new MemorySaver();
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 2000);
  await compileSequence(langGraphFixture, saver).invoke({ log: [0] }, createThreadConfig("t"));
  clock.mockRestore();
  await compileSequence(strictFixture, saver).invoke({ log: [1] }, createThreadConfig("t"));
  expect(
    (await compileSequence(strictFixture, saver).getState(createThreadConfig("t"))).values.log,
  ).toEqual([0, "a", "b", 1, "a", "b"]);
});

test("after any failed write, no node starts, and the thread resumes to the same result", async () => {
  for (let failingWriteNumber = 1; ; failingWriteNumber++) {
    const saver = new MemorySaver();
    let [writeCount, failureCount, lateStartCount] = [0, 0, 0];
    for (const method of ["put", "putWrites"]) {
      const write = saver[method].bind(saver);
      saver[method] = (...args) =>
        ++writeCount === failingWriteNumber
          ? Promise.reject(new Error("Disk full"))
          : write(...args);
    }
    const createNode = (name) => () => {
      if (writeCount >= failingWriteNumber && failureCount === 0) lateStartCount++;
      return { log: [name === "ask" ? strictFixture.interrupt("?") : name] };
    };
    const inner = strictFixture
      .buildGraph("START > x > ask > END", { x: createNode("x"), ask: createNode("ask") })
      .compile();
    const graph = strictFixture
      .buildGraph("START > a > inner > b > END", { a: createNode("a"), inner, b: createNode("b") })
      .compile({ checkpointer: saver });

    let state = await graph.getState(createThreadConfig("t"));
    while (state.status !== "done") {
      const resumeInput = state.interrupts.length > 0 ? new Command({ resume: "yes" }) : null;
      await graph
        .invoke(state.status === "empty" ? { log: [] } : resumeInput, createThreadConfig("t"))
        .catch((error) => {
          expect(error.message).toBe("Disk full");
          failureCount++;
        });
      state = await graph.getState(createThreadConfig("t"));
    }
    expect([state.values.log, lateStartCount]).toEqual([["a", "x", "yes", "b"], 0]);
    if (failureCount === 0) return expect(failingWriteNumber).toBeGreaterThan(8);
  }
});

test("a saver without history preserves the writes of a paused subgraph", async () => {
  class ShallowSaver extends MemorySaver {
    put(config, ...rest) {
      const { thread_id, checkpoint_ns } = config.configurable;
      delete this.storage[thread_id]?.[checkpoint_ns];
      return super.put(config, ...rest);
    }
    list(config) {
      return super.list(config);
    }
  }
  const nodes = {
    a: () => ({ value: "early" }),
    b: () => ({ other: strictFixture.interrupt("?") }),
  };
  const graph = compileSequence(strictFixture, new ShallowSaver(), {
    a: compileSequence(strictFixture, undefined, nodes),
  });
  await graph.invoke({}, createThreadConfig("t"));
  const result = await graph.invoke(new Command({ resume: "late" }), createThreadConfig("t"));
  expect(result).toEqual({ log: ["b"], value: "early", other: "late" });
  expect(await Array.fromAsync(graph.getStateHistory(createThreadConfig("t")))).toHaveLength(1);
});
