import type { NodeConfig } from "../../runtime/run-options.ts";

/** A model's request to run a tool. */
export interface ToolCall {
  readonly id: string;
  readonly name: string;
  // biome-ignore lint/suspicious/noExplicitAny: each tool has its own argument type.
  readonly args: any;
  /** Set if the call is malformed or truncated. The model gets this text, and the tool does not run. */
  readonly parseError?: string | undefined;
}

export type ToolCallOutcome = "succeeded" | "failed" | "rejected";

/** Reads and creates one library's messages, so that the agent loop is independent of the library. */
export interface MessageAdapter<Message> {
  /** Returns the tool calls of an assistant message, or `undefined` for any other message. */
  getToolCalls(message: Message): readonly ToolCall[] | undefined;
  /** Returns the call ids of a tool message's results, or `undefined` for any other message. */
  getResultCallIds(message: Message): readonly string[] | undefined;
  /** Creates the tool message for a `call` whose tool did not produce one. */
  createToolResult(call: ToolCall, outcome: ToolCallOutcome, text: string): Message;
  /** Streams such a message immediately, because a sibling call may pause the node before it returns. */
  streamToolResult?(message: Message, config: NodeConfig): void;
  /** Returns a copy of the tool message `message` with `note` before its result. */
  prependNote(message: Message, note: string): Message;
  /** Returns a repaired copy of an assistant message that providers would reject, else `undefined`. */
  normalizeMessage?(message: Message): Message | undefined;
}

/** An assistant message and the progress of its tool calls. */
export interface ModelTurn<Message> {
  readonly message: Message;
  readonly calls: readonly ToolCall[];
  /** The call ids that have a result. Only later messages count, because some providers reuse ids. */
  readonly completedCallIds: ReadonlySet<string>;
}

export function findLastModelTurn<Message>(
  adapter: MessageAdapter<Message>,
  messages: readonly Message[],
): ModelTurn<Message> | undefined {
  const completedCallIds = new Set<string>();
  for (let index = messages.length - 1; index >= 0; index--) {
    const message = messages[index] as Message;
    const calls = adapter.getToolCalls(message);
    if (calls) return { message, calls, completedCallIds };
    for (const id of adapter.getResultCallIds(message) ?? []) completedCallIds.add(id);
  }
  return undefined;
}

/** Whether the last of `messages`, ignoring tool messages, is an assistant message with tool calls. */
export function endsWithToolCalls<Message>(
  adapter: MessageAdapter<Message>,
  messages: readonly Message[],
): boolean {
  const lastMessage = messages.findLast((message) => !adapter.getResultCallIds(message));
  return lastMessage !== undefined && (adapter.getToolCalls(lastMessage)?.length ?? 0) > 0;
}
