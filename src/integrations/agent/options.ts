import { quote, suggestName } from "../../core/errors/format.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import type { RetryPolicy } from "../../core/plan/policies.ts";
import type { ExtractStateType } from "../../core/schema/parse-schema.ts";
import type { InferContext } from "../../graph/types/node-functions.ts";
import type { Checkpointer } from "../../persistence/checkpointer.ts";
import type { BaseStore } from "../../runtime/base-store.ts";
import type { NodeConfig } from "../../runtime/run-options.ts";
import { TOOL_OPTION_NAMES, type ToolOptions } from "./tool-executor.ts";

/** Instructions for the model: a constant, or a function that runs before each model call. */
export type SystemPrompt<State, Text, Context = unknown> =
  | Text
  | ((state: State, config: NodeConfig<InferContext<Context, "output">>) => Text | Promise<Text>);

export type AgentState<Message, Schema, Response = undefined> = {
  messages: Message[];
} & (Schema extends undefined ? unknown : ExtractStateType<Schema>) &
  ([Response] extends [undefined] ? unknown : { structuredResponse: Response });

/** The options of `createAgent` that are common to all model libraries. */
export interface AgentOptions<Message, Text, Schema, Context> extends ToolOptions {
  name?: string | undefined;
  description?: string | undefined;
  /** Sent with each model call, and never saved. */
  systemPrompt?: SystemPrompt<AgentState<Message, Schema>, Text, Context> | undefined;
  /** State keys in addition to `messages`. Tools can read them, and write them with a Command. */
  stateSchema?: Schema | undefined;
  /** Validates each call's `context`. */
  contextSchema?: Context | undefined;
  /** Retries the model node. Unlike the client's own retries, it covers a stream that fails midway. */
  retryPolicy?: RetryPolicy | undefined;
  checkpointer?: Checkpointer | boolean | undefined;
  store?: BaseStore | undefined;
}

export const AGENT_OPTION_NAMES = [
  "model",
  "tools",
  "systemPrompt",
  "responseFormat",
  ...TOOL_OPTION_NAMES,
  "stateSchema",
  "contextSchema",
  "retryPolicy",
  "checkpointer",
  "store",
  "name",
  "description",
];

/** By option name in another library, the equivalent in Edgewise. */
const MIGRATION_HINTS = new Map([
  ["middleware", "For approval, use interruptOn. Otherwise, add nodes around the agent."],
  ["toolApproval", "Use interruptOn."],
  ["prompt", "Use systemPrompt."],
  ["system", "Use systemPrompt."],
  ["instructions", "Use systemPrompt."],
  ["llm", "Use model."],
  ["stopWhen", "Set the call's recursionLimit."],
]);

/** Throws for an unknown key of `options`, because ignoring it could drop a prompt or a safeguard. */
export function assertKnownOptions(
  functionName: string,
  options: object,
  knownNames: readonly string[],
): void {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || knownNames.includes(name)) continue;
    const hint = MIGRATION_HINTS.get(name) ?? suggestName(name, knownNames, "options");
    throw new GraphValueError(
      "UNSUPPORTED_OPTION",
      `${functionName} has no option ${quote(name)}. ${hint}`,
    );
  }
}
