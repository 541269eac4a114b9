// A node that mutates a message without returning it fails, so these tests pin which helpers do so.
import {
  AIMessage,
  filterMessages,
  getBufferString,
  HumanMessage,
  mapChatMessagesToStoredMessages,
  mapStoredMessagesToChatMessages,
  mergeMessageRuns,
  SystemMessage,
  ToolMessage,
  trimMessages,
} from "@langchain/core/messages";
import { ChatPromptTemplate, MessagesPlaceholder } from "@langchain/core/prompts";
import { expect, test } from "vitest";
import { buildSingleNodeGraph, getTexts, startScriptedModel, weather } from "./fixtures.ts";

const toBlocks = (...texts) => texts.map((text) => ({ type: "text", text }));
const toolCalls = ["1", "2"].map((id) => ({ id, name: "weather", args: { city: "Oslo" } }));
const conversation = [
  new SystemMessage("Be brief."),
  new SystemMessage({ content: toBlocks("Be kind.") }),
  new HumanMessage({ content: toBlocks("a", "b", "c") }),
  new HumanMessage("d\ne"),
  new AIMessage({ content: toBlocks("Looking."), tool_calls: toolCalls }),
  new ToolMessage("Sunny", "1"),
  new ToolMessage({ content: toBlocks("Sunny"), tool_call_id: "2" }),
  new HumanMessage("Thanks"),
  new AIMessage({ contentBlocks: toBlocks("Welcome") }),
  new AIMessage("Bye"),
  new HumanMessage({ content: toBlocks("f", "g", "h") }),
];

const countParts = (messages) =>
  messages.flatMap(({ content }) => (Array.isArray(content) ? content : content.split("\n")))
    .length;

const callModel = (provider, options) => async (messages) => {
  const { model } = await startScriptedModel(provider, "OK");
  return model.bindTools([weather]).invoke(messages, options);
};

const trimTo = (strategy, maxTokens) => (messages) =>
  trimMessages(messages, { strategy, maxTokens, allowPartial: true, tokenCounter: countParts });

const HELPERS = {
  mergeMessageRuns: (messages) => mergeMessageRuns(messages),
  filterMessages: (messages) => filterMessages(messages, { includeTypes: ["human"] }),
  getBufferString: (messages) => getBufferString(messages),
  contentBlocks: (messages) => messages.map(({ contentBlocks }) => contentBlocks),
  "a prompt template": (history) =>
    ChatPromptTemplate.fromMessages([new MessagesPlaceholder("history")]).invoke({ history }),
  "trimMessages within the first blocks": trimTo("first", 4),
  "trimMessages within the last blocks": trimTo("last", 2),
  "trimMessages within the last text": trimTo("last", 10),
  ChatOpenAI: callModel("openai"),
  ChatAnthropic: callModel("anthropic"),
  "ChatAnthropic with prompt caching": callModel("anthropic", {
    cache_control: { type: "ephemeral" },
  }),
};

test.each(Object.keys(HELPERS))("a strict node can pass its messages to %s", async (name) => {
  const graph = buildSingleNodeGraph(async ({ messages }) => void (await HELPERS[name](messages)));
  const { messages } = await graph.invoke({ messages: conversation });
  expect(getTexts(messages)).toEqual(getTexts(conversation));
});

test("trimMessages with strategy first mutates a partial text, so it needs a copy", async () => {
  const trim = trimTo("first", 6);
  const run = (prepare) =>
    buildSingleNodeGraph(async ({ messages }) => void (await trim(prepare(messages)))).invoke({
      messages: conversation,
    });
  await expect(run((messages) => messages)).rejects.toMatchObject({ code: "STATE_MUTATION" });
  const copyMessages = (messages) =>
    mapStoredMessagesToChatMessages(mapChatMessagesToStoredMessages(messages));
  expect(getTexts((await run(copyMessages)).messages)).toEqual(getTexts(conversation));
});
