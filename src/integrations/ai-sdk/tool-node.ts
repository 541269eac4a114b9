import {
  asSchema,
  InvalidToolInputError,
  type JSONValue,
  type Tool as SdkTool,
  type ToolExecutionOptions,
  type ToolSet,
} from "ai";
import { isGraphBubbleUp } from "../../core/errors/control-flow.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { type Command, isCommand } from "../../core/plan/command.ts";
import { END } from "../../core/plan/reserved-names.ts";
import type { StandardSchema } from "../../core/schema/standard-schema.ts";
import { isObject, isPlainObject } from "../../core/values/plain-object.ts";
import type { InvocationView } from "../../runtime/hooks.ts";
import type { NodeConfig } from "../../runtime/run-options.ts";
import { getConfigInvocation } from "../../runtime/task/node-config.ts";
import { endsWithToolCalls, type ToolCall } from "../agent/conversation.ts";
import { markStreamed } from "../agent/message-stream.ts";
import { assertKnownOptions } from "../agent/options.ts";
import {
  TOOL_OPTION_NAMES,
  type Tool,
  type ToolExecution,
  ToolExecutor,
  type ToolOptions,
} from "../agent/tool-executor.ts";
import { toNodeOutput } from "../agent/tool-result.ts";
import { createToolMessage, messageAdapter, type ToolOutput } from "./message-adapter.ts";
import type { Message } from "./message-state.ts";
import { createChunkEmitter, createOutputChunk } from "./ui-chunks.ts";

interface State {
  messages: Message[];
}

/** The interrupt value for a tool without `execute`. Resume with `{ output }` or `{ error }`. */
export interface ClientToolRequest {
  type: "client_tool";
  tool_call_id: string;
  name: string;
  args: ToolCall["args"];
}

interface ClientToolResponse {
  output?: unknown;
  error?: string;
}

/**
 * Creates a node that runs the tool calls of the last assistant message in parallel. A finished call
 * does not run again when another call interrupts or the node is retried.
 */
export function toolNode(
  tools: ToolSet,
  options: ToolOptions = {},
): (state: State, config: NodeConfig) => Promise<State | (State | Command<never, never, never>)[]> {
  assertKnownOptions("toolNode", options, TOOL_OPTION_NAMES);
  const executor = createToolExecutor(tools, options);
  return async (state, config) => {
    const node = { state, config, addsCommandResult: true };
    const results = await executor.runPendingCalls(state.messages, node);
    return toNodeOutput(results, (messages) => ({ messages })) as never;
  };
}

/** A router for the model node. Returns `"tools"` if the reply has tool calls, and otherwise END. */
export function toolsCondition({ messages }: State): "tools" | typeof END {
  return endsWithToolCalls(messageAdapter, messages) ? "tools" : END;
}

export function createToolExecutor(tools: ToolSet, options: ToolOptions): ToolExecutor<Message> {
  if (!isPlainObject(tools) || !Object.values(tools).every(isObject)) {
    throw new GraphValueError(
      "INVALID_TOOLS",
      "`tools` must be an object of AI SDK tools by name, such as { weather: tool({ … }) }.",
    );
  }
  const adaptedTools = Object.entries(tools).map(([name, tool]) => adaptTool(name, tool));
  return new ToolExecutor(messageAdapter, adaptedTools, options);
}

function adaptTool(name: string, tool: SdkTool): Tool<Message> {
  const { needsApproval } = tool;
  return {
    name,
    needsApproval:
      typeof needsApproval === "function"
        ? async (execution) =>
            needsApproval(await parseToolInput(tool, execution.call), toSdkOptions(execution))
        : needsApproval === true,
    async run(execution) {
      const { call, config } = execution;
      const invocation = getConfigInvocation(config) as InvocationView;
      const input = await parseToolInput(tool, call);
      const output = await withToolEvents(call, invocation, () =>
        tool.execute
          ? getFinalOutput(tool.execute(input, toSdkOptions(execution)), call, invocation)
          : requestClientOutput(call, config),
      );
      if (isCommand(output)) return output;
      const message = createToolMessage(call, await toModelOutput(tool, call, input, output));
      if (invocation.isSubscribed("messages")) {
        createChunkEmitter(invocation)(createOutputChunk(call.id, output));
        markStreamed(invocation, message.id);
      }
      return message;
    },
  };
}

