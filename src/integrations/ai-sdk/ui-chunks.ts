/** The `messages` stream of an AI SDK graph carries the UI message chunks that `useChat` reads. */
import type { ToolResultPart, UIMessageChunk } from "ai";
import type { InvocationView } from "../../runtime/hooks.ts";
import type { Message } from "./message-state.ts";

/** Returns a function that emits to the `messages` stream, unless `invocation` is tagged `nostream`. */
export function createChunkEmitter(invocation: InvocationView): (chunk: UIMessageChunk) => void {
  const { tags, metadata } = invocation.config;
  if (tags.includes("nostream")) return () => {};
  const chunkMetadata = { tags, ...metadata };
  return (chunk) => invocation.emit("messages", [chunk, chunkMetadata]);
}

/** Emits the chunks of a complete `message`. User and system messages have none. */
export function emitMessageChunks(message: Message, invocation: InvocationView): void {
  toChunks(message).forEach(createChunkEmitter(invocation));
}

function toChunks(message: Message): UIMessageChunk[] {
  if (message.role === "tool") {
    return message.content.filter((part) => part.type === "tool-result").map(toResultChunk);
  }
  if (message.role !== "assistant") return [];
  const { content } = message;
  const parts = typeof content === "string" ? [{ type: "text" as const, text: content }] : content;
  const chunks = parts.flatMap((part, index): UIMessageChunk[] => {
    if (part.type === "tool-call") {
      const { toolCallId, toolName, input } = part;
      return [{ type: "tool-input-available", toolCallId, toolName, input }];
    }
    if (part.type !== "text" && part.type !== "reasoning") return [];
    const id = `${message.id}:${index}`;
    return [
      { type: `${part.type}-start`, id },
      { type: `${part.type}-delta`, id, delta: part.text },
      { type: `${part.type}-end`, id },
    ];
  });
  return [{ type: "start-step" }, ...chunks, { type: "finish-step" }];
}

function toResultChunk({ toolCallId, output }: ToolResultPart): UIMessageChunk {
  switch (output.type) {
    case "execution-denied":
      return { type: "tool-output-denied", toolCallId };
    case "error-text":
      return { type: "tool-output-error", toolCallId, errorText: output.value };
    case "error-json":
      return { type: "tool-output-error", toolCallId, errorText: JSON.stringify(output.value) };
    default:
      return createOutputChunk(toolCallId, output.value);
  }
}

/** An undefined `output` becomes `null`: JSON would omit the key, which the client requires. */
export function createOutputChunk(
  toolCallId: string,
  output: unknown,
): Extract<UIMessageChunk, { type: "tool-output-available" }> {
  return { type: "tool-output-available", toolCallId, output: output ?? null };
}
