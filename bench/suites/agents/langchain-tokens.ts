import assert from "node:assert/strict";
import { measureTime } from "../../harness/measure.ts";
import type { Measurement } from "../../harness/suite.ts";
import { InstantModel, type LibraryName, loadLibrary } from "./langchain.ts";

const TOKENS = Array.from({ length: 500 }, (_, index) => `word${index} `);

/** Times one token of a long reply, from the model to the consumer, including LangChain's time. */
export async function timeToken(
  side: LibraryName,
  via: "messages" | "events",
): Promise<Measurement> {
  const { StateGraph, MessagesAnnotation, START, END } = await loadLibrary(side);
  const model = new InstantModel(TOKENS);
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addEdge(START, "model")
    .addEdge("model", END)
    .compile();
  const input = { messages: "Talk" };
  const readers = {
    async messages() {
      let text = "";
      for await (const [chunk] of await graph.stream(input, { streamMode: "messages" })) {
        text += chunk.content;
      }
      return text;
    },
    async events() {
      let text = "";
      for await (const { event, data } of graph.streamEvents(input, { version: "v2" })) {
        if (event === "on_chat_model_stream") text += data.chunk.content;
      }
      return text;
    },
  };
  return measureTime({
    run: readers[via],
    check: (text) => assert.equal(text, TOKENS.join("")),
    units: TOKENS.length,
  });
}
