import { formatCallLabel } from "../../core/address.ts";
import { isGraphBubbleUp, isParentCommand } from "../../core/errors/control-flow.ts";
import { quote, suggestName } from "../../core/errors/format.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import type { Command } from "../../core/plan/command.ts";
import { cloneMutable } from "../../core/values/immutable.ts";
import { isPlainObject } from "../../core/values/plain-object.ts";
import { hashText } from "../../runtime/ids.ts";
import type { RunConfig } from "../../runtime/run-config.ts";
import type { NodeConfig } from "../../runtime/run-options.ts";
import { serializeError } from "../../runtime/task/node-error.ts";
import { runTask } from "../../runtime/task/task-call.ts";
import { type ApprovalRule, requestApproval } from "./approval.ts";
import {
  findLastModelTurn,
  type MessageAdapter,
  type ToolCall,
  type ToolCallOutcome,
} from "./conversation.ts";
import { listUpdateEntries, mergeCommands, type ToolResult, toToolResult } from "./tool-result.ts";

/** The input and config of the tool node, shared by all of its calls. */
export interface ToolNodeContext {
  readonly state: unknown;
  readonly config: RunConfig;
  /** Whether to add a tool message to a Command that writes no `messages`. `ToolNode` does not. */
  readonly addsCommandResult?: boolean;
  /** Whether the node runs more than one call. */
  readonly hasParallelCalls?: boolean;
}

/** One tool call in progress. */
export interface ToolExecution {
  readonly call: ToolCall;
  readonly node: ToolNodeContext;
  /** The config of the call's own durable task. */
  readonly config: NodeConfig;
}

/** A library's tool, adapted for `ToolExecutor`. */
export interface Tool<Message> {
  readonly name: string;
  /** The tool's own approval rule. A rule in `interruptOn` overrides it. */
  readonly needsApproval?: boolean | ((execution: ToolExecution) => PromiseLike<boolean>);
  /** Validates the call's arguments and runs the tool. */
  run(execution: ToolExecution): Promise<Message | Command>;
}

/** How a tool node or an agent runs its tools. */
export interface ToolOptions {
  /** By tool name, which calls interrupt the run until they are accepted, edited or rejected. */
  interruptOn?: Readonly<Record<string, ApprovalRule>> | undefined;
  /** If `false`, a tool's error fails the run. By default it is returned to the model. */
  handleToolErrors?: boolean | undefined;
}

export const TOOL_OPTION_NAMES = ["interruptOn", "handleToolErrors"];

/** The result of a call whose tool returned a Command without one. */
export const COMMAND_RESULT_TEXT = "Done.";

/** Whether `label` is that of the durable task of `call`. A call in its own Send has index 0. */
export function isToolCallLabel(label: string, call: ToolCall, callIndex: number): boolean {
  return [callIndex, 0].some((index) =>
    [false, true].some(
      (isGuarded) => label === formatCallLabel("tool", formatTaskKey(call, index, isGuarded)),
    ),
  );
}

/** An approval covers these arguments only: if `updateState` changes them, the key changes too. */
function formatTaskKey(
  { id, name, args }: ToolCall,
  callIndex: number,
  isGuarded: boolean,
): string {
  return `${callIndex}-${id}${isGuarded ? `-${hashText(JSON.stringify([name, args]))}` : ""}`;
}

/** Runs a model's tool calls in parallel, each as its own durable task. */
export class ToolExecutor<Message> {
  readonly adapter: MessageAdapter<Message>;
  readonly #tools: ReadonlyMap<string, Tool<Message>>;
  readonly #approvalRules: ReadonlyMap<string, ApprovalRule>;
  readonly #handlesErrors: boolean;

  constructor(
    adapter: MessageAdapter<Message>,
    tools: readonly Tool<Message>[],
    options: ToolOptions,
  ) {
    this.adapter = adapter;
    this.#tools = indexToolsByName(tools);
    this.#approvalRules = parseApprovalRules(options.interruptOn ?? {}, this.#tools);
    this.#handlesErrors = options.handleToolErrors ?? true;
    if (typeof this.#handlesErrors !== "boolean") {
      throw new GraphValueError(
        "UNSUPPORTED_OPTION",
        "handleToolErrors must be true or false. To customize the error text that the model receives, catch the error in the tool.",
      );
    }
  }

