/**
 * `edgewise/langchain`: all of `edgewise`, with messages, tools and agents for LangChain's models, and
 * the LangGraph API that builds on them. Importing it connects every graph in the process to LangChain.
 */
import "../integrations/langchain/install.ts";
import "../compat/install.ts";

export * from "../compat/aliases.ts";
export {
  BaseCache,
  type CacheFullKey,
  type CacheNamespace,
  InMemoryCache,
} from "../compat/cache/base-cache.ts";
export { type TaskOptions, task } from "../compat/cache/cached-calls.ts";
export {
  DeltaChannel,
  type DeltaReducer,
  DeltaValue,
  type DeltaValueInit,
  MessagesDeltaValue,
  messagesDeltaReducer,
} from "../compat/delta.ts";
export { pushMessage } from "../compat/direct-writes.ts";
export {
  type Entrypoint,
  type EntrypointFinal,
  type EntrypointOptions,
  entrypoint,
  getPreviousState,
} from "../compat/entrypoint/entrypoint.ts";
export {
  type ChatModelStreamHandle,
  createMessagesTransformer,
} from "../compat/events/messages.ts";
export {
  GraphRunStream,
  type InterruptPayload,
  type LifecycleEntry,
  SubgraphRunStream,
} from "../compat/events/run-stream.ts";
export { isStreamChannel, StreamChannel } from "../compat/events/stream-channel.ts";
export type { InferExtensions } from "../compat/events/stream-events.ts";
export {
  isNativeTransformer,
  type ProtocolEvent,
  type StreamEmitter,
  type StreamTransformer,
} from "../compat/events/transformer.ts";
export { type AgentNameMode, withAgentName } from "../compat/react-agent/agent-name.ts";
export type { CreateReactAgentParams } from "../compat/react-agent/params.ts";
export { createReactAgent, createReactAgentAnnotation } from "../compat/react-agent/react-agent.ts";
export type {
  ApprovalDecision,
  ApprovalRequest,
  ApprovalRule,
} from "../integrations/agent/approval.ts";
export { REMOVE_ALL_MESSAGES } from "../integrations/agent/message-state.ts";
export type { MessageMetadata, ToolEvent } from "../integrations/agent/message-stream.ts";
export { type CreateAgentOptions, createAgent } from "../integrations/langchain/create-agent.ts";
export {
  type ChatModel,
  type ChatModelOptions,
  initChatModel,
} from "../integrations/langchain/init-chat-model.ts";
export {
  type Messages,
  MessagesAnnotation,
  MessagesValue,
  messagesStateReducer,
  messagesStateReducer as addMessages,
} from "../integrations/langchain/message-state.ts";
export {
  ToolNode,
  type ToolNodeOptions,
  toolsCondition,
} from "../integrations/langchain/tool-node.ts";
export {
  MessagesZodMeta,
  MessagesZodState,
  registry,
  type SchemaMeta,
  schemaMetaRegistry,
  withLangGraph,
} from "../integrations/langchain/zod.ts";
export * from "./index.ts";
