/** Importing this module connects every graph in the process to LangChain. */
import { BaseMessage } from "@langchain/core/messages";
import type { Runnable, RunnableLike } from "@langchain/core/runnables";
import type { StreamEvent } from "@langchain/core/tracers/log_stream";
import type { IterableReadableStream } from "@langchain/core/utils/stream";
import { toReadonlyView } from "../../core/values/immutable.ts";
import { streamReturnedMessages } from "../agent/message-stream.ts";
import { registerTurnRecovery } from "../agent/turn-recovery.ts";
import { shareAsyncContext } from "./async-context.ts";
import { installCallbackInterceptor } from "./callbacks.ts";
import { installRunnableMethods } from "./graph-runnable.ts";
import { messageAdapter } from "./message-adapter.ts";
import { registerLangChainCodecs } from "./message-codecs.ts";
import { messagesStateReducer } from "./message-state.ts";

declare module "../../graph/extensions.ts" {
  interface GraphExtensions<Input, Output, Config>
    extends Pick<
      Runnable<Input, Output>,
      | "lc_serializable"
      | "lc_id"
      | "getName"
      | "pick"
      | "assign"
      | "transform"
      | "asTool"
      | "withRetry"
      | "withFallbacks"
    > {
    /** Returns a chain that passes this graph's result to `next`. */
    pipe<Next>(next: RunnableLike<Output, Next>): Runnable<Input, Exclude<Next, Error>>;
    /** Streams LangChain's events for the graph, its nodes, and the models and tools that they call. */
    streamEvents(
      input: Input,
      options: Config & { version: "v2"; encoding: "text/event-stream" },
      filter?: Parameters<Runnable["streamEvents"]>[2],
    ): IterableReadableStream<Uint8Array>;
    streamEvents(
      input: Input,
      options: Config & { version: "v2" },
      filter?: Parameters<Runnable["streamEvents"]>[2],
    ): IterableReadableStream<StreamEvent>;
  }
}

declare module "../agent/message-stream.ts" {
  interface StreamedMessages {
    langchain: BaseMessage;
  }
}

registerLangChainCodecs();
shareAsyncContext();
registerTurnRecovery(messagesStateReducer, messageAdapter);
installRunnableMethods();
installCallbackInterceptor();
streamReturnedMessages(
  (value): value is BaseMessage => BaseMessage.isInstance(value),
  (message, invocation) => {
    const { tags, metadata } = invocation.config;
    const chunkMetadata = { tags, name: invocation.name, ...metadata };
    invocation.emit("messages", [toReadonlyView(message), chunkMetadata]);
  },
);