  /** Runs each call of the last assistant message in `messages` that has no result yet. */
  async runPendingCalls(
    messages: readonly Message[],
    node: ToolNodeContext,
  ): Promise<ToolResult<Message>[]> {
    const turn = findLastModelTurn(this.adapter, messages);
    if (!turn) {
      throw new GraphValueError(
        "NO_TOOL_CALLS",
        "A tool node ran, but `messages` has no assistant message. Route to it from the model node with toolsCondition.",
      );
    }
    const context = { ...node, hasParallelCalls: turn.calls.length > 1 };
    const results = await Promise.all(
      turn.calls.flatMap((call, callIndex) =>
        turn.completedCallIds.has(call.id) ? [] : [this.runCall(call, callIndex, context)],
      ),
    );
    const normalizedMessage = this.adapter.normalizeMessage?.(turn.message);
    return normalizedMessage ? [{ message: normalizedMessage }, ...results] : results;
  }

  /** Runs `call` as a durable task. `callIndex` distinguishes calls that have the same id. */
  runCall(call: ToolCall, callIndex: number, node: ToolNodeContext): Promise<ToolResult<Message>> {
    const { id, name, args, parseError } = call;
    const isGuarded = Boolean(
      this.#approvalRules.get(name) ?? this.#tools.get(name)?.needsApproval,
    );
    // The arguments in the state may be frozen, and a tool may mutate its input.
    const mutableCall = { id, name, args: cloneMutable(args), parseError };
    return runTask(
      { name: "tool", key: formatTaskKey(call, callIndex, isGuarded), hidden: true },
      (config) => this.#execute({ call: mutableCall, node, config }),
      node.config,
    );
  }

