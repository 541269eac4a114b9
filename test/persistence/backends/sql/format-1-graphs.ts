import { Document } from "@langchain/core/documents";
import { AIMessage, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import "edgewise/langchain";
import { Annotation, END, interrupt, Overwrite, Send, START, StateGraph, task } from "edgewise";
import { createEdgeCaseValues } from "../../../../src/testing/conformance/edge-case-values.ts";

const State = Annotation.Root({
  log: Annotation({ reducer: (current, update) => [...current, ...update], default: () => [] }),
  values: Annotation(),
  parts: Annotation(),
});

/** Omits the stack traces, which differ between machines. */
export function createFixedValues() {
  const values = createEdgeCaseValues();
  delete values.error.stack;
  delete values.error.cause.stack;
  return values;
}

export function createFixedMessages() {
  const usage_metadata = { input_tokens: 1, output_tokens: 2, total_tokens: 3 };
  const tool_calls = [{ id: "call", name: "find", args: { query: "x" }, type: "tool_call" }];
  return {
    messages: [
      new SystemMessage("Be brief."),
      new HumanMessage({ id: "1", name: "ann", content: [{ type: "text", text: "Hi" }] }),
      new AIMessage({ id: "2", content: "", tool_calls, usage_metadata }),
      new ToolMessage({
        id: "3",
        content: "found",
        tool_call_id: "call",
        status: "success",
        artifact: 1n,
      }),
    ],
    document: new Document({ id: "4", pageContent: "text", metadata: { page: 1 } }),
  };
}

const LONG_TEXT = "long ".repeat(20);
const PARTS_BEFORE = {
  text: LONG_TEXT,
  window: [1, 2, 3],
  list: [1, 2, 3],
  set: new Set([1]),
  gone: 1,
  same: 1,
};
export const PARTS_AFTER = {
  text: `${LONG_TEXT}!`,
  window: [2, 3, 4],
  list: [1, 3],
  set: new Set([1, 2]),
  same: 1,
};

/** The graph of the stored thread "t". It produces every kind of change and task record. */
export function compileAllRecordsGraph(checkpointer, charge) {
  const pay = task("pay", charge);
  const subgraph = new StateGraph(State)
    .addNode("ask", async () => ({ log: [await pay(), interrupt({ amount: 5n })] }))
    .addEdge(START, "ask")
    .addEdge("ask", END)
    .compile();
  return new StateGraph(State)
    .addNode("fill", () => ({
      parts: PARTS_BEFORE,
      values: createFixedValues(),
      log: new Overwrite(["fill"]),
    }))
    .addNode("edit", () => ({ parts: PARTS_AFTER }))
    .addNode("each", ({ item }) => ({ log: [item] }))
    .addNode("inner", async () => ({ log: (await subgraph.invoke({ log: [] })).log }))
    .addNode("last", () => ({ log: ["last"] }), { defer: true })
    .addNode("join", () => ({ log: ["join"] }))
    .addEdge(START, "fill")
    .addEdge("fill", "edit")
    .addEdge("edit", "inner")
    .addEdge("edit", "last")
    .addEdge(["edit", "inner"], "join")
    .addConditionalEdges("edit", () => [new Send("each", { item: "sent" })], ["each"])
    .addEdge("each", END)
    .addEdge("join", END)
    .addEdge("last", END)
    .compile({ checkpointer });
}

const NotesState = Annotation.Root({
  topic: Annotation(),
  notes: Annotation({ reducer: (current, update) => [...current, ...update], default: () => [] }),
});

export const NOTES = ["a", "b", "c"].map((letter) => letter.repeat(150));

/** The graph of the stored thread "seeded". A Send passes part of the state to a subgraph. */
export function compileValueRefGraph(checkpointer) {
  const subgraph = new StateGraph(NotesState)
    .addNode("ask", ({ notes }) => ({ topic: [interrupt({ notes }), notes] }))
    .addEdge(START, "ask")
    .addEdge("ask", END)
    .compile();
  const routeToSubgraph = ({ notes }) =>
    new Send("inner", { topic: 1, notes: ["first", ...notes.slice(1)] });
  return new StateGraph(NotesState)
    .addNode("inner", subgraph)
    .addConditionalEdges(START, routeToSubgraph, ["inner"])
    .addEdge("inner", END)
    .compile({ checkpointer });
}
