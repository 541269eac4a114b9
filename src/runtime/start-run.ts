import { getRelativeNodePath } from "../core/address.ts";
import { Command } from "../core/plan/command.ts";
import type { Breakpoints } from "../core/plan/definition.ts";
import { contextStorage } from "./async-context.ts";
import type { ExecutableGraph } from "./executable-graph.ts";
import { executeRun } from "./execute-run.ts";
import { type InvocationFrame, Run } from "./run.ts";
import type { RunConfig } from "./run-config.ts";
import { mergeConfig } from "./run-config.ts";
import { runGraphCall } from "./task/graph-call.ts";
import { createOutsideNodeError, findInvocation } from "./task/node-api.ts";
import { SubgraphWrites } from "./task/subgraph-writes.ts";
import { hasOwnThread } from "./task/thread-ownership.ts";

/** Creates a run of `graph`. Inside a node it is a subgraph run, unless it has its own thread. */
export function createRun(graph: ExecutableGraph, callConfig: RunConfig | undefined): Run {
  const invocation = findInvocation(callConfig);
  if (!invocation?.isActive) {
    // A replay of the failed or interrupted code will invoke this graph, so it must not run now too.
    if (invocation && !invocation.hasSucceeded && !hasOwnThread(graph, invocation, callConfig)) {
      throw createOutsideNodeError("A graph", invocation);
    }
    const enclosingConfig = invocation ? undefined : contextStorage.getConfig?.();
    return new Run(graph, mergeConfig(graph.defaults, mergeConfig(enclosingConfig, callConfig)));
  }

  const overrides = callConfig === invocation.config ? undefined : callConfig;
  const config = createSubgraphConfig(graph, invocation, overrides);
  return hasOwnThread(graph, invocation, callConfig)
    ? new Run(graph, mergeConfig(config, { signal: invocation.signal }))
    : createSubgraphRun(graph, config, invocation, false);
}

/** Executes `run`. A subgraph run is tracked as child work of the code that invoked it. */
export function startRun(run: Run, input: unknown): Promise<unknown> {
  const { parent } = run;
  const execute = (): Promise<unknown> => executeRun(run, input, runSubgraphNode);
  if (parent === undefined) return execute();
  run.subgraphWrites?.recordInput(
    input,
    parent.task.values,
    parent.task.run.state.tasks.length > 1,
  );
  if (parent.aborted) run.stop(parent.aborted.reason);
  return parent.taskGroup.track(() => runGraphCall(run, input, execute), {
    isGraph: true,
    abort: (reason) => run.stop(reason),
    // The code that has ended may have been the only reader of the subgraph's stream.
    onJoin: () => run.consumer?.disableBackpressure(),
  });
}

/** Runs a node that is itself a graph, and returns the node's update. */
async function runSubgraphNode(invocation: InvocationFrame, input: unknown): Promise<unknown> {
  const graph = invocation.task.planNode.definition?.subgraph as ExecutableGraph;
  const run = createSubgraphRun(graph, createSubgraphConfig(graph, invocation), invocation, true);
  await startRun(run, input);
  return new Command({ update: run.subgraphWrites?.toUpdateEntries() });
}

function createSubgraphRun(
  graph: ExecutableGraph,
  config: RunConfig,
  invocation: InvocationFrame,
  isNode: boolean,
): Run {
  const ordinal = invocation.taskGroup.graphCount++;
  const run = new Run(graph, config, { invocation, ordinal, isNode });
  run.subgraphWrites = new SubgraphWrites(invocation.task.run.plan, graph.plan);
  invocation.task.hasInvokedGraph = true;
  if (!isNode) {
    for (let caller: InvocationFrame | undefined = invocation; caller; caller = caller.parent) {
      caller.taskGroup.subgraphs.push(run.subgraphWrites);
    }
  }
  return run;
}

/** Merges, in rising precedence, the enclosing run's config, `graph.defaults` and `overrides`. */
function createSubgraphConfig(
  graph: ExecutableGraph,
  { task, configValues }: InvocationFrame,
  overrides?: RunConfig,
): RunConfig {
  const { config, context } = task.run;
  const { checkpoint_id, checkpoint_ns, checkpoint_map, ...configurable } =
    config.configurable ?? {};
  // The node may have changed any property that it has read. Its signal is followed separately.
  const { signal, ...nodeConfig } = (configValues ?? {}) as RunConfig;
  const inheritedConfig: RunConfig = {
    configurable,
    context,
    metadata: config.metadata,
    tags: config.tags,
    callbacks: config.callbacks,
    recursionLimit: config.recursionLimit,
    maxConcurrency: config.maxConcurrency,
    control: config.control,
    interruptBefore: getNestedBreakpoints(task.node, config.interruptBefore),
    interruptAfter: getNestedBreakpoints(task.node, config.interruptAfter),
    store: config.store ?? task.run.graph.store,
    ...nodeConfig,
  };
  return mergeConfig(mergeConfig(inheritedConfig, graph.defaults), overrides);
}

/** Returns the breakpoints inside the subgraph of `node`: `"node:inner"` becomes `"inner"`. */
function getNestedBreakpoints(
  node: string,
  breakpoints: Breakpoints | undefined,
): string[] | undefined {
  if (breakpoints === undefined || breakpoints === "*") return undefined;
  const nestedPaths = breakpoints.flatMap((path) => getRelativeNodePath(path, node) || []);
  return nestedPaths.length > 0 ? nestedPaths : undefined;
}
