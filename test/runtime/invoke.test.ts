import { getEventListeners } from "node:events";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import {
  captureError,
  createLogNode,
  createThrowingNode,
  strictFixture,
  yieldEventLoop,
} from "../support/graph-fixtures.ts";
import { allFixtures } from "../support/langgraph-fixture.ts";

describe.each(allFixtures)("invoke in %s", (_name, fixture) => {
  const { END, START, State, StateGraph, compileSingleNode, buildGraph } = fixture;
  const compileConfigReader = (selectValue, options) =>
    compileSingleNode((_state, config) => ({ value: selectValue(config) }), options);

  test("a node may be anything with invoke", async () => {
    const { RunnableLambda } = await import("@langchain/core/runnables");
    expect(
      (await compileSingleNode(RunnableLambda.from(createLogNode("ran"))).invoke({})).log,
    ).toEqual(["ran"]);
  });

  test("a node's config has the call's configurable, context and tags", async () => {
    const graph = compileConfigReader(({ configurable, context, tags }) => [
      configurable.user,
      context,
      tags,
    ]);
    const config = { configurable: { user: "ada" }, context: { plan: "pro" }, tags: ["t"] };
    const { value } = await graph.invoke({}, config);
    expect(value).toEqual(["ada", { plan: "pro" }, expect.arrayContaining(["t"])]);
  });

  test("a node's metadata has the call's, its own, its name and its step", async () => {
    const graph = compileConfigReader(({ metadata }) => ({ ...metadata }), {
      metadata: { own: 1 },
    });
    const { value } = await graph.invoke({}, { metadata: { call: 2 } });
    expect(value).toMatchObject({ own: 1, call: 2, langgraph_node: "a", langgraph_step: 1 });
  });

  test("a config keeps its members when it is spread", async () => {
    const graph = compileConfigReader((config) => {
      const { configurable, signal, writer } = { ...config };
      return [configurable.user, signal.aborted, typeof writer];
    });
    const { value } = await graph.invoke({}, { configurable: { user: "ada" } });
    expect(value).toEqual(["ada", false, "function"]);
  });

  test("the context is checked against its schema before any node runs", async () => {
    const node = vi.fn();
    const graph = new StateGraph(State, z.object({ user: z.string() }))
      .addNode("a", node)
      .addEdge(START, "a")
      .addEdge("a", END)
      .compile();
    await expect(graph.invoke({}, { context: { user: 1 } })).rejects.toThrow(/user/);
    expect(node).not.toHaveBeenCalled();
  });

  test("withConfig sets defaults on a copy, and a call's own config adds to them", async () => {
    const graph = compileConfigReader(({ configurable: { a, b } }) => [a, b]);
    const configured = graph.withConfig({ configurable: { a: 1, b: 1 } });
    expect((await configured.invoke({}, { configurable: { b: 2 } })).value).toEqual([1, 2]);
    expect((await graph.invoke({})).value).toEqual([undefined, undefined]);
  });

  test("batch returns results in the order of its inputs, with a config for each", async () => {
    const graph = compileSingleNode(async ({ value }, { configurable }) => {
      await yieldEventLoop(value);
      return { value: `${value}${configurable.suffix}` };
    });
    const configs = ["!", "?"].map((suffix) => ({ configurable: { suffix } }));
    const results = await graph.batch([{ value: 3 }, { value: 1 }], configs);
    expect(results.map(({ value }) => value)).toEqual(["3!", "1?"]);
  });

  test("batch rejects on a failure, or with returnExceptions returns it", async () => {
    const error = new Error("odd");
    const graph = compileSingleNode(({ value }) => (value % 2 ? createThrowingNode(error)() : {}));
    const inputs = [{ value: 1 }, { value: 2 }];
    await expect(graph.batch(inputs)).rejects.toBe(error);
    const results = await graph.batch(inputs, {}, { returnExceptions: true });
    expect(results).toEqual([error, { log: [], value: 2 }]);
  });

  test("a drain stops the run at the end of the step", async () => {
    const control = new fixture.RunControl();
    const b = vi.fn();
    const graph = buildGraph("START > a > b > END", {
      a: () => control.requestDrain(),
      b,
    }).compile();
    expect((await captureError(() => graph.invoke({}, { control }))).name).toBe("GraphDrained");
    expect(b).not.toHaveBeenCalled();
  });

  test("null input is rejected when there is no checkpoint", async () => {
    await expect(compileSingleNode(createLogNode("a")).invoke(null)).rejects.toBeInstanceOf(
      fixture.EmptyInputError,
    );
  });
});

