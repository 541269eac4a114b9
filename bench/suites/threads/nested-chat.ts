import assert from "node:assert/strict";
import { fromBytes } from "../../harness/measure.ts";
import { libraries, type Measurement } from "../../harness/suite.ts";
import { createStorage, type Shared, type SideName } from "./savers.ts";
import { createThreadConfig } from "./steps.ts";

const createText = (turn: number) => `Turn ${turn} `.padEnd(500, "lorem ipsum ");

/** Measures the file size per turn of a chat that passes its whole history to a subgraph. */
export async function measureFileSizePerTurn(
  side: SideName,
  turns: number,
  shared: Shared,
): Promise<Measurement> {
  const { StateGraph, START, END } = await libraries[side]();
  const { MessagesAnnotation } = (await (side === "edgewise"
    ? import("edgewise/langchain")
    : import("@langchain/langgraph"))) as typeof import("edgewise/langchain");
  const agent = new StateGraph(MessagesAnnotation)
    .addNode("reply", ({ messages }) => ({
      messages: [{ role: "assistant", content: createText(messages.length) }],
    }))
    .addEdge(START, "reply")
    .addEdge("reply", END)
    .compile();
  const storage = createStorage(side, "SQLite", shared);
  const { checkpointer, close } = await storage.open();
  const chat = new StateGraph(MessagesAnnotation)
    .addNode("agent", agent)
    .addEdge(START, "agent")
    .addEdge("agent", END)
    .compile({ checkpointer });
  for (let turn = 1; turn <= turns; turn++) {
    const { messages } = await chat.invoke(
      { messages: [{ role: "user", content: createText(turn) }] },
      createThreadConfig("t"),
    );
    assert.equal(messages.length, 2 * turn);
  }
  await close();
  return fromBytes(storage.getSize() / turns);
}
