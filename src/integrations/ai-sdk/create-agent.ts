import { type FlexibleSchema, generateText, type Instructions, Output } from "ai";
import type { StateDefinitionInit } from "../../core/schema/parse-schema.ts";
import { type Agent, buildAgent } from "../agent/agent-graph.ts";
import { AGENT_OPTION_NAMES, type AgentOptions, assertKnownOptions } from "../agent/options.ts";
import type { Prompt } from "../agent/prompt.ts";
import { type Message, type Messages, MessagesValue } from "./message-state.ts";
import { createModelCaller, type ModelOptions, toSdkPrompt } from "./model-node.ts";
import { createToolExecutor } from "./tool-node.ts";

export interface CreateAgentOptions<Schema = undefined, Response = undefined, Context = unknown>
  extends AgentOptions<Message, Instructions, Schema, Context>,
    ModelOptions {
  /** The schema of `structuredResponse`, which one final model call produces. */
  responseFormat?: FlexibleSchema<Response> | undefined;
}

/** Creates a graph that calls a model and runs its tool calls, until it replies without any. */
export function createAgent<
  Schema extends StateDefinitionInit | undefined = undefined,
  Response = undefined,
  Context = unknown,
>(
  options: CreateAgentOptions<Schema, Response, Context>,
): Agent<Message, Messages, Schema, Response, Context> {
  assertKnownOptions("createAgent", options, [...AGENT_OPTION_NAMES, "settings"]);
  const { model, tools = {}, settings, responseFormat: schema } = options;
  return buildAgent(
    {
      messagesField: MessagesValue,
      toolExecutor: createToolExecutor(tools, options),
      callModel: createModelCaller(options),
      callStructuredModel:
        schema &&
        (async (prompt: Prompt<Message, Instructions>, userText, { signal }) => {
          const messages = [...prompt.messages, { role: "user" as const, content: userText }];
          const { output } = await generateText({
            ...settings,
            ...toSdkPrompt({ ...prompt, messages }),
            model,
            output: Output.object({ schema }),
            abortSignal: signal,
          });
          return output;
        }),
    },
    options,
  );
}
