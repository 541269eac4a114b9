import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { ServerTool } from "@langchain/core/tools";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { isCommand } from "../../core/plan/command.ts";
import { isObject } from "../../core/values/plain-object.ts";
import type { RunConfig } from "../../runtime/run-config.ts";
import { mergeConfig } from "../../runtime/run-config.ts";
import { getConfigInvocation } from "../../runtime/task/node-config.ts";
import {
  type Tool,
  type ToolExecution,
  ToolExecutor,
  type ToolOptions,
} from "../agent/tool-executor.ts";
import { toPlainConfig } from "./async-context.ts";
import { messageAdapter } from "./message-adapter.ts";

/** The result of `tool()`, or any named object whose `invoke` accepts a tool call. */
export interface LangChainTool {
  readonly name: string;
  readonly returnDirect?: boolean;
  invoke(input: never, config?: never): Promise<unknown>;
}

/** A tool that runs locally, or the declaration of a provider-executed tool. */
export type AgentTool = LangChainTool | ServerTool;

/** Excludes an AI SDK tool, which would be mistaken for a provider-executed tool and never run. */
function isAgentTool(tool: unknown): boolean {
  return isObject(tool) && ("invoke" in tool || !("execute" in tool));
}

/** Validates `tools`, and returns those that the provider does not execute. */
export function getLocalTools(tools: readonly AgentTool[]): LangChainTool[] {
  if (!Array.isArray(tools) || !tools.every(isAgentTool)) {
    throw new GraphValueError(
      "INVALID_TOOLS",
      "`tools` must be an array of LangChain tools. Wrap a function in tool(), from @langchain/core/tools.",
    );
  }
  return tools.filter((tool): tool is LangChainTool => typeof tool.invoke === "function");
}

export function createToolExecutor(
  tools: readonly LangChainTool[],
  options: ToolOptions & Pick<RunConfig, "tags">,
): ToolExecutor<BaseMessage> {
  const adaptedTools = tools.map((tool) => adaptTool(tool, options.tags));
  return new ToolExecutor(messageAdapter, adaptedTools, options);
}

function adaptTool(tool: LangChainTool, tags: string[] | undefined): Tool<BaseMessage> {
  return {
    name: tool.name,
    async run(execution) {
      const { id, name, args } = execution.call;
      const config = createToolConfig(execution);
      // This has the shape of LangChain's `ToolRuntime`.
      const runtime = Object.assign(
        { state: execution.node.state, toolCallId: id, config, store: null },
        config,
      ) as RunConfig;
      if (tags) runtime.tags = [...(config.tags ?? []), ...tags];
      const call = { type: "tool_call", id, name, args };
      const output = await tool.invoke(call as never, runtime as never);
      if (isCommand(output) || ToolMessage.isInstance(output)) return output;
      const content = typeof output === "string" ? output : (JSON.stringify(output) ?? "");
      return new ToolMessage({ tool_call_id: id, name, content, status: "success" });
    },
  };
}

/** Returns the call's config, merged with any overrides that the node passed to `ToolNode.invoke`. */
function createToolConfig({ node, config: callConfig }: ToolExecution): RunConfig {
  const originalConfig: RunConfig | undefined = getConfigInvocation(callConfig)?.parent?.config;
  const config = toPlainConfig(callConfig);
  if (node.config === originalConfig) return config;
  const { configurable = {}, context, metadata, tags, signal, store, callbacks } = node.config;
  return mergeConfig(config, {
    // Drops the symbol key, which would attribute the call's interrupts to the node.
    configurable: Object.fromEntries(Object.entries(configurable)),
    context,
    metadata,
    tags,
    signal,
    store,
    callbacks: callbacks === originalConfig?.callbacks ? undefined : callbacks,
  });
}
