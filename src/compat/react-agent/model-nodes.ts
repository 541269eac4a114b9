/** The nodes that call `llm`: a chat model, a binding of one, or a sequence that contains one. */
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { type BaseMessage, SystemMessage } from "@langchain/core/messages";
import { type Runnable, RunnableBinding, RunnableSequence } from "@langchain/core/runnables";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { isPlainObject } from "../../core/values/plain-object.ts";
import type { NodeConfig } from "../../runtime/run-options.ts";
import { withAgentName } from "./agent-name.ts";
import type { AgentParams, AgentState } from "./params.ts";

type StateFunction<Result> = (state: AgentState, config: NodeConfig) => Result;

/** Creates the node that requests the next message from the model. */
export function createModelNode(
  params: AgentParams,
  tools: readonly object[],
): StateFunction<Promise<object>> {
  const { llm, name, includeAgentName } = params;
  const buildPrompt = createPromptBuilder(params);
  const addAgentName = (model: Runnable): Runnable =>
    includeAgentName ? (withAgentName(model as never, includeAgentName) as Runnable) : model;
  let staticModel: Runnable | undefined;

  return async (state, config) => {
    const { llmInputMessages } = state;
    const promptState = llmInputMessages?.length ? { ...state, messages: llmInputMessages } : state;
    if (typeof llm !== "function") staticModel ??= addAgentName(bindTools(llm as Runnable, tools));
    const model = staticModel ?? addAgentName(await resolveModel(llm, state, config));
    const message: BaseMessage = await model.invoke(await buildPrompt(promptState, config));
    message.name = name;
    message.lc_kwargs.name = name;
    return { messages: [message] };
  };
}

/** Creates the node that requests `structuredResponse` from the model. */
export function createResponseNode(params: AgentParams): StateFunction<Promise<object>> {
  const { llm, responseFormat: format } = params;
  const { schema, prompt, ...options } =
    isPlainObject(format) && "schema" in format ? format : { schema: format, prompt: undefined };
  const systemMessages = typeof prompt === "string" ? [new SystemMessage(prompt)] : [];

  return async (state, config) => {
    const chatModel = requireChatModel(await resolveModel(llm, state, config));
    const model = chatModel.withStructuredOutput(schema as never, options as object);
    return { structuredResponse: await model.invoke([...systemMessages, ...state.messages]) };
  };
}

async function resolveModel(
  llm: AgentParams["llm"],
  state: AgentState,
  config: NodeConfig,
): Promise<Runnable> {
  return (typeof llm === "function" ? await llm(state, config) : llm) as Runnable;
}

function createPromptBuilder(params: AgentParams): StateFunction<unknown> {
  const { stateModifier, messageModifier } = params;
  const prompts = [params.prompt, stateModifier, messageModifier].filter((value) => value != null);
  if (prompts.length > 1) {
    throw new GraphValueError(
      "UNSUPPORTED_OPTION",
      "Pass only one of prompt, stateModifier and messageModifier to the agent.",
    );
  }
  const [prompt] = prompts;
  if (prompt === undefined) return ({ messages }) => messages;
  if (typeof prompt === "string" || SystemMessage.isInstance(prompt)) {
    const systemMessage = typeof prompt === "string" ? new SystemMessage(prompt) : prompt;
    return ({ messages }) => [systemMessage, ...messages];
  }
  return (state, config) => {
    const input = (prompt === messageModifier ? state.messages : state) as never;
    return typeof prompt === "function" ? prompt(input, config) : prompt.invoke(input);
  };
}

function findChatModel(llm: Runnable): BaseChatModel | undefined {
  if (RunnableSequence.isRunnableSequence(llm)) return llm.steps.map(findChatModel).find(Boolean);
  if (RunnableBinding.isRunnableBinding(llm)) return findChatModel(llm.bound);
  const model = llm as BaseChatModel | undefined;
  return model?._modelType?.() === "base_chat_model" ? model : undefined;
}

function requireChatModel(llm: Runnable): BaseChatModel {
  const model = findChatModel(llm);
  if (model) return model;
  throw new GraphValueError(
    "INVALID_MODEL",
    "The agent's llm is not a chat model, and does not contain one. If it comes from initChatModel, await it.",
  );
}

/** Returns `llm` with `tools` bound to its chat model, unless it already has bound tools. */
function bindTools(llm: Runnable, tools: readonly object[]): Runnable {
  if (tools.length === 0) return llm;
  if (RunnableSequence.isRunnableSequence(llm)) {
    const modelIndex = llm.steps.findIndex(findChatModel);
    return RunnableSequence.from(
      llm.steps.map((step, index) =>
        index === modelIndex ? bindTools(step, tools) : step,
      ) as never,
    );
  }
  if (RunnableBinding.isRunnableBinding(llm)) {
    const { bound, kwargs, config } = llm;
    if ("tools" in { ...kwargs, ...config }) return llm;
    return new RunnableBinding({ bound: bindTools(bound, tools), kwargs, config });
  }
  const model = requireChatModel(llm);
  if (model.bindTools) return model.bindTools([...tools] as never);
  throw new GraphValueError("INVALID_MODEL", "The agent has tools, but its llm has no bindTools.");
}
