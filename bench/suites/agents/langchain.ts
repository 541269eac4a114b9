import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import {
  AIMessage,
  AIMessageChunk,
  type BaseMessage,
  type ToolCall,
} from "@langchain/core/messages";
import { ChatGenerationChunk } from "@langchain/core/outputs";

export type LibraryName = "edgewise" | "peer";
type Library = typeof import("edgewise/langchain");

export async function loadLibrary(name: LibraryName): Promise<Library> {
  if (name === "edgewise") return import("edgewise/langchain");
  const prebuilt = await import("@langchain/langgraph/prebuilt");
  return { ...(await import("@langchain/langgraph")), ...prebuilt } as unknown as Library;
}

/** A model with no I/O that replies with fixed `tokens` and the tool calls from `getToolCalls`. */
export class InstantModel extends BaseChatModel {
  readonly #tokens: readonly string[];
  readonly #getToolCalls: (messages: BaseMessage[]) => ToolCall[];

  constructor(
    tokens: readonly string[],
    getToolCalls = (_messages: BaseMessage[]): ToolCall[] => [],
  ) {
    super({});
    this.#tokens = tokens;
    this.#getToolCalls = getToolCalls;
  }

  _llmType() {
    return "instant";
  }

  async _generate(messages: BaseMessage[]) {
    const text = this.#tokens.join("");
    const message = new AIMessage({ content: text, tool_calls: this.#getToolCalls(messages) });
    return { generations: [{ text, message }] };
  }

  override async *_streamResponseChunks(
    messages: BaseMessage[],
    _options: unknown,
    run?: CallbackManagerForLLMRun,
  ) {
    for (const [index, text] of this.#tokens.entries()) {
      const tool_calls = index === 0 ? this.#getToolCalls(messages) : [];
      const message = new AIMessageChunk({ content: text, tool_calls });
      const chunk = new ChatGenerationChunk({ text, message });
      yield chunk;
      await run?.handleLLMNewToken(text, undefined, undefined, undefined, undefined, { chunk });
    }
  }
}
