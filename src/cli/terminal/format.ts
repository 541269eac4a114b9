/** Formats state values, chat messages, routes and interrupts for a terminal. */
import { inspect } from "node:util";
import type { Route } from "../../core/plan/plan.ts";
import { END, START } from "../../core/plan/reserved-names.ts";
import { isPlainObject } from "../../core/values/plain-object.ts";
import { isApprovalRequest } from "../../integrations/agent/approval.ts";
import {
  type ChatMessage,
  type ChatToolCall,
  parseChatMessage,
} from "../../protocol/chat-message.ts";
import { toWireValue } from "../../protocol/json.ts";
import type { Interrupt } from "../../runtime/state-snapshot.ts";
import { formatTable, truncateText } from "./layout.ts";
import { type Style, stdout } from "./output.ts";
import { escapeLine, escapeMultiline, formatTally } from "./text.ts";

const UNTRUNCATED = { depth: null, maxArrayLength: null, maxStringLength: null };

/** Prints `value` as the server would send it. The terminal escapes are valid JSON escapes. */
export function printJson(value: unknown): void {
  const json = JSON.stringify(toWireValue(value), null, stdout.isTerminal ? 2 : 0);
  stdout.writeLine(escapeMultiline(json ?? "null"));
}

/** Formats `value` in full: multiline text verbatim, and a message list as a transcript. */
export function formatValue(style: Style, value: unknown): string {
  if (typeof value === "string" && value.includes("\n")) return escapeMultiline(value);
  const messages = parseMessageList(value);
  if (!messages) return escapeMultiline(inspect(value, { ...UNTRUNCATED, breakLength: 72 }));
  const rows = messages.map((message) => [
    style.cyan(escapeLine(message.role)),
    escapeMultiline(getMessageLines(message).join("\n")),
  ]);
  return formatTable(rows).join("\n");
}

/** Formats `value` as one line of at most `maxWidth` columns. */
export function formatPreview(value: unknown, maxWidth: number): string {
  const transcript = parseMessageList(value)
    ?.map((message) => `${message.role}: ${getMessageLines(message).join(" ")}`)
    .join(" | ");
  return truncateText(escapeLine(transcript ?? inspectInline(value)), maxWidth);
}

/** Formats `state` as a table with one row per key. */
export function formatState(style: Style, state: object, indent = ""): string[] {
  const rows = Object.entries(state).map(([key, value]) => [
    style.bold(escapeLine(key)),
    formatValue(style, value),
  ]);
  return rows.length > 0 ? formatTable(rows, indent) : [indent + style.dim("(the state is empty)")];
}

export function formatToolCall({ name, args }: ChatToolCall): string {
  return `${name}(${inspectInline(args)})`;
}

/** Formats an interrupt's value without truncation, since the user may be approving it. */
export function formatInterrupt(style: Style, { value }: Interrupt): string[] {
  const formatBlock = (title: string, fields: object = {}): string[] => [
    `${style.yellow(style.bold("?"))} ${style.bold(title).replaceAll("\n", "\n  ")}`,
    ...(Object.keys(fields).length > 0 ? formatState(style, fields, "  ") : []),
  ];
  if (isApprovalRequest(value))
    return formatBlock(`Run the tool ${escapeLine(value.name)}?`, value.args);
  if (typeof value === "string") return formatBlock(escapeMultiline(value));
  if (!isPlainObject(value)) return formatBlock(formatValue(style, value));
  const { question, ...fields } = value;
  return typeof question === "string"
    ? formatBlock(escapeMultiline(question), fields)
    : formatBlock("The graph requests input:", value);
}

export function formatNode(name: string): string {
  return name === START ? "START" : name === END ? "END" : escapeLine(name);
}

export function formatNodeList(names: readonly string[]): string {
  return formatTally(names.map(formatNode));
}

/** Whether a router, Command or Send selected the route at run time. */
export function isDynamicRoute({ kind }: Route): boolean {
  return kind !== "edge" && kind !== "join";
}

/** Formats each route as its label or kind, and its target: `refund → approve`. */
export function formatRoutes(style: Style, routes: readonly Route[]): string {
  return formatTally(
    routes.map((route) => {
      const { kind, label, target } = route;
      const arrow = `→ ${formatNode(target)}`;
      if (kind !== "router") return isDynamicRoute(route) ? `${style.dim(kind)} ${arrow}` : arrow;
      return label === undefined || label === target
        ? style.cyan(arrow)
        : `${style.cyan(escapeLine(label))} ${arrow}`;
    }),
  );
}

function parseMessageList(value: unknown): ChatMessage[] | undefined {
  const messages = Array.isArray(value) ? value.map(parseChatMessage) : [];
  return messages.length > 0 && messages.every((message) => message !== undefined)
    ? messages
    : undefined;
}

function getMessageLines({ text, toolCalls }: ChatMessage): string[] {
  return [text, ...toolCalls.map((call) => `calls ${formatToolCall(call)}`)].filter(Boolean);
}

function inspectInline(value: unknown): string {
  return inspect(value, { depth: 4, compact: true, breakLength: Number.POSITIVE_INFINITY });
}
