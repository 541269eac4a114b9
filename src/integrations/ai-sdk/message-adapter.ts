import type { ToolResultPart } from "ai";
import { getConfigInvocation } from "../../runtime/task/node-config.ts";
import type { MessageAdapter, ToolCall } from "../agent/conversation.ts";
import { markStreamed } from "../agent/message-stream.ts";
import { type Message, withNewId } from "./message-state.ts";
import { emitMessageChunks } from "./ui-chunks.ts";

export type ToolOutput = ToolResultPart["output"];

export function createToolMessage({ id, name }: ToolCall, output: ToolOutput): Message {
  return withNewId({
    role: "tool",
    content: [{ type: "tool-result", toolCallId: id, toolName: name, output }],
  });
}

function prependNoteToOutput(output: ToolOutput, note: string): ToolOutput {
  switch (output.type) {
    case "content":
      return { ...output, value: [{ type: "text", text: note }, ...output.value] };
    case "text":
    case "error-text":
      return { ...output, value: `${note}\n${output.value}` };
    case "json":
      return { type: "json", value: { note, result: output.value } };
    default:
      return output;
  }
}

export const messageAdapter: MessageAdapter<Message> = {
  getToolCalls({ role, content }) {
    if (role !== "assistant") return undefined;
    if (typeof content === "string") return [];
    // A provider-executed call needs no tool node: its result is in the same message.
    return content.flatMap((part) =>
      part.type === "tool-call" && !part.providerExecuted
        ? { id: part.toolCallId, name: part.toolName, args: part.input }
        : [],
    );
  },

  getResultCallIds: ({ role, content }) =>
    role === "tool"
      ? content.flatMap((part) => (part.type === "tool-result" ? part.toolCallId : []))
      : undefined,

  createToolResult: (call, outcome, text) =>
    createToolMessage(
      call,
      outcome === "rejected"
        ? { type: "execution-denied", reason: text }
        : { type: outcome === "succeeded" ? "text" : "error-text", value: text },
    ),

  streamToolResult(message, config) {
    const invocation = getConfigInvocation(config);
    if (!invocation?.isSubscribed("messages")) return;
    emitMessageChunks(message, invocation);
    markStreamed(invocation, message.id);
  },

  prependNote(message, note) {
    if (message.role !== "tool") return message;
    const content = message.content.map((part) =>
      part.type === "tool-result"
        ? { ...part, output: prependNoteToOutput(part.output, note) }
        : part,
    );
    return { ...message, content };
  },
};
