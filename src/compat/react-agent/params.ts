import type { LanguageModelLike } from "@langchain/core/language_models/base";
import type { BaseMessage, BaseMessageLike, SystemMessage } from "@langchain/core/messages";
import type { Runnable } from "@langchain/core/runnables";
import type { Command } from "../../core/plan/command.ts";
import type { ExtractStateType, ExtractUpdateType } from "../../core/schema/parse-schema.ts";
import type { JsonSchema, StandardSchema } from "../../core/schema/standard-schema.ts";
import type { CompileOptions, ContextSchemaInit } from "../../graph/types/graph-init.ts";
import type { MaybePromise } from "../../graph/types/node-functions.ts";
import type { Messages, MessagesAnnotation } from "../../integrations/langchain/message-state.ts";
import type { LangChainTool } from "../../integrations/langchain/tool-adapter.ts";
import type { ToolNode } from "../../integrations/langchain/tool-node.ts";
import type { NodeConfig } from "../../runtime/run-options.ts";
import type { AgentNameMode } from "./agent-name.ts";

type RunnableLike<Input, Output> =
  ((input: Input, config: NodeConfig) => MaybePromise<Output>) | Runnable<never, unknown>;

/** A system message, or a function or runnable that builds the model's whole input. */
export type Prompt<Input> = string | SystemMessage | RunnableLike<Input, BaseMessageLike[]>;

// biome-ignore lint/suspicious/noConfusingVoidType: a hook may have no return statement.
type HookResult<Update> = Update | Command<unknown, unknown> | undefined | void;

type Hook<State, Update> = RunnableLike<State, HookResult<Update>>;

type ResponseSchema<Response> = StandardSchema<unknown, Response> | JsonSchema;

export interface CreateReactAgentParams<
  Schema = typeof MessagesAnnotation,
  Response = Record<string, unknown>,
  State = ExtractStateType<Schema>,
> extends Omit<CompileOptions, "renamed"> {
  /** A model, or a function that returns a model with bound tools for each call. */
  llm: LanguageModelLike | ((state: State, config: NodeConfig) => MaybePromise<LanguageModelLike>);
  /** An entry without `invoke` is a provider-side tool: it is bound, but never executed here. */
  tools: ToolNode | readonly (LangChainTool | Record<string, unknown>)[];
  prompt?: Prompt<State> | undefined;
  /** An alias of `prompt`. */
  stateModifier?: Prompt<State> | undefined;
  /** Like `prompt`, but receives only the messages. */
  messageModifier?: Prompt<BaseMessage[]> | undefined;
  /** It must have a `messages` key. */
  stateSchema?: Schema | undefined;
  contextSchema?: ContextSchemaInit | undefined;
  /** An alias of `checkpointer`. */
  checkpointSaver?: CompileOptions["checkpointer"];
  /** The schema of `structuredResponse`, which an additional, final model call produces. */
  responseFormat?:
    | ResponseSchema<Response>
    | { schema: ResponseSchema<Response>; prompt?: string; [option: string]: unknown }
    | undefined;
  includeAgentName?: AgentNameMode | undefined;
  /** A node before the model. If it sets `llmInputMessages`, the model gets those as its messages. */
  preModelHook?:
    | Hook<State, ExtractUpdateType<Schema> & { llmInputMessages?: Messages }>
    | undefined;
  /** A node after the model. A tool call for which it adds a result is not executed. */
  postModelHook?: Hook<State, ExtractUpdateType<Schema>> | undefined;
  /** `"v2"` runs each tool call as a separate task. Default `"v1"`. */
  version?: "v1" | "v2" | undefined;
}

/** The state keys that the agent's own nodes read. */
export interface AgentState {
  messages: BaseMessage[];
  llmInputMessages?: BaseMessage[] | undefined;
}

export type AgentParams = CreateReactAgentParams<unknown, unknown, AgentState>;
