import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import {
  AIMessage,
  type BaseMessage,
  type BaseMessageLike,
  HumanMessage,
  RemoveMessage,
  SystemMessage,
  ToolMessage,
  trimMessages,
} from "@langchain/core/messages";
import { ChatPromptTemplate } from "@langchain/core/prompts";
import type { Runnable } from "@langchain/core/runnables";
import { tool } from "@langchain/core/tools";
import {
  Annotation,
  addMessages,
  Command,
  END,
  type GraphNode,
  MessagesAnnotation,
  MessagesValue,
  MessagesZodMeta,
  MessagesZodState,
  messagesStateReducer,
  REMOVE_ALL_MESSAGES,
  START,
  StateGraph,
  StateSchema,
} from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { registry, withLangGraph } from "@langchain/langgraph/zod";
import * as z from "zod";

declare const llm: BaseChatModel;
const weather = tool(({ city }) => `Sunny in ${city}`, {
  name: "weather",
  description: "The weather in a city.",
  schema: z.object({ city: z.string() }),
});

async function callModel(state: typeof MessagesAnnotation.State) {
  return { messages: [await llm.invoke([new SystemMessage("Be brief."), ...state.messages])] };
}
function shouldContinue({ messages }: typeof MessagesAnnotation.State) {
  return (messages.at(-1) as AIMessage).tool_calls?.length ? "tools" : "__end__";
}
const agent = new StateGraph(MessagesAnnotation)
  .addNode("agent", callModel)
  .addNode("tools", new ToolNode([weather]))
  .addEdge(START, "agent")
  .addConditionalEdges("agent", shouldContinue)
  .addConditionalEdges("agent", toolsCondition, ["tools", END])
  .addConditionalEdges("agent", toolsCondition)
  .addEdge("tools", "agent")
  .compile();

(await agent.invoke({ messages: [new HumanMessage("hi")] })).messages.at(-1)?.content;
await agent.invoke({ messages: "hi" });
await agent.invoke({ messages: [["user", "hi"]] });
const inputs = { messages: [{ role: "user", content: "hi" }] };
for await (const [token, metadata] of await agent.stream(inputs, { streamMode: "messages" })) {
  if (metadata.langgraph_node === "agent" && metadata.tags?.includes("a")) console.log(token.text);
}
for await (const { event, data } of agent.streamEvents(inputs, { version: "v2" })) {
  if (event === "on_chat_model_stream") console.log(data.chunk.content);
}

const Chat = new StateSchema({ messages: MessagesValue, summary: z.string().optional() });
const summarise: GraphNode<typeof Chat> = async (state) => {
  const retainedMessages = await trimMessages(state.messages, { maxTokens: 99, tokenCounter: llm });
  return {
    messages: [new RemoveMessage({ id: REMOVE_ALL_MESSAGES }), ...retainedMessages],
    summary: "…",
  };
};
new StateGraph(Chat)
  .addNode("summarise", summarise)
  .addNode("plain", () => ({ messages: [{ role: "ai", content: "hello" }] }))
  .addNode("single", async (state) => ({ messages: await llm.invoke(state.messages) }))
  .addNode("tools", async (state) => {
    const last = state.messages.at(-1);
    if (!last || !AIMessage.isInstance(last)) return { messages: [] };
    const results: ToolMessage[] = [];
    for (const call of last.tool_calls ?? []) results.push(await weather.invoke(call));
    return { messages: results };
  })
  .addNode("handOff", () => {
    const messages = [new ToolMessage({ content: "done", tool_call_id: "1" })];
    return new Command({ goto: "agent", update: { messages } });
  })
  .addNode("agent", agent)
  .addNode(
    "chain",
    ChatPromptTemplate.fromTemplate("{summary}")
      .pipe(llm)
      .pipe((reply) => ({ messages: [reply] })),
  )
  .addEdge(START, "summarise")
  .compile();

const Own = Annotation.Root({
  ...MessagesAnnotation.spec,
  older: Annotation<BaseMessage[]>({ reducer: messagesStateReducer, default: () => [] }),
  recordNode: Annotation<BaseMessage[], BaseMessageLike[]>({ reducer: addMessages }),
});
new StateGraph(Own)
  .addNode("agent", callModel)
  .addNode("both", () => ({ older: [new AIMessage("a")], recordNode: [["user", "hi"]] }));

const Registered = z.object({
  messages: z.array(z.custom<BaseMessage>()).register(registry, { ...MessagesZodMeta }),
  steps: withLangGraph(z.array(z.string()), {
    reducer: { fn: (all: string[], more: string[]) => all.concat(more) },
    default: () => [],
  }),
});
new StateGraph(Registered).addNode("agent", async (state) => ({
  messages: [await llm.invoke(state.messages)],
  steps: ["agent"],
}));
new StateGraph(MessagesZodState).addNode("agent", async (state) => ({
  messages: [await llm.invoke(state.messages)],
}));

export const piped: Runnable = agent.pipe((state) => state.messages.length);
