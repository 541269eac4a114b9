import { describe, expect, test, vi } from "vitest";
import { strictFixture, yieldEventLoop } from "../../support/graph-fixtures.ts";
import {
  getInterruptValues,
  saverAndLangGraphFixtures,
  saverFixtures,
} from "../../support/thread-fixtures.ts";

describe.each(saverAndLangGraphFixtures)("task() on %s", (_name, fixture) => {
  const { END, interrupt, task, createThread, buildGraph } = fixture;
  const createNodeThread = (a) => createThread(buildGraph("START > a > END", { a }));

  test("is not repeated by a resume", async () => {
    const work = vi.fn(async (amount) => ({ receipt: amount }));
    const charge = task("charge", work);
    const { invoke, resume } = createNodeThread(async () => ({
      log: [await charge(5), interrupt("Ship?")],
    }));
    await invoke({});
    expect((await resume("yes")).log).toEqual([{ receipt: 5 }, "yes"]);
    expect(work).toHaveBeenCalledOnce();
  });

  test("is not repeated after its node has failed", async () => {
    const work = vi.fn(async () => "charged");
    const ship = vi.fn(async () => "shipped").mockRejectedValueOnce(new Error("no stock"));
    const { invoke } = createNodeThread(async () => ({
      log: [await task("charge", work)(), await ship()],
    }));
    await expect(invoke({})).rejects.toThrow("no stock");
    expect((await invoke(null)).log).toEqual(["charged", "shipped"]);
    expect(work).toHaveBeenCalledOnce();
  });

  test("returns each parallel call's own result, regardless of completion order", async () => {
    const work = vi.fn((delay) => yieldEventLoop(delay).then(() => delay));
    const wait = task("wait", work);
    const { invoke, resume } = createNodeThread(async () => {
      const log = await Promise.all([3, 1, 2].map((delay) => wait(delay)));
      return { log, value: interrupt("?") };
    });
    await invoke({});
    expect((await resume("yes")).log).toEqual([3, 1, 2]);
    expect(work).toHaveBeenCalledTimes(3);
  });

  test("runs again on each iteration of a loop", async () => {
    let callCount = 0;
    const next = task("next", async () => ++callCount);
    const builder = buildGraph("START > a", { a: async () => ({ log: [await next()] }) });
    builder.addConditionalEdges("a", ({ log }) => (log.length < 3 ? "a" : END), ["a", END]);
    expect((await createThread(builder).invoke({})).log).toEqual([1, 2, 3]);
  });

  test("may interrupt", async () => {
    const confirm = task("confirm", async (what) => interrupt(what));
    const { invoke, resume } = createNodeThread(async () => ({ value: await confirm("Delete?") }));
    expect(getInterruptValues(await invoke({}))).toEqual(["Delete?"]);
    expect((await resume("yes")).value).toBe("yes");
  });
});

describe.each(saverFixtures)("a task() call on %s", (_name, fixture) => {
  const { getConfig, interrupt, task, createThread, buildGraph } = fixture;
  const createNodeThread = (a) => createThread(buildGraph("START > a > END", { a }));

  test("has a unique id that is stable across retries and resumes", async () => {
    const ids = [];
    const charge = task({ name: "charge", retry: { initialInterval: 0 } }, async () => {
      if (ids.push(getConfig().executionInfo.taskId) === 1) throw new Error("once");
      return ids.length === 2 ? interrupt("Sure?") : "charged";
    });
    const { invoke, resume } = createNodeThread(async () => ({
      log: [await charge(), await charge()],
    }));
    await invoke({});
    await resume("yes");
    expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 0, 3]);
  });

  test("that has finished is not repeated when parallel calls interrupt", async () => {
    const finishedTools = [];
    const tool = task("tool", async (name) => {
      const resumeValue = name === "read" ? "no need" : interrupt(name);
      finishedTools.push(name);
      return resumeValue;
    });
    const callAllTools = () => Promise.all(["pay", "read", "mail"].map((name) => tool(name)));
    const { invoke, resume } = createNodeThread(async () => ({ log: await callAllTools() }));
    const [pay, mail] = (await invoke({})).__interrupt__;
    expect((await resume({ [mail.id]: "send" })).__interrupt__).toEqual([pay]);
    expect((await resume({ [pay.id]: "refuse" })).log).toEqual(["refuse", "no need", "send"]);
    expect(finishedTools).toEqual(["read", "mail", "pay"]);
  });

  test("inside another is not repeated either", async () => {
    const work = vi.fn(async () => new Date(0));
    const outer = task("outer", async () => [await task("inner", work)(), interrupt("?")]);
    const { invoke, resume } = createNodeThread(async () => ({ log: await outer() }));
    await invoke({});
    expect((await resume("yes")).log).toEqual([new Date(0), "yes"]);
    expect(work).toHaveBeenCalledOnce();
  });
});

test("a node's retry does not repeat a task(), even with no checkpointer", async () => {
  const work = vi.fn(async () => "charged");
  const ship = vi.fn(async () => "shipped").mockRejectedValueOnce(new Error("once"));
  const node = async () => ({ log: [await strictFixture.task("charge", work)(), await ship()] });
  const graph = strictFixture.compileSingleNode(node, { retryPolicy: { initialInterval: 0 } });
  expect((await graph.invoke({})).log).toEqual(["charged", "shipped"]);
  expect(work).toHaveBeenCalledOnce();
});

describe("a task() that fails", () => {
  const { compileSingleNode, task } = strictFixture;
  const fail = task("fail", () => yieldEventLoop(1).then(() => Promise.reject(new Error("lost"))));

  test.each([0, 3])(
    "fails a node that never awaits it, and returns %i event loop iterations later",
    async (delay) => {
      const graph = compileSingleNode(async () => {
        fail();
        await yieldEventLoop(delay);
      });
      await expect(graph.invoke({})).rejects.toThrow("lost");
    },
  );

  test.each([
    ["catches it", () => fail().catch(() => {})],
    ["lets it lose a race", () => Promise.race([fail(), undefined])],
    [
      "awaits it only later",
      async () => {
        const pendingCall = fail();
        await yieldEventLoop(3);
        try {
          await pendingCall;
        } catch {}
      },
    ],
  ])("does not fail a node that %s", async (_description, node) => {
    expect(await compileSingleNode(node).invoke({})).toEqual({ log: [] });
  });
});
