/** The public API. What integrations need beyond it is in extension.ts. */

export {
  GraphBubbleUp,
  GraphDrained,
  GraphInterrupt,
  isGraphBubbleUp,
  isGraphDrained,
  isGraphInterrupt,
  isParentCommand,
  NodeInterrupt,
  ParentCommand,
} from "../core/errors/control-flow.ts";
export { EdgewiseError } from "../core/errors/edgewise-error.ts";
export { type ErrorOrigin, errorOrigin } from "../core/errors/error-origin.ts";
export {
  EmptyInputError,
  type Fault,
  GraphRecursionError,
  GraphValueError,
  InvalidEdgeError,
  InvalidResumeError,
  InvalidUpdateError,
  NodeTimeoutError,
  StateMutationError,
} from "../core/errors/graph-errors.ts";
export { Command, type CommandParams, isCommand } from "../core/plan/command.ts";
export type { Route } from "../core/plan/plan.ts";
export type { CachePolicy, RetryPolicy, TimeoutPolicy } from "../core/plan/policies.ts";
export { END, INTERRUPT, START } from "../core/plan/reserved-names.ts";
export { isSend, Send, type SendOptions } from "../core/plan/send.ts";
export {
  type AnnotatedField,
  Annotation,
  type AnnotationFunction,
  AnnotationRoot,
  type BinaryOperator,
  type SingleReducer,
  type StateDefinition,
  type StateType,
  type UpdateType,
} from "../core/schema/annotation.ts";
export type { NodeType } from "../core/schema/field.ts";
export type { WithReducer } from "../core/schema/field-meta.ts";
export {
  ReducedValue,
  type ReducedValueInit,
  UntrackedValue,
  type UntrackedValueInit,
} from "../core/schema/field-values.ts";
export type {
  ExtractStateType,
  ExtractUpdateType,
  StateDefinitionInit,
} from "../core/schema/parse-schema.ts";
export {
  type AnyStateSchema,
  type InferStateSchemaUpdate,
  type InferStateSchemaValue,
  StateSchema,
  type StateSchemaField,
  type StateSchemaFields,
} from "../core/schema/state-schema.ts";
export { Overwrite, type OverwriteValue } from "../core/values/overwrite.ts";
export type { DescribeOptions } from "../diagram/describe.ts";
export type {
  DiagramEdge,
  DiagramNode,
  GraphDescription,
  GraphJson,
} from "../diagram/description.ts";
export type {
  MarkOptions,
  MermaidOptions,
  Path,
  PathSnapshot,
  PngOptions,
  SvgOptions,
} from "../diagram/draw-options.ts";
export { DrawableGraph } from "../diagram/drawable-graph.ts";
export {
  CompiledStateGraph,
  type GetStateOptions,
} from "../graph/compiled-state-graph.ts";
export type { BatchOptions } from "../graph/invoke.ts";
export { isInterrupted } from "../graph/invoke.ts";
export { StateGraph } from "../graph/state-graph.ts";
export type { DebugChunk, TaskChunk, WithInterrupts } from "../graph/types/chunks.ts";
export type {
  CompileOptions,
  ContextSchemaInit,
  StateGraphArgs,
  StateGraphInit,
  StateGraphOptions,
} from "../graph/types/graph-init.ts";
export type {
  ConditionalEdgeRouter,
  ConditionalEdgeRouterTypes,
  GraphNode,
  GraphNodeReturnValue,
  GraphNodeTypes,
  LangGraphRunnableConfig,
  Runtime,
} from "../graph/types/node-functions.ts";
export type {
  NodeErrorHandler,
  NodePolicyOptions,
  StateGraphAddNodeOptions,
} from "../graph/types/node-options.ts";
// The compiler must be able to name these when it writes the declaration of a user's graph.
export type { Awaits, Declares, Writes, WritesUnknown } from "../graph/types/type-metadata.ts";
export { InMemoryStore } from "../persistence/backends/memory/in-memory-store.ts";
export {
  type BusyOptions,
  type Checkpointer as BaseCheckpointSaver,
  Checkpointer,
  MemorySaver,
} from "../persistence/checkpointer.ts";
export { type ClassOptions, registerClass } from "../persistence/codec/register-class.ts";
export { StorageError, ThreadBusyError } from "../persistence/errors.ts";
export type { ThreadInfo, ThreadQuery } from "../persistence/log/backend.ts";
export type { StoreOptions } from "../persistence/store/backend-store.ts";
export { InvalidNamespaceError } from "../persistence/store/validate-operation.ts";
export type { Embeddings, IndexConfig } from "../persistence/store/vector-index.ts";
export type {
  GetOperation,
  Item,
  ListNamespacesOperation,
  MatchCondition,
  Operation,
  OperationResults,
  PutOperation,
  SearchItem,
  SearchOperation,
  SearchOptions,
} from "../runtime/base-store.ts";
export { BaseStore, type ListNamespacesOptions } from "../runtime/base-store.ts";
export type { TaskError, ThreadStatus } from "../runtime/checkpoint.ts";
export type { RunConfig } from "../runtime/run-config.ts";
export type {
  Durability,
  ExecutionInfo,
  InterruptOptions,
  NodeConfig,
  StreamMode,
} from "../runtime/run-options.ts";
export { RunControl } from "../runtime/run-options.ts";
export type {
  CheckpointConfig,
  CheckpointMetadata,
  Interrupt,
  StateHistoryOptions,
  StateSnapshot,
  TaskSnapshot,
  WaitingSnapshot,
} from "../runtime/state-snapshot.ts";
export type { GraphStream } from "../runtime/stream/graph-stream.ts";
export {
  getConfig,
  getCurrentTaskInput,
  getStore,
  getWriter,
  interrupt,
  writer,
} from "../runtime/task/node-api.ts";
export { NodeError } from "../runtime/task/node-error.ts";
export { type TaskOptions, task } from "../runtime/task/task-call.ts";
