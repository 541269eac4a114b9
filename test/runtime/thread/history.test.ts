import { describe, expect, test, vi } from "vitest";
import { createLogNode, createThrowingNode, yieldEventLoop } from "../../support/graph-fixtures.ts";
import { saverAndLangGraphFixtures, saverFixtures } from "../../support/thread-fixtures.ts";

const summarizeSnapshot = ({ metadata, next, values }) =>
  `${metadata.step} ${metadata.source} [${values.log ?? ""}] next ${next}`.trim();
const getSteps = (snapshots) => snapshots.map(({ metadata }) => metadata.step);

describe.each(saverAndLangGraphFixtures)("a thread on %s", (_name, fixture) => {
  const { StateSchema, UntrackedValue, createThread, buildGraph } = fixture;
  const createTwoNodeThread = (nodes) => createThread(buildGraph("START > a > b > END", nodes));

  test("keeps its state between calls, separately from other threads", async () => {
    const { invoke } = createTwoNodeThread();
    await invoke({ log: [1], value: "kept" });
    expect(await invoke({ log: [2] })).toEqual({ log: [1, "a", "b", 2, "a", "b"], value: "kept" });
    expect(await invoke({}, { configurable: { thread_id: "other" } })).toEqual({ log: ["a", "b"] });
  });

  test("is empty until it has run", async () => {
    const { getState, getHistory } = createTwoNodeThread();
    expect(await getState()).toMatchObject({ next: [], tasks: [] });
    expect([(await getState()).values, await getHistory()]).toEqual([{}, []]);
  });

  test("has k + 2 checkpoints after k steps, newest first, numbered across runs", async () => {
    const { invoke, getHistory } = createTwoNodeThread();
    await invoke({ log: [1] });
    await invoke({ log: [2] });
    expect((await getHistory()).map(summarizeSnapshot)).toEqual([
      "6 loop [1,a,b,2,a,b] next",
      "5 loop [1,a,b,2,a] next b",
      "4 loop [1,a,b,2] next a",
      "3 input [1,a,b] next __start__",
      "2 loop [1,a,b] next",
      "1 loop [1,a] next b",
      "0 loop [1] next a",
      "-1 input [] next __start__",
    ]);
  });

  test("links each checkpoint to its parent, and reads any of them by its config", async () => {
    const { graph, invoke, getHistory } = createTwoNodeThread();
    await invoke({});
    const snapshots = await getHistory();
    const getCheckpointId = (config) => config?.configurable.checkpoint_id;
    const ids = snapshots.map(({ config }) => getCheckpointId(config));
    const parentIds = snapshots.map(({ parentConfig }) => getCheckpointId(parentConfig));
    expect(parentIds).toEqual([...ids.slice(1), undefined]);
    expect(ids).toEqual(ids.toSorted().reverse());
    expect(summarizeSnapshot(await graph.getState(snapshots[1].config))).toBe("1 loop [a] next b");
  });

  test("shows each task's result in its history", async () => {
    const { invoke, getHistory } = createTwoNodeThread();
    await invoke({});
    expect((await getHistory())[1].tasks).toMatchObject([{ name: "b", result: { log: ["b"] } }]);
  });

  test("paginates and filters its history", async () => {
    const { invoke, getHistory } = createTwoNodeThread();
    await invoke({});
    await invoke({});
    const page = await getHistory({ limit: 3 });
    expect(getSteps(page)).toEqual([6, 5, 4]);
    expect(getSteps(await getHistory({ limit: 2, before: page[2].config }))).toEqual([3, 2]);
    expect(getSteps(await getHistory({ filter: { source: "input" } }))).toEqual([3, -1]);
  });

  test("returns its state for null input once it has finished", async () => {
    const { invoke, getHistory } = createTwoNodeThread();
    const result = await invoke({});
    expect(await invoke(null)).toEqual(result);
    expect(await getHistory()).toHaveLength(4);
  });

  test("counts the step limit for each call", async () => {
    const { invoke } = createTwoNodeThread();
    for (let call = 0; call < 4; call++) await invoke({}, { recursionLimit: 3 });
    expect((await invoke(null)).log).toHaveLength(8);
  });

  test("forks from an old checkpoint, and keeps the first branch in its history", async () => {
    let callCount = 0;
    const { graph, invoke, getState, getHistory } = createTwoNodeThread({
      b: () => ({ log: [++callCount] }),
    });
    await invoke({});
    const [firstBranchHead, beforeB] = await getHistory();
    expect((await invoke(null, beforeB.config)).log).toEqual(["a", 2]);
    expect((await getState()).values.log).toEqual(["a", 2]);
    expect((await graph.getState(firstBranchHead.config)).values.log).toEqual(["a", 1]);
  });

  test("accepts new input at an old checkpoint", async () => {
    const { invoke, getState } = createTwoNodeThread();
    await invoke({ log: [1] });
    const { config } = await getState();
    await invoke({ log: [2] });
    expect((await invoke({ log: [3] }, config)).log).toEqual([1, "a", "b", 3, "a", "b"]);
  });

  test("keeps a finished sibling's writes after a failure, and does not run it again", async () => {
    const a = vi.fn(createLogNode("a"));
    const b = vi
      .fn(createLogNode("b"))
      .mockImplementationOnce(() => yieldEventLoop(5).then(createThrowingNode(new Error("no"))));
    const { invoke, getState } = createThread(
      buildGraph("START > a > END, START > b > END", { a, b }),
    );
    await expect(invoke({})).rejects.toThrow("no");
    expect(await getState()).toMatchObject({
      values: { log: ["a"] },
      next: ["b"],
      tasks: [{ name: "a" }, { name: "b", error: { name: "Error", message: "no" } }],
    });
    expect((await invoke(null)).log).toEqual(["a", "b"]);
    expect(a).toHaveBeenCalledOnce();
  });

  test("resumes after the step limit", async () => {
    const { invoke } = createThread(buildGraph("START > a > b > c > END"));
    await expect(invoke({}, { recursionLimit: 2 })).rejects.toBeInstanceOf(
      fixture.GraphRecursionError,
    );
    expect((await invoke(null)).log).toEqual(["a", "b", "c"]);
  });

  test("returns an UntrackedValue, and never saves it", async () => {
    const schema = new StateSchema({ handle: new UntrackedValue() });
    const { invoke, getState } = createThread(
      buildGraph("START > a > END", { a: () => ({ handle: 1 }) }, schema),
    );
    expect(await invoke({})).toEqual({ handle: 1 });
    expect((await getState()).values).toEqual({});
  });

  test("streams its checkpoints", async () => {
    const chunks = await createTwoNodeThread().collectStream({}, { streamMode: "checkpoints" });
    expect(chunks.map(summarizeSnapshot)).toEqual([
      "-1 input [] next __start__",
      "0 loop [] next a",
      "1 loop [a] next b",
      "2 loop [a,b] next",
    ]);
  });
});

