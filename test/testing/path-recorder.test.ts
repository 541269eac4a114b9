import { Command, END, MemorySaver, START, StateGraph } from "edgewise";
import { PathRecorder, traceRun } from "edgewise/testing";
import { expect, test } from "vitest";
import {
  buildAgentGraph,
  buildApprovalGraph,
  buildSingleNodeGraph,
  getSvgTexts,
  noop,
  State,
} from "../diagram/graphs.ts";

test("traceRun returns the result, the path, and routes that can be drawn", async () => {
  const graph = buildSingleNodeGraph("inner", buildAgentGraph().compile()).compile();
  const { result, path, fullPath, routes } = await traceRun(graph, {});
  expect(result).toEqual({ turns: 3 });
  expect(path).toEqual(["inner"]);
  expect(fullPath.join(" ")).toBe(
    "inner inner:agent inner:tools inner:agent inner:tools inner:agent",
  );
  const svg = await graph.getGraph({ xray: true }).drawSvg({ path: routes });
  expect(getSvgTexts(svg, "label")).toContain("call ×2");
});

test("the order of a path does not depend on which branch finishes first", async () => {
  const { promise: fastBranchDone, resolve: release } = Promise.withResolvers();
  const buildTwoSteps = (first, second) =>
    new StateGraph(State)
      .addSequence({ first, second })
      .addEdge(START, "first")
      .addEdge("second", END);
  const graph = new StateGraph(State)
    .addNode("a", buildTwoSteps(() => fastBranchDone, noop).compile(), { ends: [END] })
    .addNode("b", buildTwoSteps(noop, () => release()).compile(), { ends: [END] })
    .addEdge(START, "b")
    .addEdge(START, "a")
    .compile();
  const { fullPath } = await traceRun(graph, {});
  expect(fullPath).toEqual(["a", "a:first", "a:second", "b", "b:first", "b:second"]);
});

test("a recorder follows streams, interrupts and failures, along with other observers", async () => {
  const graph = buildApprovalGraph().compile({ checkpointer: new MemorySaver() });
  const recorder = new PathRecorder();
  const config = { configurable: { thread_id: "1" }, observers: [recorder] };
  for await (const _chunk of await graph.stream({}, config));
  const resumedRun = await traceRun(graph, new Command({ resume: "yes" }), config);
  expect(resumedRun.path).toEqual(["legal", "sign", "report"]);
  expect(recorder.path).toEqual(["split", "finance", "legal", "summarize", ...resumedRun.path]);

  const failedRunRecorder = new PathRecorder();
  const run = buildAgentGraph()
    .compile()
    .invoke({}, { recursionLimit: 2, observers: [failedRunRecorder] });
  await expect(run).rejects.toThrow();
  expect(failedRunRecorder.path).toEqual(["agent", "tools"]);
});
