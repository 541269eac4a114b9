import {
  AIMessage,
  type AIMessageChunk,
  type BaseMessage,
  BaseMessageChunk,
  type BaseMessageLike,
  ChatMessage,
  coerceMessageLikeToMessage,
  FunctionMessage,
  HumanMessage,
  RemoveMessage,
  SystemMessage,
  type ToolCall,
  ToolMessage,
} from "@langchain/core/messages";
import {
  createMessageId,
  createMessageReducer,
  createMessagesAnnotation,
  createMessagesValue,
} from "../agent/message-state.ts";
import { buildMessage, type MessageClass } from "./message-codecs.ts";

/** A write to `messages`: one message or an array, as class instances, strings or plain objects. */
export type Messages = BaseMessageLike | readonly BaseMessageLike[];

function isNormalized(value: unknown): boolean {
  const message = value as Partial<BaseMessageChunk> | null | undefined;
  // Of the message classes, only chunks and SystemMessage have `concat`.
  return (
    typeof message?.id === "string" &&
    message.getType !== undefined &&
    (message.concat === undefined || !BaseMessageChunk.isInstance(message))
  );
}

/** A streamed reply is stored as a complete message, so that the state is the same as for `invoke`. */
function toMessage(value: unknown, newId?: string): BaseMessage | undefined {
  let message: BaseMessage;
  try {
    message = coerceMessageLikeToMessage(value as BaseMessageLike);
  } catch {
    // LangChain's error contains the value, which may be private.
    return undefined;
  }
  const id = message.id ?? newId ?? createMessageId();
  const completeMessage = BaseMessageChunk.isInstance(message) && chunkToMessage(message, id);
  if (completeMessage) return completeMessage;
  // The id is set on a copy, so that the caller can write the same message object repeatedly.
  const messageWithId: BaseMessage =
    message === value
      ? Object.assign(Object.create(Object.getPrototypeOf(message)), message)
      : message;
  messageWithId.id = id;
  messageWithId.lc_kwargs = Object.assign({}, message.lc_kwargs, { id });
  return messageWithId;
}

/**
 * Appends messages. A message with an existing id replaces that message, and a `RemoveMessage`
 * removes it. Strings and `{ role, content }` objects are converted, and each message gets an id.
 */
export const messagesStateReducer: (current: Messages, update: Messages) => BaseMessage[] =
  createMessageReducer<BaseMessage, Messages>({
    isNormalized,
    toMessage,
    createRemoval: (id) => new RemoveMessage({ id }),
    isRemoval: ({ type }) => type === "remove",
  });

/** A `StateSchema` field that holds a conversation. */
export const MessagesValue = createMessagesValue<BaseMessage, Messages>(messagesStateReducer);

/** A state with one key, `messages`. Spread its `spec` into an `Annotation.Root` to add more. */
export const MessagesAnnotation = createMessagesAnnotation<BaseMessage, Messages>(
  messagesStateReducer,
);

const MESSAGE_CLASSES_BY_TYPE: Record<string, MessageClass> = {
  ai: AIMessage,
  function: FunctionMessage,
  generic: ChatMessage,
  human: HumanMessage,
  system: SystemMessage,
  tool: ToolMessage,
};

/** Returns the non-chunk equivalent of `chunk`, or `undefined` if its type has no such class. */
function chunkToMessage(chunk: BaseMessageChunk, id: string): BaseMessage | undefined {
  const Class = MESSAGE_CLASSES_BY_TYPE[chunk.type];
  const calls = Class === AIMessage ? partitionToolCalls(chunk as AIMessageChunk) : undefined;
  return Class && buildMessage(Class, { ...chunk, ...calls, id, tool_call_chunks: undefined });
}

/**
 * Moves truncated calls to `invalid_tool_calls`, as in an unstreamed reply. LangChain completes the
 * partial JSON in a chunk, so a call truncated at `{"path":"/tmp` would otherwise run with that path.
 */
function partitionToolCalls(
  chunk: AIMessageChunk,
): Pick<AIMessage, "tool_calls" | "invalid_tool_calls"> {
  const tool_calls: ToolCall[] = [];
  const invalid_tool_calls = [...(chunk.invalid_tool_calls ?? [])];
  for (const call of chunk.tool_calls ?? []) {
    const args = getRawArguments(chunk, call);
    // A free-text tool receives its raw arguments as `input`.
    if (args.trim() === "" || args === call.args.input || isJson(args)) tool_calls.push(call);
    else invalid_tool_calls.push({ ...call, type: "invalid_tool_call", args, error: "Cut off." });
  }
  return { tool_calls, invalid_tool_calls };
}

function getRawArguments(chunk: AIMessageChunk, call: ToolCall): string {
  const parts = chunk.tool_call_chunks?.filter(({ id }) => id === call.id) ?? [];
  // Parts with different indexes are separate calls that share an id, so only one index is joined.
  const index = parts.at(-1)?.index;
  return parts.map((part) => (part.index === index ? (part.args ?? "") : "")).join("");
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
