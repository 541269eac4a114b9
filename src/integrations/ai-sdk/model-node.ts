import {
  asSchema,
  generateText,
  type Instructions,
  jsonSchema,
  type LanguageModel,
  type LanguageModelCallOptions,
  type LanguageModelUsage,
  type ModelMessage,
  NoOutputGeneratedError,
  type RequestOptions,
  streamText,
  type ToolSet,
  toUIMessageStream,
} from "ai";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { MESSAGE_END } from "../../protocol/events/message-events.ts";
import type { InvocationView } from "../../runtime/hooks.ts";
import type { NodeConfig } from "../../runtime/run-options.ts";
import { getConfigInvocation } from "../../runtime/task/node-config.ts";
import { createMessageId } from "../agent/message-state.ts";
import { markStreamed } from "../agent/message-stream.ts";
import { assertKnownOptions, type SystemPrompt } from "../agent/options.ts";
import { createPromptBuilder, type Prompt } from "../agent/prompt.ts";
import { messageAdapter } from "./message-adapter.ts";
import { type Message, withNewId } from "./message-state.ts";
import { createChunkEmitter } from "./ui-chunks.ts";

type ModelSettings = LanguageModelCallOptions &
  Omit<RequestOptions, "abortSignal"> &
  Pick<
    Parameters<typeof generateText>[0],
    "providerOptions" | "allowSystemInMessages" | "toolChoice" | "telemetry"
  >;

/** Which model to call, and how. */
export interface ModelOptions {
  model: LanguageModel;
  /** The tools that the model may call. A tool node runs them. */
  tools?: ToolSet | undefined;
  /** Passed to the AI SDK on each call, such as `temperature`, `maxRetries` and `providerOptions`. */
  settings?: ModelSettings | undefined;
}

export interface ModelNodeOptions<State> extends ModelOptions {
  systemPrompt?: SystemPrompt<State, Instructions> | undefined;
}

/** Creates a node that sends the conversation to a model and appends its reply. */
export function modelNode<State extends { messages: Message[] }>(
  options: ModelNodeOptions<State>,
): (state: State, config: NodeConfig) => Promise<{ messages: Message[] }> {
  assertKnownOptions("modelNode", options, ["model", "tools", "settings", "systemPrompt"]);
  const buildPrompt = createPromptBuilder(messageAdapter, options.systemPrompt);
  const callModel = createModelCaller(options);
  return async (state, config) => ({
    messages: await callModel(await buildPrompt(state, config), config),
  });
}

/** Returns a function that calls the model, with streaming if the `messages` stream has a consumer. */
export function createModelCaller({
  model,
  tools,
  settings,
}: ModelOptions): (
  prompt: Prompt<Message, Instructions>,
  config: NodeConfig,
) => Promise<Message[]> {
  if (typeof model !== "string" && typeof model?.doGenerate !== "function") {
    throw new GraphValueError(
      "INVALID_MODEL",
      'The `model` option must be a language model of the AI SDK, such as openai("gpt-4.1-mini").',
    );
  }
  // The SDK enforces this setting only for tools that it runs, and here the tool node runs them.
  if ((settings as { toolApproval?: unknown } | undefined)?.toolApproval !== undefined) {
    throw new GraphValueError(
      "UNSUPPORTED_OPTION",
      "settings.toolApproval is not supported. Use interruptOn, or needsApproval on the tool.",
    );
  }
  const toolDeclarations = tools && toToolDeclarations(tools);
  return async (prompt, config) => {
    const request = {
      ...settings,
      ...toSdkPrompt(prompt),
      model,
      tools: toolDeclarations,
      abortSignal: config.signal,
    };
    const invocation = getConfigInvocation(config);
    if (invocation?.isSubscribed("messages")) return streamReply(request, invocation);
    const { response, usage } = (await generateText(request)).finalStep;
    return toStateMessages(response.messages, usage);
  };
}

/** Drops empty messages, which providers reject even if their own model produced them. */
export function toSdkPrompt({ system, messages }: Prompt<ModelMessage, Instructions>): {
  instructions: Instructions | undefined;
  messages: ModelMessage[];
} {
  return { instructions: system, messages: messages.filter(({ content }) => content.length > 0) };
}

/**
 * Returns the assistant message, followed by the SDK's error results for unparsable tool calls. The
 * SDK omits an empty reply; it is restored so that the router does not read the previous reply.
 */
function toStateMessages(
  responseMessages: ModelMessage[],
  { raw: _raw, ...usage }: LanguageModelUsage,
): Message[] {
  const [reply = { role: "assistant", content: [] }, ...errorResults] = responseMessages;
  return [{ ...withNewId(reply), usage }, ...errorResults.map(withNewId)];
}

/**
 * Strips execution, approval and validation from `tools`, all of which the tool node does. The state
 * then holds the model's raw arguments, and a schema's transforms are applied only once.
 */
function toToolDeclarations(tools: ToolSet): ToolSet {
  const entries = Object.entries(tools).map(
    ([name, { execute: _execute, needsApproval: _needsApproval, ...tool }]) => {
      const schema = asSchema(tool.inputSchema);
      return [name, { ...tool, inputSchema: jsonSchema(async () => schema.jsonSchema) }];
    },
  );
  return Object.fromEntries(entries);
}

async function streamReply(
  request: Parameters<typeof streamText>[0],
  invocation: InvocationView,
): Promise<Message[]> {
  const errors: unknown[] = [];
  let messages: Message[] | undefined;
  const { stream } = streamText({
    ...request,
    // The SDK reports a failed request only here, and then ends the stream normally.
    onError: ({ error }) => void errors.push(error),
    // Awaiting a promise on the result, such as `finalStep`, would consume the tokens a second time.
    onStepEnd: ({ response, usage }) => {
      messages = toStateMessages(response.messages, usage);
    },
  });
  const chunks = toUIMessageStream({
    stream,
    tools: request.tools,
    sendStart: false,
    sendFinish: false,
    sendSources: true,
    onError: String,
  });
  const emitChunk = createChunkEmitter(invocation);
  // Providers number the parts of each reply from 0, so parallel nodes would collide without it.
  const partIdPrefix = createMessageId();
  emitChunk({ type: "start-step" });
  try {
    for await (const chunk of chunks) {
      // Apart from the node's signal, which is checked below, only `settings.timeout` aborts.
      if (chunk.type === "abort") errors.push(new DOMException(chunk.reason, "TimeoutError"));
      else if (chunk.type !== "error" && !chunk.type.endsWith("-step")) {
        emitChunk("id" in chunk ? { ...chunk, id: `${partIdPrefix}:${chunk.id}` } : chunk);
      }
    }
  } finally {
    emitChunk({ type: "finish-step" });
  }
  request.abortSignal?.throwIfAborted();
  if (errors.length > 0) throw errors[0];
  if (!messages) throw new NoOutputGeneratedError();
  for (const { id } of messages) markStreamed(invocation, id);
  invocation.emit(MESSAGE_END, messages[0]);
  return messages;
}
