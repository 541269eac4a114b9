import type {
  CallbackHandlerMethods,
  HandleLLMNewTokenCallbackFields,
} from "@langchain/core/callbacks/base";
import { AIMessageChunk, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { ChatGeneration, ChatGenerationChunk, LLMResult } from "@langchain/core/outputs";
import { isGraphBubbleUp } from "../../core/errors/control-flow.ts";
import { cloneMutable } from "../../core/values/immutable.ts";
import { MESSAGE_END } from "../../protocol/events/message-events.ts";
import type { InvocationView } from "../../runtime/hooks.ts";
import { markStreamed } from "../agent/message-stream.ts";

type Metadata = Record<string, unknown>;

interface ModelRun {
  readonly metadata: Metadata;
  /** The id of the first chunk, which some providers omit from later chunks. */
  messageId?: string;
}

interface ToolRun {
  readonly toolCallId: string | undefined;
  readonly name: string;
}

/** A LangChain callback handler that emits one invocation's `messages` and `tools` chunks. */
export class StreamHandler implements CallbackHandlerMethods {
  readonly name = "EdgewiseStreamHandler";
  /** Without this, LangChain queues the callbacks, and tokens arrive after the node's update. */
  readonly awaitHandlers = true;
  readonly ignoreChain = true;
  readonly ignoreLLM: boolean;
  /** In LangChain, this flag controls tool events. */
  readonly ignoreAgent: boolean;
  /** Makes `model.invoke` stream. */
  readonly lc_prefer_streaming: boolean;
  readonly #invocation: InvocationView;
  readonly #modelRuns = new Map<string, ModelRun>();
  readonly #toolRuns = new Map<string, ToolRun>();

  static createIfSubscribed(invocation: InvocationView): StreamHandler | undefined {
    const streamsMessages = invocation.isSubscribed("messages");
    const streamsTools = invocation.isSubscribed("tools");
    return streamsMessages || streamsTools
      ? new StreamHandler(invocation, streamsMessages, streamsTools)
      : undefined;
  }

  private constructor(invocation: InvocationView, streamsMessages: boolean, streamsTools: boolean) {
    this.#invocation = invocation;
    this.lc_prefer_streaming = streamsMessages;
    this.ignoreLLM = !streamsMessages;
    this.ignoreAgent = !streamsTools;
  }

  handleChatModelStart(
    _model: unknown,
    _messages: unknown,
    runId: string,
    _parentRunId?: string,
    _extra?: unknown,
    modelTags: string[] = [],
    metadata?: Metadata,
    name?: string,
  ): void {
    // LangChain replaces the node's tags and metadata with the model call's, so they are merged here.
    const nodeConfig = this.#invocation.config;
    const tags =
      nodeConfig.tags.length > 0 ? [...new Set([...nodeConfig.tags, ...modelTags])] : modelTags;
    if (tags.includes("nostream") || tags.includes("langsmith:nostream")) return;
    const inheritedMetadata =
      metadata?.langgraph_node === undefined ? nodeConfig.metadata : undefined;
    this.#modelRuns.set(runId, { metadata: { tags, name, ...inheritedMetadata, ...metadata } });
  }

  handleLLMNewToken(
    token: string,
    _indexes: unknown,
    runId: string,
    _parentRunId?: string,
    _tags?: string[],
    fields?: HandleLLMNewTokenCallbackFields,
  ): void {
    const run = this.#modelRuns.get(runId);
    if (!run) return;
    const chunk =
      (fields?.chunk as ChatGenerationChunk | undefined)?.message ?? new AIMessageChunk(token);
    run.messageId ??= chunk.id ?? `run-${runId}`;
    if (chunk.id !== run.messageId) chunk._updateId(run.messageId);
    this.#invocation.emit("messages", [chunk, run.metadata]);
  }

  handleLLMEnd({ generations }: LLMResult, runId: string): void {
    const run = removeRun(this.#modelRuns, runId);
    const message: BaseMessage | undefined = (generations[0]?.[0] as ChatGeneration | undefined)
      ?.message;
    if (!run || !message) return;
    markStreamed(this.#invocation, message.id);
    if (run.messageId === undefined)
      this.#invocation.emit("messages", [cloneMutable(message), run.metadata]);
    this.#invocation.emit(MESSAGE_END, { ...message, id: run.messageId ?? message.id });
  }

  handleLLMError(_error: unknown, runId: string): void {
    this.#modelRuns.delete(runId);
  }

  handleToolStart(
    _tool: unknown,
    input: string,
    runId: string,
    _parentRunId?: string,
    tags?: string[],
    _metadata?: Metadata,
    name = "unknown",
    toolCallId?: string,
  ): void {
    if (tags?.includes("langsmith:hidden")) return;
    const run = { toolCallId, name };
    this.#toolRuns.set(runId, run);
    this.#emitToolEvent("on_tool_start", run, { input });
  }

  handleToolEvent(data: unknown, runId: string): void {
    this.#emitToolEvent("on_tool_event", this.#toolRuns.get(runId), { data });
  }

  handleToolEnd(output: unknown, runId: string): void {
    // The message is also written to the state, so the stream consumer gets a copy.
    const outputCopy = ToolMessage.isInstance(output) ? cloneMutable(output) : output;
    this.#emitToolEvent("on_tool_end", removeRun(this.#toolRuns, runId), { output: outputCopy });
  }

  handleToolError(error: unknown, runId: string): void {
    const run = removeRun(this.#toolRuns, runId);
    if (!isGraphBubbleUp(error)) this.#emitToolEvent("on_tool_error", run, { error });
  }

  #emitToolEvent(event: string, run: ToolRun | undefined, details: object): void {
    if (run) this.#invocation.emit("tools", { event, ...run, ...details });
  }
}

function removeRun<Run>(runs: Map<string, Run>, runId: string): Run | undefined {
  const run = runs.get(runId);
  runs.delete(runId);
  return run;
}
