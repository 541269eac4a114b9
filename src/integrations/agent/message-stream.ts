/**
 * The `messages` stream carries a model's tokens, and then each message that a node returns and
 * that was not streamed already. This module implements the latter, for any library's messages.
 */
import { isObject, isPlainObject } from "../../core/values/plain-object.ts";
import {
  type InvocationView,
  type Observer,
  observeRuns,
  type RunView,
} from "../../runtime/hooks.ts";

/** The second element of a `messages` chunk: the node's metadata, merged with the model's. */
export interface MessageMetadata {
  tags: string[];
  langgraph_node: string;
  langgraph_step: number;
  langgraph_checkpoint_ns: string;
  [key: string]: unknown;
}

/** A chunk of the `tools` stream. */
export type ToolEvent = { toolCallId: string | undefined; name: string } & (
  | { event: "on_tool_start"; input: unknown }
  | { event: "on_tool_event"; data: unknown }
  | { event: "on_tool_end"; output: unknown }
  | { event: "on_tool_error"; error: unknown }
);

/** Each integration adds the type of its `messages` chunks. If both are imported, LangChain's wins. */
// biome-ignore lint/suspicious/noEmptyInterface: declaration merging adds the members.
export interface StreamedMessages {}

type StreamedMessage = StreamedMessages extends { langchain: infer Message }
  ? Message
  : StreamedMessages[keyof StreamedMessages];

declare module "../../graph/types/chunks.ts" {
  interface StreamPayloads {
    messages: [message: StreamedMessage, metadata: MessageMetadata];
    tools: ToolEvent;
  }
}

const streamedIdsByRootRun = new WeakMap<RunView, Set<unknown>>();

function getStreamedIds(run: RunView): Set<unknown> {
  if (run.parent) return getStreamedIds(run.parent.task.run);
  return streamedIdsByRootRun.getOrInsertComputed(run, () => new Set());
}

/** Records that `messageId` was streamed, so that it is not emitted again when a node returns it. */
export function markStreamed(invocation: InvocationView, messageId: string | undefined): void {
  getStreamedIds(invocation.task.run).add(messageId);
}

/** Whether the run's config may subscribe to the `messages` or `tools` stream. */
export function mayStreamMessages({ config: { streamMode, observers } }: RunView): boolean {
  if (streamMode?.includes("messages" as never) || streamMode?.includes("tools" as never)) {
    return true;
  }
  return observers?.some((observer) => observer.isSubscribed) ?? false;
}

/** Calls `emitMessage` for each message that a node writes, unless it was streamed or was input. */
export function streamReturnedMessages<Message extends { id?: string | undefined }>(
  isMessage: (value: unknown) => value is Message,
  emitMessage: (message: Message, invocation: InvocationView) => void,
): void {
  const observer: Observer = {
    taskEnded(task, outcome) {
      const { invocation, run } = task;
      if (outcome.status !== "completed" || !invocation?.isSubscribed("messages")) return;
      const streamedIds = getStreamedIds(run);
      let inputIds: Set<unknown> | undefined;
      for (const { mode, value } of outcome.writes) {
        if (mode === "edit") continue;
        for (const message of toArray(value)) {
          if (!isMessage(message)) continue;
          if (message.id !== undefined) {
            if (streamedIds.has(message.id)) continue;
            inputIds ??= collectIds(task.input);
            if (inputIds.has(message.id)) continue;
            streamedIds.add(message.id);
          }
          emitMessage(message, invocation);
        }
      }
    },
  };
  observeRuns((run) => (mayStreamMessages(run) ? observer : undefined));
}

function toArray(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [value];
}

/** Returns the `id` of each object that is a value of `taskInput`, or an element of such a value. */
function collectIds(taskInput: unknown): Set<unknown> {
  const ids = new Set<unknown>();
  for (const value of isPlainObject(taskInput) ? Object.values(taskInput) : []) {
    for (const item of toArray(value)) if (isObject(item) && "id" in item) ids.add(item.id);
  }
  return ids;
}
