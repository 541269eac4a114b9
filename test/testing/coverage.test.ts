import { Command, END, MemorySaver, Send, START, StateGraph } from "edgewise";
import { CoverageError, replaceNodes, routeCoverage, traceRun } from "edgewise/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  buildAgentGraph,
  buildApprovalGraph,
  buildSingleNodeGraph,
  buildTriageGraph,
  compileChain,
  getSvgTexts,
  noop,
  State,
} from "../diagram/graphs.ts";

function startCoverage(graph) {
  const coverage = routeCoverage(graph);
  onTestFinished(coverage.stop);
  return coverage;
}

const getCount = (coverage, name) => coverage.rows().find((row) => row.name === name).times;
const threadConfig = { configurable: { thread_id: "1" } };

test("lists the missed nodes and routes until runs have covered them all", async () => {
  const graph = buildTriageGraph().compile();
  const coverage = startCoverage(graph);
  await graph.batch([{ topic: "refund" }, { topic: "bug" }]);
  const missed = ["general", "general -> END", "classify -> general (other)"];
  expect(coverage.missed()).toEqual(missed);
  expect(() => coverage.assertComplete()).toThrow(CoverageError);
  expect(() => coverage.assertComplete()).toThrow(
    expect.objectContaining({
      code: "INCOMPLETE_COVERAGE",
      missed,
      message: expect.stringContaining("\n  - label classify -> general (other)"),
    }),
  );
  for await (const _chunk of await graph.stream({ topic: "other" }));
  coverage.assertComplete();
});

test("docs/images/coverage.svg matches the current output", async () => {
  const graph = buildTriageGraph().compile();
  const coverage = startCoverage(graph);
  await graph.batch([{ topic: "refund" }, { topic: "bug" }]);
  await expect(await coverage.drawSvg()).toMatchFileSnapshot("../../docs/images/coverage.svg");
});

