import { describe, expect, test } from "vitest";
import { captureError, createLogNode, yieldEventLoop } from "../support/graph-fixtures.ts";
import { allFixtures } from "../support/langgraph-fixture.ts";

const runAndGetLog = async (builder, input = {}) => (await builder.compile().invoke(input)).log;

describe.each(allFixtures)("routing in %s", (_name, fixture) => {
  const { Command, END, Send, START, StateGraph, State, buildGraph } = fixture;

  describe("a router", () => {
    const runWithRouterResult = (choice, targets) =>
      runAndGetLog(
        buildGraph("START > a, b > END, c > END").addConditionalEdges("a", () => choice, targets),
      );

    test.each([
      ["a label of its path map", "yes", { yes: "b", no: "c" }, ["a", "b"]],
      ["a boolean", false, { true: "b", false: "c" }, ["a", "c"]],
      ["a name from its list", "c", ["b", "c"], ["a", "c"]],
      ["any node, when it declares no targets", "b", undefined, ["a", "b"]],
      ["several labels", ["no", "yes"], { yes: "b", no: "c" }, ["a", "b", "c"]],
      ["one node twice, which runs once", ["b", "b"], ["b", "c"], ["a", "b"]],
      ["an empty array, which ends the branch", [], ["b", "c"], ["a"]],
      ["a label for END", "stop", { stop: END, yes: "b", no: "c" }, ["a"]],
      ["a Send", new Send("c", {}), ["b", "c"], ["a", "c"]],
      ["a promise", Promise.resolve("b"), ["b", "c"], ["a", "b"]],
    ])("may return %s", async (_description, choice, targets, log) => {
      expect(await runWithRouterResult(choice, targets)).toEqual(log);
    });

    test("sees its own node's writes, and never a sibling's", async () => {
      const observedStates = [];
      const builder = buildGraph("START > a > END, START > b", {
        b: () => yieldEventLoop(2).then(createLogNode("b")),
      });
      builder.addConditionalEdges("b", ({ log }) => observedStates.push([...log]) && END, [END]);
      expect(await runAndGetLog(builder, { log: ["input"] })).toEqual(["input", "a", "b"]);
      expect(observedStates).toEqual([["input", "b"]]);
    });

    test("runs once for each Send, on the graph's state", async () => {
      const observedStates = [];
      const builder = buildGraph("", { a: ({ value }) => ({ log: [value] }) })
        .addConditionalEdges(START, () => [1, 2].map((value) => new Send("a", { value })), ["a"])
        .addConditionalEdges("a", ({ value, log }) => observedStates.push([value, ...log]) && END, [
          END,
        ]);
      await runAndGetLog(builder, { value: "graph's" });
      expect(observedStates).toEqual([
        ["graph's", 1],
        ["graph's", 2],
      ]);
    });

    test("may leave START, and sees the input", async () => {
      const builder = buildGraph("b > END, c > END");
      builder.addConditionalEdges(START, ({ value }) => value, ["b", "c"]);
      expect(await runAndGetLog(builder, { value: "c" })).toEqual(["c"]);
    });

    test("creates a loop by routing to an earlier node", async () => {
      const builder = buildGraph("START > a > b");
      builder.addConditionalEdges("b", ({ log }) => (log.length < 4 ? "a" : END), ["a", END]);
      expect(await runAndGetLog(builder)).toEqual(["a", "b", "a", "b"]);
    });

    test("receives the call's config", async () => {
      const graph = buildGraph("b > END, c > END")
        .addConditionalEdges(START, (_state, config) => config.configurable.target, ["b", "c"])
        .compile();
      expect((await graph.invoke({}, { configurable: { target: "b" } })).log).toEqual(["b"]);
    });
  });

  describe("an edge", () => {
    test("that is added twice is one edge", async () => {
      expect(await runAndGetLog(buildGraph("START > a > b > END, START > a > b"))).toEqual([
        "a",
        "b",
      ]);
    });

    test("may be added before its nodes", async () => {
      const builder = new StateGraph(State).addEdge(START, "a").addEdge("a", END);
      expect(await runAndGetLog(builder.addNode("a", createLogNode("a")))).toEqual(["a"]);
    });

    test.each(["a > START", "END > a"])("such as %s is rejected", async (edge) => {
      const error = await captureError(() => buildGraph(`START > a > END, ${edge}`).compile());
      expect(error.message).toMatch(/START|END|__start__|__end__/);
    });

    test("from each of two equal branches runs their join once", async () => {
      expect(await runAndGetLog(buildGraph("START > a > j > END, START > b > j"))).toEqual([
        "a",
        "b",
        "j",
      ]);
    });

    test("from a list waits for every source", async () => {
      const builder = buildGraph("START > a, START > b > c, a + c > j > END");
      expect(await runAndGetLog(builder)).toEqual(["a", "b", "c", "j"]);
    });

    test("from a list does not fire when a source is skipped", async () => {
      const builder = buildGraph("a + b > j > END").addConditionalEdges(START, () => "a", [
        "a",
        "b",
      ]);
      expect(await runAndGetLog(builder)).toEqual(["a"]);
    });

    test("from a list resets on each iteration of a loop", async () => {
      const builder = buildGraph("START > s > a, s > b > c, a + c > j");
      builder.addConditionalEdges("j", ({ log }) => (log.length < 6 ? "s" : END), ["s", END]);
      expect((await runAndGetLog(builder)).join("")).toBe("sabcjsabcj");
    });
  });

  describe("a Command's goto", () => {
    const createGotoNode = (goto) => [() => new Command({ goto }), { ends: ["c", END] }];

    test("adds to the node's fixed edges", async () => {
      const builder = buildGraph("START > a > b > END, c > END", { a: createGotoNode("c") });
      expect(await runAndGetLog(builder)).toEqual(["b", "c"]);
    });

    test("to END cancels none of them", async () => {
      expect(
        await runAndGetLog(buildGraph("START > a > b > END, c > END", { a: createGotoNode(END) })),
      ).toEqual(["b"]);
    });

    test("may mix names and Sends", async () => {
      const builder = buildGraph("START > a, c > END", {
        a: createGotoNode(["c", new Send("c", {})]),
      });
      expect(await runAndGetLog(builder)).toEqual(["c", "c"]);
    });
  });

  test("a deferred node waits for all other work, related or not", async () => {
    const builder = buildGraph("START > d > END, START > a > b > c > END", {
      d: [createLogNode("d"), { defer: true }],
    });
    expect(await runAndGetLog(builder)).toEqual(["a", "b", "c", "d"]);
  });

  test("the node after a fan-out runs once", async () => {
    const builder = buildGraph("a > b > END");
    builder.addConditionalEdges(START, () => [new Send("a", {}), new Send("a", {})], ["a"]);
    expect(await runAndGetLog(builder)).toEqual(["a", "a", "b"]);
  });

  test("a cycle with no path to END compiles, and stops after 25 steps", async () => {
    let stepCount = 0;
    const graph = buildGraph("START > a > a", { a: () => void stepCount++ }).compile();
    await expect(graph.invoke({})).rejects.toBeInstanceOf(fixture.GraphRecursionError);
    expect(stepCount).toBe(25);
  });
});
