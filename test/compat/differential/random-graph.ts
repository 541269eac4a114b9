import { yieldEventLoop } from "../../support/graph-fixtures.ts";
import { NODE_NAMES } from "./blueprints.ts";

/** Back edges are taken only while `log.length + sum` is below this, so every run terminates. */
const LOOP_LIMIT = 8;

export const createLogInput = (entry = "input") => ({ log: [entry] });

/** The `buildRandomGraph` options that enable every kind of routing. */
export const ALL_FEATURES = {
  joins: true,
  listJoins: true,
  defers: true,
  cycles: true,
  sends: true,
  subgraphs: "shared",
};

/** Returns the value with which tests resume an interrupt that has `interruptValue`. */
export const getResumeValue = (interruptValue) => `(${interruptValue})`;

/**
 * Returns a graph builder for `blueprint`. `options` has:
 * - `cycles`, `sends`, `defers`, `listJoins`, `interrupts`: whether the graph may use each feature.
 *   With `listJoins: "isolated"`, each list join has a target with no other incoming edge.
 * - `joins`: whether branches may converge. Otherwise the graph is a tree, apart from self-loops.
 * - `subgraphs`: a `"shared"` subgraph has its parent's keys. An `"isolated"` one outputs only
 *   `trace`, which is not in its input, so LangGraph duplicates no entries.
 * - `interrupt`: a replacement for the library's `interrupt`.
 * - `delays`: the number of event loop iterations that each node waits, by node index.
 * - `onNodeStart(visit)`, `onNodeEnd(visit, logEntry)`: callbacks for each node execution. `visit`
 *   encodes the node's path and the state that it read.
 */
export function buildRandomGraph(fixture, blueprint, options, pathPrefix = "") {
  const builder = new fixture.StateGraph(createSchemas(fixture, options, pathPrefix));
  const [entryTargets, ...nodeTargets] = computeTargets(blueprint, options);
  for (const target of entryTargets) builder.addEdge(fixture.START, NODE_NAMES[target]);

  const deferredIndex = options.defers ? blueprint.findIndex(({ isDeferred }) => isDeferred) : -1;
  for (const [index, spec] of blueprint.entries()) {
    const name = NODE_NAMES[index];
    const subgraph = options.subgraphs ? spec.subgraph : null;
    const targets = nodeTargets[index];
    const node = { ...spec, index, name, path: pathPrefix + name, subgraph, targets };
    node.routing = resolveRouting(node, options);
    builder.addNode(name, createAction(fixture, node, options, pathPrefix), {
      defer: index === deferredIndex,
      ends: node.routing.startsWith("goto") ? getNodeNames(targets) : undefined,
    });
    addOutgoingEdges(fixture, builder, node);
    if (options.listJoins && spec.hasListJoin && index >= 2) {
      const target = options.listJoins === "isolated" ? `before ${name}` : name;
      if (target !== name) builder.addNode(target, () => ({ sum: 0 })).addEdge(target, name);
      builder.addEdge(getNodeNames([spec.seed % (index - 1), index - 1]), target);
    }
  }
  return builder;
}

const getNodeNames = (indexes) => indexes.map((index) => NODE_NAMES[index]);

function createSchemas({ Annotation, createListField }, { subgraphs }, pathPrefix) {
  const [log, trace] = [createListField(), createListField()];
  const sum = Annotation({ reducer: (total, addend) => total + addend, default: () => 0 });
  const perNodeFields = Object.fromEntries(
    NODE_NAMES.map((name) => [`of_${pathPrefix}${name}`, Annotation()]),
  );
  const state = Annotation.Root({ log, sum, trace, ...perNodeFields });
  if (pathPrefix === "" || subgraphs === "shared") return state;
  return { state, input: Annotation.Root({ log, sum }), output: Annotation.Root({ trace }) };
}

/** Returns the target indexes of START, then of each node. Back edges require `cycles`. */
function computeTargets(blueprint, { cycles, joins, subgraphs }) {
  const nodeCount = blueprint.length;
  const targetSets = Array.from({ length: nodeCount + 1 }, () => new Set());
  for (const [index, { predecessor, extraTargets, routing, subgraph }] of blueprint.entries()) {
    targetSets[predecessor % (index + 1)].add(index);
    // A subgraph may leave `log` unchanged, so a loop through it might never reach LOOP_LIMIT.
    const canLoop = cycles && routing !== "edges" && routing !== "both" && !(subgraphs && subgraph);
    for (const target of extraTargets.map((value) => value % nodeCount)) {
      const isAllowed = target > index ? joins : canLoop && (joins || target === index);
      if (isAllowed) targetSets[index + 1].add(target);
    }
  }
  return targetSets.map((targets) => [...targets]);
}

