import { describe, expect, test, vi } from "vitest";
import { createLogNode } from "../../support/graph-fixtures.ts";
import { saverAndLangGraphFixtures, saverFixtures } from "../../support/thread-fixtures.ts";

describe.each(saverAndLangGraphFixtures)(
  "on %s",
  (_name, { createInterruptNode, createThread, buildGraph }) => {
    describe.each(["sync", "async", "exit"])("durability %s", (durability) => {
      test("saves a run before it returns, fails or is interrupted", async () => {
        const a = vi.fn(createLogNode("a"));
        const b = vi.fn(createLogNode("b")).mockRejectedValueOnce(new Error("once"));
        const builder = buildGraph("START > a > b > ask > END", {
          a,
          b,
          ask: createInterruptNode("?"),
        });
        const { invoke, resume, getState } = createThread(builder);
        await expect(invoke({}, { durability })).rejects.toThrow("once");
        expect((await getState()).next).toEqual(["b"]);
        await invoke(null, { durability });
        expect((await getState()).next).toEqual(["ask"]);
        await resume("yes", { durability });
        expect((await getState()).values.log).toEqual(["a", "b", "yes"]);
        expect(a).toHaveBeenCalledOnce();
      });

      test("resumes inside a subgraph", async () => {
        const child = buildGraph("START > a > ask > END", {
          ask: createInterruptNode("?"),
        }).compile();
        const { invoke, resume } = createThread(buildGraph("START > child > END", { child }));
        await invoke({}, { durability });
        expect((await resume("yes", { durability })).log).toEqual(["a", "yes"]);
      });
    });

    test.each([
      ["sync", 5],
      ["async", 5],
      ["exit", 1],
    ])(
      "durability %s leaves %i checkpoint(s) for three steps",
      async (durability, expectedCount) => {
        const { invoke, getHistory } = createThread(buildGraph("START > a > b > c > END"));
        await invoke({}, { durability });
        expect(await getHistory()).toHaveLength(expectedCount);
      },
    );
  },
);

describe.each(saverFixtures)("on %s", (_name, { createThread, buildGraph }) => {
  test("each step is saved before the next starts, by default", async () => {
    const b = async () => ({ value: (await getState()).values.log });
    const { invoke, getState } = createThread(buildGraph("START > a > b > END", { b }));
    expect((await invoke({})).value).toEqual(["a"]);
  });

  test("an unstorable value is rejected with its path, and the thread stays consistent", async () => {
    const a = vi.fn(createLogNode("a")).mockResolvedValueOnce({ value: { hooks: [() => {}] } });
    const { invoke, getState } = createThread(buildGraph("START > a > END", { a }));
    await expect(invoke({ value: 1 })).rejects.toThrow("value.hooks[0]");
    expect(await getState()).toMatchObject({ values: { value: 1 }, next: ["a"] });
    expect(await invoke(null)).toEqual({ log: ["a"], value: 1 });
  });

  test("a step with conflicting writes leaves the thread usable", async () => {
    const write = () => ({ value: 1 });
    const builder = buildGraph("START > a > END, START > b > END", { a: write, b: write });
    const { invoke, getState, checkpointer } = createThread(builder);
    await expect(invoke({ other: "kept" })).rejects.toThrow('"value"');
    expect((await getState()).values.other).toBe("kept");
    const fixedThread = createThread(buildGraph("START > a > END, START > b > END"), {
      checkpointer,
    });
    expect(await fixedThread.invoke({})).toEqual({ log: ["a", "b"], other: "kept" });
  });
});
