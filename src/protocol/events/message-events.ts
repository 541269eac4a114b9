import type { StreamMode } from "../../runtime/run-options.ts";
import { filterJsonObjects, toLangChainType } from "../chat-message.ts";
import type { JsonObject } from "../json.ts";

/** The internal stream mode in which a model integration emits a message once it is complete. */
export const MESSAGE_END = "message-end" as StreamMode;

/** The fields of a message or message chunk that the protocol reads, from any model library. */
export interface MessageLike {
  readonly id?: string | undefined;
  readonly type?: string;
  readonly role?: string;
  readonly content?: unknown;
  /** LangChain's translation of provider-specific content into standard blocks. */
  readonly contentBlocks?: unknown;
  readonly tool_calls?: readonly JsonObject[];
  readonly tool_call_chunks?: readonly JsonObject[];
  readonly tool_call_id?: string;
  readonly usage_metadata?: JsonObject;
  readonly response_metadata?: JsonObject;
}

interface ContentBlock {
  readonly index: number;
  readonly content: JsonObject;
}

/** For each block type that is streamed incrementally: its text field, and the type of its deltas. */
const DELTA_FORMATS: Readonly<Record<string, { field: string; deltaType: string }>> = {
  text: { field: "text", deltaType: "text-delta" },
  reasoning: { field: "reasoning", deltaType: "reasoning-delta" },
  tool_call_chunk: { field: "args", deltaType: "tool-call-delta" },
};

/** Converts the chunks of one message to the protocol's start, content block and finish events. */
export class MessageEventEncoder {
  readonly #emit: (data: JsonObject) => void;
  readonly #blocks = new Map<string, ContentBlock>();
  #openBlock: ContentBlock | undefined;
  #usage: Record<string, number> | undefined;

  constructor(firstChunk: MessageLike, emit: (data: JsonObject) => void) {
    this.#emit = emit;
    const { id, type, role, tool_call_id } = firstChunk;
    emit({ event: "message-start", role: toLangChainType(type ?? role ?? "ai"), id, tool_call_id });
  }

  addChunk(chunk: MessageLike): void {
    for (const part of getContentParts(chunk)) this.#addPart(part);
    for (const [name, tokenCount] of Object.entries(chunk.usage_metadata ?? {})) {
      if (typeof tokenCount !== "number") continue;
      this.#usage ??= {};
      this.#usage[name] = (this.#usage[name] ?? 0) + tokenCount;
    }
  }

  finish(responseMetadata?: JsonObject): void {
    this.#finishBlock();
    this.#emit({ event: "message-finish", usage: this.#usage, responseMetadata });
  }

  /** Without an error event, clients would treat the partial message as complete. */
  fail(message: string): void {
    this.#emit({ event: "error", message });
  }

  #addPart(part: JsonObject): void {
    const format = DELTA_FORMATS[part.type as string];
    const deltaText = format ? (part[format.field] ?? "") : "";
    if (part.type === "text" && deltaText === "") return;
    const key = format ? `${part.type}:${part.index ?? ""}` : String(this.#blocks.size);
    const block = this.#blocks.get(key);
    if (block !== this.#openBlock) this.#finishBlock();
    this.#openBlock =
      block ?? this.#startBlock(key, format ? { ...part, [format.field]: "" } : part);
    if (!format || deltaText === "") return;
    const { index, content } = this.#openBlock;
    content[format.field] = `${content[format.field]}${deltaText}`;
    const delta = { type: format.deltaType, [format.field]: deltaText };
    this.#emit({ event: "content-block-delta", index, delta });
  }

  #startBlock(key: string, content: JsonObject): ContentBlock {
    const block = { index: this.#blocks.size, content };
    this.#blocks.set(key, block);
    this.#emit({ event: "content-block-start", index: block.index, content: { ...content } });
    return block;
  }

  #finishBlock(): void {
    if (!this.#openBlock) return;
    const { index, content } = this.#openBlock;
    const finalContent =
      content.type === "tool_call_chunk" ? parseToolCall(content) : { ...content };
    this.#emit({ event: "content-block-finish", index, content: finalContent });
    this.#openBlock = undefined;
  }
}

function getContentParts(message: MessageLike): JsonObject[] {
  const { content, tool_call_chunks: callChunks, tool_calls: calls = [] } = message;
  const blocks =
    typeof content === "string"
      ? [{ type: "text", text: content }]
      : (message.contentBlocks ?? content);
  // Tool calls are read from their own fields, which have the same format for every provider.
  const parts = filterJsonObjects(blocks).filter(
    ({ type }) => !/^(tool_call|tool_use|input_json_delta)/.test(String(type)),
  );
  return callChunks?.length
    ? [...parts, ...callChunks.map((chunk) => ({ ...chunk, type: "tool_call_chunk" }))]
    : [...parts, ...calls.map((call) => ({ ...call, type: "tool_call" }))];
}

function parseToolCall({ id, name, args }: JsonObject): JsonObject {
  try {
    return { type: "tool_call", id, name, args: JSON.parse((args as string) || "{}") };
  } catch {
    return { type: "invalid_tool_call", id, name, args, error: "The arguments are not JSON." };
  }
}
