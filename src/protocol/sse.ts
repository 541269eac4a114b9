/** Writes and reads server-sent events (SSE). */

/** An event as it was read. A field that the event lacks is absent, as all are in a heartbeat. */
export type SseEvent = Partial<Record<"id" | "event" | "data", string>>;

export const SSE_CONTENT_TYPE = "text/event-stream";

/** A comment line. It keeps proxies and clients from timing out an idle stream. */
export const SSE_HEARTBEAT = ": heartbeat\n\n";

/**
 * Formats one event. `json` is not scanned, so it must have no line break: pass other text through
 * `escapeSseData`. Line breaks in `name`, which can contain a node's name, become spaces.
 */
export function formatSseEvent(
  name: string | undefined,
  json: string,
  id?: number | string,
): string {
  const idLine = id ? `id: ${id}\n` : "";
  const nameLine = name === undefined ? "" : `event: ${name.replace(/[\r\n]/g, " ")}\n`;
  return `${idLine}${nameLine}data: ${json}\n\n`;
}

/** Continues each further line of `text` in a `data` field of its own. */
export function escapeSseData(text: string): string {
  return text.replace(/\r\n?|\n/g, "\ndata: ");
}

/** Parses the output of `formatSseEvent`. Yields the events that each chunk of `body` completes. */
export async function* readSseEvents(
  body: ReadableStream<Uint8Array<ArrayBuffer>>,
): AsyncGenerator<SseEvent[]> {
  // Safari cannot iterate over a ReadableStream.
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let incompleteBlock = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (incompleteBlock + chunk.value).split("\n\n");
    incompleteBlock = blocks.pop() as string;
    yield blocks.map(parseSseEvent);
  }
}

function parseSseEvent(block: string): SseEvent {
  const event: SseEvent = {};
  for (const line of block.split("\n")) {
    const [field, value] = line.split(/: (.*)/s, 2);
    if (field === "id" || field === "event" || field === "data") {
      event[field] = event[field] === undefined ? (value ?? "") : `${event[field]}\n${value}`;
    }
  }
  return event;
}
