import type { ChatModelStreamEvent } from "@langchain/core/language_models/event";
import { ChatModelStream } from "@langchain/core/language_models/stream";
import { StreamChannel } from "./stream-channel.ts";
import { getRelativeDepth, type StreamTransformer } from "./transformer.ts";

/** One streamed message, with its `text`, `reasoning`, `toolCalls`, `usage` and `output`. */
export type ChatModelStreamHandle = Omit<ChatModelStream, "then"> & {
  readonly namespace: string[];
  readonly node: string | undefined;
};

/** Groups by message the `messages` events of the graph at `path`, or only those of `nodeFilter`. */
export function createMessagesTransformer(
  path: readonly string[],
  nodeFilter?: string,
): Required<
  Omit<StreamTransformer<{ messages: AsyncIterable<ChatModelStreamHandle> }>, "onRegister">
> {
  const messages = StreamChannel.local<ChatModelStreamHandle>();
  const openChannels = new Map<string, StreamChannel<ChatModelStreamEvent>>();
  return {
    init: () => ({ messages }),
    process(event) {
      const { namespace, node } = event.params;
      if (event.method !== "messages" || getRelativeDepth(path, event) !== 1) return true;
      if (nodeFilter !== undefined && node !== nodeFilter) return true;
      const data = event.params.data as ChatModelStreamEvent & { run_id?: string };
      const key = `${namespace.at(-1)} ${data.run_id}`;
      if (data.event === "message-start") {
        const channel = StreamChannel.local<ChatModelStreamEvent>();
        openChannels.get(key)?.close();
        openChannels.set(key, channel);
        messages.push(Object.assign(new ChatModelStream(channel), { namespace, node }));
      }
      openChannels.get(key)?.push(data);
      if (data.event === "message-finish") {
        openChannels.get(key)?.close();
        openChannels.delete(key);
      }
      return true;
    },
    finalize() {
      for (const channel of [...openChannels.values(), messages]) channel.close();
    },
    fail(error) {
      for (const channel of [...openChannels.values(), messages]) channel.fail(error);
    },
  };
}
