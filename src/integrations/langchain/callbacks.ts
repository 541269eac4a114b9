/**
 * Sets `config.callbacks` for each node, so that LangChain code inside it reports to the caller's
 * handlers, nested as graph > node > Runnable, and to the `StreamHandler` of the run's stream.
 */
import type { CallbackManager, Callbacks } from "@langchain/core/callbacks/manager";
import type { Serialized } from "@langchain/core/load/serializable";
import { getCallbackManagerForConfig, type RunnableConfig } from "@langchain/core/runnables";
import { AsyncLocalStorageProviderSingleton as provider } from "@langchain/core/singletons";
import {
  type Interceptor,
  type InvocationView,
  interceptRuns,
  type RunView,
} from "../../runtime/hooks.ts";
import { mayStreamMessages } from "../agent/message-stream.ts";
import { StreamHandler } from "./stream-handler.ts";
import {
  endUnroutedNode,
  endUnroutedNodes,
  getUnroutedNode,
  runAndEndTrace,
  type Trace,
  toChainValues,
  traceNode,
  traceRouter,
} from "./trace-lifecycle.ts";

/** The environment variables with which LangChain enables LangSmith tracing. */
const TRACING_VARIABLES = [
  "LANGSMITH_TRACING",
  "LANGSMITH_TRACING_V2",
  "LANGCHAIN_TRACING",
  "LANGCHAIN_TRACING_V2",
];

/** The run name of a graph without a `name`. Programs written for LangGraph filter events by it. */
export const DEFAULT_GRAPH_NAME = "LangGraph";

/** The parent trace for the children of each graph run and invocation. */
const traces = new WeakMap<RunView | InvocationView, Trace>();

/** The graph traces that `GraphRunnable` starts and ends itself, by the `callbacks` that it passes. */
export const externalTraces = new WeakMap<object, Trace>();

const interceptor: Interceptor = {
  wrapRun: (run, input, next) => (mayTrace(run) ? traceGraphRun(run, input, next) : next()),
  wrapInvocation(invocation, input, next) {
    const parentTrace = traces.get(invocation.parent ?? invocation.task.run);
    if (parentTrace && !invocation.hidden) {
      return traceInvocation(parentTrace, invocation, input, next);
    }
    setCallbacks(invocation, parentTrace);
    return next();
  },
};

export function installCallbackInterceptor(): void {
  interceptRuns((run) => (mayStreamMessages(run) || mayTrace(run) ? interceptor : undefined));
}

function isStreamHandler(handler: unknown): boolean {
  return handler instanceof StreamHandler;
}

/**
 * Returns the run's explicit `callbacks`, or else those of the calling code. That code may be a tool
 * or chain inside a node, which makes it a closer parent than the node that the run inherits from.
 */
function getCallbacks({ config, parent }: RunView): Callbacks | undefined {
  const callbacks = config.callbacks as Callbacks | undefined;
  const parentConfig = parent?.config as RunnableConfig | undefined;
  if (callbacks && callbacks !== parentConfig?.callbacks) return callbacks;
  return provider.getRunnableConfig()?.callbacks ?? callbacks;
}

/** Whether `run` may have a tracing handler. It must be cheap, because every run calls it. */
function mayTrace(run: RunView): boolean {
  const callbacks = getCallbacks(run);
  const handlers = Array.isArray(callbacks) ? callbacks : callbacks?.handlers;
  if (handlers && !handlers.every(isStreamHandler)) return true;
  return (
    provider.getInstance().getStore()?.tracingEnabled ??
    TRACING_VARIABLES.some((name) => globalThis.process?.env[name] === "true")
  );
}

/** Starts the trace of a graph run. Returns `undefined` if `config` yields no callback manager. */
export async function startGraphTrace(
  name: string,
  input: unknown,
  config: RunnableConfig,
): Promise<Trace | undefined> {
  const manager = await getCallbackManagerForConfig(config);
  if (!manager) return undefined;
  // An enclosing node's handler would attribute this graph's tokens to that node.
  for (const handler of manager.handlers.filter(isStreamHandler)) manager.removeHandler(handler);
  // LangSmith groups the runs of a conversation by `thread_id`.
  const thread_id = config.configurable?.thread_id;
  if (thread_id !== undefined) manager.addMetadata({ thread_id });
  return startTrace(manager, config.runName ?? name, input, config.runId);
}

function startTrace(
  manager: CallbackManager,
  name: string,
  input: unknown,
  runId?: string,
): Promise<Trace> {
  const chain: Serialized = { lc: 1, type: "not_implemented", id: ["edgewise", name] };
  const values = toChainValues(input, "input");
  return manager.handleChainStart(chain, values, runId, undefined, undefined, undefined, name);
}

async function traceGraphRun(
  run: RunView,
  input: unknown,
  next: () => Promise<unknown>,
): Promise<unknown> {
  const callbacks = getCallbacks(run);
  const externalTrace = callbacks && externalTraces.get(callbacks);
  const config = { ...run.config, callbacks } as RunnableConfig;
  const name = run.graph.options.name ?? DEFAULT_GRAPH_NAME;
  const trace = externalTrace ?? (await startGraphTrace(name, input, config));
  if (!trace) return next();
  traces.set(run, trace);
  const runGraph = (): Promise<unknown> => next().finally(() => endUnroutedNodes(run));
  return externalTrace ? runGraph() : runAndEndTrace(trace, runGraph);
}

async function traceInvocation(
  parentTrace: Trace,
  invocation: InvocationView,
  input: unknown,
  next: () => unknown,
): Promise<unknown> {
  const { kind, task, name } = invocation;
  if (kind === "node" || kind === "handler") await endUnroutedNode(task);
  const node = kind === "router" ? getUnroutedNode(task) : undefined;
  const manager = node ? node.trace.getChild() : parentTrace.getChild(`graph:step:${task.step}`);
  manager.addMetadata(invocation.config.metadata);
  const traceName = kind === "router" || kind === "handler" ? `${name}:${kind}` : name;
  const trace = await startTrace(manager, traceName, input);
  setCallbacks(invocation, trace);
  if (node) return traceRouter(task, node, () => runAndEndTrace(trace, next));
  return kind === "node" ? traceNode(invocation, trace, next) : runAndEndTrace(trace, next);
}

function setCallbacks(invocation: InvocationView, trace: Trace | undefined): void {
  const handler = StreamHandler.createIfSubscribed(invocation);
  // Without a trace, inherited callbacks can only be an enclosing node's handler, and are cleared.
  if (!trace && !handler && !invocation.task.run.config.callbacks) return;
  if (trace) traces.set(invocation, trace);
  const handlers = handler && [handler as never];
  (invocation.config as RunnableConfig).callbacks = trace?.getChild().copy(handlers) ?? handlers;
}
