/** Importing this module streams the AI SDK messages that any graph's nodes return. */
import type { UIMessageChunk } from "ai";
import { streamReturnedMessages } from "../agent/message-stream.ts";
import { registerTurnRecovery } from "../agent/turn-recovery.ts";
import { messageAdapter } from "./message-adapter.ts";
import { isMessage, messagesStateReducer } from "./message-state.ts";
import { emitMessageChunks } from "./ui-chunks.ts";

declare module "../agent/message-stream.ts" {
  interface StreamedMessages {
    aiSdk: UIMessageChunk;
  }
}

registerTurnRecovery(messagesStateReducer, messageAdapter);
streamReturnedMessages(isMessage, emitMessageChunks);
