import { describe, expect, test, vi } from "vitest";
import { createLogNode } from "../../support/graph-fixtures.ts";
import {
  getInterruptValues,
  saverAndLangGraphFixtures,
  saverFixtures,
} from "../../support/thread-fixtures.ts";

describe.each(saverAndLangGraphFixtures)("a subgraph on %s", (_name, fixture) => {
  const {
    Annotation,
    Send,
    START,
    createInterruptNode,
    interrupt,
    createListField,
    compileSingleNode,
    createThread,
    buildGraph,
  } = fixture;
  const PrivateState = Annotation.Root({ notes: createListField(), value: Annotation() });
  const createParentThread = (child) =>
    createThread(buildGraph("START > child > after > END", { child }));
  const compileInterruptGraph = (first = createLogNode("first")) =>
    buildGraph("START > first > ask > END", { first, ask: createInterruptNode("?") }).compile();

  const nestings = [
    ["as a node", (child) => child],
    ["inside a node's function", (child) => () => child.invoke({})],
    ["two levels down", (child) => compileSingleNode(child)],
  ];

  test.each(nestings)("%s resumes where it paused", async (_description, nest) => {
    const first = vi.fn(createLogNode("first"));
    const { invoke, resume } = createParentThread(nest(compileInterruptGraph(first)));
    expect(getInterruptValues(await invoke({}))).toEqual(["?"]);
    expect(await resume("yes")).toEqual({ log: ["first", "yes", "after"] });
    expect(first).toHaveBeenCalledOnce();
  });

  test.each(nestings)("%s resumes where it failed", async (_description, nest) => {
    const first = vi.fn(createLogNode("first"));
    const second = vi.fn(createLogNode("second")).mockRejectedValueOnce(new Error("once"));
    const { invoke } = createParentThread(
      nest(buildGraph("START > first > second > END", { first, second }).compile()),
    );
    await expect(invoke({})).rejects.toThrow("once");
    expect(await invoke(null)).toEqual({ log: ["first", "second", "after"] });
    expect(first).toHaveBeenCalledOnce();
  });

  test("shows its interrupt at both levels, with one id and the namespace node:taskId", async () => {
    const { invoke, getState } = createParentThread(compileInterruptGraph());
    const interrupts = (await invoke({})).__interrupt__;
    const [task] = (await getState({ subgraphs: true })).tasks;
    expect(task).toMatchObject({
      interrupts,
      state: { values: { log: ["first"] }, next: ["ask"], tasks: [{ interrupts }] },
    });
    expect(task.state.config.configurable.checkpoint_ns).toBe(`child:${task.id}`);
  });

  test("can be read and updated through the config in its parent's task", async () => {
    const ask = ({ value }) => ({ log: [interrupt("?"), value] });
    const { graph, invoke, resume, getState } = createParentThread(
      buildGraph("START > a > ask > END", { ask }).compile(),
    );
    await invoke({ value: "old" });
    const address = (await getState()).tasks[0].state;
    expect((await graph.getState(address)).next).toEqual(["ask"]);
    await graph.updateState(address, { value: "new" });
    expect((await resume("yes")).log).toEqual(["a", "yes", "new", "after"]);
  });

  test("pauses at its own breakpoint", async () => {
    const { invoke } = createParentThread(
      buildGraph("START > a > b > END").compile({ interruptBefore: ["b"] }),
    );
    expect((await invoke({ log: [] })).log).toEqual([]);
    expect((await invoke(null)).log).toEqual(["a", "b", "after"]);
  });

  test.each([
    ["starts with an empty state on each call", undefined, 1],
    ["keeps its state across calls with checkpointer: true", true, 2],
    ["saves nothing with checkpointer: false", false, 1],
  ])("%s", async (_description, checkpointer, expectedVisitCount) => {
    const a = ({ notes }) => ({ notes: ["visit"], value: notes.length + 1 });
    const { invoke } = createParentThread(
      buildGraph("START > a > END", { a }, PrivateState).compile({ checkpointer }),
    );
    await invoke({});
    expect((await invoke({})).value).toBe(expectedVisitCount);
  });

  test("invoked by each of several Sends has its own interrupt", async () => {
    const schema = Annotation.Root({ log: createListField(), item: Annotation() });
    const child = compileSingleNode(({ item }) => createInterruptNode(item)(), {}, schema);
    const routeToSends = () => ["x", "y"].map((item) => new Send("child", { item }));
    const builder = buildGraph("child > END", { child }).addConditionalEdges(START, routeToSends, [
      "child",
    ]);
    const { invoke, resume } = createThread(builder);
    const interrupts = (await invoke({})).__interrupt__;
    const resumeValues = Object.fromEntries(
      interrupts.map(({ id, value }) => [id, value.toUpperCase()]),
    );
    expect((await resume(resumeValues)).log).toEqual(["X", "Y"]);
  });

  test("invoked twice in one node has separate state for each call", async () => {
    const child = compileSingleNode(({ value }) => ({ value: interrupt(value) }));
    const call = async (value) => (await child.invoke({ value })).value;
    const { invoke, resume } = createParentThread(async () => ({
      log: [await call("x?"), await call("y?")],
    }));
    expect(getInterruptValues(await invoke({}))).toEqual(["x?"]);
    expect(getInterruptValues(await resume("X"))).toEqual(["y?"]);
    expect((await resume("Y")).log).toEqual(["X", "Y", "after"]);
  });
});

