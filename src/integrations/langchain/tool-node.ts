import { BaseMessage } from "@langchain/core/messages";
import { Runnable, type RunnableConfig } from "@langchain/core/runnables";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { END, START } from "../../core/plan/reserved-names.ts";
import { Annotation } from "../../core/schema/annotation.ts";
import { StateGraph } from "../../graph/state-graph.ts";
import type { RunConfig } from "../../runtime/run-config.ts";
import { getCurrentInvocation } from "../../runtime/task/node-api.ts";
import { getConfigInvocation } from "../../runtime/task/node-config.ts";
import { peekStateKey } from "../../runtime/task/state-view.ts";
import type { ToolCall } from "../agent/conversation.ts";
import { assertKnownOptions } from "../agent/options.ts";
import { TOOL_OPTION_NAMES, type ToolExecutor, type ToolOptions } from "../agent/tool-executor.ts";
import { toNodeOutput } from "../agent/tool-result.ts";
import { messageAdapter } from "./message-adapter.ts";
import { createToolExecutor, getLocalTools, type LangChainTool } from "./tool-adapter.ts";

export interface ToolNodeOptions extends ToolOptions {
  name?: string | undefined;
  tags?: string[] | undefined;
}

interface MessagesState {
  messages: readonly BaseMessage[];
}

/** A graph's state, or the argument of a Send that carries a single call in `lg_tool_call`. */
type ToolNodeState = Partial<MessagesState> & { lg_tool_call?: ToolCall };

/**
 * A node that runs the tool calls of the last assistant message in parallel. A finished call does
 * not run again when another call interrupts or the node is retried.
 */
// biome-ignore lint/suspicious/noExplicitAny: it must be assignable to a node of any state type.
export class ToolNode<State = any> extends Runnable<State, any> {
  override lc_namespace = ["edgewise"];
  override name: string;
  readonly tools: readonly LangChainTool[];
  readonly #executor: ToolExecutor<BaseMessage>;

  constructor(tools: readonly LangChainTool[], options: ToolNodeOptions = {}) {
    super();
    assertKnownOptions("ToolNode", options, [...TOOL_OPTION_NAMES, "name", "tags"]);
    // LangGraph's ToolNode calls these methods, so an override may contain a safeguard.
    if ("runTool" in this || "run" in this) {
      throw new GraphValueError(
        "UNSUPPORTED_OPTION",
        "A ToolNode never calls a subclass's run or runTool. Override invoke, wrap the tools, or use interruptOn.",
      );
    }
    this.name = options.name ?? "tools";
    this.tools = tools;
    this.#executor = createToolExecutor(getLocalTools(tools), options);
  }

  // biome-ignore lint/suspicious/noExplicitAny: the result must be assignable to any update type.
  async invoke(input: State, config?: RunnableConfig): Promise<any> {
    const invocation = getConfigInvocation(config) ?? getCurrentInvocation();
    if (invocation) return this.#runCalls(input, config ?? invocation.config);
    return runInTemporaryGraph((nodeConfig) => this.#runCalls(input, nodeConfig), config);
  }

  async #runCalls(input: unknown, config: RunConfig): Promise<unknown> {
    const node = { state: input, config };
    if (Array.isArray(input)) {
      const results = await this.#executor.runPendingCalls(requireMessages(input), node);
      return toNodeOutput(results, (messages) => messages);
    }
    const state = input as ToolNodeState | undefined;
    const results = state?.lg_tool_call
      ? [await this.#executor.runCall(state.lg_tool_call, 0, node)]
      : await this.#executor.runPendingCalls(
          requireMessages(state && peekStateKey(state, "messages")),
          node,
        );
    return toNodeOutput(results, (messages) => ({ messages }));
  }
}

function requireMessages(value: unknown): readonly BaseMessage[] {
  if (Array.isArray(value) && BaseMessage.isInstance(value.at(-1))) return value;
  throw new GraphValueError(
    "NO_MESSAGES",
    "A ToolNode takes an array of LangChain messages, or a state with one in `messages`. Declare that key with MessagesAnnotation or MessagesValue.",
  );
}

/** Tool calls are tasks, which need a run. This supplies one to a ToolNode invoked outside a graph. */
async function runInTemporaryGraph(
  action: (config: RunConfig) => Promise<unknown>,
  config: RunnableConfig | undefined,
): Promise<unknown> {
  let output: unknown;
  const { __interrupt__ } = await new StateGraph(Annotation.Root({ unused: Annotation<never>() }))
    .addNode("tools", async (_state, nodeConfig) => {
      output = await action(nodeConfig);
    })
    .addEdge(START, "tools")
    .addEdge("tools", END)
    .compile()
    .invoke({}, config);
  return output ?? { __interrupt__ };
}

/** A router for the model node. Returns `"tools"` if the last message has tool calls, else END. */
export function toolsCondition(
  state: readonly BaseMessage[] | MessagesState,
): "tools" | typeof END {
  const lastMessage = ("messages" in state ? peekStateKey(state, "messages") : state).at(-1);
  return lastMessage && messageAdapter.getToolCalls(lastMessage)?.length ? "tools" : END;
}
