/** Runs one node, or one node's routers, on the real engine, without the rest of the graph. */
import { quote } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import { Command } from "../core/plan/command.ts";
import type { NodeDefinition, RouterDefinition } from "../core/plan/definition.ts";
import { formatNodeName } from "../core/plan/diagnostics.ts";
import { END, INTERRUPT, START } from "../core/plan/reserved-names.ts";
import { isSend, Send } from "../core/plan/send.ts";
import type { StateValues } from "../core/schema/field.ts";
import type { ExecutionState } from "../core/step/execution-state.ts";
import { cloneMutable } from "../core/values/immutable.ts";
import { Overwrite } from "../core/values/overwrite.ts";
import type { CompiledStateGraph } from "../graph/compiled-state-graph.ts";
import { MemorySaver } from "../persistence/checkpointer.ts";
import type { Observer } from "../runtime/hooks.ts";
import type { RunConfig } from "../runtime/run-config.ts";
import { mergeConfig } from "../runtime/run-config.ts";
import type { Interrupt } from "../runtime/state-snapshot.ts";
import type { AnyGraph, GraphTypes } from "./compiled-graph.ts";
import { assertCompiled, recompileGraph, requireNode } from "./compiled-graph.ts";

/** The result of `runNode()`. */
export interface NodeRun<State, Update = Partial<State>> {
  /** The node's writes, as the `updates` stream shows them. `undefined` if it was interrupted. */
  readonly update: Update | undefined;
  /** The state after the reducers have applied `update`. */
  readonly state: State;
  /** The targets of the node's Commands, except Sends. */
  readonly goto: string[];
  readonly sends: Send[];
  /** The interrupts that are still pending. */
  readonly interrupts: Interrupt[];
}

/** The result of `runRouter()`. */
export interface RouterRun {
  /** The routers' return values, except Sends. */
  readonly labels: string[];
  /** The node that each label maps to. */
  readonly targets: string[];
  readonly sends: Send[];
}

/** The options that `runNode()` accepts in addition to a call's config. */
export interface RunNodeOptions {
  /** The resume values for the node's `interrupt()` calls, in order. */
  readonly answers?: readonly unknown[] | undefined;
}

/** Runs one node on `state`, or on a Send's argument. Its edges and routers are not followed. */
export async function runNode<Graph extends AnyGraph>(
  graph: Graph,
  node: GraphTypes<Graph>["name"] | Send,
  state: Partial<GraphTypes<Graph>["state"]> = {},
  options?: GraphTypes<Graph>["config"] & RunNodeOptions,
): Promise<NodeRun<GraphTypes<Graph>["state"], GraphTypes<Graph>["update"]>> {
  assertCompiled(graph, "runNode");
  const { answers, ...callConfig }: RunConfig & RunNodeOptions = options ?? {};
  const definition = requireNode(graph, isSend(node) ? node.node : node);
  // A checkpointer rejects values that cannot be saved, so one is used only if the node may need it.
  const checkpointer = graph.checkpointer || answers ? new MemorySaver() : undefined;
  const isolatedGraph = createIsolatedGraph(graph, { entry: node, node: definition, checkpointer });
  const config = checkpointer
    ? mergeConfig({ configurable: { thread_id: "test" } }, callConfig)
    : callConfig;

  const states: ExecutionState[] = [];
  let updates = await runOneStep(isolatedGraph, toExactInput(graph, state), config, states);
  const getInterrupts = (): Interrupt[] =>
    updates.flatMap((update) => (update[INTERRUPT] ?? []) as Interrupt[]);
  for (const resumeValue of answers ?? []) {
    const [interrupt] = getInterrupts();
    if (interrupt === undefined) {
      const message = `Node ${quote(definition.name)} finished with unused \`answers\`. Pass at most one for each interrupt() call.`;
      throw new GraphValueError("INVALID_CONFIG", message, { node: definition.name });
    }
    const command = new Command({ resume: { [interrupt.id]: resumeValue } });
    updates = await runOneStep(isolatedGraph, command, config, states);
  }

  const [initialState, finalState] = states as [ExecutionState, ExecutionState?];
  const gotoRoutes = finalState?.routes.filter(({ kind }) => kind === "goto") ?? [];
  return {
    update: (finalState && updates[0]?.[definition.name]) as never,
    state: cloneMutable((finalState ?? initialState).values) as never,
    goto: gotoRoutes.map(({ target }) => target),
    sends: finalState ? getSends(finalState) : [],
    interrupts: getInterrupts(),
  };
}

