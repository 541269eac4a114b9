import { getRelativeNodePath, joinNodePath } from "../core/address.ts";
import type { Breakpoints, GraphDefinition, Subgraph } from "../core/plan/definition.ts";
import { END, PARENT, START } from "../core/plan/reserved-names.ts";
import type { DiagramEdge, DiagramNode } from "./description.ts";
import { readSourceHints } from "./source-hints.ts";

/** The nodes and edges of one graph, with its subgraphs collapsed. */
export interface GraphLevel {
  nodes: DiagramNode[];
  edges: DiagramEdge[];
}

type OptionalFields<T> = { [Key in keyof T]?: T[Key] | false | undefined };

const TERMINAL_KINDS = new Map<string, DiagramNode["kind"]>([
  [START, "start"],
  [END, "end"],
  [PARENT, "parent"],
]);

/** Describes a graph definition, which need not compile. `graphPath` prefixes every node id. */
export function describeLevel(graph: Subgraph, graphPath: string): GraphLevel {
  const edges = describeEdges(graph.definition, graphPath);
  const endpointNames = edges.flatMap(({ from, to }) =>
    [from, to].map((id) => getRelativeNodePath(id, graphPath) as string),
  );
  const names = new Set([START, ...graph.definition.nodes.keys(), ...endpointNames]);
  if (names.delete(END)) names.add(END);
  const nodes = [...names].map((name) => describeNode(graph, name, graphPath));
  return { nodes, edges };
}

function describeNode(
  { definition, options, defaults }: Subgraph,
  name: string,
  graphPath: string,
) {
  const node = definition.nodes.get(name);
  const identity = {
    id: joinNodePath(graphPath, name),
    name,
    within: graphPath !== "" && graphPath,
  };
  if (!node)
    return omitAbsentFields<DiagramNode>({
      ...identity,
      kind: TERMINAL_KINDS.get(name) ?? "missing",
    });

  const pauses: DiagramNode["pauses"] = [];
  const hasBreakpoint = (breakpoints?: Breakpoints) =>
    breakpoints === "*" || breakpoints?.includes(name);
  if (hasBreakpoint(defaults?.interruptBefore ?? options.interruptBefore)) pauses.push("before");
  if (hasBreakpoint(defaults?.interruptAfter ?? options.interruptAfter)) pauses.push("after");
  const metadata = { ...node.metadata, ...(pauses.length > 0 && { __interrupt: pauses.join() }) };
  if (readSourceHints(node.action).interrupts) pauses.push("inside");
  return omitAbsentFields<DiagramNode>({
    ...identity,
    kind: node.subgraph || node.subgraphs?.length ? "subgraph" : "node",
    metadata,
    defer: node.defer,
    pauses: pauses.length > 0 && pauses,
  });
}

function describeEdges(
  { nodes, edges, routers }: GraphDefinition,
  graphPath: string,
): DiagramEdge[] {
  // Keyed by content, since an edge that is declared twice is one edge.
  const edgesByKey = new Map<string, DiagramEdge>();
  const addEdge = (source: string, target: string, fields: OptionalFields<DiagramEdge>) => {
    const [from, to] = [joinNodePath(graphPath, source), joinNodePath(graphPath, target)];
    const conditional = fields.kind === "router" || fields.kind === "goto";
    const edge = omitAbsentFields<DiagramEdge>({ source: from, target: to, ...fields, from, to });
    edge.conditional = conditional;
    edgesByKey.set(JSON.stringify([from, to, edge.kind, edge.label, edge.join]), edge);
  };

  for (const { sources, target } of edges) {
    const join =
      sources.length > 1 && sources.map((source) => joinNodePath(graphPath, source)).sort();
    for (const source of sources) addEdge(source, target, { kind: join ? "join" : "edge", join });
  }
  for (const { source, route, targets } of routers) {
    const { mentions, sendsTo } = readSourceHints(route);
    for (const [label, target] of targets ?? []) {
      const data = label !== target && label;
      addEdge(source, target, { data, kind: "router", label, sends: sendsTo(target) });
    }
    for (const target of targets ? [] : [...nodes.keys(), END]) {
      const mentioned = mentions(target);
      if (target === source && !mentioned) continue;
      const sends = mentioned && sendsTo(target);
      addEdge(source, target, { kind: "router", undeclared: true, mentioned, sends });
    }
  }
  for (const { name, action, ends } of nodes.values()) {
    const { sendsTo } = readSourceHints(action);
    for (const end of ends ?? []) addEdge(name, end, { kind: "goto", sends: sendsTo(end) });
  }
  return [...edgesByKey.values()];
}

/** Removes the properties that are `undefined` or `false`. */
function omitAbsentFields<T>(fields: OptionalFields<T>): T {
  return Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== undefined && value !== false),
  ) as T;
}
