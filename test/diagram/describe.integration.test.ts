import * as langgraph from "@langchain/langgraph";
import * as edgewise from "edgewise";
import { Command, END, Send, START, StateGraph } from "edgewise";
import { describe, expect, test } from "vitest";
import {
  buildAgentGraph,
  buildApprovalGraph,
  buildSingleNodeGraph,
  noop,
  State,
} from "./graphs.ts";

function compileGraphWithAllEdgeKinds({ Annotation, StateGraph }) {
  const state = Annotation.Root({ value: Annotation() });
  const buildTwoNodeGraph = () =>
    new StateGraph(state).addNode("p", noop).addNode("q", noop).addEdge(START, "p");
  return new StateGraph(state)
    .addNode("a", noop, { metadata: { owner: "me" } })
    .addNode("line", buildTwoNodeGraph().addEdge("p", "q").addEdge("q", END).compile())
    .addNode(
      "fork",
      buildTwoNodeGraph().addEdge(START, "q").addEdge("p", END).addEdge("q", END).compile(),
    )
    .addNode("b", noop, { ends: ["c", END] })
    .addNode("c", noop, { defer: true })
    .addEdge(START, "a")
    .addConditionalEdges("a", () => "x", { x: "line", y: "line", b: "b", z: END, fork: "fork" })
    .addEdge(["line", "fork"], "c")
    .addConditionalEdges("c", () => "a")
    .compile({ interruptBefore: ["b"], interruptAfter: ["a", "b"] });
}

test.each([false, true])("has LangGraph's nodes and edges, with xray %s", async (xray) => {
  const [actual, expected] = await Promise.all(
    [edgewise, langgraph].map(async (library) => {
      const graph = await compileGraphWithAllEdgeKinds(library).getGraphAsync({ xray });
      const { nodes, edges } = JSON.parse(JSON.stringify(graph));
      return {
        names: Object.entries(graph.nodes).map(([id, { name }]) => [id, name]),
        nodes: nodes.map(({ id, type, metadata }) => ({ id, type, metadata })),
        edges: edges.map((edge) => [edge.source, edge.target, edge.data, edge.conditional]).sort(),
      };
    }),
  );
  expect(actual).toEqual(expected);
});

test("reports the kind of each edge, and the sources of a join", () => {
  const { nodes, edges } = buildApprovalGraph()
    .compile({ interruptBefore: ["sign"] })
    .getGraph();
  expect(edges.filter(({ to }) => to === "sign")).toMatchObject([
    { from: "legal", kind: "join", join: ["finance", "legal"], conditional: false },
    { from: "finance", kind: "join", join: ["finance", "legal"] },
  ]);
  expect(edges.filter(({ sends }) => sends)).toMatchObject([{ to: "summarize", kind: "router" }]);
  expect([nodes.legal.pauses, nodes.sign.pauses]).toEqual([["inside"], ["before"]]);
  expect(nodes.report).toEqual({
    id: "report",
    name: "report",
    kind: "node",
    metadata: {},
    defer: true,
  });
});

test("an edge that is added twice is one edge", () => {
  expect(
    buildSingleNodeGraph("a", noop).addEdge(START, "a").compile().getGraph().edges,
  ).toHaveLength(2);
});

test("a computed Send is hinted at every target that is not returned by name", () => {
  const route = (state) => (state.turns ? "skip" : new Send(state.topic, {}));
  const { edges } = buildSingleNodeGraph("a", noop)
    .addNode("work", noop, { ends: [END] })
    .addNode("skip", noop, { ends: [Command.PARENT] })
    .addConditionalEdges("a", route, ["work", "skip", END])
    .compile()
    .getGraph();
  expect(edges.filter(({ sends }) => sends).map(({ to }) => to)).toEqual(["work"]);
});

test("a router with no declared targets has an edge to every node, with hints from its source", () => {
  const { edges } = new StateGraph(State)
    .addNode("a", noop)
    .addNode("b", noop, { ends: [END] })
    .addNode("c", noop, { ends: [END] })
    .addEdge(START, "a")
    .addConditionalEdges("a", (state) => (state.turns ? "b" : END))
    .compile()
    .getGraph();
  const undeclared = edges.filter((edge) => edge.undeclared);
  expect(undeclared.map(({ to }) => to)).toEqual(["b", "c", END]);
  expect(undeclared.filter((edge) => edge.mentioned).map(({ to }) => to)).toEqual(["b", END]);
});

describe("xray", () => {
  const graph = buildSingleNodeGraph(
    "outer",
    buildSingleNodeGraph("inner", buildAgentGraph().compile()).compile(),
  ).compile();

  test("expands subgraphs to the requested depth", () => {
    const getNodeIds = (xray) => Object.keys(graph.getGraph({ xray }).nodes).slice(1, -1);
    expect(getNodeIds(false)).toEqual(["outer"]);
    expect(getNodeIds(1)).toEqual(["outer:inner"]);
    expect(getNodeIds(true)).toEqual([
      "outer:inner:agent",
      "outer:inner:tools",
      "outer:inner:__end__",
    ]);
  });

  test("lists the expanded nodes, and keeps each edge's declared endpoints", () => {
    const { nodes, edges, subgraphs } = graph.getGraph({ xray: true });
    expect(subgraphs).toMatchObject([{ id: "outer" }, { id: "outer:inner", within: "outer" }]);
    expect(nodes["outer:inner:tools"].within).toBe("outer:inner");
    expect(edges[0]).toMatchObject({ from: START, to: "outer", target: "outer:inner:agent" });
  });

  test("expands the single graph in a node's subgraphs option", () => {
    const caller = new StateGraph(State)
      .addNode("call", noop, { subgraphs: [buildAgentGraph().compile()], ends: [END] })
      .addEdge(START, "call");
    expect(caller.compile().getGraph({ xray: true }).nodes).toHaveProperty(["call:tools"]);
  });
});