function toSdkOptions({ call, node, config }: ToolExecution): ToolExecutionOptions<unknown> {
  const { messages } = node.state as State;
  const replyIndex = messages.findLastIndex(({ role }) => role === "assistant");
  return {
    toolCallId: call.id,
    // As in the SDK, the reply that contains the call is excluded, so these form a valid prompt.
    messages: messages.slice(0, replyIndex),
    abortSignal: config.signal,
    context: config.context,
  };
}

async function parseToolInput(tool: SdkTool, { name, args }: ToolCall): Promise<unknown> {
  const result = await asSchema(tool.inputSchema).validate?.(args);
  if (!result) return args;
  if (result.success) return result.value;
  throw new InvalidToolInputError({
    toolName: name,
    toolInput: JSON.stringify(args),
    cause: result.error,
  });
}

function emitToolEvent(invocation: InvocationView, { id, name }: ToolCall, fields: object): void {
  if (invocation.isSubscribed("tools")) {
    invocation.emit("tools", { ...fields, toolCallId: id, name });
  }
}

/** Runs `action` between the start event and the end or error event of `call`. */
async function withToolEvents(
  call: ToolCall,
  invocation: InvocationView,
  action: () => unknown,
): Promise<unknown> {
  emitToolEvent(invocation, call, { event: "on_tool_start", input: call.args });
  try {
    const output = await action();
    emitToolEvent(invocation, call, { event: "on_tool_end", output });
    return output;
  } catch (error) {
    if (!isGraphBubbleUp(error)) emitToolEvent(invocation, call, { event: "on_tool_error", error });
    throw error;
  }
}

/** If `result` is an async iterable, streams each value as progress and returns the last one. */
async function getFinalOutput(
  result: unknown,
  call: ToolCall,
  invocation: InvocationView,
): Promise<unknown> {
  if (!isObject(result) || !(Symbol.asyncIterator in result)) return result;
  let output: unknown;
  for await (output of result as AsyncIterable<unknown>) {
    emitToolEvent(invocation, call, { event: "on_tool_event", data: output });
    if (invocation.isSubscribed("messages")) {
      createChunkEmitter(invocation)({ ...createOutputChunk(call.id, output), preliminary: true });
    }
  }
  return output;
}

const clientResponseSchema: StandardSchema<unknown, ClientToolResponse> = {
  "~standard": {
    version: 1,
    vendor: "edgewise",
    validate: (value) =>
      isObject(value) && ("output" in value || "error" in value)
        ? { value: value as ClientToolResponse }
        : { issues: [{ message: "Resume with { output } or { error }." }] },
  },
};

/** Interrupts the call's task, and returns the client's output when the run resumes. */
function requestClientOutput({ id, name, args }: ToolCall, config: NodeConfig): unknown {
  const request: ClientToolRequest = { type: "client_tool", tool_call_id: id, name, args };
  const { output, error } = config.interrupt<ClientToolRequest, ClientToolResponse>(request, {
    responseSchema: clientResponseSchema,
  });
  if (error !== undefined) throw new Error(error);
  return output;
}

async function toModelOutput(
  tool: SdkTool,
  { id }: ToolCall,
  input: unknown,
  output: unknown,
): Promise<ToolOutput> {
  if (tool.toModelOutput) return tool.toModelOutput({ toolCallId: id, input, output });
  if (typeof output === "string") return { type: "text", value: output };
  // The SDK's message schema accepts only JSON values, so a Date, for example, becomes a string.
  return { type: "json", value: JSON.parse(JSON.stringify(output) ?? "null") as JSONValue };
}
