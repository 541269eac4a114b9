/** Reads chat messages of LangChain, of the AI SDK and in plain `{ role, content }` form. */
import { isObject, isPlainObject, type PlainObject } from "../core/values/plain-object.ts";

/** The displayable content of a chat message, in one shape for every library. */
export interface ChatMessage {
  readonly id: string | undefined;
  /** The message's own `role`, or its LangChain type. See `toStandardRole`. */
  readonly role: string;
  /** Media appear as a placeholder such as `[image]`, never as a URL or as data. */
  readonly text: string;
  readonly reasoning: string;
  readonly toolCalls: readonly ChatToolCall[];
  /** For a tool result, the name of the tool. */
  readonly toolName?: string | undefined;
}

export interface ChatToolCall {
  readonly name: string;
  readonly args: unknown;
}

/** Maps LangChain's message types `human` and `ai` to `user` and `assistant`. */
export function toStandardRole(role: string): string {
  return role === "human" ? "user" : role === "ai" ? "assistant" : role;
}

/** The inverse of `toStandardRole`. */
export function toLangChainType(role: string): string {
  return role === "user" ? "human" : role === "assistant" ? "ai" : role;
}

/** Returns `value` normalized if it is a LangChain message instance or has `role` and `content`. */
export function parseChatMessage(value: unknown): ChatMessage | undefined {
  if (!isObject(value)) return undefined;
  const fields = value as PlainObject;
  const { getType, type, content } = fields;
  const role = typeof getType === "function" ? type : fields.role;
  const hasContent = typeof content === "string" || Array.isArray(content);
  return typeof role === "string" && hasContent
    ? { ...normalizeChatMessage(fields), role }
    : undefined;
}

/** Normalizes an object that is known to be a message or a chunk, as an instance or as JSON. */
export function normalizeChatMessage(message: PlainObject): ChatMessage {
  const { id, type, role = type, name, content, tool_calls } = message;
  const blocks = [content].flat().map((block) => (isPlainObject(block) ? block : { text: block }));
  const findBlocks = (...types: unknown[]): PlainObject[] =>
    blocks.filter((block: PlainObject) => types.includes(block.type));
  return {
    id: typeof id === "string" ? id : undefined,
    role: String(role),
    text: blocks.map(getBlockText).join(""),
    reasoning: findBlocks("reasoning", "thinking")
      .map((block) => toDisplayText(block.reasoning ?? block.thinking ?? block.text))
      .join(""),
    toolCalls: [...filterJsonObjects(tool_calls), ...findBlocks("tool-call")].map((call) => ({
      name: toDisplayText(call.name ?? call.toolName),
      args: call.args ?? call.input,
    })),
    toolName: toDisplayText(name ?? findBlocks("tool-result")[0]?.toolName) || undefined,
  };
}

/** Returns a string unchanged, `undefined` as the empty string, and any other value as JSON. */
export function toDisplayText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** Returns the objects in `value` if it is an array, and otherwise an empty array. */
export function filterJsonObjects(value: unknown): PlainObject[] {
  return Array.isArray(value) ? value.filter(isPlainObject) : [];
}

function getBlockText({ type, text, output }: PlainObject): string {
  if (type === "reasoning") return "";
  if (typeof text === "string") return text;
  if (type === "tool-result") {
    return toDisplayText(isPlainObject(output) ? (output.value ?? output) : output);
  }
  return /^(image|file|audio|video)/.test(String(type)) ? `[${type}]` : "";
}