/** Runs the routers of `source`, a node or START, on `state`. The node itself does not run. */
export async function runRouter<Graph extends AnyGraph>(
  graph: Graph,
  source: GraphTypes<Graph>["name"],
  state: Partial<GraphTypes<Graph>["state"]> = {},
  config?: GraphTypes<Graph>["config"],
): Promise<RouterRun> {
  assertCompiled(graph, "runRouter");
  if (source !== START) requireNode(graph, source);
  const routers = graph.definition.routers.filter((router) => router.source === source);
  if (routers.length === 0) {
    const message = `No conditional edge starts at ${formatNodeName(source)}. If it routes with a Command, use runNode().`;
    throw new GraphValueError("NO_ROUTER", message, { node: source });
  }
  const isolatedGraph = createIsolatedGraph(graph, {
    entry: source === START ? [] : source,
    routers,
  });
  const states: ExecutionState[] = [];
  await runOneStep(
    isolatedGraph,
    toExactInput(graph, state),
    config as RunConfig | undefined,
    states,
  );

  const routedState = states[source === START ? 0 : 1] as ExecutionState;
  const routes = routedState.routes.filter(({ kind }) => kind === "router");
  return {
    labels: routes.map(({ label }) => label as string),
    targets: routes.map(({ target }) => target),
    sends: getSends(routedState),
  };
}

/** The part of a graph to run. */
interface IsolatedPart {
  /** The return value of START's router. */
  readonly entry: unknown;
  readonly node?: NodeDefinition;
  readonly routers?: readonly RouterDefinition[];
  readonly checkpointer?: AnyGraph["checkpointer"];
}

/**
 * Returns `graph` without its edges, and with a no-op for every node except `part.node`. The part
 * keeps its validation and policies, and can still route to any node.
 */
function createIsolatedGraph(graph: AnyGraph, part: IsolatedPart): CompiledStateGraph {
  const nodes = new Map<string, NodeDefinition>();
  for (const { name, input } of graph.definition.nodes.values()) {
    const node = name === part.node?.name ? part.node : { name, input, action: () => {} };
    nodes.set(name, { ...node, ends: [END] });
  }
  const routers = [{ source: START, route: () => part.entry }, ...(part.routers ?? [])];
  const definition = { ...graph.definition, input: graph.plan.fields, nodes, edges: [], routers };
  const options = { name: graph.options.name, strict: graph.options.strict };
  // A new builder object keeps these runs out of the route coverage of `graph`.
  return recompileGraph({ ...graph, options, checkpointer: part.checkpointer }, definition, {});
}

/** Returns the input that starts a run with exactly `state`, by bypassing each reducer. */
function toExactInput({ plan }: AnyGraph, state: unknown): StateValues {
  return Object.fromEntries(
    Object.entries(state as StateValues).map(([key, value]) => [
      key,
      plan.fields.get(key)?.reducer ? new Overwrite(value) : value,
    ]),
  );
}

/** Returns the run's `updates` chunks, and appends each new state of `graph` to `states`. */
function runOneStep(
  graph: CompiledStateGraph,
  input: unknown,
  config: RunConfig | undefined,
  states: ExecutionState[],
): Promise<Record<string, unknown>[]> {
  const observer: Observer = {
    stepEnded(run) {
      if (run.graph === graph) states.push(run.state);
    },
  };
  const overrides: RunConfig = {
    streamMode: "updates",
    subgraphs: false,
    observers: [observer],
    // Stops after one step, so that a node that routes to itself does not run again.
    interruptBefore: [],
    interruptAfter: "*",
  };
  return graph.invoke(input as never, mergeConfig(config, overrides)) as Promise<never>;
}

function getSends({ tasks }: ExecutionState): Send[] {
  return tasks.flatMap(({ node, send }) =>
    send ? new Send(node, cloneMutable(send.args), { timeout: send.timeout }) : [],
  );
}
