import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import {
  type BaseMessage,
  HumanMessage,
  SystemMessage,
  type ToolMessage,
} from "@langchain/core/messages";
import type { Runnable } from "@langchain/core/runnables";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import type { StateDefinitionInit } from "../../core/schema/parse-schema.ts";
import type { StandardSchema } from "../../core/schema/standard-schema.ts";
import { type Agent, buildAgent } from "../agent/agent-graph.ts";
import { AGENT_OPTION_NAMES, type AgentOptions, assertKnownOptions } from "../agent/options.ts";
import type { Prompt } from "../agent/prompt.ts";
import { initChatModel, parseModelName } from "./init-chat-model.ts";
import { messageAdapter } from "./message-adapter.ts";
import { type Messages, MessagesValue } from "./message-state.ts";
import { type AgentTool, createToolExecutor, getLocalTools } from "./tool-adapter.ts";

type SystemText = string | SystemMessage;

export interface CreateAgentOptions<Schema = undefined, Response = undefined, Context = unknown>
  extends AgentOptions<BaseMessage, SystemText, Schema, Context> {
  /** A chat model, or a name for `initChatModel` such as `"openai:gpt-4.1-mini"`. */
  model: string | BaseChatModel;
  /** LangChain tools, and declarations of provider-executed tools such as web search. */
  tools?: readonly AgentTool[] | undefined;
  /** The schema of `structuredResponse`, which one final model call produces. */
  responseFormat?: StandardSchema<unknown, Response> | undefined;
}

/** Creates a graph that calls a model and runs its tool calls, until it replies without any. */
export function createAgent<
  Schema extends StateDefinitionInit | undefined = undefined,
  Response = undefined,
  Context = unknown,
>(
  options: CreateAgentOptions<Schema, Response, Context>,
): Agent<BaseMessage, Messages, Schema, Response, Context> {
  assertKnownOptions("createAgent", options, AGENT_OPTION_NAMES);
  const { tools = [], responseFormat } = options;
  const getModel = createModelLoader(options.model);
  const getModelWithTools = memoizeSuccess(async () => bindTools(await getModel(), tools));
  const getStructuredModel = memoizeSuccess(async () =>
    (await getModel())
      .withStructuredOutput(responseFormat as never)
      .withConfig({ tags: ["nostream"] }),
  );
  const localTools = getLocalTools(tools);
  const returnDirectNames = new Set(
    localTools.filter((tool) => tool.returnDirect).map((tool) => tool.name),
  );

  return buildAgent(
    {
      messagesField: MessagesValue,
      toolExecutor: createToolExecutor(localTools, options),
      // The model reads the node's config from the async context. Passing it would merge it twice.
      callModel: async (prompt) => (await getModelWithTools()).invoke(toMessages(prompt)),
      callStructuredModel:
        responseFormat &&
        (async (prompt, userText) =>
          (await getStructuredModel()).invoke([...toMessages(prompt), new HumanMessage(userText)])),
      endsWithFinalResult:
        returnDirectNames.size > 0
          ? (messages) => endsWithSuccessfulResult(messages, returnDirectNames)
          : undefined,
    },
    options,
  );
}

function isEmptyReply(message: BaseMessage): boolean {
  const hasContent = message.content.length > 0 || "audio" in message.additional_kwargs;
  return !hasContent && messageAdapter.getToolCalls(message)?.length === 0;
}

/** Drops empty replies, which Anthropic rejects even if its own model produced them. */
function toMessages({ system, messages }: Prompt<BaseMessage, SystemText>): BaseMessage[] {
  const conversation = messages.filter((message) => !isEmptyReply(message));
  if (!system) return conversation;
  return [typeof system === "string" ? new SystemMessage(system) : system, ...conversation];
}

/** Validates `model` immediately. For a name, the provider's package loads on the first call. */
function createModelLoader(model: string | BaseChatModel): () => Promise<BaseChatModel> {
  if (typeof model === "string") {
    parseModelName(model);
    return memoizeSuccess(() => initChatModel(model));
  }
  if (typeof model?.invoke === "function") return async () => model;
  throw new GraphValueError(
    "INVALID_MODEL",
    'The `model` option must be a LangChain chat model or a name such as "openai:gpt-4.1-mini". If it comes from initChatModel, await it.',
  );
}

function bindTools(
  model: BaseChatModel,
  tools: readonly AgentTool[],
): Runnable<BaseMessage[], BaseMessage> {
  if (tools.length === 0) return model;
  if (model.bindTools) return model.bindTools([...tools]);
  throw new GraphValueError(
    "INVALID_MODEL",
    "The agent has tools, but `model` has no bindTools method. Pass the chat model itself, with nothing bound to it.",
  );
}

/** Whether the trailing tool messages include a successful result from one of `toolNames`. */
function endsWithSuccessfulResult(
  messages: readonly BaseMessage[],
  toolNames: ReadonlySet<string | undefined>,
): boolean {
  const firstResultIndex = messages.findLastIndex(({ type }) => type !== "tool") + 1;
  const results = messages.slice(firstResultIndex) as ToolMessage[];
  return results.some(({ name, status }) => toolNames.has(name) && status !== "error");
}

/** Caches the first result of `load`. After a failure, such as a missing API key, it runs again. */
function memoizeSuccess<Value>(load: () => Promise<Value>): () => Promise<Value> {
  let value: Value | undefined;
  return async () => {
    value ??= await load();
    return value;
  };
}