describe.each(saverFixtures)(
  "a paused subgraph on %s",
  (_name, { createInterruptNode, createThread, buildGraph }) => {
    const createNestedThread = () => {
      const child = buildGraph("START > first > ask > END", {
        ask: createInterruptNode("?"),
      }).compile();
      return createThread(buildGraph("START > before > child > END", { child }));
    };

    test("returns its writes from before the pause, and none of the parent's", async () => {
      const { invoke, resume } = createNestedThread();
      await invoke({ log: ["input"] });
      expect((await resume("yes")).log).toEqual(["input", "before", "first", "yes"]);
    });

    test("does the same when a node invokes it, and returns its result", async () => {
      const child = buildGraph("START > first > ask > END", {
        ask: createInterruptNode("?"),
      }).compile();
      const { invoke, resume } = createThread(
        buildGraph("START > a > END", { a: (input) => child.invoke(input) }),
      );
      await invoke({ log: ["input"] });
      expect((await resume("yes")).log).toEqual(["input", "first", "yes"]);
    });

    test("stops at a call's breakpoint on one of its nodes", async () => {
      const child = buildGraph("START > x > y > END").compile();
      const { invoke, getState } = createThread(buildGraph("START > y > child > END", { child }));
      const breakpoint = { interruptBefore: ["child:y"] };
      expect(await invoke({}, breakpoint)).toEqual({ log: ["y"], __interrupt__: [] });
      expect((await getState({ subgraphs: true })).tasks[0].state.next).toEqual(["y"]);
      expect(await invoke(null, breakpoint)).toEqual({ log: ["y", "x", "y"] });
    });

    test("rejects a breakpoint on an unknown node", async () => {
      const call = createNestedThread().invoke({}, { interruptBefore: ["child:frist"] });
      await expect(call).rejects.toThrow(/"frist".*"first"/);
    });

    test("can be resumed again from a past checkpoint of its parent", async () => {
      const { invoke, resume, getState } = createNestedThread();
      await invoke({});
      const { config } = await getState();
      await resume("yes");
      expect((await resume("no", config)).log).toEqual(["before", "first", "no"]);
    });
  },
);

describe.each(saverFixtures)("a subgraph with checkpointer: true, on %s", (_name, fixture) => {
  const { Send, START, createThread, buildGraph } = fixture;
  const compileStatefulGraph = () => buildGraph("START > x > END").compile({ checkpointer: true });

  test("adds a shared key's entries once in each call", async () => {
    const { invoke } = createThread(
      buildGraph("START > child > END", { child: compileStatefulGraph() }),
    );
    await invoke({ log: ["one"] });
    expect((await invoke({ log: ["two"] })).log).toEqual(["one", "x", "two", "x"]);
  });

  test("cannot be invoked by two tasks at once", async () => {
    const builder = buildGraph("child > END", { child: compileStatefulGraph() });
    builder.addConditionalEdges(START, () => [new Send("child", {}), new Send("child", {})]);
    await expect(createThread(builder).invoke({})).rejects.toMatchObject({
      code: "SUBGRAPH_IN_USE",
    });
  });
});

describe.each(saverFixtures)("a node that stops reading a long stream, on %s", (_name, fixture) => {
  const { interrupt, compileSingleNode, createThread, buildGraph } = fixture;
  const a = (_state, { writer }) => {
    for (let chunk = 0; chunk < 1000; chunk++) writer(chunk);
  };
  const child = compileSingleNode(buildGraph("START > a > b > END", { a }).compile());
  const createPartialReaderThread = (afterRead) => {
    const node = async () => {
      await (await child.stream({}, { streamMode: "custom" })).next();
      return afterRead();
    };
    return createThread(buildGraph("START > node > END", { node }));
  };

  test("can fail", async () => {
    const { invoke } = createPartialReaderThread(() => Promise.reject(new Error("mine")));
    await expect(invoke({})).rejects.toThrow("mine");
  });

  test("can pause", async () => {
    expect(
      getInterruptValues(await createPartialReaderThread(() => interrupt("?")).invoke({})),
    ).toEqual(["?"]);
  });
});

describe.each(saverFixtures)(
  "an update at a subgraph's past checkpoint, on %s",
  (_name, fixture) => {
    test("returns no writes of the abandoned branch to the parent", async () => {
      const child = fixture.buildGraph("START > first > second > END").compile();
      const { graph, config } = fixture.createThread(
        fixture.buildGraph("START > child > END", { child }),
      );
      await graph.invoke({}, config);
      const findSnapshotBefore = async (node, graphConfig) => {
        for await (const snapshot of graph.getStateHistory(graphConfig))
          if (snapshot.next[0] === node) return snapshot;
      };
      const childSnapshot = await findSnapshotBefore(
        "second",
        (await findSnapshotBefore("child", config)).tasks[0].state,
      );
      const updatedConfig = await graph.updateState(childSnapshot.config, { log: ["edit"] });
      expect(await graph.invoke(null, updatedConfig)).toEqual({ log: ["first", "edit", "second"] });
    });
  },
);
