import assert from "node:assert/strict";
import type { Checkpointer } from "../../persistence/checkpointer.ts";
import type { ThreadQuery } from "../../persistence/log/backend.ts";
import {
  buildSequence,
  buildWorkflow,
  type CheckpointerCases,
  createBlockingNode,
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

const FAR_FUTURE = new Date(8e15);

async function listThreadIds(saver: Checkpointer, query?: ThreadQuery): Promise<string[]> {
  return (await saver.listThreads(query)).map(({ threadId }) => threadId);
}

function getHistory(saver: Checkpointer): Promise<unknown[]> {
  return Array.fromAsync(buildSequence(reopenSaver(saver), noopNode).getStateHistory(THREAD));
}

export const MAINTENANCE_CASES: CheckpointerCases = {
  async "threads are listed newest first, filtered by status and time, and paginated"(saver) {
    await buildSequence(saver, noopNode).invoke({ log: [] }, createThreadConfig("done"));
    await buildSequence(saver, interruptNode).invoke(
      { log: [] },
      createThreadConfig("interrupted"),
    );
    await assert.rejects(
      buildSequence(saver, () => assert.fail()).invoke({ log: [] }, createThreadConfig("failed")),
    );
    const threads = await saver.listThreads();
    for (const { threadId, status } of threads) assert.equal(status, threadId);
    const updateTimes = threads.map(({ updatedAt }) => updatedAt.getTime());
    assert.deepEqual([updateTimes.length, updateTimes], [3, updateTimes.toSorted((a, b) => b - a)]);
    assert.deepEqual(await saver.listThreads({ limit: 1, offset: 1 }), [threads[1]]);
    assert.deepEqual(await listThreadIds(saver, { status: "failed" }), ["failed"]);
    assert.deepEqual(await listThreadIds(saver, { updatedBefore: threads[2]?.updatedAt }), []);
  },

  async "threads are filtered by the most recent value of each metadata key"(saver) {
    const graph = buildSequence(saver, noopNode);
    const invoke = (threadId: string, metadata?: Record<string, unknown>): Promise<unknown> =>
      graph.invoke({ log: [] }, { ...createThreadConfig(threadId), metadata });
    const findIds = async (metadata: ThreadQuery["metadata"]): Promise<string[]> =>
      (await listThreadIds(reopenSaver(saver), { metadata })).sort();
    await invoke("a", { user: "ann", plan: { tier: 1, isTrial: true } });
    await invoke("b", { user: "ann" });
    await invoke("c", { user: "ann", plan: "free" });
    await invoke("c", { user: "bob" });
    await invoke("d");
    for (let turn = 0; turn < 4; turn++) await invoke("a");
    assert.deepEqual(await findIds({ user: "ann" }), ["a", "b"]);
    assert.deepEqual(await findIds({ user: "bob", plan: "free" }), ["c"]);
    assert.deepEqual(await findIds({ plan: { isTrial: true, tier: 1 } }), ["a"]);
    assert.deepEqual(await findIds({ user: "eve" }), []);
    assert.deepEqual(await findIds({}), ["a", "b", "c", "d"]);
    const metadata = { user: "ann" };
    const matchingIds = await listThreadIds(saver, { metadata });
    assert.deepEqual(await listThreadIds(saver, { metadata, limit: 1 }), matchingIds.slice(0, 1));
    assert.deepEqual(await listThreadIds(saver, { metadata, offset: 1 }), matchingIds.slice(1));
    assert.deepEqual(await listThreadIds(saver, { metadata, status: "failed" }), []);
  },

  async "a deleted thread is gone for every process, and its id can be reused"(saver) {
    const graph = buildSequence(saver, noopNode);
    await graph.invoke({ log: ["old"] }, THREAD);
    await graph.invoke({ log: ["kept"] }, createThreadConfig("other"));
    await reopenSaver(saver).deleteThread("t");
    await saver.deleteThread("unknown");
    assert.deepEqual(await listThreadIds(saver), ["other"]);
    assert.equal((await graph.getState(THREAD)).status, "empty");
    await buildSequence(reopenSaver(saver), noopNode).invoke({ log: ["new"] }, THREAD);
    assert.deepEqual((await graph.invoke({ log: [] }, THREAD)).log, ["new"]);
  },

  async "pruning keeps the newest checkpoints, and any process can continue from them"(saver) {
    const graph = buildSequence(saver, noopNode);
    const value = "padding ".repeat(2000);
    for (const turn of [1, 2, 3]) await graph.invoke({ log: [turn], value }, THREAD);
    const fullHistory = await getHistory(saver);
    await reopenSaver(saver).pruneThread("t", { keepLast: 4 });
    assert.deepEqual(await getHistory(saver), fullHistory.slice(0, 4));
    await graph.invoke({ log: [4] }, THREAD);
    const { values } = await buildSequence(reopenSaver(saver), noopNode).getState(THREAD);
    assert.deepEqual(values, { log: [1, 2, 3, 4], value });
  },

  async "pruning keeps an interrupted subgraph, and deletes finished ones"(saver) {
    const subgraph = buildSequence(undefined, createLogNode("inner"), interruptNode);
    const buildGraph = () =>
      buildSequence(reopenSaver(saver), async () => ({ value: await subgraph.invoke({}) }));
    await buildGraph().invoke({ log: [] }, THREAD);
    await buildGraph().invoke(resumeWith("first"), THREAD);
    await buildGraph().invoke({ log: [] }, THREAD);
    await saver.pruneThread("t");
    assert.equal((await saver.backend.namespaces("t")).length, 2);
    const { value } = await buildGraph().invoke(resumeWith("second"), THREAD);
    assert.deepEqual(value, { log: ["inner", "second"] });
  },

  async "old threads are pruned if finished or on request, but never during a run"(saver) {
    const { node, started, unblock } = createBlockingNode();
    await buildSequence(saver, noopNode).invoke({ log: [] }, createThreadConfig("done"));
    await buildSequence(saver, interruptNode).invoke({ log: [] }, createThreadConfig("waiting"));
    const pendingRun = buildSequence(saver, node).invoke(
      { log: [] },
      createThreadConfig("running"),
    );
    await started;
    assert.deepEqual(await saver.pruneThreads({ updatedBefore: new Date(0) }), []);
    assert.deepEqual(await saver.pruneThreads({ updatedBefore: FAR_FUTURE }), ["done"]);
    assert.deepEqual(await saver.pruneThreads({ updatedBefore: FAR_FUTURE, status: "any" }), [
      "waiting",
    ]);
    unblock();
    await pendingRun;
    assert.deepEqual(await listThreadIds(saver), ["running"]);
  },

  async "a copy of an interrupted thread resumes independently of the original"(saver) {
    const graph = buildWorkflow(saver);
    await graph.invoke({ log: [] }, THREAD);
    await saver.copyThread("t", "copy");
    await assert.rejects(saver.copyThread("t", "copy"), { code: "THREAD_EXISTS" });
    assert.deepEqual((await runToCompletion(graph, "copy")).log, WORKFLOW_LOG);
    assert.deepEqual(await listThreadIds(saver, { status: "interrupted" }), ["t"]);
  },

  async "a rollback restores the interrupt that was pending at that version"(saver) {
    const graph = buildSequence(saver, interruptNode);
    await graph.invoke({ log: [] }, THREAD);
    const version = (await saver.getThread("t"))?.version as number;
    await graph.invoke(resumeWith("yes"), THREAD);
    await reopenSaver(saver).rollbackThread("t", version);
    assert.equal((await saver.getThread("t"))?.status, "interrupted");
    assert.deepEqual((await graph.invoke(resumeWith("no"), THREAD)).log, ["no"]);
    await saver.pruneThread("t");
    await assert.rejects(saver.rollbackThread("t", version), { code: "VERSION_PRUNED" });
    await saver.rollbackThread("t", 0);
    assert.equal(await saver.getThread("t"), undefined);
  },
};
