import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import {
  captureError,
  createLogNode,
  strictFixture,
  yieldEventLoop,
} from "../../support/graph-fixtures.ts";
import {
  getInterruptValues,
  saverAndLangGraphFixtures,
  saverFixtures,
} from "../../support/thread-fixtures.ts";

describe.each(saverAndLangGraphFixtures)("an interrupt on %s", (_name, fixture) => {
  const { Command, Send, START, createInterruptNode, interrupt, createThread, buildGraph } =
    fixture;
  const createInterruptThread = (ask = createInterruptNode("Sure?")) =>
    createThread(buildGraph("START > a > ask > b > END", { ask }));

  test("returns the state and the interrupt, which getState also shows", async () => {
    const { invoke, getState } = createInterruptThread();
    const pausedResult = await invoke({});
    const id = expect.stringMatching(/^[\da-f]{32}$/);
    expect(pausedResult).toEqual({ log: ["a"], __interrupt__: [{ id, value: "Sure?" }] });
    const tasks = [{ name: "ask", interrupts: pausedResult.__interrupt__ }];
    expect(await getState()).toMatchObject({ next: ["ask"], tasks });
  });

  test("reruns its node from the start on resume, and adds no checkpoint", async () => {
    const ask = vi.fn(createInterruptNode("Sure?"));
    const { invoke, resume, getHistory } = createInterruptThread(ask);
    await invoke({});
    expect(await resume({ ok: true })).toEqual({ log: ["a", { ok: true }, "b"] });
    expect(ask).toHaveBeenCalledTimes(2);
    expect(await getHistory()).toHaveLength(5);
  });

  test("matches resume values to interrupts by call order", async () => {
    const { invoke, resume } = createInterruptThread(() => ({
      log: [interrupt("First?"), interrupt("Second?")],
    }));
    expect(getInterruptValues(await invoke({}))).toEqual(["First?"]);
    expect(getInterruptValues(await resume(1))).toEqual(["Second?"]);
    expect((await resume(2)).log).toEqual(["a", 1, 2, "b"]);
  });

  test("is raised again, with a new id, on each iteration of a loop", async () => {
    const { invoke, resume } = createThread(
      buildGraph("START > ask > ask", { ask: createInterruptNode("Next?") }),
    );
    const results = [await invoke({}), await resume(1), await resume(2)];
    expect(results[2].log).toEqual([1, 2]);
    expect(new Set(results.map((result) => result.__interrupt__[0].id)).size).toBe(3);
  });

  test("works after an await, and from the node's config", async () => {
    const { invoke, resume } = createInterruptThread(async (_state, config) => {
      await yieldEventLoop();
      return { log: [interrupt("Async context?"), config.interrupt("Config?")] };
    });
    await invoke({});
    await resume(1);
    expect((await resume(2)).log).toEqual(["a", 1, 2, "b"]);
  });

  test("is raised again, with the same id, on null input", async () => {
    const { invoke } = createInterruptThread();
    const pausedResult = await invoke({});
    expect(await invoke(null)).toEqual(pausedResult);
  });

  test("is discarded by new input, which starts at START", async () => {
    const { invoke } = createInterruptThread();
    await invoke({});
    expect((await invoke({ log: ["new"] })).log).toEqual(["a", "new", "a"]);
  });

  test("can be resumed together with an update", async () => {
    const { invoke } = createInterruptThread(({ value }) => ({ log: [interrupt("Sure?"), value] }));
    await invoke({ value: "old" });
    const result = await invoke(new Command({ resume: "yes", update: { value: "new" } }));
    expect(result.log).toEqual(["a", "yes", "new", "b"]);
  });

  test("lets its siblings finish, and they do not run again", async () => {
    const slow = vi.fn(() => yieldEventLoop(3).then(createLogNode("slow")));
    const builder = buildGraph("START > ask > END, START > slow > END", {
      ask: createInterruptNode("?"),
      slow,
    });
    const { invoke, resume } = createThread(builder);
    expect((await invoke({})).log).toEqual(["slow"]);
    expect((await resume("yes")).log).toEqual(["yes", "slow"]);
    expect(slow).toHaveBeenCalledOnce();
  });

  test("in each of several Sends is resumed by id", async () => {
    const routeToSends = () => ["x", "y"].map((item) => new Send("ask", { item }));
    const builder = buildGraph("ask > END", { ask: ({ item }) => createInterruptNode(item)() });
    const { invoke, resume } = createThread(
      builder.addConditionalEdges(START, routeToSends, ["ask"]),
    );
    const [x, y] = (await invoke({})).__interrupt__;
    expect(getInterruptValues(await resume({ [y.id]: "Y" }))).toEqual(["x"]);
    expect((await resume({ [x.id]: "X" })).log).toEqual(["X", "Y"]);
  });

  test("is neither retried nor passed to an errorHandler", async () => {
    const [ask, errorHandler] = [vi.fn(createInterruptNode("?")), vi.fn()];
    const { invoke } = createInterruptThread([
      ask,
      { retryPolicy: { initialInterval: 0 }, errorHandler },
    ]);
    expect(getInterruptValues(await invoke({}))).toEqual(["?"]);
    expect([ask.mock.calls.length, errorHandler.mock.calls.length]).toEqual([1, 0]);
  });

  test.each(["updates", "values"])("is a separate chunk in %s mode", async (streamMode) => {
    const chunks = await createInterruptThread().collectStream({}, { streamMode });
    expect(chunks.at(-1)).toEqual({ __interrupt__: [{ id: expect.any(String), value: "Sure?" }] });
  });

  test.each([{ interruptBefore: ["b"] }, { interruptAfter: ["a"] }])(
    "at a breakpoint, %j, has no value and resumes with null",
    async (breakpoint) => {
      for (const [compileOptions, callOptions] of [[breakpoint], [undefined, breakpoint]]) {
        const { invoke, getState } = createThread(
          buildGraph("START > a > b > END"),
          compileOptions,
        );
        expect(await invoke({}, callOptions)).toEqual({ log: ["a"], __interrupt__: [] });
        expect((await getState()).next).toEqual(["b"]);
        expect(await invoke(null, callOptions)).toEqual({ log: ["a", "b"] });
      }
    },
  );

  test('at the breakpoint "*" steps through a graph', async () => {
    const { invoke } = createThread(buildGraph("START > a > b > END"), { interruptBefore: "*" });
    const results = [await invoke({ log: [] }), await invoke(null), await invoke(null)];
    expect(results.map(({ log }) => log)).toEqual([[], ["a"], ["a", "b"]]);
  });
});

