import { SpanStatusCode, trace } from "@opentelemetry/api";
import { Annotation, END, interrupt, MemorySaver, START, StateGraph, task } from "edgewise";
import { traceRuns, tracing } from "edgewise/otel";
import { expect, onTestFinished, test } from "vitest";
import { enableContextManager, recordSpans } from "./span-recorder.ts";

const State = Annotation.Root({ text: Annotation() });
const buildSingleNodeGraph = (node, options = {}, nodeOptions = {}) =>
  new StateGraph(State)
    .addNode("work", node, nodeOptions)
    .addEdge(START, "work")
    .addEdge("work", END)
    .compile(options);

test.each([true, false])(
  "spans nest like the calls (context manager: %s)",
  async (hasContextManager) => {
    const { getSpanPaths } = recordSpans();
    if (hasContextManager) enableContextManager();
    const fetchPage = task("fetchPage", async () => "page");
    const graph = new StateGraph(State)
      .addNode(
        "inner",
        buildSingleNodeGraph(async () => ({ text: await fetchPage() })),
      )
      .addEdge(START, "inner")
      .addConditionalEdges("inner", () => END, [END])
      .compile({ name: "outer" });

    await graph.invoke({}, { observers: [tracing] });

    expect(getSpanPaths()).toEqual([
      "graph outer",
      "graph outer > node inner",
      "graph outer > node inner > graph inner",
      "graph outer > node inner > graph inner > node work",
      "graph outer > node inner > graph inner > node work > task fetchPage",
      "graph outer > router inner",
    ]);
  },
);

test("a run joins its caller's trace, and a node's own spans join the node's", async () => {
  const { getSpanPaths } = recordSpans();
  enableContextManager();
  onTestFinished(traceRuns());
  const tracer = trace.getTracer("app");
  const graph = buildSingleNodeGraph(async () => tracer.startSpan("query").end());

  await tracer.startActiveSpan("request", (span) => graph.invoke({}).finally(() => span.end()));

  expect(getSpanPaths()).toContain("request > graph > node work > query");
});

test("each failed attempt records the error's class, and never its message", async () => {
  const { getSpans } = recordSpans();
  const throwRangeError = ({ text }) => {
    throw new RangeError(text);
  };
  const retryPolicy = { maxAttempts: 2, initialInterval: 1, retryOn: () => true };
  const run = buildSingleNodeGraph(throwRangeError, {}, { retryPolicy }).invoke(
    { text: "secret" },
    { observers: [tracing] },
  );
  await expect(run).rejects.toThrow("secret");

  expect(getSpans().map(({ attributes }) => attributes["edgewise.attempt"])).toEqual([
    1,
    2,
    undefined,
  ]);
  for (const { status, attributes, events } of getSpans()) {
    expect([status.code, attributes["error.type"]]).toEqual([SpanStatusCode.ERROR, "RangeError"]);
    expect(JSON.stringify([status, attributes, events])).not.toContain("secret");
  }
});

test("an interrupt does not set the error status", async () => {
  const { getSpans } = recordSpans();
  const graph = buildSingleNodeGraph(() => interrupt("Sure?"), { checkpointer: new MemorySaver() });
  await graph.invoke({}, { observers: [tracing], configurable: { thread_id: "t" } });

  expect(getSpans().map(({ status }) => status.code)).toEqual([
    SpanStatusCode.UNSET,
    SpanStatusCode.UNSET,
  ]);
  expect(getSpans()[1].attributes).toEqual({ "edgewise.thread_id": "t", "edgewise.paused": true });
});

test("a run traced both globally and per call has one set of spans, and none after tracing stops", async () => {
  const { getSpans } = recordSpans();
  const stopTracing = traceRuns();
  await buildSingleNodeGraph(() => {}).invoke({}, { observers: [tracing] });
  stopTracing();
  await buildSingleNodeGraph(() => {}).invoke({});
  expect(getSpans()).toHaveLength(2);
});
