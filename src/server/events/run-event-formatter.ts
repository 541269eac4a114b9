import { joinNamespace } from "../../core/address.ts";
import { isJsonObject, type JsonObject } from "../../protocol/json.ts";
import type { WireStreamMode } from "../../protocol/requests/run-requests.ts";
import { formatSseEvent } from "../../protocol/sse.ts";
import type { RunEvent } from "./run-event.ts";

/** Sent regardless of the stream modes. */
const CONTROL_EVENTS = new Set(["metadata", "error", "end"]);
/** The namespace of these events has one more segment than their graph's: the emitting task. */
const TASK_SCOPED_EVENTS = new Set(["messages", "tools"]);
/** The string fields of a message chunk that hold deltas. Any other string replaces its predecessor. */
const DELTA_FIELDS = new Set(["content", "text", "args", "thinking", "reasoning", "partial_json"]);

/** Formats events as SSE for one reader of a run stream. */
export class RunEventFormatter {
  readonly #modes: readonly string[];
  readonly #includeSubgraphs: boolean;
  /** The accumulated messages by id. The `messages` mode resends a whole message for each chunk. */
  readonly #messages = new Map<unknown, JsonObject>();

  constructor(modes: readonly WireStreamMode[], includeSubgraphs: boolean) {
    this.#modes = modes;
    this.#includeSubgraphs = includeSubgraphs;
  }

  /** Returns `""` for an event that the reader did not request. */
  format({ id, audience, name, namespace, data }: RunEvent): string {
    if (audience === "thread") return "";
    if (CONTROL_EVENTS.has(name)) return formatSseEvent(name, data, id);
    const isFromSubgraph = namespace.length > (TASK_SCOPED_EVENTS.has(name) ? 1 : 0);
    const includeNamespace = this.#includeSubgraphs || name === "lifecycle";
    if (isFromSubgraph && !includeNamespace) return "";
    const suffix = includeNamespace ? joinNamespace(["", ...namespace]) : "";
    const isMessage = name === "messages";
    const accumulatedText =
      isMessage && this.#modes.includes("messages")
        ? this.#formatAccumulatedMessage(data, suffix, id)
        : "";
    if (!this.#modes.includes(isMessage ? "messages-tuple" : name)) return accumulatedText;
    return accumulatedText + formatSseEvent(name + suffix, data, id);
  }

  #formatAccumulatedMessage(data: string, suffix: string, id: number): string {
    const [chunk, metadata] = JSON.parse(data) as [JsonObject, unknown];
    const previous = this.#messages.get(chunk.id);
    const metadataText = previous
      ? ""
      : formatSseEvent(
          `messages/metadata${suffix}`,
          JSON.stringify({ [String(chunk.id)]: { metadata } }),
        );
    const isPartial = "tool_call_chunks" in chunk;
    const message = previous && isPartial ? mergeChunks(previous, chunk) : chunk;
    this.#messages.set(chunk.id, message);
    const name = `messages/${isPartial ? "partial" : "complete"}${suffix}`;
    return metadataText + formatSseEvent(name, JSON.stringify([message]), id);
  }
}

/** Follows LangChain's rules: deltas are concatenated, and list entries are merged by `index`. */
function mergeChunks(previous: JsonObject, next: JsonObject): JsonObject {
  const result = { ...previous };
  for (const [key, value] of Object.entries(next))
    result[key] = mergeField(key, previous[key], value);
  if (Array.isArray(result.tool_call_chunks) && "content" in result) {
    result.tool_calls = result.tool_call_chunks.map(({ id, name, args }) => ({
      id,
      name,
      args: parseToolArguments(args),
      type: "tool_call",
    }));
    result.invalid_tool_calls = [];
  }
  return result;
}

function mergeField(key: string, previous: unknown, next: unknown): unknown {
  if (!previous || !next) return next || (previous ?? next);
  if (typeof previous === "string" && typeof next === "string")
    return DELTA_FIELDS.has(key) ? previous + next : next;
  if (isJsonObject(previous) && isJsonObject(next)) return mergeChunks(previous, next);
  if (!Array.isArray(previous) || !Array.isArray(next)) return next;
  const entries = [...previous];
  for (const entry of next) {
    const matchIndex = entries.findIndex(
      (other) => entry?.index !== undefined && other?.index === entry.index,
    );
    if (matchIndex === -1) entries.push(entry);
    else entries[matchIndex] = mergeChunks(entries[matchIndex], entry);
  }
  return entries;
}

/** Returns `{}` while `json` is still incomplete. */
function parseToolArguments(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return {};
  }
}