  async #execute(execution: ToolExecution): Promise<ToolResult<Message>> {
    const { name, parseError } = execution.call;
    const tool = this.#tools.get(name);
    if (parseError) return this.#reportError(execution, new Error(parseError));
    if (!tool) return this.#reportError(execution, createUnknownToolError(name, this.#tools));
    try {
      const needsApproval = this.#needsApproval(tool, execution);
      return needsApproval && (await needsApproval)
        ? await this.#runWithApproval(tool, execution)
        : await this.#runTool(tool, execution);
    } catch (error) {
      return this.#handleToolError(execution, error);
    }
  }

  /** A predicate runs as a durable task: if a resume evaluated it again, a rejected call might run. */
  #needsApproval(tool: Tool<Message>, execution: ToolExecution): boolean | Promise<boolean> {
    const rule = this.#approvalRules.get(tool.name);
    const predicate =
      typeof rule === "function" ? () => rule(execution.call) : (rule ?? tool.needsApproval);
    if (typeof predicate !== "function") return predicate ?? false;
    return runTask(
      { name: "approval", hidden: true },
      async (config) => Boolean(await predicate({ ...execution, config })),
      execution.config,
    );
  }

  async #runWithApproval(
    tool: Tool<Message>,
    execution: ToolExecution,
  ): Promise<ToolResult<Message>> {
    const { call, config } = execution;
    const decision = requestApproval(call, config);
    if (decision.type === "accept") return this.#runTool(tool, execution);
    if (decision.type === "reject") {
      const text = `A reviewer rejected this call, so it did not run. ${decision.message ?? ""}`;
      return { message: this.#createResultMessage(execution, "rejected", text.trim()) };
    }
    // The edit is reported in the result, because a provider may have signed the assistant message.
    const note = `A reviewer changed the arguments to ${JSON.stringify(decision.args)}.`;
    const editedCall = { ...call, args: cloneMutable(decision.args) };
    const result = await this.#runTool(tool, { ...execution, call: editedCall }).catch((error) =>
      this.#handleToolError(execution, error),
    );
    return this.#prependNote(result, call.id, note);
  }

  async #runTool(tool: Tool<Message>, execution: ToolExecution): Promise<ToolResult<Message>> {
    const output = await tool.run(execution).catch((error) => {
      // Thrown, these Commands would replace the node's result, and with it those of other calls.
      if (isParentCommand(error) && execution.node.hasParallelCalls)
        return mergeCommands(error.commands as Command[]);
      throw error;
    });
    const result = toToolResult(output);
    if ("message" in result || result.graph !== undefined || !execution.node.addsCommandResult)
      return result;
    const entries = listUpdateEntries(result.update);
    if (entries.some(([key]) => key === "messages")) return result;
    // A call with no result would be reported to the model as cancelled, and might be repeated.
    const messages = [this.#createResultMessage(execution, "succeeded", COMMAND_RESULT_TEXT)];
    const update = isPlainObject(result.update)
      ? { ...result.update, messages }
      : [...entries, ["messages", messages]];
    return { ...result, update };
  }

  /** Rethrows what the model cannot fix: usage errors, interrupts, parent Commands and aborts. */
  #handleToolError(execution: ToolExecution, error: unknown): ToolResult<Message> {
    const isAborted = execution.config.signal.aborted;
    if (error instanceof GraphValueError || isGraphBubbleUp(error) || isAborted) throw error;
    return this.#reportError(execution, error);
  }

  #reportError(execution: ToolExecution, error: unknown): ToolResult<Message> {
    if (!this.#handlesErrors) throw error;
    const text = `Error: ${serializeError(error).message}`;
    return { message: this.#createResultMessage(execution, "failed", text) };
  }

  /** Creates and streams the tool message for a call whose tool did not produce one. */
  #createResultMessage(execution: ToolExecution, outcome: ToolCallOutcome, text: string): Message {
    const message = this.adapter.createToolResult(execution.call, outcome, text);
    this.adapter.streamToolResult?.(message, execution.config);
    return message;
  }

  #prependNote(result: ToolResult<Message>, callId: string, note: string): ToolResult<Message> {
    const addNote = (message: Message): Message =>
      this.adapter.getResultCallIds(message)?.includes(callId)
        ? this.adapter.prependNote(message, note)
        : message;
    if ("message" in result) return { message: addNote(result.message) };
    const { update } = result;
    if (!isPlainObject(update) || !Array.isArray(update.messages)) return result;
    return { ...result, update: { ...update, messages: update.messages.map(addNote) } };
  }
}

function indexToolsByName<Message>(tools: readonly Tool<Message>[]): Map<string, Tool<Message>> {
  const toolsByName = new Map<string, Tool<Message>>();
  for (const tool of tools) {
    if (toolsByName.has(tool.name)) {
      throw new GraphValueError(
        "DUPLICATE_TOOL",
        `Two tools are named ${quote(tool.name)}. Rename one of them.`,
      );
    }
    toolsByName.set(tool.name, tool);
  }
  return toolsByName;
}

/** Validates `interruptOn`: a misspelled name or a mistyped rule would run a tool unapproved. */
function parseApprovalRules(
  interruptOn: Readonly<Record<string, ApprovalRule>>,
  tools: ReadonlyMap<string, unknown>,
): Map<string, ApprovalRule> {
  if (!isPlainObject(interruptOn)) {
    throw new GraphValueError(
      "INVALID_APPROVAL_RULE",
      "interruptOn must be an object that maps tool names to approval rules, such as { pay: true }.",
    );
  }
  const rules = new Map(Object.entries(interruptOn));
  for (const [name, rule] of rules) {
    if (!tools.has(name)) throw createUnknownToolError(name, tools, " in interruptOn");
    if (typeof rule !== "boolean" && typeof rule !== "function") {
      throw new GraphValueError(
        "INVALID_APPROVAL_RULE",
        `The interruptOn rule for ${quote(name)} must be true, false or a function of the call.`,
      );
    }
  }
  return rules;
}

function createUnknownToolError(
  name: string,
  tools: ReadonlyMap<string, unknown>,
  location = "",
): GraphValueError {
  return new GraphValueError(
    "UNKNOWN_TOOL",
    `Unknown tool ${quote(name)}${location}. ${suggestName(name, tools.keys(), "tools")}`,
  );
}
