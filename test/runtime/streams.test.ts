import { describe, expect, test } from "vitest";
import { createGate } from "../support/gate.ts";
import {
  createLogNode,
  createThrowingNode,
  strictFixture,
  waitForAbort,
  yieldEventLoop,
} from "../support/graph-fixtures.ts";
import { allFixtures } from "../support/langgraph-fixture.ts";

describe.each(allFixtures)("a stream in %s", (_name, { compileSingleNode, buildGraph }) => {
  const compileTwoNodes = (nodes) => buildGraph("START > a > b > END", nodes).compile();
  const collectChunks = async (graph, streamMode) =>
    Array.fromAsync(await graph.stream({ value: 1 }, { streamMode }));

  test("is a ReadableStream of unreduced updates by default", async () => {
    const stream = await compileTwoNodes().stream({ log: ["input"] });
    expect(stream).toBeInstanceOf(ReadableStream);
    expect(await Array.fromAsync(stream)).toEqual([{ a: { log: ["a"] } }, { b: { log: ["b"] } }]);
  });

  test("can be read with a reader, and piped", async () => {
    const reader = (await compileTwoNodes().stream({})).getReader();
    expect(await reader.read()).toEqual({ done: false, value: { a: { log: ["a"] } } });
    await reader.cancel();
    const piped = (await compileTwoNodes().stream({})).pipeThrough(new TransformStream());
    expect(await Array.fromAsync(piped)).toHaveLength(2);
  });

  test("emits updates as their nodes finish", async () => {
    const { opened, open } = createGate();
    const graph = buildGraph("START > a > END, START > b > END", {
      a: () => opened.then(createLogNode("a")),
    });
    const names = [];
    for await (const chunk of await graph.compile().stream({})) {
      names.push(...Object.keys(chunk));
      open();
    }
    expect(names).toEqual(["b", "a"]);
  });

  test("emits values after the input and after each step that wrote", async () => {
    expect(await collectChunks(compileTwoNodes({ a: () => undefined }), "values")).toEqual([
      { log: [], value: 1 },
      { log: ["b"], value: 1 },
    ]);
  });

  test("emits custom chunks while the node still runs", async () => {
    const { opened, open } = createGate();
    const graph = compileSingleNode(async (_state, { writer }) => {
      writer("first");
      writer(await opened);
    });
    const chunks = [];
    for await (const chunk of await graph.stream({}, { streamMode: "custom" })) {
      chunks.push(chunk);
      open("second");
    }
    expect(chunks).toEqual(["first", "second"]);
  });

  test("names the mode of each chunk for any array of modes", async () => {
    const graph = compileSingleNode(createLogNode("a"));
    expect(await collectChunks(graph, ["updates"])).toEqual([["updates", { a: { log: ["a"] } }]]);
    const modes = (await collectChunks(graph, ["values", "updates"])).map(([mode]) => mode);
    expect(modes).toEqual(["values", "updates", "values"]);
  });

  test("emits each task's start and result in tasks mode", async () => {
    const [start, result, ...rest] = await collectChunks(
      compileSingleNode(createLogNode("a")),
      "tasks",
    );
    expect(start).toMatchObject({ id: expect.any(String), name: "a", input: { value: 1 } });
    expect(result).toMatchObject({ id: start.id, name: "a", result: { log: ["a"] } });
    expect([start.interrupts, result.interrupts, rest]).toEqual([[], [], []]);
  });

  test("emits the same events with their step and time in debug mode", async () => {
    const chunks = await collectChunks(compileTwoNodes(), "debug");
    expect(chunks.map(({ type, step, payload }) => `${step} ${type} ${payload.name}`)).toEqual([
      "1 task a",
      "1 task_result a",
      "2 task b",
      "2 task_result b",
    ]);
    expect(Date.parse(chunks[0].timestamp)).toBeGreaterThan(0);
  });

  test("emits the chunks before a failure, and then the node's error", async () => {
    const error = new Error("broken");
    const chunks = [];
    const readStream = async () => {
      const graph = compileTwoNodes({ b: () => yieldEventLoop(2).then(createThrowingNode(error)) });
      for await (const chunk of await graph.stream({})) chunks.push(chunk);
    };
    await expect(readStream()).rejects.toBe(error);
    expect(chunks).toEqual([{ a: { log: ["a"] } }]);
  });

  test("stops the run when the consumer breaks out of its loop", async () => {
    const stopped = createGate();
    let hasContinued = false;
    const graph = compileTwoNodes({
      a: async (_state, { writer, signal }) => {
        writer("started");
        stopped.open(await waitForAbort(signal));
      },
      b: () => {
        hasContinued = true;
      },
    });
    for await (const _chunk of await graph.stream({}, { streamMode: "custom" })) break;
    await stopped.opened;
    await yieldEventLoop(5);
    expect(hasContinued).toBe(false);
  });
});

describe("a stream", () => {
  const { END, compileSingleNode, buildGraph } = strictFixture;

  test("applies backpressure for a stalled consumer, and drops no chunk", async () => {
    const totalSteps = 20_000;
    let stepCount = 0;
    const graph = buildGraph("START > a", { a: () => ({ value: ++stepCount }) })
      .addConditionalEdges("a", ({ value }) => (value < totalSteps ? "a" : END), ["a", END])
      .compile();
    const stream = await graph.stream({}, { recursionLimit: totalSteps });
    await yieldEventLoop(200);
    expect(stepCount).toBeGreaterThan(1);
    expect(stepCount).toBeLessThan(totalSteps / 2);
    const values = (await Array.fromAsync(stream)).map(({ a }) => a.value);
    expect(values).toEqual(Array.from({ length: totalSteps }, (_, index) => index + 1));
  });

  test("keeps chunks that a slow consumer has not read when the run fails", async () => {
    const graph = buildGraph("START > a > b > c > END", {
      c: createThrowingNode(new Error("late")),
    }).compile();
    const chunks = (await graph.stream({}))[Symbol.asyncIterator]();
    await yieldEventLoop(5);
    expect((await chunks.next()).value).toEqual({ a: { log: ["a"] } });
    expect((await chunks.next()).value).toEqual({ b: { log: ["b"] } });
    await expect(chunks.next()).rejects.toThrow("late");
  });

  test("rejects with the reason of the call's signal", async () => {
    const controller = new AbortController();
    const reason = new Error("enough");
    const graph = compileSingleNode(() => new Promise(() => controller.abort(reason)));
    await expect(
      Array.fromAsync(await graph.stream({}, { signal: controller.signal })),
    ).rejects.toBe(reason);
  });

  test("rejects a mode that does not exist, and suggests the closest", async () => {
    const chunks = async () =>
      Array.fromAsync(
        await compileSingleNode(createLogNode("a")).stream({}, { streamMode: "update" }),
      );
    await expect(chunks()).rejects.toThrow(/"updates"/);
  });
});
