import { stringifyWireJson } from "../../protocol/json.ts";
import type { ThreadWatcher } from "../events/watchers.ts";
import { getErrorLogFields } from "../log.ts";
import type { Services } from "../services.ts";
import type { RequestContext } from "./context.ts";

export interface StreamOptions {
  readonly threadId: string;
  readonly contentType: string;
  /** Yields the body, and must return once `watcher` is closed. */
  generateChunks(watcher: ThreadWatcher): AsyncGenerator<string, void>;
  /** Called if the client disconnects before the body has ended. */
  readonly onDisconnect?: (() => void) | undefined;
}

/** Like `c.json`, but also serializes state values that JSON lacks, such as a BigInt or a Map. */
export function sendJson(c: RequestContext, value: unknown): Response {
  return c.body(stringifyWireJson(value), 200, { "content-type": "application/json" });
}

/**
 * Streams a body that follows a thread. A chunk is generated only when the client reads, so a slow
 * client buffers nothing. Hono's `stream` helper is push-based and cannot guarantee that.
 */
export function sendStream(
  c: RequestContext,
  { watchers, log }: Services,
  options: StreamOptions,
): Response {
  const watcher = watchers.watch(options.threadId);
  const chunks = options.generateChunks(watcher);
  let isCancelled = false;

  const handleDisconnect = (): void => {
    // The watcher is already closed if the body has ended or the server is stopping.
    if (!watcher.isClosed) options.onDisconnect?.();
    watcher.close();
  };
  // Some hosts report a disconnect through the request's signal, and others cancel the body.
  const { signal } = c.req.raw;
  if (signal.aborted) handleDisconnect();
  else signal.addEventListener("abort", handleDisconnect);

  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      try {
        const { done, value } = await chunks.next();
        if (isCancelled) return;
        if (!done) return controller.enqueue(Buffer.from(value));
        watcher.close();
        controller.close();
      } catch (error) {
        watcher.close();
        log({ level: "warn", event: "stream.failed", ...getErrorLogFields(error) });
        // The status is already sent, so only a broken connection makes the client reconnect.
        // An errored stream breaks it too, but @hono/node-server would print the error's message.
        if (c.env.outgoing) c.env.outgoing.destroy();
        else controller.error(error);
      }
    },
    cancel() {
      isCancelled = true;
      handleDisconnect();
    },
  };
  return c.body(new ReadableStream(source, { highWaterMark: 0 }), 200, {
    "content-type": options.contentType,
    // These two stop proxies from buffering the stream.
    "cache-control": "no-store, no-transform",
    "x-accel-buffering": "no",
  });
}
