import { MemorySaver } from "edgewise";
import { replaceNodes, traceRun } from "edgewise/testing";
import { expect, test } from "vitest";
import {
  buildAgentGraph,
  buildSingleNodeGraph,
  buildTriageGraph,
  noop,
} from "../diagram/graphs.ts";

test("a stub's output reaches the real router, and the original graph is unchanged", async () => {
  const graph = buildTriageGraph().compile();
  const stubbedGraph = replaceNodes(graph, { classify: () => ({ topic: "bug" }) });
  expect((await traceRun(stubbedGraph, { topic: "other" })).path).toEqual([
    "classify",
    "technical",
  ]);
  expect((await traceRun(graph, { topic: "other" })).path).toEqual(["classify", "general"]);
});

test("a subgraph is replaced whole, or node by node", async () => {
  const graph = buildSingleNodeGraph(
    "outer",
    buildSingleNodeGraph("inner", buildAgentGraph().compile()).compile(),
  ).compile();
  const wholeRun = await traceRun(replaceNodes(graph, { outer: () => ({ turns: 7 }) }), {});
  expect([wholeRun.fullPath, wholeRun.result]).toEqual([["outer"], { turns: 7 }]);
  const partlyStubbedGraph = replaceNodes(graph, { "outer:inner:tools": () => ({ turns: 10 }) });
  expect(await partlyStubbedGraph.invoke({})).toEqual({ turns: 12 });
  expect(await graph.invoke({})).toEqual({ turns: 3 });
});

test("the checkpointer, breakpoints and config are preserved", async () => {
  const graph = buildTriageGraph()
    .compile({ checkpointer: new MemorySaver(), interruptBefore: ["billing"] })
    .withConfig({ configurable: { thread_id: "1" } });
  await replaceNodes(graph, { classify: () => ({ topic: "refund" }) }).invoke({});
  expect((await graph.getState({})).next).toEqual(["billing"]);
});

test.each([
  [{ clasify: noop }, 'Did you mean "classify"?'],
  [{ classify: { topic: "bug" } }, "must be a function, but is an object"],
  [{ "classify:inner": noop }, "is not itself a compiled graph"],
])("rejects %o", (replacements, message) => {
  expect(() => replaceNodes(buildTriageGraph().compile(), replacements)).toThrow(message);
});
