/** Derives one stream from another: with other payloads, or encoded as server-sent events (SSE). */
import { joinNamespace } from "../core/address.ts";
import { stringifyWireJson } from "../protocol/json.ts";
import { escapeSseData, formatSseEvent } from "../protocol/sse.ts";
import type { RunConfig } from "../runtime/run-config.ts";
import { GraphStream } from "../runtime/stream/graph-stream.ts";
import { getCurrentInvocation } from "../runtime/task/node-api.ts";

/** Returned in place of a payload to drop its chunk. */
export const SKIP_CHUNK = Symbol("skip chunk");

export type StreamOpener = (config: RunConfig) => Promise<GraphStream<unknown>>;

type PayloadMapper = (mode: string, payload: unknown, namespace?: readonly string[]) => unknown;

type FullChunk = [namespace: string[], mode: string, payload: unknown];

const encoder = new TextEncoder();

/**
 * Applies `mapPayload` to each chunk of `source`, and preserves the chunk's shape. `config` is the
 * one that `source` was opened with, merged over the graph's defaults.
 */
export function mapPayloads(
  source: GraphStream<unknown>,
  config: RunConfig,
  mapPayload: PayloadMapper,
): GraphStream<unknown> {
  const { streamMode = getCurrentInvocation()?.isActive ? "values" : "updates", subgraphs } =
    config;
  const isTuple = subgraphs || typeof streamMode !== "string";
  return new GraphStream({
    async next() {
      for (let result = await source.next(); !result.done; result = await source.next()) {
        const parts = isTuple ? (result.value as unknown[]) : [result.value];
        const mode = typeof streamMode === "string" ? streamMode : (parts.at(-2) as string);
        const namespace = subgraphs ? (parts[0] as string[]) : undefined;
        const payload = mapPayload(mode, parts.at(-1), namespace);
        if (payload !== SKIP_CHUNK) return { value: isTuple ? parts.with(-1, payload) : payload };
      }
      return { done: true, value: undefined };
    },
    cancel: (reason) => source.cancel(reason),
  });
}

/** Encodes `items` as SSE. `onCancel` is called if the reader cancels the stream. */
export function toSseStream<Item>(
  items: AsyncIterator<Item>,
  toEvent: (item: Item) => [name: string | undefined, data: string | undefined],
  onCancel?: (reason: unknown) => void,
): GraphStream<Uint8Array> {
  return new GraphStream({
    async next() {
      const result = await items.next();
      if (result.done) return result;
      const [name, data = "null"] = toEvent(result.value);
      return { value: encoder.encode(formatSseEvent(name, escapeSseData(data))) };
    },
    cancel: async (reason) => onCancel?.(reason),
  });
}

/** Returns the SSE event name that LangGraph uses for a chunk or a protocol event. */
export function formatEventName(mode: string, namespace: readonly string[]): string {
  return joinNamespace([mode, ...namespace]);
}

/** Implements `stream()` with `encoding: "text/event-stream"`. */
export async function streamAsSse(
  openStream: StreamOpener,
  config: RunConfig,
): Promise<GraphStream<Uint8Array>> {
  const streamMode = [config.streamMode ?? "updates"].flat();
  const source = (await openStream({ ...config, streamMode })) as GraphStream<unknown[]>;
  async function* readChunks(): AsyncGenerator<FullChunk> {
    try {
      for await (const chunk of source) {
        yield (config.subgraphs ? chunk : [[], ...chunk]) as FullChunk;
      }
    } catch (error) {
      // The response headers are already sent, so only an event can report the error.
      const { name, message } = Object(error) as Error;
      yield [[], "error", { error: name, message }];
    }
  }
  return toSseStream(
    readChunks(),
    ([namespace, mode, payload]) => [formatEventName(mode, namespace), stringifyWireJson(payload)],
    (reason) => void source.cancel(reason),
  );
}
