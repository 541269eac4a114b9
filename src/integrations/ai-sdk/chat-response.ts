import { createUIMessageStreamResponse, type UIMessageChunk } from "ai";
import { EdgewiseError } from "../../core/errors/edgewise-error.ts";
import { Command } from "../../core/plan/command.ts";
import { isPlainObject } from "../../core/values/plain-object.ts";
import type { RunConfig } from "../../runtime/run-config.ts";
import type { Interrupt } from "../../runtime/state-snapshot.ts";
import type { GraphStream } from "../../runtime/stream/graph-stream.ts";
import { isApprovalRequest } from "../agent/approval.ts";
import {
  type ChatInput,
  type ChatSnapshot,
  parseUIMessages,
  toStatelessInput,
  toThreadInput,
} from "./chat-input.ts";

/** A compiled graph whose `messages` key holds AI SDK messages. */
interface ChatGraph {
  readonly checkpointer?: unknown;
  stream(input: never, config: never): Promise<unknown>;
  getState(config: never): Promise<unknown>;
}

export interface ChatOptions extends Omit<RunConfig, "streamMode"> {
  /** The resume value for the thread's pending interrupt. If set, `messages` is ignored. */
  resume?: unknown;
  /** Receives the run's error and each tool error, and returns the text that the client gets. */
  onError?: ((error: unknown) => string) | undefined;
}

type RunChunk = [namespace: string[], mode: string, payload: unknown];

/**
 * Runs `graph` on the `messages` that `useChat` posted, and returns the streaming response. Returns
 * status 400 if `messages` is malformed, or has neither a user turn nor a reply to an interrupt.
 */
export async function chatResponse(
  graph: ChatGraph,
  messages: unknown,
  options: ChatOptions = {},
): Promise<Response> {
  const { onError = () => "An error occurred.", resume, ...config } = options;
  let input: ChatInput;
  try {
    input =
      resume === undefined ? await createInput(graph, messages, config) : new Command({ resume });
  } catch (error) {
    if (error instanceof EdgewiseError && error.code === "INVALID_CHAT")
      return new Response(error.message, { status: 400 });
    throw error;
  }
  const streamMode = ["messages", "custom", "updates"];
  const run = await graph.stream(
    input as never,
    { ...config, streamMode, subgraphs: true } as never,
  );
  return createUIMessageStreamResponse({
    stream: toUIStream(run as GraphStream<RunChunk>, onError),
  });
}

async function createInput(
  graph: ChatGraph,
  postedMessages: unknown,
  config: RunConfig,
): Promise<ChatInput> {
  const messages = await parseUIMessages(postedMessages);
  if (!graph.checkpointer) return toStatelessInput(messages);
  return toThreadInput(messages, (await graph.getState(config as never)) as ChatSnapshot);
}

/** The response pulls this stream: a slow client applies backpressure, and a disconnect aborts. */
function toUIStream(
  run: GraphStream<RunChunk>,
  onError: (error: unknown) => string,
): ReadableStream<UIMessageChunk> {
  const toUIChunks = createChunkConverter(onError);
  const readChunks = async (): Promise<UIMessageChunk[]> => {
    for (;;) {
      const { done, value } = await run.next();
      const chunks: UIMessageChunk[] = done ? [{ type: "finish" }] : toUIChunks(value);
      if (chunks.length > 0) return chunks;
    }
  };
  return new ReadableStream({
    start: (controller) => controller.enqueue({ type: "start" }),
    async pull(controller) {
      const chunks = await readChunks().catch((error): UIMessageChunk[] => [
        { type: "error", errorText: onError(error) },
      ]);
      for (const chunk of chunks) controller.enqueue(chunk);
      if (chunks[0]?.type === "finish" || chunks[0]?.type === "error") controller.close();
    },
    cancel: (reason) => run.cancel(reason),
  });
}

function createChunkConverter(
  onError: (error: unknown) => string,
): (chunk: RunChunk) => UIMessageChunk[] {
  // The client discards unfinished text at `finish-step`, so overlapping steps are merged into one.
  let openStepCount = 0;
  const convertModelChunk = (chunk: UIMessageChunk): UIMessageChunk[] => {
    if (chunk.type === "start-step") return openStepCount++ === 0 ? [chunk] : [];
    if (chunk.type === "finish-step") return --openStepCount === 0 ? [chunk] : [];
    if (chunk.type === "tool-output-error")
      return [{ ...chunk, errorText: onError(new Error(chunk.errorText)) }];
    // Skips LangChain messages, which are class instances.
    return isPlainObject(chunk) ? [chunk] : [];
  };
  return ([namespace, mode, payload]) => {
    if (mode === "messages") return convertModelChunk((payload as [UIMessageChunk])[0]);
    if (mode === "custom") return [toDataChunk(payload)];
    const interrupts =
      namespace.length === 0
        ? (payload as { __interrupt__?: Interrupt[] }).__interrupt__
        : undefined;
    return interrupts?.flatMap(toInterruptChunks) ?? [];
  };
}

function toDataChunk(data: unknown): UIMessageChunk {
  const isDataPart =
    isPlainObject(data) && typeof data.type === "string" && data.type.startsWith("data-");
  return isDataPart ? (data as UIMessageChunk) : { type: "data-custom", data, transient: true };
}

function toInterruptChunks({ id, value }: Interrupt): UIMessageChunk[] {
  if (isApprovalRequest(value))
    return [{ type: "tool-approval-request", approvalId: id, toolCallId: value.tool_call_id }];
  // The client already has this call, and responds to it with `addToolOutput`.
  return value?.type === "client_tool" ? [] : [{ type: "data-interrupt", id, data: value }];
}
