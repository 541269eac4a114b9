/** Runs in a browser, which has no async context, so each node forwards its config. */
import { AIMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph/web";

const model = new FakeListChatModel({ responses: ["ok"] });
const clock = tool(async () => "noon", { name: "clock", schema: { type: "object" } });

globalThis.run = async () => {
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }, config) => {
      const { id, content } = await model.invoke(messages, config);
      const tool_calls = [{ id: "1", name: "clock", args: {} }];
      return { messages: [new AIMessage({ id, content, tool_calls })] };
    })
    .addNode("tools", new ToolNode([clock]))
    .addEdge(START, "model")
    .addEdge("model", "tools")
    .compile({ checkpointer: new MemorySaver(), interruptBefore: ["tools"] });
  const threadConfig = { configurable: { thread_id: "tab" } };
  const tokens = [];
  const stream = await graph.stream(
    { messages: ["Time?"] },
    { ...threadConfig, streamMode: "messages" },
  );
  for await (const [{ text }] of stream) tokens.push(text);
  const { next } = await graph.getState(threadConfig);
  const { messages } = await graph.invoke(null, threadConfig);
  return { isEdgewise: "plan" in graph, result: { tokens, next, last: messages.at(-1).text } };
};
