import {
  Annotation,
  Command,
  END,
  MemorySaver,
  ReducedValue,
  Send,
  START,
  StateGraph,
  task,
  UntrackedValue,
} from "edgewise";
import { expect, test } from "vitest";
import { z } from "zod";
import { captureError } from "../support/graph-fixtures.ts";

const State = Annotation.Root({ value: Annotation() });
const noop = () => ({});
const createBuilder = () => new StateGraph(State).addEdge(START, END);
const graph = createBuilder().compile({ checkpointer: new MemorySaver() });
const config = { configurable: { thread_id: "thread" } };

test.each([
  ["checkpointr", "checkpointer", (options) => createBuilder().compile(options)],
  ["retryPolcy", "retryPolicy", (options) => createBuilder().addNode("a", noop, options)],
  ["timeOut", "timeout", (options) => createBuilder().addSequence([["a", noop, options]])],
  ["timeOut", "timeout", (options) => createBuilder().setNodeDefaults(options)],
  [
    "pathmap",
    "pathMap",
    (options) => createBuilder().addConditionalEdges({ source: START, path: noop, ...options }),
  ],
  ["ouput", "output", (options) => new StateGraph(State, options)],
  ["ouput", "output", (options) => new StateGraph({ state: State, ...options })],
  ["ouput", "output", (options) => new StateGraph({ channels: { value: null }, ...options })],
  ["reduce", "reducer", (options) => Annotation(options)],
  ["reduce", "reducer", (options) => new ReducedValue(z.number(), options)],
  ["gaurd", "guard", (options) => new UntrackedValue(undefined, options)],
  ["goTo", "goto", (options) => new Command(options)],
  ["timeOut", "timeout", (options) => new Send("a", {}, options)],
  ["maxConcurency", "maxConcurrency", (options) => graph.batch([], {}, options)],
  ["subgraph", "subgraphs", (options) => graph.getState(config, options)],
  ["limt", "limit", (options) => graph.getStateHistory(config, options)],
  ["retyr", "retry", (options) => task({ name: "pay", ...options }, noop)],
])(
  "the option %s is rejected in favour of %s (%#)",
  async (unknownName, expectedName, callWith) => {
    const error = await captureError(() => callWith({ [unknownName]: 1 }));
    expect(error.code).toBe("INVALID_OPTION");
    expect(error.message).toContain(`"${unknownName}". Did you mean "${expectedName}"?`);
  },
);

test.each([
  [{ timeout: "5s" }, 'timeout of task "pay"'],
  [{ timeout: -1 }, "but is -1"],
  [{ timeout: { runTimout: 5 } }, 'Did you mean "runTimeout"?'],
  [{ retry: { maxAttempts: "x" } }, "maxAttempts"],
])("task() rejects the policy %j", async (options, expectedText) => {
  const error = await captureError(() => task({ name: "pay", ...options }, noop));
  expect(error).toMatchObject({
    code: "INVALID_POLICY",
    message: expect.stringContaining(expectedText),
  });
});

test("accepts undefined options, LangGraph's options, and a spread Command", () => {
  const builder = new StateGraph(State, { user: Annotation() }).addNode("a", noop, {
    tracePolicy: {},
  });
  expect(
    builder.addEdge(START, "a").addEdge("a", END).compile({ other: undefined }).plan.nodes.has("a"),
  ).toBe(true);
  expect(new Command({ ...new Command({ goto: "a" }), resume: 1 })).toMatchObject({
    goto: "a",
    resume: 1,
  });
});
