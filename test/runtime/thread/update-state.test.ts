import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { captureError } from "../../support/graph-fixtures.ts";
import {
  getInterruptValues,
  saverAndLangGraphFixtures,
  saverFixtures,
} from "../../support/thread-fixtures.ts";

describe.each(saverAndLangGraphFixtures)("updateState on %s", (_name, fixture) => {
  const { Overwrite, createInterruptNode, createThread, buildGraph } = fixture;

  async function createThreadPausedAfterA() {
    const builder = buildGraph("START > a, b > END, c > END");
    builder.addConditionalEdges("a", ({ value }) => value, ["b", "c"]);
    const pausedThread = createThread(builder, { interruptAfter: ["a"] });
    await pausedThread.invoke({ value: "b" });
    return pausedThread;
  }

  test("as __input__ applies new input, which starts at START", async () => {
    const { invoke, updateState } = createThread(buildGraph("START > a > END"));
    await updateState({ log: ["edit"] }, "__input__");
    expect((await invoke(null)).log).toEqual(["edit", "a"]);
  });

  test("as __copy__ leaves the next nodes unchanged", async () => {
    const { invoke, getState, updateState } = await createThreadPausedAfterA();
    await updateState(null, "__copy__");
    expect((await getState()).next).toEqual(["b"]);
    expect((await invoke(null)).log).toEqual(["a", "b"]);
  });

  test("resolves a NodeInterrupt", async () => {
    const a = ({ value }) => {
      if (!value) throw new fixture.NodeInterrupt("A value is needed.");
      return { log: [value] };
    };
    const { invoke, updateState } = createThread(buildGraph("START > a > END", { a }));
    expect(getInterruptValues(await invoke({}))).toEqual(["A value is needed."]);
    await updateState({ value: "given" });
    expect((await invoke(null)).log).toEqual(["given"]);
  });

  test("acts as the last node that ran: reducers and routers run", async () => {
    const { invoke, getState, updateState } = await createThreadPausedAfterA();
    await updateState({ log: ["edit"], value: "c" });
    expect(await getState()).toMatchObject({ values: { log: ["a", "edit"] }, next: ["c"] });
    expect((await invoke(null)).log).toEqual(["a", "edit", "c"]);
  });

  test("saves one checkpoint, and returns its config", async () => {
    const { getHistory, updateState } = await createThreadPausedAfterA();
    const { configurable } = await updateState({ other: 1 });
    const snapshots = await getHistory();
    expect(snapshots).toHaveLength(4);
    expect(snapshots[0].metadata).toMatchObject({ source: "update", step: 2 });
    expect(snapshots[0].config.configurable.checkpoint_id).toBe(configurable.checkpoint_id);
  });

  test("accepts an Overwrite", async () => {
    const { getState, updateState } = await createThreadPausedAfterA();
    await updateState({ log: new Overwrite(["only"]) });
    expect((await getState()).values.log).toEqual(["only"]);
  });

  test("as the interrupted node replaces its result", async () => {
    const { invoke, updateState } = createThread(
      buildGraph("START > ask > b > END", { ask: createInterruptNode("?") }),
    );
    await invoke({});
    await updateState({ log: ["by hand"] }, "ask");
    expect(await invoke(null)).toEqual({ log: ["by hand", "b"] });
  });

  test("starts a new thread in the middle of the graph", async () => {
    const { invoke, updateState } = createThread(buildGraph("START > a > b > c > END"));
    await updateState({ log: ["seed"] }, "b");
    expect((await invoke(null)).log).toEqual(["seed", "c"]);
  });

  test("at an old checkpoint forks from there", async () => {
    const { graph, invoke, getHistory } = createThread(buildGraph("START > a > b > END"));
    await invoke({});
    const fork = await graph.updateState((await getHistory())[1].config, { log: ["edit"] });
    expect((await invoke(null, fork)).log).toEqual(["a", "edit", "b"]);
  });

  test("as an unknown node is rejected", async () => {
    const { getHistory, updateState } = await createThreadPausedAfterA();
    await expect(updateState({ other: 1 }, "nobody")).rejects.toThrow("nobody");
    expect(await getHistory()).toHaveLength(3);
  });
});

describe.each(saverFixtures)(
  "updateState on %s",
  (_name, { createInterruptNode, createThread, buildGraph }) => {
    test("rejects an unknown key, and saves nothing", async () => {
      const { invoke, getHistory, updateState } = createThread(buildGraph("START > a > END"));
      await invoke({});
      await expect(updateState({ valeu: 1 })).rejects.toThrow('Did you mean "value"?');
      expect(await getHistory()).toHaveLength(3);
    });

    test("leaves a pending interrupt pending, with the same id", async () => {
      const { invoke, resume, updateState } = createThread(
        buildGraph("START > a > ask > END", { ask: createInterruptNode("?") }),
      );
      const [{ id }] = (await invoke({})).__interrupt__;
      await updateState({ value: "edited" });
      expect(await resume({ [id]: "yes" })).toEqual({ log: ["a", "yes"], value: "edited" });
    });

    test("applies the writes of an interrupted step's finished tasks exactly once", async () => {
      const builder = buildGraph("START > s > ask > END, s > b > c > END", {
        ask: createInterruptNode("?"),
      });
      const { invoke, resume, updateState } = createThread(builder);
      await invoke({});
      await updateState({ value: "edited" });
      expect((await resume("yes")).log.toSorted()).toEqual(["b", "c", "s", "yes"]);
    });
  },
);

