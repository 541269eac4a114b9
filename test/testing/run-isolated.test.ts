import {
  Annotation,
  Command,
  END,
  interrupt,
  MemorySaver,
  Send,
  START,
  StateGraph,
} from "edgewise";
import { MessagesAnnotation } from "edgewise/langchain";
import { routeCoverage, runNode, runRouter } from "edgewise/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import {
  buildAgentGraph,
  buildSingleNodeGraph,
  buildTriageGraph,
  noop,
  State,
} from "../diagram/graphs.ts";

const LogState = Annotation.Root({
  log: Annotation<string[]>({
    reducer: (current, update) => [...current, ...update],
    default: () => ["new"],
  }),
  client: Annotation<object>(),
});
const buildSingleNode = (state, action, options?) =>
  new StateGraph(state).addNode("it", action, options).addEdge(START, "it").addEdge("it", END);

describe("runNode", () => {
  test("returns the update and the reduced state, starting from exactly the input state", async () => {
    const graph = buildSingleNode(LogState, ({ log }) => ({ log: [`saw ${log}`] })).compile();
    expect(await runNode(graph, "it", { log: ["old"] })).toEqual({
      update: { log: ["saw old"] },
      state: { log: ["old", "saw old"] },
      goto: [],
      sends: [],
      interrupts: [],
    });
    expect((await runNode(graph, "it")).update).toEqual({ log: ["saw new"] });
  });

  test("runs no other node or router, stops at no breakpoint, and covers nothing", async () => {
    const otherAction = vi.fn();
    const routeToOther = () => new Command({ goto: ["other", new Send("other", { n: 1 })] });
    const graph = buildSingleNode(State, routeToOther, { ends: ["other"] })
      .addNode("other", otherAction, { ends: [END] })
      .addConditionalEdges("it", otherAction, [END])
      .compile({ checkpointer: new MemorySaver(), interruptBefore: "*" });
    const coverage = routeCoverage(graph);
    onTestFinished(coverage.stop);
    const { goto, sends } = await runNode(graph, "it");
    expect([goto, sends]).toEqual([["other"], [new Send("other", { n: 1 })]]);
    expect(otherAction).not.toHaveBeenCalled();
    expect(coverage.missed()).toContain("it");
  });

  test("runs a node once, even if it routes to itself", async () => {
    const selfLoopNode = vi.fn(() => new Command({ goto: "it" }));
    expect((await runNode(buildSingleNode(State, selfLoopNode).compile(), "it")).goto).toEqual([
      "it",
    ]);
    expect(selfLoopNode).toHaveBeenCalledOnce();
  });

  test("keeps the engine's checks, the node's policies and the call's config", async () => {
    await expect(
      runNode(buildSingleNode(State, () => ({ topik: "" })).compile(), "it"),
    ).rejects.toThrow('Did you mean "topic"?');
    const flakyNode = vi.fn((_state, { context }) => ({ topic: context.user }));
    flakyNode.mockRejectedValueOnce(new Error("busy"));
    const graph = buildSingleNode(State, flakyNode, {
      retryPolicy: { initialInterval: 1, jitter: false },
    });
    const { update } = await runNode(graph.compile(), "it", {}, { context: { user: "ada" } });
    expect(update).toEqual({ topic: "ada" });
  });

  test("accepts unstorable values if the graph has no checkpointer", async () => {
    const client = new (class Client {})();
    const graph = buildSingleNode(LogState, (state) => ({
      log: [String(state.client === client)],
    })).compile();
    expect((await runNode(graph, "it", { client })).update).toEqual({ log: ["true"] });
  });

  test("accepts messages in any of their forms", async () => {
    const graph = buildSingleNode(MessagesAnnotation, ({ messages }) => ({
      messages: messages[0].text,
    }));
    const { state } = await runNode(graph.compile(), "it", { messages: [["user", "Hi"]] });
    expect(state.messages.map(({ text }) => text)).toEqual(["Hi", "Hi"]);
  });

  test("runs a whole subgraph", async () => {
    const { state } = await runNode(
      buildSingleNodeGraph("inner", buildAgentGraph().compile()).compile(),
      "inner",
    );
    expect(state).toEqual({ turns: 3 });
  });

  test("returns a subgraph's parent Command as the node's own Command", async () => {
    const exitToParent = () =>
      new Command({ graph: Command.PARENT, goto: END, update: { topic: "left" } });
    const graph = buildSingleNodeGraph(
      "inner",
      buildSingleNode(State, exitToParent).compile(),
    ).compile();
    expect(await runNode(graph, "inner")).toMatchObject({ update: { topic: "left" }, goto: [END] });
  });

  test("resumes interrupts in order, and reports the first one still pending", async () => {
    const graph = buildSingleNode(State, () => ({
      topic: interrupt("Who?") + interrupt("Where?"),
    })).compile();
    const runWithAnswers = (...answers) => runNode(graph, "it", { turns: 2 }, { answers });
    expect(await runWithAnswers("a")).toMatchObject({
      update: undefined,
      state: { turns: 2 },
      interrupts: [{ value: "Where?" }],
    });
    expect(await runWithAnswers("a", "b")).toMatchObject({
      update: { topic: "ab" },
      interrupts: [],
    });
    await expect(runWithAnswers("a", "b", "c")).rejects.toThrow("with unused `answers`");
  });

  test("suggests the closest name for an unknown node", async () => {
    await expect(runNode(buildTriageGraph().compile(), "biling")).rejects.toThrow(
      'Did you mean "billing"?',
    );
  });
});

describe("runRouter", () => {
  test("returns labels and targets without running the source node", async () => {
    expect(await runRouter(buildAgentGraph().compile(), "agent", { turns: 2 })).toEqual({
      labels: ["call"],
      targets: ["tools"],
      sends: [],
    });
  });

  test("runs every router of the node, and lists Sends separately", async () => {
    const graph = buildSingleNode(State, noop)
      .addConditionalEdges("it", () => true, { true: END })
      .addConditionalEdges("it", async () => ["it", new Send("it", 1), new Send("it", 2)])
      .compile();
    expect(await runRouter(graph, "it")).toEqual({
      labels: ["true", "it"],
      targets: [END, "it"],
      sends: [new Send("it", 1), new Send("it", 2)],
    });
  });

  test("rejects a label that the path map lacks, and a node with no router", async () => {
    const graph = buildTriageGraph().compile();
    await expect(runRouter(graph, "classify", { topic: "spam" })).rejects.toMatchObject({
      code: "UNMAPPED_LABEL",
    });
    await expect(runRouter(graph, "billing")).rejects.toMatchObject({ code: "NO_ROUTER" });
  });
});
