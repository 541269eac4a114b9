import type { BaseMessage } from "@langchain/core/messages";
import { rejectUnknownOptions } from "../../core/options.ts";
import { END, START } from "../../core/plan/reserved-names.ts";
import { Send } from "../../core/plan/send.ts";
import { Annotation } from "../../core/schema/annotation.ts";
import type { FieldTable } from "../../core/schema/field.ts";
import {
  type ExtractStateType,
  type ExtractUpdateType,
  parseSchema,
  type StateDefinitionInit,
} from "../../core/schema/parse-schema.ts";
import type { CompiledStateGraph } from "../../graph/compiled-state-graph.ts";
import { StateGraph } from "../../graph/state-graph.ts";
import { findLastModelTurn } from "../../integrations/agent/conversation.ts";
import { messageAdapter } from "../../integrations/langchain/message-adapter.ts";
import {
  type Messages,
  MessagesAnnotation,
  messagesStateReducer,
} from "../../integrations/langchain/message-state.ts";
import type { LangChainTool } from "../../integrations/langchain/tool-adapter.ts";
import { ToolNode } from "../../integrations/langchain/tool-node.ts";
import { createModelNode, createResponseNode } from "./model-nodes.ts";
import type { AgentParams, AgentState, CreateReactAgentParams } from "./params.ts";

const PRE_HOOK = "pre_model_hook";
const MODEL = "agent";
const POST_HOOK = "post_model_hook";
const TOOLS = "tools";
const RESPONSE = "generate_structured_response";

const OPTION_NAMES = [
  "llm",
  "tools",
  "prompt",
  "stateModifier",
  "messageModifier",
  "stateSchema",
  "contextSchema",
  "checkpointer",
  "checkpointSaver",
  "responseFormat",
  "includeAgentName",
  "preModelHook",
  "postModelHook",
  "version",
  "name",
  "description",
  "store",
  "strict",
  "interruptBefore",
  "interruptAfter",
];

export type CreateReactAgent = <
  Schema extends StateDefinitionInit = typeof MessagesAnnotation,
  Response = Record<string, unknown>,
>(
  params: CreateReactAgentParams<Schema, Response>,
) => CompiledStateGraph<
  ExtractStateType<Schema> & { structuredResponse: Response },
  ExtractUpdateType<Schema>,
  typeof START | typeof PRE_HOOK | typeof MODEL | typeof POST_HOOK | typeof TOOLS | typeof RESPONSE
>;

/** LangGraph's prebuilt agent, with the same options and node names. Prefer `createAgent`. */
export const createReactAgent: CreateReactAgent = (params) => {
  if (params.strict !== false) rejectUnknownOptions("createReactAgent", params, OPTION_NAMES);
  return buildReactAgent(params, StateGraph);
};

/** Returns the default state schema of `createReactAgent`. */
export function createReactAgentAnnotation<Response = Record<string, unknown>>() {
  return Annotation.Root({
    ...MessagesAnnotation.spec,
    structuredResponse: Annotation<Response>(),
  });
}

/** A builder without type checks on node names and updates, which optional nodes would fail. */
type UncheckedBuilder = StateGraph<unknown, AgentState, object, string>;

/** Only the model node reads this key, so it is not in the graph's output. */
const MODEL_INPUT_FIELDS = parseSchema({
  llmInputMessages: Annotation<BaseMessage[], Messages>({
    reducer: (_, update) => messagesStateReducer([], update),
    default: () => [],
  }),
});

export function buildReactAgent(untypedParams: object, Builder: typeof StateGraph): never {
  const params = untypedParams as AgentParams;
  const { preModelHook, postModelHook, responseFormat } = params;
  const { toolNode, modelTools } = parseTools(params.tools);
  const stateFields = getStateFields(params);
  const entryNode = preModelHook ? PRE_HOOK : MODEL;
  const exitNode = responseFormat ? RESPONSE : END;

  const builder = new Builder(stateFields as never, {
    context: params.contextSchema as never,
  }) as unknown as UncheckedBuilder;
  const input = (preModelHook && new Map([...stateFields, ...MODEL_INPUT_FIELDS])) as undefined;
  builder.addNode(TOOLS, toolNode);
  if (preModelHook) builder.addNode(PRE_HOOK, preModelHook as never).addEdge(PRE_HOOK, MODEL);
  builder.addNode(MODEL, createModelNode(params, modelTools), { input }).addEdge(START, entryNode);
  if (postModelHook) builder.addNode(POST_HOOK, postModelHook as never).addEdge(MODEL, POST_HOOK);
  if (responseFormat) builder.addNode(RESPONSE, createResponseNode(params)).addEdge(RESPONSE, END);

  builder.addConditionalEdges(
    postModelHook ? POST_HOOK : MODEL,
    (state) =>
      routePendingCalls(state, params) ??
      (postModelHook && state.messages.at(-1)?.type === "tool" ? entryNode : exitNode),
    postModelHook ? [TOOLS, entryNode, exitNode] : [TOOLS, exitNode],
  );
  const returnDirectNames = new Set(
    toolNode.tools.filter((tool) => tool.returnDirect).map(({ name }) => name),
  );
  if (returnDirectNames.size === 0) builder.addEdge(TOOLS, entryNode);
  else {
    const routeToolResults = ({ messages }: AgentState): string => {
      const calls = findLastModelTurn(messageAdapter, messages)?.calls;
      return calls?.some(({ name }) => returnDirectNames.has(name)) ? END : entryNode;
    };
    builder.addConditionalEdges(TOOLS, routeToolResults, [entryNode, END]);
  }

  const { name, description, store, strict, interruptBefore, interruptAfter } = params;
  const checkpointer = params.checkpointer ?? params.checkpointSaver;
  const options = { name, description, store, strict, interruptBefore, interruptAfter };
  return builder.compile({ ...options, checkpointer }) as never;
}

/** `modelTools` also includes the provider-side tools, which `toolNode` cannot execute. */
function parseTools(tools: AgentParams["tools"]): {
  toolNode: ToolNode;
  modelTools: readonly object[];
} {
  if ("invoke" in tools) return { toolNode: tools, modelTools: tools.tools };
  const localTools = tools.filter(
    (tool): tool is LangChainTool => typeof tool.invoke === "function",
  );
  return { toolNode: new ToolNode(localTools), modelTools: tools };
}

function getStateFields({ stateSchema, responseFormat }: AgentParams): FieldTable {
  const defaultFields = parseSchema(createReactAgentAnnotation());
  if (stateSchema === undefined) return defaultFields;
  const customFields = parseSchema(stateSchema, "The agent's stateSchema");
  return responseFormat ? new Map([...defaultFields, ...customFields]) : customFields;
}

/** Returns the route for the tool calls that have no result, or `undefined` if there are none. */
function routePendingCalls(
  state: AgentState,
  { version }: AgentParams,
): string | Send[] | undefined {
  const turn = findLastModelTurn(messageAdapter, state.messages);
  const pendingCalls = turn?.calls.filter(({ id }) => !turn.completedCallIds.has(id));
  if (!pendingCalls?.length) return undefined;
  if (version !== "v2") return TOOLS;
  return pendingCalls.map((call) => new Send(TOOLS, { ...state, lg_tool_call: call }));
}
