import type { LanguageModelLike } from "@langchain/core/language_models/base";
import { AIMessage, type BaseMessage, type ContentBlock } from "@langchain/core/messages";
import { RunnableLambda, RunnableSequence } from "@langchain/core/runnables";
import { GraphValueError } from "../../core/errors/graph-errors.ts";

/** `"inline"` writes an agent's name into the text of its messages, which every provider accepts. */
export type AgentNameMode = "inline";

type MessageContent = string | ContentBlock[];

const NAME_TAG = /<name>(.*?)<\/name>/s;
const CONTENT_TAG = /<content>(.*)<\/content>/s;

/** Adds each author's name to the input of `model` as a tag, and removes such tags from its reply. */
export function withAgentName(model: LanguageModelLike, mode: AgentNameMode): LanguageModelLike {
  if (mode !== "inline") {
    throw new GraphValueError("UNSUPPORTED_OPTION", 'The only mode for agent names is "inline".');
  }
  return RunnableSequence.from([
    RunnableLambda.from((messages: BaseMessage[]) => messages.map(addNameTag)),
    model,
    RunnableLambda.from(removeNameTag),
  ]) as LanguageModelLike;
}

function addNameTag(message: BaseMessage): BaseMessage {
  if (!AIMessage.isInstance(message) || !message.name) return message;
  const { content, name } = message;
  const hasText = typeof content === "string" || content.some(isTextBlock);
  const taggedContent = mapText(
    hasText ? content : [{ type: "text", text: "" }, ...content],
    (text) => `<name>${name}</name><content>${text}</content>`,
  );
  return copyMessage(message, taggedContent, undefined);
}

function removeNameTag(message: BaseMessage | string): BaseMessage | string {
  if (!AIMessage.isInstance(message)) return message;
  let name: string | undefined;
  const content = mapText(message.content, (text) => {
    const nameMatch = NAME_TAG.exec(text);
    const contentMatch = CONTENT_TAG.exec(text);
    if (!nameMatch || !contentMatch) return text;
    name = nameMatch[1];
    return contentMatch[1] as string;
  });
  if (name === undefined) return message;
  if (typeof content === "string") return copyMessage(message, content, name);
  const nonEmptyBlocks = content.filter((block) => !isTextBlock(block) || block.text);
  return copyMessage(message, nonEmptyBlocks, name);
}

function copyMessage(message: AIMessage, content: MessageContent, name?: string): AIMessage {
  const { id, tool_calls, invalid_tool_calls } = message;
  const { usage_metadata, additional_kwargs, response_metadata } = message;
  const metadata = { usage_metadata, additional_kwargs, response_metadata };
  return new AIMessage({ id, tool_calls, invalid_tool_calls, ...metadata, content, name });
}

function isTextBlock(block: ContentBlock): block is ContentBlock.Text {
  return block.type === "text";
}

function mapText(content: MessageContent, transform: (text: string) => string): MessageContent {
  if (typeof content === "string") return transform(content);
  return content.map((block) =>
    isTextBlock(block) ? { ...block, text: transform(block.text) } : block,
  );
}
