/** Converts the messages that `useChat` posts, which are untrusted, into a graph's input. */
import { convertToModelMessages, isToolUIPart, safeValidateUIMessages, type UIMessage } from "ai";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { Command } from "../../core/plan/command.ts";
import type { Interrupt } from "../../runtime/state-snapshot.ts";
import { type ApprovalDecision, isApprovalRequest } from "../agent/approval.ts";
import { type Message, type Messages, removeMessage } from "./message-state.ts";
import type { ClientToolRequest } from "./tool-node.ts";

/** The fields of a thread's state snapshot that determine its next input. */
export interface ChatSnapshot {
  readonly values: { readonly messages?: readonly Message[] };
  readonly interrupts: readonly Interrupt[];
}

export type ChatInput = { messages: Messages } | Command;

export async function parseUIMessages(postedMessages: unknown): Promise<UIMessage[]> {
  const result = await safeValidateUIMessages({ messages: postedMessages });
  if (!result.success) {
    throw createInvalidChatError(
      "`messages` is not an array of AI SDK UI messages. Pass the `messages` that useChat posts.",
    );
  }
  if (result.data.some(({ role }) => role === "system")) {
    throw createInvalidChatError(
      "`messages` must not contain a system message. Set systemPrompt on the server.",
    );
  }
  return result.data;
}

/** Without a thread, the client has the only copy of the conversation, so all of it is the input. */
export async function toStatelessInput(messages: UIMessage[]): Promise<ChatInput> {
  return { messages: await convertToModelMessages(messages, { ignoreIncompleteToolCalls: true }) };
}

/** With a thread, only the last of `messages` is used: as a user turn, or for its resume values. */
export async function toThreadInput(
  messages: UIMessage[],
  snapshot: ChatSnapshot,
): Promise<ChatInput> {
  const lastMessage = messages.at(-1) as UIMessage;
  if (lastMessage.role !== "user") {
    return new Command({ resume: extractResumeValues(lastMessage, snapshot.interrupts) });
  }
  // An id that the thread already has means an edit or a regeneration, which drops later messages.
  const history = snapshot.values.messages ?? [];
  const existingIndex = history.findIndex(({ id }) => id === lastMessage.id);
  if (existingIndex !== -1 && history[existingIndex]?.role !== "user") {
    throw createInvalidChatError(
      "The last message has the id of a saved message that is not a user message. Use a new id.",
    );
  }
  const staleMessages = existingIndex === -1 ? [] : history.slice(existingIndex + 1);
  const userMessages = await convertToModelMessages([lastMessage]);
  return {
    messages: [
      ...staleMessages.map(({ id }) => removeMessage(id)),
      ...userMessages.map((message) => ({ ...message, id: lastMessage.id })),
    ],
  };
}

/** Returns, by interrupt id, the approval decisions and client tool outputs in a UI message. */
function extractResumeValues(
  { parts }: UIMessage,
  pendingInterrupts: readonly Interrupt[],
): Record<string, unknown> {
  const partsByCallId = new Map(parts.filter(isToolUIPart).map((part) => [part.toolCallId, part]));
  const entries = pendingInterrupts.flatMap(({ id, value }): [string, unknown][] => {
    const part = partsByCallId.get(value?.tool_call_id);
    if (isApprovalRequest(value)) {
      if (part?.state !== "approval-responded" || part.approval.id !== id) return [];
      const { approved, reason } = part.approval;
      const decision: ApprovalDecision = approved
        ? { type: "accept" }
        : { type: "reject", message: reason };
      return [[id, decision]];
    }
    if ((value as ClientToolRequest | undefined)?.type !== "client_tool") return [];
    if (part?.state === "output-available") return [[id, { output: part.output }]];
    return part?.state === "output-error" ? [[id, { error: part.errorText }]] : [];
  });
  if (entries.length > 0) return Object.fromEntries(entries);
  throw createInvalidChatError(
    "The last message is not a user message, and does not respond to any pending interrupt.",
  );
}

function createInvalidChatError(message: string): GraphValueError {
  return new GraphValueError("INVALID_CHAT", message);
}
