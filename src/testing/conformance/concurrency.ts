import assert from "node:assert/strict";
import {
  buildSequence,
  type CheckpointerCases,
  createBlockingNode,
  interruptNode,
  noopNode,
  reopenSaver,
  resumeWith,
  THREAD,
} from "./graphs.ts";

export const CONCURRENCY_CASES: CheckpointerCases = {
  async "concurrent calls on one thread all save their writes"(saver) {
    const graphs = [saver, reopenSaver(saver), reopenSaver(saver)].map((writer) =>
      buildSequence(writer, noopNode),
    );
    const calls = graphs.flatMap((graph, writerIndex) =>
      [0, 1, 2, 3, 4].map(async (callIndex) => {
        await graph.invoke({ log: [`${writerIndex}.${callIndex}`] }, THREAD);
        return `${writerIndex}.${callIndex}`;
      }),
    );
    const acknowledgedEntries = await Promise.all(calls);
    assert.deepEqual(
      (await buildSequence(saver, noopNode).getState(THREAD)).values.log.sort(),
      acknowledgedEntries,
    );
  },

  async "a locked thread rejects a second writer, but allows reads"(saver) {
    const { node, started, unblock } = createBlockingNode();
    const pendingRun = buildSequence(saver, node).invoke({ log: ["first"] }, THREAD);
    await started;
    const otherSaver = reopenSaver(saver);
    const busyError = { name: "ThreadBusyError", code: "THREAD_BUSY" };
    await assert.rejects(
      buildSequence(otherSaver, noopNode).invoke({ log: [] }, { ...THREAD, onBusy: "reject" }),
      busyError,
    );
    await assert.rejects(otherSaver.deleteThread("t", { busyTimeout: 5 }), busyError);
    const { status, values } = await buildSequence(otherSaver, noopNode).getState(THREAD);
    assert.deepEqual([status, values.log], ["running", ["first"]]);
    assert.equal((await otherSaver.listThreads({ status: "running" })).length, 1);
    unblock();
    assert.deepEqual((await pendingRun).log, ["first", "unblocked"]);
  },

  async "exactly one of two concurrent resumes of an interrupt succeeds"(saver) {
    await buildSequence(saver, interruptNode).invoke({ log: [] }, THREAD);
    const resumeCalls = ["a", "b"].map((text) =>
      buildSequence(reopenSaver(saver), interruptNode).invoke(resumeWith(text), THREAD),
    );
    const outcomes = (await Promise.allSettled(resumeCalls)).map(({ status }) => status);
    assert.deepEqual(outcomes.sort(), ["fulfilled", "rejected"]);
    assert.equal((await buildSequence(saver, interruptNode).getState(THREAD)).values.log.length, 1);
  },

  async "a node that writes to its own thread gets an error"(saver) {
    const graph = buildSequence(saver, async () => {
      await buildSequence(saver, noopNode).updateState(THREAD, { value: 1 });
      return {};
    });
    await assert.rejects(graph.invoke({ log: [] }, THREAD), { code: "OWN_THREAD" });
  },
};