test("distinguishes labels that share a target, in the table and the diagrams", async () => {
  const graph = buildAgentGraph().compile();
  const coverage = startCoverage(graph);
  await graph.invoke({});
  expect(coverage.table().split("\n")).toEqual([
    "Taken  Kind    Name",
    "    3  node    agent",
    "    2  node    tools",
    "    1  edge    START -> agent",
    "    2  edge    tools -> agent",
    "    2  label   agent -> tools (call)",
    "    1  label   agent -> END (done)",
    "never  label   agent -> END (stuck)",
    "Covered: nodes 2/2, edges 2/2, labels 2/3",
  ]);
  const svg = await coverage.drawSvg();
  expect(getSvgTexts(svg)).toEqual(expect.arrayContaining(["call ×2", "Never taken: 1"]));
  expect(coverage.drawMermaid().match(/linkStyle \d stroke:#dc2626/g)).toHaveLength(1);
  expect((await coverage.drawPng()).type).toBe("image/png");
});

test("counts the same builder's graphs, others only when included, and none once stopped", async () => {
  const builder = buildTriageGraph();
  const coverage = startCoverage(builder.compile());
  const input = { topic: "bug" };
  await builder.compile({ checkpointer: new MemorySaver() }).withConfig(threadConfig).invoke(input);
  await replaceNodes(builder.compile(), { technical: noop }).invoke(input);
  await buildTriageGraph().compile().invoke(input);
  expect(getCount(coverage, "technical")).toBe(2);
  await coverage.include(buildTriageGraph().compile()).invoke(input);
  coverage.stop();
  await builder.compile().invoke(input);
  expect(getCount(coverage, "technical")).toBe(3);
});

test("follows a thread across its interrupts, counting each route once", async () => {
  const graph = buildApprovalGraph().compile({ checkpointer: new MemorySaver() });
  const coverage = startCoverage(graph);
  await graph.invoke({}, threadConfig);
  expect(coverage.missed()).toContain("sign");
  await graph.invoke(new Command({ resume: "yes" }), threadConfig);
  const routes = coverage.rows().filter(({ kind }) => kind !== "node");
  expect(new Set(routes.map(({ times }) => times))).toEqual(new Set([1]));
});

test("a failed run counts up to the failure", async () => {
  const graph = replaceNodes(buildTriageGraph().compile(), {
    billing: () => Promise.reject(new Error("no")),
  });
  const coverage = startCoverage(graph);
  await expect(graph.invoke({ topic: "refund" })).rejects.toThrow("no");
  expect([getCount(coverage, "billing"), getCount(coverage, "billing -> END")]).toEqual([1, 0]);
});

test("a list join that never completed is missed, even if each of its sources ran", async () => {
  const graph = new StateGraph(State)
    .addNode({ a: noop, b: noop, c: noop, join: noop })
    .addConditionalEdges(START, ({ topic }) => topic, ["a", "b", "c"])
    .addEdge(["a", "b"], "join")
    .addEdge(["a", "c"], "join")
    .addEdge("join", END)
    .compile();
  const coverage = startCoverage(graph);
  await graph.batch([..."abc"].map((topic) => ({ topic })));
  expect(coverage.missed()).toEqual(["join", "join -> END"]);
});

test("a Send covers its router's entry, and not the node's `ends`", async () => {
  const graph = new StateGraph(State)
    .addNode("split", noop, { ends: ["work"] })
    .addNode("work", noop)
    .addEdge(START, "split")
    .addConditionalEdges("split", () => new Send("work", {}), { each: "work" })
    .addEdge("work", END)
    .compile();
  const coverage = startCoverage(graph);
  await graph.invoke({});
  expect(coverage.missed()).toEqual(["split -> work"]);
});

test("a router with no declared targets is reported, because its missed routes cannot be determined", async () => {
  const graph = new StateGraph(State)
    .addNode("a", noop)
    .addEdge(START, "a")
    .addConditionalEdges("a", () => END)
    .compile();
  const coverage = startCoverage(graph);
  await graph.invoke({});
  expect(() => coverage.assertComplete()).toThrow(/router a -> \?: .*path map/);
  coverage.assertComplete({ except: ["a -> ?"] });
});

describe("subgraphs", () => {
  test("are covered separately at each node that uses them, and on their own", async () => {
    const inner = buildAgentGraph().compile();
    const graph = new StateGraph(State)
      .addNode({ left: buildSingleNodeGraph("deep", inner).compile(), right: inner })
      .addConditionalEdges(START, ({ topic }) => topic, ["left", "right"])
      .addEdge("left", END)
      .addEdge("right", END)
      .compile();
    const [outerCoverage, innerCoverage] = [startCoverage(graph), startCoverage(inner)];
    await graph.invoke({ topic: "left" });
    expect(outerCoverage.missed()).toContain("right:tools");
    expect(outerCoverage.missed({ except: ["right"] })).toEqual([
      "left:deep:agent -> left:deep:END (stuck)",
    ]);
    expect(innerCoverage.missed()).toEqual(["agent -> END (stuck)"]);
  });

  test("that a function invokes count only if it declares them", async () => {
    const [declaredGraph, undeclaredGraph] = [
      buildAgentGraph().compile(),
      buildAgentGraph().compile(),
    ];
    const call = async ({ topic }) =>
      void (await (topic ? declaredGraph : undeclaredGraph).invoke({}));
    const graph = new StateGraph(State)
      .addNode("call", call, { subgraphs: [declaredGraph] })
      .addEdge(START, "call")
      .addEdge("call", END)
      .compile();
    const coverage = startCoverage(graph);
    await graph.invoke({ topic: "" });
    expect(getCount(coverage, "call:tools")).toBe(0);
    await graph.invoke({ topic: "declared" });
    expect(getCount(coverage, "call:tools")).toBe(2);
  });

  test("cover a Command to their parent", async () => {
    const inner = new StateGraph(State)
      .addNode("leave", () => new Command({ graph: Command.PARENT, goto: END }), {
        ends: [Command.PARENT],
      })
      .addEdge(START, "leave")
      .compile();
    const graph = new StateGraph(State)
      .addNode("inner", inner, { ends: [END] })
      .addEdge(START, "inner")
      .compile();
    const coverage = startCoverage(graph);
    expect(coverage.missed()).toContain("inner:leave -> inner:PARENT");
    const { routes } = await traceRun(graph, {});
    expect(routes.map(({ target }) => target)).toContain(`inner:${Command.PARENT}`);
    coverage.assertComplete();
  });
});

test("`except` excludes a route, or a node with its routes, and rejects an unknown name", async () => {
  const graph = buildTriageGraph().compile();
  const coverage = startCoverage(graph);
  await graph.invoke({ topic: "refund" });
  expect(coverage.missed({ except: ["general", "technical -> END"] })).toEqual([
    "technical",
    "classify -> technical (bug)",
  ]);
  expect(() => coverage.missed({ except: ["genral"] })).toThrow('Did you mean "general"?');
});

test("counts from other processes merge through JSON", async () => {
  const totalCoverage = startCoverage(buildTriageGraph().compile());
  for (const topic of ["refund", "bug", "other"]) {
    const graph = buildTriageGraph().compile();
    const coverage = startCoverage(graph);
    await graph.invoke({ topic });
    totalCoverage.merge(JSON.parse(JSON.stringify(coverage)));
  }
  totalCoverage.assertComplete();
  expect([
    getCount(totalCoverage, "classify"),
    getCount(totalCoverage, "START -> classify"),
  ]).toEqual([3, 3]);
});

test("the table escapes control characters", () => {
  expect(startCoverage(compileChain(["\u001b[2J"])).table()).toContain("never  node    \\u001b[2J");
});

test("an uncompiled builder is rejected with the fix", () => {
  expect(() => routeCoverage(buildTriageGraph())).toThrow("Pass the result of compile()");
});

test("an unknown option is rejected", () => {
  const coverage = startCoverage(buildTriageGraph().compile());
  expect(() => coverage.missed({ exept: [] })).toThrow('Did you mean "except"?');
  expect(() => coverage.assertComplete({ exept: [] })).toThrow('Did you mean "except"?');
});
