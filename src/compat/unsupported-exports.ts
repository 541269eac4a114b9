/**
 * LangGraph's exports that have no equivalent in Edgewise. Each is a placeholder that throws an
 * error with its name on use, so that a package which only imports one still loads.
 */
import { GraphValueError } from "../core/errors/graph-errors.ts";

const FIX_BY_EXPORT: Readonly<Record<string, string>> = {
  Graph: "Use StateGraph.",
  MessageGraph: "Use new StateGraph(MessagesAnnotation).",
  RemoteGraph: "Call the server from a node, with the Client of @langchain/langgraph-sdk.",
  ToolExecutor: "Use ToolNode.",
  createAgentExecutor: "Use createReactAgent.",
  createFunctionCallingExecutor: "Use createReactAgent.",
  inputMessageId: "Set the id of each input message yourself.",
};

/** The properties that `extends`, `instanceof`, `await` and inspection read. They do not throw. */
const READABLE_PROPERTIES = new Set<unknown>([
  "prototype",
  "name",
  "constructor",
  "then",
  "__esModule",
  Symbol.hasInstance,
  Symbol.toStringTag,
]);

function createPlaceholder(name: string): unknown {
  function throwUnsupported(): never {
    const fix = FIX_BY_EXPORT[name] ?? "It is internal to LangGraph's engine.";
    throw new GraphValueError(
      "NOT_OFFERED",
      `Edgewise does not support LangGraph's ${name}. ${fix} See docs/coming-from-langgraph.md.`,
    );
  }
  return new Proxy(throwUnsupported, {
    get: (target, key) =>
      READABLE_PROPERTIES.has(key) ? Reflect.get(target, key) : throwUnsupported(),
  });
}

export const {
  AnyValue,
  AsyncBatchedStore,
  BaseChannel,
  BinaryOperatorAggregate,
  COMMAND_SYMBOL,
  Channel,
  DynamicBarrierValue,
  EmptyChannelError,
  EphemeralValue,
  Graph,
  LanggraphZodMetaRegistry,
  LastValue,
  LastValueAfterFinish,
  META_EXTRAS_DESCRIPTION_PREFIX,
  MessageGraph,
  MultipleSubgraphsError,
  NamedBarrierValue,
  NamedBarrierValueAfterFinish,
  Pregel,
  RemoteException,
  RemoteGraph,
  STREAM_EVENTS_V3_MODES,
  SUPPORTED_CHANNELS,
  SchemaMetaRegistry,
  StateGraphInputError,
  ToolExecutor,
  Topic,
  UnreachableNodeError,
  UntrackedValueChannel,
  _markInvalidResume,
  channelsFromCheckpoint,
  convertToProtocolEvent,
  copyCheckpoint,
  createAgentExecutor,
  createCheckpoint,
  createFunctionCallingExecutor,
  createGraphRunStream,
  createLifecycleTransformer,
  createSubgraphDiscoveryTransformer,
  createValuesTransformer,
  deltaChannelsToSnapshot,
  deltaChannelsWithPendingWrites,
  empty,
  emptyCheckpoint,
  exitDeltaLateTaskId,
  exitDeltaTaskId,
  filterLifecycleEntries,
  filterSubgraphHandles,
  getConfigTypeSchema,
  getInputTypeSchema,
  getJsonSchemaFromSchema,
  getOutputTypeSchema,
  getSchemaDefaultGetter,
  getStateTypeSchema,
  getSubgraphsSeenSet,
  getUpdateTypeSchema,
  GraphCallbackHandler,
  inferChannel,
  inputMessageId,
  isCheckpointEnvelope,
  isDeltaChannel,
  isPrefixMatch,
  isSupportedChannel,
  matchesSubscription,
  normalizeNamespaceSegment,
} = new Proxy({} as Record<string, never>, { get: (_, name) => createPlaceholder(String(name)) });
