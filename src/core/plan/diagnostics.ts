import { quote, quoteList, suggestName } from "../errors/format.ts";
import type { Fault } from "../errors/graph-errors.ts";
import { findReachable, getDeclaredSuccessors } from "./adjacency.ts";
import type { GraphDefinition, PlanOptions } from "./definition.ts";
import { END, PARENT, START } from "./reserved-names.ts";

/** Returns all compile errors of `definition`. */
export function collectDiagnostics(
  definition: GraphDefinition,
  options: PlanOptions = {},
): Fault[] {
  const { nodes, edges, routers } = definition;
  const sources = new Set([
    ...edges.flatMap((edge) => edge.sources),
    ...routers.map((router) => router.source),
  ]);
  const diagnostics = [...checkEdges(definition), ...checkOptions(definition, options)];

  if (sources.has(START)) diagnostics.push(...checkReachability(definition));
  else {
    const [firstNode = "yourFirstNode"] = nodes.keys();
    const message = `No edge leaves START, so nothing would run. Add one: addEdge(START, ${quote(firstNode)}).`;
    diagnostics.push({ code: "NO_START_EDGE", node: START, message });
  }

  for (const { name, ends, site } of nodes.values()) {
    if (options.strict === false || sources.has(name) || ends?.length) continue;
    const message =
      `Node ${quote(name)} is a dead end. If the run should finish there, add ` +
      `addEdge(${quote(name)}, END). If it returns a Command, list the possible targets in its \`ends\`.`;
    diagnostics.push({ code: "DEAD_END", node: name, message, site });
  }
  return diagnostics;
}

/** Formats `name` as it appears in source code: START, END or a quoted string. */
export function formatNodeName(name: string): string {
  return name === START ? "START" : name === END ? "END" : quote(name);
}

function* checkEdges({ nodes, edges, routers }: GraphDefinition): Iterable<Fault> {
  /** Checks `target`, or `node` if there is no target. `messagePrefix` describes the reference. */
  function* checkEndpoint(
    messagePrefix: string,
    node: string,
    target: string | undefined,
    site: Error | undefined,
  ): Iterable<Fault> {
    const location = { node, site, ...(target !== undefined && { target }) };
    const name = target ?? node;
    if (name === (target === undefined ? END : START)) {
      const rule = name === END ? "No edge can leave END" : "No edge can enter START";
      const message = `${messagePrefix} ${formatNodeName(name)}. ${rule}: name a node instead.`;
      yield { code: "INVALID_EDGE", message, ...location };
    } else if (name !== START && name !== END && !nodes.has(name)) {
      const hint = suggestName(name, nodes.keys(), "nodes");
      const message = `${messagePrefix} ${quote(name)}, which is not a node. ${hint}`;
      yield { code: "UNKNOWN_NODE", message, ...location };
    }
  }

  for (const { sources, target, site } of edges) {
    for (const source of sources) {
      const prefix = `The edge to ${formatNodeName(target)} starts at`;
      yield* checkEndpoint(prefix, source, undefined, site);
    }
    const prefix = `The edge from ${sources.map(formatNodeName).join(" and ")} leads to`;
    yield* checkEndpoint(prefix, sources[0] ?? START, target, site);
  }
  for (const { source, targets, site } of routers) {
    yield* checkEndpoint("A conditional edge starts at", source, undefined, site);
    for (const [label, target] of targets ?? []) {
      const prefix = `The router of ${formatNodeName(source)} sends the label ${quote(label)} to`;
      yield* checkEndpoint(prefix, source, target, site);
    }
  }
  for (const { name, ends = [], site } of nodes.values()) {
    for (const target of ends) {
      if (target === PARENT) continue;
      yield* checkEndpoint(`The ends of ${quote(name)} list`, name, target, site);
    }
  }
}

function* checkOptions({ nodes }: GraphDefinition, options: PlanOptions): Iterable<Fault> {
  const { interruptBefore, interruptAfter, renamed = {} } = options;
  const namesByOption = { interruptBefore, interruptAfter, renamed: Object.values(renamed) };
  for (const [option, names] of Object.entries(namesByOption)) {
    for (const node of [names ?? []].flat()) {
      if (nodes.has(node) || node === START || names === "*") continue;
      const hint = suggestName(node, nodes.keys(), "nodes");
      const message = `${option} names ${quote(node)}, which is not a node. ${hint}`;
      yield { code: "UNKNOWN_NODE", node, message };
    }
  }
}

/** Yields one diagnostic for each component that is unreachable from START, at its entry node. */
function* checkReachability(definition: GraphDefinition): Iterable<Fault> {
  const successors = getDeclaredSuccessors(definition);
  const visited = findReachable(successors, [START]);
  // A router that declares no targets can reach any node.
  if (definition.routers.some(({ source, targets }) => !targets && visited.has(source))) return;

  const unreachableNodes = [...definition.nodes.values()].filter(({ name }) => !visited.has(name));
  const edgeTargets = new Set(
    unreachableNodes.flatMap(({ name }) => [...(successors.get(name) ?? [])]),
  );
  const entryNodes = unreachableNodes.filter(({ name }) => !edgeTargets.has(name));
  for (const { name, site } of [...entryNodes, ...unreachableNodes]) {
    if (visited.has(name)) continue;
    const component = [...findReachable(successors, [name])].filter((node) => !visited.has(node));
    for (const node of component) visited.add(node);
    const subject = `${edgeTargets.has(name) ? "The cycle through" : "Node"} ${quote(name)}`;
    const suffix =
      component.length > 1 ? `, and so neither can ${quoteList(component.slice(1))}` : "";
    const message =
      `${subject} cannot be reached from START${suffix}. Add an edge to it, or list it in the ` +
      "path map of the router or the `ends` of the node that goes there.";
    yield { code: "UNREACHABLE_NODE", node: name, message, site };
  }
}