describe("invoke", () => {
  const { END, Send, START, compileSingleNode, buildGraph } = strictFixture;

  /** Returns a node that records its peak number of concurrent calls. */
  function createConcurrencyProbe() {
    const counts = { active: 0, peak: 0 };
    const node = async (item) => {
      counts.peak = Math.max(counts.peak, ++counts.active);
      await yieldEventLoop(2);
      counts.active--;
      return { log: [item] };
    };
    return { counts, node };
  }

  const compileFanOut = (items, a) =>
    buildGraph("a > END", { a })
      .addConditionalEdges(START, () => items.map((item) => new Send("a", item)), ["a"])
      .compile();

  test.each([1, 3])(
    "maxConcurrency: %i runs every task, with that peak concurrency",
    async (limit) => {
      const { counts, node } = createConcurrencyProbe();
      const items = [1, 2, 3, 4, 5, 6, 7];
      expect((await compileFanOut(items, node).invoke({}, { maxConcurrency: limit })).log).toEqual(
        items,
      );
      expect(counts.peak).toBe(limit);
    },
  );

  test("queued tasks do not start after a failure", async () => {
    const node = vi.fn(createThrowingNode(new Error("first")));
    await expect(
      compileFanOut([1, 2, 3], node).invoke({}, { maxConcurrency: 1 }),
    ).rejects.toThrow();
    await yieldEventLoop(2);
    expect(node).toHaveBeenCalledOnce();
  });

  test("maxConcurrency also limits a batch", async () => {
    const { counts, node } = createConcurrencyProbe();
    await compileSingleNode(node).batch([{}, {}, {}, {}, {}], { maxConcurrency: 2 });
    expect(counts.peak).toBe(2);
  });

  test.each([undefined, 1])(
    "200,000 Sends complete, with maxConcurrency %s",
    async (maxConcurrency) => {
      let taskCount = 0;
      await compileFanOut(Array(200_000).fill(0), () => void taskCount++).invoke(
        {},
        { maxConcurrency },
      );
      expect(taskCount).toBe(200_000);
    },
  );

  test("100,000 steps of a synchronous node do not overflow the stack", async () => {
    const graph = buildGraph("START > a", { a: ({ value }) => ({ value: value + 1 }) })
      .addConditionalEdges("a", ({ value }) => (value < 100_000 ? "a" : END), ["a", END])
      .compile();
    expect((await graph.invoke({ value: 0 }, { recursionLimit: 100_000 })).value).toBe(100_000);
  });

  test("a finished call leaves no listener on the caller's signal", async () => {
    const { signal } = new AbortController();
    await compileSingleNode((_state, config) => ({ value: config.signal.aborted })).invoke(
      {},
      { signal },
    );
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });

  test.each([
    ["recursionLimit", 0],
    ["recursionLimit", Number.NaN],
    ["maxConcurrency", 0],
    ["maxConcurrency", -1],
  ])("%s: %s is rejected by name", async (option, value) => {
    await expect(
      compileSingleNode(createLogNode("a")).invoke({}, { [option]: value }),
    ).rejects.toThrow(option);
  });
});

test.each([{ outputKeys: ["log"] }, { encoding: "text/event-stream" }])(
  "%j is refused, not ignored",
  async (config) => {
    await expect(
      strictFixture.compileSingleNode(createLogNode("a")).invoke({}, config),
    ).rejects.toMatchObject({
      code: "INVALID_CONFIG",
      message: expect.stringContaining(Object.keys(config)[0]),
    });
  },
);