function resolveRouting({ routing, targets }, { sends }) {
  if (targets.length === 0) return "edges";
  return sends ? routing : ({ send: "list", gotoSend: "goto" }[routing] ?? routing);
}

/** Returns a state-dependent subset of a node's targets, as node names or as Sends. */
function selectTargets({ Send }, { targets, index, seed, routing }, { log, sum }) {
  const names = getNodeNames(
    targets
      .filter((target) => target > index || log.length + sum < LOOP_LIMIT)
      .filter((target) => (seed + log.length * 7 + sum * 3 + target * 5) % 4 !== 0),
  );
  if (routing !== "send" && routing !== "gotoSend") return names;
  return names.map((name) => new Send(name, { log: [...log, "sent"], sum }));
}

function addOutgoingEdges(fixture, builder, node) {
  const { END } = fixture;
  const { name, routing } = node;
  const targetNames = getNodeNames(node.targets);
  const getTargets = (state) => selectTargets(fixture, node, state);
  if (routing === "edges") {
    for (const target of targetNames.length > 0 ? targetNames : [END])
      builder.addEdge(name, target);
  } else if (routing === "list" || routing === "send") {
    builder.addConditionalEdges(name, getTargets, targetNames);
  } else if (routing === "map") {
    const formatLabel = (target) => `to ${target}`;
    const pathMap = Object.fromEntries(targetNames.map((target) => [formatLabel(target), target]));
    builder.addConditionalEdges(name, (state) => getTargets(state).map(formatLabel), pathMap);
  } else if (routing === "both") {
    const [staticTarget, ...routerTargets] = targetNames;
    const router = (state) => getTargets(state).find((target) => target !== staticTarget) ?? END;
    builder.addEdge(name, staticTarget).addConditionalEdges(name, router, [...routerTargets, END]);
  }
}

function createAction(fixture, node, options, pathPrefix) {
  const { Command, END, START, StateGraph } = fixture;
  const computeUpdate = createUpdateAction(fixture, node, options, pathPrefix);
  const createCommandAction = (graph) => async (state, config) =>
    new Command({
      graph,
      update: await computeUpdate(state, config),
      goto: selectTargets(fixture, node, state),
    });
  const usesGoto = node.routing.startsWith("goto");
  if (!node.subgraph) return usesGoto ? createCommandAction() : computeUpdate;

  const childPrefix = `${node.path}/`;
  const builder = usesGoto
    ? new StateGraph(createSchemas(fixture, options, childPrefix))
        .addNode("handoff", createCommandAction(Command.PARENT), { ends: [END] })
        .addEdge(START, "handoff")
    : buildRandomGraph(fixture, node.subgraph.blueprint, options, childPrefix);
  const child = builder.compile();
  return node.subgraph.usage === "node" ? child : (state) => child.invoke(state);
}

/** The update encodes the state that the node read, which exposes a node run in the wrong step. */
function createUpdateAction(fixture, node, options, pathPrefix) {
  const { path, index, hasInterrupt, writes, targets, subgraph } = node;
  const interrupt = options.interrupt ?? fixture.interrupt;
  // A node that may be in a cycle must append to `log`, so that the run reaches LOOP_LIMIT.
  const skipsLog = writes === "nothing" && !(options.cycles && targets.length > 0);
  return async ({ log, sum }, config) => {
    const visit = `${path}@${log.length}.${sum}`;
    await options.onNodeStart?.(visit);
    if (options.delays?.[index]) await yieldEventLoop(options.delays[index]);
    const resumeValue = options.interrupts && hasInterrupt ? interrupt(visit) : "";
    const entries = [visit + resumeValue];
    config.writer?.(visit);
    options.onNodeEnd?.(visit, skipsLog ? undefined : entries[0]);

    const update = pathPrefix || subgraph ? { trace: entries } : {};
    if (skipsLog) return update;
    if (writes !== "all") return { ...update, log: entries };
    // Sends can run a node twice in one step, and a key with no reducer rejects a second write.
    const perNodeUpdate = !options.sends && { [`of_${path}`]: { logLength: log.length } };
    return { ...update, log: entries, sum: 1, ...perNodeUpdate };
  };
}
