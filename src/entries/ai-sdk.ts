/** `edgewise/ai-sdk`: all of `edgewise`, with messages, tools and agents for the Vercel AI SDK. */
import "../integrations/ai-sdk/install.ts";

export type {
  ApprovalDecision,
  ApprovalRequest,
  ApprovalRule,
} from "../integrations/agent/approval.ts";
export { REMOVE_ALL_MESSAGES } from "../integrations/agent/message-state.ts";
export type { MessageMetadata, ToolEvent } from "../integrations/agent/message-stream.ts";
export type { ToolOptions } from "../integrations/agent/tool-executor.ts";
export { type ChatOptions, chatResponse } from "../integrations/ai-sdk/chat-response.ts";
export { type CreateAgentOptions, createAgent } from "../integrations/ai-sdk/create-agent.ts";
export {
  type Message,
  type Messages,
  MessagesAnnotation,
  MessagesValue,
  messagesStateReducer,
  removeMessage,
} from "../integrations/ai-sdk/message-state.ts";
export { type ModelNodeOptions, modelNode } from "../integrations/ai-sdk/model-node.ts";
export {
  type ClientToolRequest,
  toolNode,
  toolsCondition,
} from "../integrations/ai-sdk/tool-node.ts";
export * from "./index.ts";
