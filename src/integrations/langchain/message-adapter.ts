import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { MessageAdapter, ToolCall } from "../agent/conversation.ts";
import { buildMessage } from "./message-codecs.ts";

const MALFORMED_CALL_ERROR =
  "The arguments are not valid JSON, or were cut off. Call the tool again.";
const TRUNCATED_CALL_ERROR =
  "The call was cut off at the token limit, so it did not run. Call the tool again with less.";

function isTruncated({ response_metadata: metadata }: AIMessage): boolean {
  const finishReason = metadata.normalized_finish_reason ?? metadata.finish_reason;
  return finishReason === "length" || metadata.stop_reason === "max_tokens";
}

function parseToolCalls(message: AIMessage): ToolCall[] {
  const { tool_calls: validCalls = [], invalid_tool_calls: invalidCalls = [] } = message;
  // Some providers report a truncated call as valid, with the arguments that they had generated.
  const truncatedCall = invalidCalls.length === 0 && isTruncated(message) && validCalls.at(-1);
  const calls: ToolCall[] = [];
  for (const call of validCalls) {
    const { id = "", name, args } = call;
    const parseError = call === truncatedCall ? TRUNCATED_CALL_ERROR : undefined;
    calls.push({ id, name, args, parseError });
  }
  for (const { id = "", name = "" } of invalidCalls) {
    calls.push({ id, name, args: {}, parseError: MALFORMED_CALL_ERROR });
  }
  return calls;
}

export const messageAdapter: MessageAdapter<BaseMessage> = {
  getToolCalls: (message) =>
    message.type === "ai" ? parseToolCalls(message as AIMessage) : undefined,

  getResultCallIds: (message) =>
    message.type === "tool" ? [(message as ToolMessage).tool_call_id] : undefined,

  createToolResult({ id, name }, outcome, content) {
    const status = outcome === "succeeded" ? "success" : "error";
    return new ToolMessage({ tool_call_id: id, name, content, status });
  },

  prependNote(message, text) {
    const { content } = message;
    const newContent =
      typeof content === "string" ? `${text}\n${content}` : [{ type: "text", text }, ...content];
    return buildMessage(ToolMessage, { ...message, content: newContent });
  },

  // Clients omit invalid calls from a request, and the provider then rejects their results.
  normalizeMessage(message) {
    if (!(message as AIMessage).invalid_tool_calls?.length) return undefined;
    const tool_calls = parseToolCalls(message as AIMessage).map(({ id, name, args }) => ({
      type: "tool_call",
      id,
      name,
      args,
    }));
    return buildMessage(AIMessage, { ...message, tool_calls, invalid_tool_calls: [] });
  },
};
