import { AIMessage } from "@langchain/core/messages";
import { expect, test } from "vitest";
import { normalizeChatMessage, parseChatMessage } from "../../src/protocol/chat-message.ts";
import { stringifyWireJson } from "../../src/protocol/json.ts";

const toolCall = { name: "weather", args: { city: "Oslo" } };

test("a LangChain message is normalized identically as an instance and as wire JSON", () => {
  const message = new AIMessage({
    id: "m",
    content: [
      { type: "thinking", thinking: "Look it up." },
      { type: "text", text: "One moment." },
    ],
    tool_calls: [{ id: "c", ...toolCall }],
  });
  const expected = {
    id: "m",
    role: "ai",
    text: "One moment.",
    reasoning: "Look it up.",
    toolCalls: [toolCall],
  };
  expect(parseChatMessage(message)).toEqual(expected);
  expect(normalizeChatMessage(JSON.parse(stringifyWireJson(message)))).toEqual(expected);
});

test("the parts of AI SDK messages become reasoning, tool calls and tool results", () => {
  const content = [
    { type: "reasoning", text: "Look it up." },
    { type: "tool-call", toolName: "weather", input: toolCall.args },
  ];
  expect(parseChatMessage({ role: "assistant", content })).toEqual({
    role: "assistant",
    text: "",
    reasoning: "Look it up.",
    toolCalls: [toolCall],
  });
  const output = { type: "json", value: { celsius: 21 } };
  const resultPart = { type: "tool-result", toolName: "weather", output };
  expect(parseChatMessage({ role: "tool", content: [resultPart] })).toMatchObject({
    text: '{"celsius":21}',
    toolName: "weather",
  });
});

test("a media part becomes a placeholder without its URL", () => {
  const content = ["See ", { type: "image_url", image_url: { url: "https://shop.test/a.png" } }];
  expect(parseChatMessage({ role: "user", content }).text).toBe("See [image_url]");
});

test.each([null, "text", { role: "admin" }, { type: "note", content: "a" }])(
  "%j is not a chat message",
  (value) => {
    expect(parseChatMessage(value)).toBeUndefined();
  },
);
