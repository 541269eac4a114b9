import { END, START } from "../../core/plan/reserved-names.ts";
import { Annotation } from "../../core/schema/annotation.ts";
import type { FieldTable } from "../../core/schema/field.ts";
import type { ReducedValue } from "../../core/schema/field-values.ts";
import type { ExtractUpdateType } from "../../core/schema/parse-schema.ts";
import { parseSchema } from "../../core/schema/parse-schema.ts";
import type { CompiledStateGraph } from "../../graph/compiled-state-graph.ts";
import { StateGraph } from "../../graph/state-graph.ts";
import type { NodeConfig } from "../../runtime/run-options.ts";
import { peekStateKey } from "../../runtime/task/state-view.ts";
import { endsWithToolCalls } from "./conversation.ts";
import type { AgentOptions, AgentState } from "./options.ts";
import { createPromptBuilder, type Prompt } from "./prompt.ts";
import type { ToolExecutor } from "./tool-executor.ts";
import { toNodeOutput } from "./tool-result.ts";

/** The compiled graph that `createAgent` returns. */
export type Agent<Message, Messages, Schema, Response, Context> = CompiledStateGraph<
  AgentState<Message, Schema, Response>,
  { messages?: Messages } & (Schema extends undefined ? unknown : ExtractUpdateType<Schema>),
  typeof START | "model" | "tools" | "respond",
  unknown,
  unknown,
  Context
>;

/** The library-specific parts of an agent. */
export interface AgentComponents<Message, Text> {
  readonly messagesField: Pick<ReducedValue<Message[]>, "ValueType">;
  readonly toolExecutor: ToolExecutor<Message>;
  callModel(prompt: Prompt<Message, Text>, config: NodeConfig): Promise<Message | Message[]>;
  /** Requests the structured response, with `userText` appended to `prompt` as a user message. */
  callStructuredModel?:
    | ((prompt: Prompt<Message, Text>, userText: string, config: NodeConfig) => Promise<unknown>)
    | undefined;
  /** Whether the tool results at the end of `messages` finish the loop without another model call. */
  endsWithFinalResult?: ((messages: readonly Message[]) => boolean) | undefined;
}

/** Providers treat a trailing assistant message as text to continue, so this is sent after it. */
const STRUCTURED_RESPONSE_PROMPT = "Now give your final answer in the required format.";

/** Builds the agent loop, which alternates `model` and `tools` until a reply has no tool calls. */
export function buildAgent<Message, Messages, Text, Schema, Response, Context>(
  components: AgentComponents<Message, Text>,
  options: AgentOptions<Message, Text, Schema, Context>,
): Agent<Message, Messages, Schema, Response, Context> {
  type State = AgentState<Message, Schema> & { structuredResponse?: unknown };
  const { toolExecutor, callModel, callStructuredModel, endsWithFinalResult } = components;
  const { name, description, retryPolicy, checkpointer, store } = options;
  const buildPrompt = createPromptBuilder(toolExecutor.adapter, options.systemPrompt);
  const exitTarget = callStructuredModel ? "respond" : END;

  const runModel = async (state: State, config: NodeConfig): Promise<object> => {
    const reply = await callModel(await buildPrompt(state, config), config);
    const messages = Array.isArray(reply) ? reply : [reply];
    // If this turn is interrupted, its result must not show the previous turn's response.
    const hasStaleResponse = callStructuredModel && state.structuredResponse !== undefined;
    return hasStaleResponse ? { messages, structuredResponse: undefined } : { messages };
  };
  const runTools = async (state: State, config: NodeConfig): Promise<object> => {
    const node = { state, config, addsCommandResult: true };
    const results = await toolExecutor.runPendingCalls(peekStateKey(state, "messages"), node);
    return toNodeOutput(results, (messages) => ({ messages }));
  };
  const routeAfterModel = (state: State): string =>
    endsWithToolCalls(toolExecutor.adapter, peekStateKey(state, "messages")) ? "tools" : exitTarget;
  const routeAfterTools = (state: State): string =>
    endsWithFinalResult?.(peekStateKey(state, "messages")) ? exitTarget : "model";

  const builder = new StateGraph(
    createStateFields(components, options.stateSchema) as never,
    options.contextSchema as never,
  ) as unknown as UncheckedBuilder<State>;
  builder.addNode("model", runModel, { retryPolicy });
  builder.addNode("tools", runTools);
  builder.addEdge(START, "model");
  builder.addConditionalEdges("model", routeAfterModel, ["tools", exitTarget]);
  if (endsWithFinalResult) {
    builder.addConditionalEdges("tools", routeAfterTools, ["model", exitTarget]);
  } else builder.addEdge("tools", "model");
  if (callStructuredModel) {
    const generateResponse = async (state: State, config: NodeConfig): Promise<object> => {
      const prompt = await buildPrompt(state, config);
      const response = await callStructuredModel(prompt, STRUCTURED_RESPONSE_PROMPT, config);
      return { structuredResponse: response };
    };
    builder.addNode("respond", generateResponse, { retryPolicy });
    builder.addEdge("respond", END);
  }
  return builder.compile({ name, description, checkpointer, store }) as never;
}

/** `StateGraph` without its type-level checks, which cannot be resolved for a generic `State`. */
interface UncheckedBuilder<State> {
  addNode(
    name: string,
    action: (state: State, config: NodeConfig) => unknown,
    options?: object,
  ): void;
  addEdge(source: string, target: string): void;
  addConditionalEdges(source: string, route: (state: State) => string, targets: string[]): void;
  compile(options: object): unknown;
}

/** Returns the fields of `stateSchema` and of the agent. On a name conflict, the agent's field wins. */
function createStateFields<Message, Text>(
  { messagesField: messages, callStructuredModel }: AgentComponents<Message, Text>,
  stateSchema: unknown,
): FieldTable {
  const userFields =
    stateSchema === undefined ? [] : parseSchema(stateSchema, "The agent's stateSchema");
  const agentFields = parseSchema(
    callStructuredModel ? { messages, structuredResponse: Annotation() } : { messages },
  );
  return new Map([...userFields, ...agentFields]);
}
