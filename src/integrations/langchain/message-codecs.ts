/** Type codecs with which the engine copies, compares and saves LangChain messages and documents. */

import { Document, type DocumentInput } from "@langchain/core/documents";
import {
  AIMessage,
  AIMessageChunk,
  BaseMessage,
  ChatMessage,
  ChatMessageChunk,
  FunctionMessage,
  FunctionMessageChunk,
  HumanMessage,
  HumanMessageChunk,
  RemoveMessage,
  SystemMessage,
  SystemMessageChunk,
  ToolMessage,
  ToolMessageChunk,
} from "@langchain/core/messages";
import { registerTypeCodec } from "../../core/values/codec-registry.ts";
import { isObject, omitUndefined } from "../../core/values/plain-object.ts";
import type { TypeCodec } from "../../core/values/type-codec.ts";

type Fields = Record<string, unknown>;
export type MessageClass = new (fields: never) => BaseMessage;

const identity = <Part>(part: Part): Part => part;

/** Whether `key` must be copied: the constructor does not set it from `content` and `id` alone. */
function isNonDefaultField(key: string, value: unknown): boolean {
  switch (key) {
    case "lc_serializable":
    case "lc_kwargs":
    case "lc_namespace":
    case "lc_direct_tool_output":
    case "type":
    case "content":
    case "id":
      return false;
    case "additional_kwargs":
    case "response_metadata":
      for (const name in value as Fields) if ((value as Fields)[name] !== undefined) return true;
      return false;
    case "tool_calls":
    case "invalid_tool_calls":
    case "tool_call_chunks":
      return Array.isArray(value) && value.length > 0;
    default:
      return value !== undefined;
  }
}

/**
 * Creates a `Class` instance with the fields of `source`, a message or stored data. The constructor
 * gets only `content` and `id`: given more, AIMessage's rewrites the content and may log a warning.
 */
export function buildMessage(
  Class: MessageClass,
  source: object,
  copyPart: <Part>(part: Part) => Part = identity,
): BaseMessage {
  const { content, id } = source as Fields;
  const message = new Class({
    content: isObject(content) ? copyPart(content) : content,
    id,
  } as never);
  for (const key in source) {
    const value = (source as Fields)[key];
    if (!isNonDefaultField(key, value)) continue;
    // OpenAI's client sets `function_call: undefined`, which LangChain would print in prompts.
    const copy = copyPart(key === "additional_kwargs" ? omitUndefined(value as Fields) : value);
    (message as unknown as Fields)[key] = copy;
    // `toJSON` writes only the keys of `lc_kwargs`.
    message.lc_kwargs[key] = copy;
  }
  return message;
}

function toData(message: BaseMessage): Fields {
  const data: Fields = { content: message.content };
  if (message.id !== undefined) data.id = message.id;
  for (const [key, value] of Object.entries(message))
    if (isNonDefaultField(key, value)) data[key] = value;
  return data;
}

/** Whether each non-default field of `a` has an equal value in `b`. */
function hasEqualFields(
  a: object,
  b: object,
  isEqual: (a: unknown, b: unknown) => boolean,
): boolean {
  for (const key in a) {
    const value = (a as Fields)[key];
    if (isNonDefaultField(key, value) && !isEqual(value, (b as Fields)[key])) return false;
  }
  return true;
}

function createMessageCodec(name: string, Class: MessageClass): TypeCodec<BaseMessage, Fields> {
  return {
    name,
    prototype: Class.prototype,
    // Recognizes the class in a second copy of @langchain/core, such as its CommonJS build.
    matches: (value) => value.constructor?.name === name && BaseMessage.isInstance(value),
    hasMutableChildren: true,
    toData,
    fromData: (data) => buildMessage(Class, data),
    copy: (message, copyPart) => buildMessage(Class, message, copyPart),
    equals: (a, b, isEqual) =>
      a.id === b.id &&
      isEqual(a.content, b.content) &&
      hasEqualFields(a, b, isEqual) &&
      hasEqualFields(b, a, isEqual),
  };
}

const MESSAGE_CLASSES: Record<string, MessageClass> = {
  AIMessage,
  AIMessageChunk,
  ChatMessage,
  ChatMessageChunk,
  FunctionMessage,
  FunctionMessageChunk,
  HumanMessage,
  HumanMessageChunk,
  RemoveMessage,
  SystemMessage,
  SystemMessageChunk,
  ToolMessage,
  ToolMessageChunk,
};

export function registerLangChainCodecs(): void {
  for (const [name, Class] of Object.entries(MESSAGE_CLASSES))
    registerTypeCodec(createMessageCodec(name, Class));
  registerTypeCodec<Document, DocumentInput>({
    name: "Document",
    prototype: Document.prototype,
    matches: (value) => value.constructor?.name === "Document" && "pageContent" in value,
    hasMutableChildren: true,
    toData: (document) => ({ ...document }),
    fromData: (data) => Object.assign(new Document(data), data),
  });
}
