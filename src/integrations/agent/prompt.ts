import { toReadonlyView } from "../../core/values/immutable.ts";
import type { NodeConfig } from "../../runtime/run-options.ts";
import { peekStateKey } from "../../runtime/task/state-view.ts";
import type { MessageAdapter, ToolCall } from "./conversation.ts";
import type { SystemPrompt } from "./options.ts";

/** The input of one model call. */
export interface Prompt<Message, Text> {
  readonly system: Text | undefined;
  readonly messages: Message[];
}

/** Returns a function that builds a prompt from the state. Its repairs never change the state. */
export function createPromptBuilder<Message, Text, State extends { messages: Message[] }, Context>(
  adapter: MessageAdapter<Message>,
  systemPrompt: SystemPrompt<State, Text, Context> | undefined,
): (state: State, config: NodeConfig) => Promise<Prompt<Message, Text>> {
  type TextFactory = (state: State, config: NodeConfig) => Text | Promise<Text>;
  return async (state, config) => ({
    system:
      typeof systemPrompt === "function"
        ? await (systemPrompt as TextFactory)(state, config)
        : systemPrompt,
    // A private copy: a client that mutates its input must not cause a `StateMutationError`.
    messages: pairCallsWithResults(adapter, toReadonlyView(peekStateKey(state, "messages"))),
  });
}

export const MISSING_RESULT_TEXT =
  "This call has no result: it was cancelled, or was never approved. " +
  "Do not assume that it did or did not take effect.";

/**
 * Providers require each tool call to be followed directly by its result. This function:
 * - adds a result for a call that has none, after a cancelled run or an abandoned approval;
 * - drops a result whose call was trimmed;
 * - moves a message that was written during an interrupt to after the results.
 */
function pairCallsWithResults<Message>(
  adapter: MessageAdapter<Message>,
  messages: readonly Message[],
): Message[] {
  const output: Message[] = [];
  // Not a map, because some providers give several calls the same id, or no id.
  const pendingCalls: ToolCall[] = [];
  const deferredMessages: Message[] = [];
  const removePendingCall = (id: string): boolean => {
    const index = pendingCalls.findIndex((call) => call.id === id);
    return index !== -1 && pendingCalls.splice(index, 1).length > 0;
  };
  const flushTurn = (): void => {
    if (pendingCalls.length + deferredMessages.length === 0) return;
    for (const call of pendingCalls.splice(0)) {
      output.push(adapter.createToolResult(call, "failed", MISSING_RESULT_TEXT));
    }
    for (const message of deferredMessages.splice(0)) output.push(message);
  };
  for (const message of messages) {
    const resultCallIds = adapter.getResultCallIds(message);
    const calls = adapter.getToolCalls(message);
    if (resultCallIds) {
      if (resultCallIds.filter(removePendingCall).length > 0) output.push(message);
    } else if (calls) {
      flushTurn();
      pendingCalls.push(...calls);
      output.push(adapter.normalizeMessage?.(message) ?? message);
    } else deferredMessages.push(message);
  }
  flushTurn();
  return output;
}