describe.each(saverFixtures)(
  "a snapshot from %s",
  (_name, { END, createInterruptNode, createThread, buildGraph }) => {
    test("reports the thread's status", async () => {
      const statuses = [];
      const recordStatus = async () => void statuses.push((await getState()).status);
      const b = vi
        .fn(createInterruptNode("?"))
        .mockImplementationOnce(createThrowingNode(new Error("no")));
      const { invoke, resume, getState, updateState } = createThread(
        buildGraph("START > a > b > END", { a: recordStatus, b }),
      );
      await recordStatus();
      await invoke({}).catch(recordStatus);
      await invoke(null).then(recordStatus);
      await resume("yes").then(recordStatus);
      await updateState({}, "a").then(recordStatus);
      expect(statuses).toEqual(["empty", "running", "failed", "interrupted", "done", "pending"]);
    });

    test("reports the routes that led to it", async () => {
      const builder = buildGraph("START > a, b > END");
      const { invoke, getHistory } = createThread(
        builder.addConditionalEdges("a", () => "on", { on: "b" }),
      );
      await invoke({});
      expect((await getHistory()).slice(0, 2).map(({ routes }) => routes)).toEqual([
        [{ source: "b", target: END, kind: "edge" }],
        [{ source: "a", target: "b", kind: "router", label: "on" }],
      ]);
    });

    test("reports each task's start time, duration and attempts", async () => {
      const a = vi
        .fn(createLogNode("a"))
        .mockImplementationOnce(createThrowingNode(new Error("once")));
      const retryPolicy = { initialInterval: 0 };
      const { invoke, getHistory } = createThread(
        buildGraph("START > a > END", { a: [a, { retryPolicy }] }),
      );
      await invoke({});
      const [task] = (await getHistory())[1].tasks;
      expect(task).toMatchObject({ name: "a", attempts: 2 });
      expect(task.duration).toBeGreaterThanOrEqual(0);
      expect(new Date(task.startedAt).toISOString()).toBe(task.startedAt);
    });

    test("reports what a join waits for, which survives an interrupt", async () => {
      const builder = buildGraph("START > a > j > END, START > b > c > j", {
        c: createInterruptNode("?"),
      });
      const { invoke, resume, getState } = createThread(builder);
      await invoke({});
      expect(await getState()).toMatchObject({
        next: ["c"],
        waiting: [{ node: "j", waitsFor: ["c"] }],
      });
      expect((await resume("c")).log).toEqual(["a", "b", "c", "j"]);
    });

    test("includes the call's metadata, which history can filter on", async () => {
      const { invoke, getHistory } = createThread(buildGraph("START > a > END"));
      await invoke({}, { metadata: { user: "ada" } });
      await invoke({}, { metadata: { user: "bo" } });
      expect(getSteps(await getHistory({ filter: { user: "ada" } }))).toEqual([1, 0, -1]);
    });

    test("is a copy that the caller may mutate, as a result is", async () => {
      const { invoke, getState } = createThread(buildGraph("START > a > END"));
      (await invoke({ value: { list: [] } })).value.list.push("from the result");
      (await getState()).values.value.list.push("from the snapshot");
      expect((await getState()).values.value).toEqual({ list: [] });
    });

    test("is not returned for a checkpoint that does not exist", async () => {
      const { invoke } = createThread(buildGraph("START > a > END"));
      await invoke({});
      const configurable = { thread_id: "t", checkpoint_id: "no-such-id" };
      await expect(invoke(null, { configurable })).rejects.toThrow("no-such-id");
    });
  },
);

test.each(saverFixtures)("history on %s can be read without its values", async (_name, fixture) => {
  const { invoke, getHistory } = fixture.createThread(fixture.buildGraph("START > a > END"));
  await invoke({ value: 1 });
  const snapshots = await getHistory({ values: false });
  expect(snapshots.map(({ values }) => values)).toEqual([{}, {}, {}]);
  expect(snapshots.map(({ next }) => next)).toEqual([[], ["a"], ["__start__"]]);
});

describe.each(saverFixtures)("a rejected call at a past checkpoint on %s", (_name, fixture) => {
  test.each([
    ["input", { unknown: 1 }],
    ["Command", new fixture.Command({ update: { unknown: 1 } })],
  ])("leaves the thread unchanged, for an invalid %s", async (_description, input) => {
    const { invoke, getState, checkpointer } = fixture.createThread(
      fixture.buildGraph("START > a > END"),
    );
    await invoke({});
    const stateBefore = await getState();
    await expect(invoke(input, stateBefore.parentConfig)).rejects.toMatchObject({
      code: "UNKNOWN_KEY",
    });
    expect(await getState()).toEqual(stateBefore);
    expect((await checkpointer.getThread("t")).status).toBe("done");
  });
});