describe.each(saverFixtures)("a resume value on %s", (_name, fixture) => {
  const { Command, InvalidResumeError, createInterruptNode, interrupt, createThread, buildGraph } =
    fixture;
  const createInterruptThread = (ask) => createThread(buildGraph("START > ask > END", { ask }));
  const createTwoInterruptThread = () =>
    createInterruptThread(() => ({ log: [interrupt("First?"), interrupt("Second?")] }));

  test.each([false, 0, "", null, {}, [], new Date(0)])("may be %j", async (resumeValue) => {
    const { invoke, resume } = createInterruptThread(createInterruptNode("?"));
    await invoke({});
    expect((await resume(resumeValue)).log).toEqual([resumeValue]);
  });

  test("that waited for the lock is never applied to the next interrupt", async () => {
    const { invoke, resume, getState } = createTwoInterruptThread();
    await invoke({});
    const [first, second] = await Promise.allSettled([resume("yes"), resume("yes")]);
    expect(getInterruptValues(first.value)).toEqual(["Second?"]);
    expect(second.reason).toBeInstanceOf(InvalidResumeError);
    expect((await getState()).interrupts).toMatchObject([{ value: "Second?" }]);
  });

  test("for an id that is not pending is rejected, with the pending ids", async () => {
    const { invoke, resume } = createTwoInterruptThread();
    const [first] = (await invoke({})).__interrupt__;
    const [second] = (await resume({ [first.id]: 1 })).__interrupt__;
    const error = await captureError(() => resume({ [first.id]: 1 }));
    expect(error).toMatchObject({ name: "InvalidResumeError", pendingIds: [second.id] });
    expect(error.message).toContain(second.id);
  });

  test("that fails its responseSchema leaves the interrupt pending", async () => {
    const responseSchema = z.object({ approved: z.boolean() });
    const { invoke, resume } = createInterruptThread(() => ({
      value: interrupt("Approve?", { responseSchema }),
    }));
    const [pendingInterrupt] = (await invoke({})).__interrupt__;
    expect(pendingInterrupt.response_schema.properties).toEqual({ approved: { type: "boolean" } });
    await expect(resume({ approved: "maybe" })).rejects.toBeInstanceOf(InvalidResumeError);
    expect((await resume({ approved: true })).value).toEqual({ approved: true });
  });

  test("that is rejected also discards its Command's update", async () => {
    const ask = () => ({ value: interrupt("How many?", { responseSchema: z.number() }) });
    const { invoke, getState } = createThread(
      buildGraph("START > ask > END, START > other > END", { ask }),
    );
    const resumeWithUpdate = (resume) =>
      invoke(new Command({ resume, update: { log: ["update"] } }));
    const { __interrupt__: interrupts } = await invoke({});
    await expect(resumeWithUpdate("two")).rejects.toBeInstanceOf(InvalidResumeError);
    expect(await getState()).toMatchObject({ values: { log: ["other"] }, interrupts });
    expect(await resumeWithUpdate(2)).toEqual({ log: ["other", "update"], value: 2 });
  });

  test("whose asynchronous responseSchema throws fails with that error, and is kept", async () => {
    const validate = vi.fn(async (value) => ({ value })).mockRejectedValueOnce(new Error("down"));
    const responseSchema = { "~standard": { version: 1, vendor: "test", validate } };
    const { invoke, resume } = createInterruptThread(async () => ({
      value: await interrupt("Who?", { responseSchema }),
    }));
    await invoke({});
    await expect(resume("Ada")).rejects.toThrow("down");
    expect((await invoke(null)).value).toBe("Ada");
  });

  test("leaves the thread pending when its node is then aborted", async () => {
    const controller = new AbortController();
    const { invoke, resume, getState, checkpointer } = createInterruptThread(() => {
      const value = interrupt("Pay?");
      controller.abort();
      return { value };
    });
    await invoke({});
    await expect(resume("yes", { signal: controller.signal })).rejects.toThrow(/abort/);
    expect(await getState()).toMatchObject({ status: "pending", interrupts: [] });
    expect((await checkpointer.getThread("t")).status).toBe("pending");
    expect((await invoke(null)).value).toBe("yes");
  });

  test("is kept when its node then fails", async () => {
    const pay = vi.fn(createLogNode("paid")).mockRejectedValueOnce(new Error("declined"));
    const { invoke, resume } = createInterruptThread(() => interrupt("Pay?") && pay());
    await invoke({});
    await expect(resume(true)).rejects.toThrow("declined");
    expect(await invoke(null)).toEqual({ log: ["paid"] });
  });

  test("can be passed while iterating over the interrupted stream", async () => {
    const { graph, config, invoke } = createInterruptThread(createInterruptNode("?"));
    const results = [];
    for await (const chunk of await graph.stream({}, config)) {
      if (chunk.__interrupt__) results.push(await invoke(new Command({ resume: "yes" })));
    }
    expect(results).toEqual([{ log: ["yes"] }]);
  });
});

describe("interrupt()", () => {
  const { interrupt, compileSingleNode } = strictFixture;

  test("throws without a checkpointer", async () => {
    await expect(compileSingleNode(() => interrupt("?")).invoke({})).rejects.toThrow(
      /checkpointer/,
    );
  });

  test("throws INVALID_CHECKPOINTER for an object that is not a checkpointer", async () => {
    const builder = strictFixture.buildGraph("START > a > END");
    const call = () =>
      builder.compile({ checkpointer: {} }).invoke({}, { configurable: { thread_id: "t" } });
    expect((await captureError(call)).code).toBe("INVALID_CHECKPOINTER");
  });

  test("throws outside a node", () => {
    expect(() => interrupt("?")).toThrow(/node/);
  });
});
