import assert from "node:assert/strict";
import {
  buildSequence,
  buildWorkflow,
  type CheckpointerCases,
  createLogNode,
  createThreadConfig,
  interruptNode,
  noopNode,
  reopenSaver,
  resumeWith,
  runToCompletion,
  THREAD,
  WORKFLOW_LOG,
} from "./graphs.ts";

export const HISTORY_CASES: CheckpointerCases = {
  async "an unknown thread is empty"(saver) {
    const graph = buildSequence(saver, noopNode);
    assert.equal((await graph.getState(THREAD)).status, "empty");
    assert.deepEqual(await Array.fromAsync(graph.getStateHistory(THREAD)), []);
    assert.equal(await saver.getThread("t"), undefined);
  },

  async "an interrupted run resumes in another process without repeating finished work"(saver) {
    const executedEntries: string[] = [];
    const recordEntry = (entry: string) => void executedEntries.push(entry);
    const pausedResult = await buildWorkflow(saver, recordEntry).invoke({ log: [] }, THREAD);
    const otherGraph = buildWorkflow(reopenSaver(saver), recordEntry);
    assert.deepEqual((await otherGraph.getState(THREAD)).interrupts, pausedResult.__interrupt__);
    assert.deepEqual((await runToCompletion(otherGraph, "t")).log, WORKFLOW_LOG);
    assert.deepEqual(
      executedEntries.sort(),
      WORKFLOW_LOG.filter((entry) => entry !== "yes").sort(),
    );
  },

  async "every checkpoint of a long thread can be read by page and by id"(saver) {
    const turns = Array.from({ length: 60 }, (_, turn) => turn);
    const writers = [
      buildSequence(saver, noopNode),
      buildSequence(reopenSaver(saver), noopNode),
    ] as const;
    for (const turn of turns) {
      await writers[turn % 3 ? 0 : 1].invoke({ log: [turn], value: `${turn}`.repeat(300) }, THREAD);
    }
    const graph = buildSequence(reopenSaver(saver), noopNode);
    const history = await Array.fromAsync(graph.getStateHistory(THREAD));
    const logsInOrder = history.map(({ values }) => values.log).reverse();
    const expectedLengths = turns.flatMap((turn) => [turn, turn + 1, turn + 1]);
    assert.deepEqual(
      logsInOrder,
      expectedLengths.map((length) => turns.slice(0, length)),
    );
    for (const [index, snapshot] of history.entries()) {
      assert.deepEqual(snapshot.parentConfig, history[index + 1]?.config);
      if (index % 13 !== 0) continue;
      assert.deepEqual(await graph.getState(snapshot.config), snapshot);
      const page = await Array.fromAsync(
        graph.getStateHistory(THREAD, { before: snapshot.config, limit: 5 }),
      );
      assert.deepEqual(page, history.slice(index + 1, index + 6));
    }
  },

  async "history keeps each task's result and each call's metadata"(saver) {
    const graph = buildSequence(saver, createLogNode({ n: 1 }), ({ log }) => ({ value: log }));
    await graph.invoke({ log: ["in"] }, { ...THREAD, metadata: { user: "ann" } });
    await graph.invoke({ log: [] }, { ...THREAD, metadata: { user: "bob" } });
    const filter = { user: "ann", source: "loop" };
    const history = await Array.fromAsync(
      buildSequence(reopenSaver(saver), noopNode, noopNode).getStateHistory(THREAD, { filter }),
    );
    const results = history.map(({ tasks }) => tasks[0]?.result);
    assert.deepEqual(results, [undefined, { value: ["in", { n: 1 }] }, { log: [{ n: 1 }] }]);
  },

  async "resuming a past interrupt again forks the thread and keeps the first branch"(saver) {
    const buildGraph = () => buildSequence(reopenSaver(saver), createLogNode("a"), interruptNode);
    await buildGraph().invoke({ log: [] }, THREAD);
    const interruptedSnapshot = await buildGraph().getState(THREAD);
    await buildGraph().invoke(resumeWith("yes"), THREAD);
    const firstBranch = await buildGraph().getState(THREAD);
    assert.deepEqual(
      (await buildGraph().invoke(resumeWith("no"), interruptedSnapshot.config)).log,
      ["a", "no"],
    );
    assert.deepEqual((await buildGraph().getState(THREAD)).values.log, ["a", "no"]);
    assert.deepEqual((await buildGraph().getState(firstBranch.config)).values.log, ["a", "yes"]);
  },

  async "threads whose ids differ in any character are separate"(saver) {
    const ids = [
      "a",
      "A",
      "a ",
      "a\0",
      "a\0b",
      "a%0000",
      "a\ud800",
      "a\ud801",
      "a\ufffd",
      "1",
      "1.0",
    ];
    ids.push("'; drop table x; --", "$1", "😀", "\0".repeat(512));
    for (const id of ids)
      await buildSequence(saver, noopNode).invoke({ log: [id] }, createThreadConfig(id));
    const graph = buildSequence(reopenSaver(saver), noopNode);
    for (const id of ids)
      assert.deepEqual((await graph.getState(createThreadConfig(id))).values.log, [id]);
    const listedIds = (await saver.listThreads()).map(({ threadId }) => threadId);
    assert.deepEqual(listedIds.sort(), ids.sort());
  },
};
