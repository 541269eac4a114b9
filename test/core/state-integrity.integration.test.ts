import { expect, test, vi } from "vitest";
import { z } from "zod";
import { describeEachCheckpointer } from "../support/checkpointer-fixtures.ts";

describeEachCheckpointer("state integrity", (fixture) => {
  const { Annotation, Command, Send, interrupt, task } = fixture;
  const { buildGraph, compileSingleNode, createStorage } = fixture;
  const config = { configurable: { thread_id: "thread" } };
  const SumState = Annotation.Root({
    cost: Annotation({ reducer: (a, b) => a + b, default: () => 0 }),
    copy: Annotation(),
  });

  /** Runs `builder` to an interrupt, and resumes it with a saver that has a cold cache. */
  async function interruptAndResume(builder, input) {
    const openSaver = createStorage();
    const { __interrupt__ } = await builder
      .compile({ checkpointer: openSaver() })
      .invoke(input, config);
    expect(__interrupt__).toHaveLength(1);
    return builder
      .compile({ checkpointer: openSaver() })
      .invoke(new Command({ resume: true }), config);
  }

  test("a spread of a sum is rejected after a resume", async () => {
    const a = (state) => ({ ...state, copy: interrupt("continue?") });
    const result = interruptAndResume(buildGraph("START > a > END", { a }, SumState), { cost: 5 });
    await expect(result).rejects.toMatchObject({ code: "REPEATED_VALUE", key: "cost" });
  });

  test("the state object can be saved in a write, a Send, a task and an interrupt", async () => {
    const echo = vi.fn((value) => value);
    const a = async (state) => {
      const copy = await task("echo", echo)(state);
      interrupt(state);
      return [{ copy: [state, copy] }, new Send("b", state)];
    };
    const nodes = { a: [a, { ends: ["b"] }], b: ({ cost }) => ({ cost: cost * 2 }) };
    const result = await interruptAndResume(buildGraph("START > a, b > END", nodes, SumState), {
      cost: 5,
    });
    expect(result).toStrictEqual({ cost: 15, copy: [{ cost: 5 }, { cost: 5 }] });
    expect(echo).toHaveBeenCalledOnce();
  });

  test.each([
    ["a node", (child) => child],
    ["invoked", (child) => (state) => child.invoke(state)],
  ])(
    "a transform applies once across an interrupted subgraph that is %s",
    async (_description, toNode) => {
      const State = z.object({
        price: z.number().transform((x) => x * 100),
        tip: z.number().transform((x) => x * 100),
      });
      const nodes = { x: () => ({ tip: 3 }), y: (state) => interrupt("continue?") && { ...state } };
      const child = buildGraph("START > x > y > END", nodes, State).compile();
      const builder = buildGraph("START > a > END", { a: toNode(child) }, State);
      expect(await interruptAndResume(builder, { price: 2 })).toEqual({ price: 200, tip: 300 });
    },
  );

  test("a join waits across an interrupt for a router with no declared targets", async () => {
    const builder = buildGraph("START > a > j > END, START > b > c", {
      c: () => ({ log: [interrupt("continue?")] }),
    });
    builder.addConditionalEdges("c", () => "j");
    expect((await interruptAndResume(builder, {})).log).toEqual(["a", "b", true, "j"]);
  });

  test("a task's regex match is rejected", async () => {
    const parse = task("parse", () => "order 42".match(/(?<id>\d+)/));
    const { builder } = compileSingleNode(async () => ({ value: (await parse()).groups?.id }));
    const result = builder.compile({ checkpointer: createStorage()() }).invoke({}, config);
    await expect(result).rejects.toMatchObject({ code: "EXTRA_PROPERTIES" });
  });
});
