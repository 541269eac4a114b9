import { joinNamespace, splitNamespace } from "../../../src/core/address.ts";
import { readSseEvents, type SseEvent } from "../../../src/protocol/sse.ts";
import { getThreadPath, sendRequest } from "./client.ts";

export interface ThreadEvent {
  readonly name: string;
  readonly namespace: string;
  readonly data: unknown;
}

const RECONNECT_DELAY_MS = 1000;

/**
 * Passes the events of a thread's runs to `onEvents`, and reconnects until `signal` aborts.
 * EventSource is unusable here: it needs event names in advance, and these contain namespaces.
 */
export async function subscribeToThread(
  threadId: string,
  signal: AbortSignal,
  onEvents: (events: ThreadEvent[]) => void,
): Promise<void> {
  let lastEventId = "";
  async function readStream(signal: AbortSignal): Promise<void> {
    const init = { signal, headers: { "last-event-id": lastEventId } };
    const { body } = await sendRequest(`${getThreadPath(threadId)}/stream`, undefined, init);
    for await (const events of readSseEvents(body as NonNullable<typeof body>)) {
      lastEventId = events.findLast(({ id }) => id)?.id ?? lastEventId;
      onEvents(events.flatMap(parseThreadEvent));
    }
  }

  while (!signal.aborted) {
    // Browsers allow six connections per origin, so a hidden tab releases its connection.
    const connection = new AbortController();
    const connectionSignal = AbortSignal.any([signal, connection.signal]);
    document.addEventListener("visibilitychange", () => connection.abort(), {
      signal: connectionSignal,
    });
    // Polling reports an unreachable server, so a failure here only needs a retry.
    if (!document.hidden) await readStream(connectionSignal).catch(() => {});
    connection.abort();
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_DELAY_MS));
  }
}

function parseThreadEvent({ event, data }: SseEvent): ThreadEvent | [] {
  if (event === undefined || data === undefined) return [];
  const [name = "", ...segments] = splitNamespace(event);
  return { name, namespace: joinNamespace(segments), data: JSON.parse(data) };
}
