import {
  assistantModelMessageSchema,
  type LanguageModelUsage,
  type ModelMessage,
  systemModelMessageSchema,
  toolModelMessageSchema,
  userModelMessageSchema,
} from "ai";
import { isPlainObject } from "../../core/values/plain-object.ts";
import {
  createMessageId,
  createMessageReducer,
  createMessagesAnnotation,
  createMessagesValue,
} from "../agent/message-state.ts";

/** An AI SDK model message, with the id that it gets when it is written to the state. */
export type Message = ModelMessage & {
  id: string;
  /** On a reply from `modelNode` or an agent, the token usage of its model call. */
  usage?: LanguageModelUsage;
};

/** The result of `removeMessage`. */
export interface Removal {
  role: "remove";
  id: string;
}

type MessageLike = string | (ModelMessage & { id?: string }) | Removal;

/** A write to `messages`: one message or an array. A string becomes a user message. */
export type Messages = MessageLike | readonly MessageLike[];

const SCHEMAS_BY_ROLE = new Map<unknown, { safeParse(value: unknown): { success: boolean } }>([
  ["user", userModelMessageSchema],
  ["assistant", assistantModelMessageSchema],
  ["tool", toolModelMessageSchema],
  ["system", systemModelMessageSchema],
]);

function isModelMessage(value: unknown): value is ModelMessage & { id?: unknown } {
  if (!isPlainObject(value) || !SCHEMAS_BY_ROLE.has(value.role)) return false;
  return (
    Array.isArray(value.content) || (typeof value.content === "string" && value.role !== "tool")
  );
}

export function isMessage(value: unknown): value is Message {
  return isModelMessage(value) && typeof value.id === "string";
}

function isRemoval(value: unknown): value is Removal {
  return isPlainObject(value) && value.role === "remove" && typeof value.id === "string";
}

export function withNewId(message: ModelMessage): Message {
  return { ...message, id: createMessageId() };
}

/** Written to `messages`, the result removes message `id`, or all for `REMOVE_ALL_MESSAGES`. */
export function removeMessage(id: string): Removal {
  return { role: "remove", id };
}

/** Appends messages and gives each an id. A message with an existing id replaces that message. */
export const messagesStateReducer: (current: Messages, update: Messages) => Message[] =
  createMessageReducer<Message, Messages>({
    isNormalized: (value) => isMessage(value) || isRemoval(value),
    toMessage(value, id = createMessageId()) {
      if (typeof value === "string") return { role: "user", content: value, id };
      return isModelMessage(value) ? { ...value, id } : undefined;
    },
    isRemoval,
    createRemoval: removeMessage,
    isValid: (message) => SCHEMAS_BY_ROLE.get(message.role)?.safeParse(message).success ?? true,
  });

/** A `StateSchema` field that holds a conversation. */
export const MessagesValue = createMessagesValue<Message, Messages>(messagesStateReducer);

/** A state with one key, `messages`. Spread its `spec` into an `Annotation.Root` to add more. */
export const MessagesAnnotation = createMessagesAnnotation<Message, Messages>(messagesStateReducer);
