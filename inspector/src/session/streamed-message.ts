/** Accumulates the chunks of the `messages` stream, from LangChain or the AI SDK. */

import type { PlainObject } from "../../../src/core/values/plain-object.ts";
import {
  type ChatMessage,
  filterJsonObjects,
  normalizeChatMessage,
  toDisplayText,
} from "../../../src/protocol/chat-message.ts";

/** A message that is being streamed. The `args` of a tool call may be incomplete JSON text. */
export interface StreamedMessage extends ChatMessage {
  readonly node: string | undefined;
  /** The checkpoint that its step started from. Every later one contains the final message. */
  readonly checkpointId: string | undefined;
}

const EMPTY_MESSAGE: ChatMessage = {
  id: undefined,
  role: "assistant",
  text: "",
  reasoning: "",
  toolCalls: [],
};

/** Returns the entry of `messages` that `chunk` updates, or undefined if it has no content. */
export function applyChunk(
  messages: ReadonlyMap<string, ChatMessage>,
  chunk: PlainObject,
): [key: string, message: ChatMessage] | undefined {
  if ("content" in chunk) {
    const key = `${chunk.id}`;
    return [key, applyLangChainChunk(messages.get(key) ?? EMPTY_MESSAGE, chunk)];
  }
  // The AI SDK streams each part separately, and a tool result shares the id of its call.
  const key = `${chunk.type}`.startsWith("tool-output")
    ? `${chunk.toolCallId} result`
    : `${chunk.id ?? chunk.toolCallId}`;
  const message = messages.get(key) ?? EMPTY_MESSAGE;
  const update = getAiSdkUpdate(message, chunk, messages.get(`${chunk.toolCallId}`));
  return update && [key, { ...message, ...update }];
}

function applyLangChainChunk(message: ChatMessage, chunk: PlainObject): ChatMessage {
  const delta = normalizeChatMessage(chunk);
  if (!("tool_call_chunks" in chunk)) return delta;
  // The array can be sparse: Anthropic's indexes also count the message's other content blocks.
  const toolCalls = message.toolCalls.slice();
  for (const { index, name, args } of filterJsonObjects(chunk.tool_call_chunks)) {
    const callIndex = typeof index === "number" ? index : toolCalls.length;
    const toolCall = toolCalls[callIndex];
    toolCalls[callIndex] = {
      name: toolCall?.name || toDisplayText(name ?? ""),
      args: toDisplayText(toolCall?.args) + toDisplayText(args ?? ""),
    };
  }
  const reasoning = message.reasoning + delta.reasoning;
  return { ...delta, text: message.text + delta.text, reasoning, toolCalls };
}

function getAiSdkUpdate(
  message: ChatMessage,
  chunk: PlainObject,
  toolCallMessage: ChatMessage | undefined,
): Partial<ChatMessage> | undefined {
  const toolCall = toolCallMessage?.toolCalls[0];
  switch (chunk.type) {
    case "text-delta":
      return { text: message.text + chunk.delta };
    case "reasoning-delta":
      return { reasoning: message.reasoning + chunk.delta };
    case "tool-input-start":
    case "tool-input-available":
      return { toolCalls: [{ name: toDisplayText(chunk.toolName), args: chunk.input }] };
    case "tool-input-delta": {
      const args = toDisplayText(toolCall?.args) + chunk.inputTextDelta;
      return toolCall && { toolCalls: [{ ...toolCall, args }] };
    }
    case "tool-output-available":
    case "tool-output-error": {
      const text = toDisplayText(chunk.output ?? chunk.errorText);
      return { role: "tool", toolName: toolCall?.name, text };
    }
    default:
      return undefined;
  }
}
