import { describe, expect, test } from "vitest";
import { yieldEventLoop } from "../support/graph-fixtures.ts";
import { allFixtures } from "../support/langgraph-fixture.ts";

describe.each(allFixtures)("code that a node calls, after an await, in %s", (_name, fixture) => {
  const { Send, START, compileSingleNode, buildGraph } = fixture;

  test("can access the node's writer", async () => {
    const graph = compileSingleNode(async () => {
      await yieldEventLoop();
      fixture.getWriter()("progress");
    });
    expect(await Array.fromAsync(await graph.stream({}, { streamMode: "custom" }))).toEqual([
      "progress",
    ]);
  });

  test("can access the graph's store", async () => {
    const store = new fixture.InMemoryStore();
    const a = async () => {
      await yieldEventLoop();
      await fixture.getStore().put(["notes"], "one", { seen: true });
    };
    await buildGraph("START > a > END", { a }).compile({ store }).invoke({});
    expect((await store.get(["notes"], "one")).value).toEqual({ seen: true });
  });

  test("can access its own task's input while other tasks run", async () => {
    const w = async ({ delay }) => {
      await yieldEventLoop(delay);
      return { log: [fixture.getCurrentTaskInput().delay] };
    };
    const sends = () => [3, 1, 2].map((delay) => new Send("w", { delay }));
    const graph = buildGraph("w > END", { w }).addConditionalEdges(START, sends, ["w"]).compile();
    expect((await graph.invoke({})).log).toEqual([3, 1, 2]);
  });
});