describe.each(saverFixtures)(
  "a thread on %s, interrupted at a node that was removed",
  (_name, fixture) => {
    const { createInterruptNode, createThread, buildGraph } = fixture;

    async function redeployGraph(paths, nodes, options) {
      const { invoke, checkpointer } = createThread(
        buildGraph("START > a > ask > b > END", { ask: createInterruptNode("?") }),
      );
      await invoke({});
      return createThread(buildGraph(paths, nodes), { checkpointer, ...options });
    }
    const redeployRenamed = (options) =>
      redeployGraph("START > a > review > b > END", { review: createInterruptNode("?") }, options);

    test("throws an error that names the node and the fixes, and can still be read", async () => {
      const { resume, getState } = await redeployRenamed();
      const { message } = await captureError(() => resume("yes"));
      for (const expectedText of ['"ask"', "renamed", "updateState"])
        expect(message).toContain(expectedText);
      expect(await getState()).toMatchObject({ values: { log: ["a"] }, next: ["ask"] });
    });

    test("resumes at the node that `renamed` maps it to", async () => {
      const { resume } = await redeployRenamed({ renamed: { ask: "review" } });
      expect(await resume("yes")).toEqual({ log: ["a", "yes", "b"] });
    });

    test("continues after updateState as another node", async () => {
      const { invoke, updateState } = await redeployGraph("START > a > b > END");
      await updateState({ log: ["moved"] }, "a");
      expect(await invoke(null)).toEqual({ log: ["a", "moved", "b"] });
    });

    test("accepts new input", async () => {
      const { invoke } = await redeployGraph("START > a > b > END");
      expect(await invoke({})).toEqual({ log: ["a", "a", "b"] });
    });

    test("keeps its progress at a list join whose other sources have changed", async () => {
      const buildJoinGraph = (otherNode) =>
        buildGraph(`START > a, START > b > ask > ${otherNode}, a + ${otherNode} > j > END`, {
          ask: createInterruptNode("?"),
        });
      const { invoke, checkpointer } = createThread(buildJoinGraph("old"));
      await invoke({});
      const { resume } = createThread(buildJoinGraph("new"), { checkpointer });
      expect(await resume("yes")).toEqual({ log: ["a", "b", "yes", "new", "j"] });
    });

    test("cannot be renamed to a node that does not exist", async () => {
      await expect(redeployRenamed({ renamed: { ask: "reveiw" } })).rejects.toThrow('"review"');
    });
  },
);

describe.each(saverFixtures)(
  "updateState on %s, after parallel nodes",
  (_name, { createThread, buildGraph }) => {
    test("requires asNode if one of them has a router", async () => {
      const builder = buildGraph("START > a, START > b > END, c > END");
      builder.addConditionalEdges("a", () => "c", ["c"]);
      const { invoke, getState, updateState } = createThread(builder, { interruptBefore: ["c"] });
      await invoke({});
      expect((await captureError(() => updateState({ value: 1 }))).code).toBe("AMBIGUOUS_UPDATE");
      expect((await getState()).values.value).toBeUndefined();
    });

    test("leaves the other node's successor pending", async () => {
      const builder = buildGraph("START > a > c > END, START > b > d > END");
      const { invoke, updateState } = createThread(builder, { interruptBefore: ["c"] });
      await invoke({});
      await updateState({ value: 1 }, "a");
      expect((await invoke(null)).log).toEqual(["a", "b", "c", "d"]);
    });
  },
);

describe.each(saverFixtures)("the router that updateState runs, on %s", (_name, fixture) => {
  const { END, START, Send, State, StateGraph, interrupt, createThread, buildGraph } = fixture;
  const createRouterThread = (router) =>
    createThread(buildGraph("START > a").addConditionalEdges("a", router));

  test("keeps the interrupts of the Sends that it recreates, in any order", async () => {
    const routeToSends = ({ value }) => value.map((item) => new Send("ask", { item }));
    const builder = buildGraph("ask > END", { ask: ({ item }) => void interrupt(item) });
    const { invoke, updateState, getState } = createThread(
      builder.addConditionalEdges(START, routeToSends, ["ask"]),
    );
    const [firstInterrupt, , thirdInterrupt] = (await invoke({ value: [1, 2, 3] })).__interrupt__;
    await updateState({ value: [3, 4, 1] });
    expect(await getState()).toMatchObject({
      next: ["ask", "ask", "ask"],
      interrupts: [thirdInterrupt, firstInterrupt],
    });
  });

  test("receives the defaults of the context schema", async () => {
    const router = vi.fn(() => END);
    const builder = new StateGraph(State, z.object({ tone: z.string().default("dry") }));
    const { graph, config } = createThread(builder.addConditionalEdges(START, router));
    await graph.updateState({ ...config, context: {} }, {});
    expect(router.mock.calls[0][1].context).toEqual({ tone: "dry" });
  });

  test.each([
    ["changes the state", ({ log }) => log.push(1), "changed the state in place"],
    ["calls interrupt()", () => interrupt("?"), "called interrupt()"],
  ])(
    "is named in the error if it %s, and nothing is saved",
    async (_description, router, expectedMessage) => {
      const { updateState, getHistory } = createRouterThread(router);
      await expect(updateState({}, "a")).rejects.toThrow(`The router of "a" ${expectedMessage}`);
      expect(await getHistory()).toEqual([]);
    },
  );
});
