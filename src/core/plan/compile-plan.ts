import { quote } from "../errors/format.ts";
import { type Fault, GraphValueError, InvalidEdgeError } from "../errors/graph-errors.ts";
import type { Field, FieldTable } from "../schema/field.ts";
import {
  findReachable,
  getDeclaredSuccessors,
  getFixedSuccessors,
  withInferredTargets,
} from "./adjacency.ts";
import type { GraphDefinition, PlanOptions, RouterDefinition } from "./definition.ts";
import { collectDiagnostics } from "./diagnostics.ts";
import { findJoins } from "./joins.ts";
import type { ListJoin, Plan, PlanNode, PlanRouter, Route } from "./plan.ts";
import { START } from "./reserved-names.ts";

interface OutgoingEdges {
  readonly edges: Map<string, Route>;
  readonly routers: PlanRouter[];
  readonly listJoins: ListJoin[];
}

/** Validates `definition` and precomputes everything that is independent of a run. */
export function compilePlan(definition: GraphDefinition, options: PlanOptions = {}): Plan {
  const diagnostics = collectDiagnostics(definition, options);
  if (diagnostics.length > 0) throw createCompileError(diagnostics);

  const strict = options.strict !== false;
  const fields = collectFields(definition);
  const outgoingByNode = groupOutgoingEdges(definition);
  const routers = strict ? definition.routers.map(withInferredTargets) : definition.routers;
  const joins = findJoins(getDeclaredSuccessors({ ...definition, routers }));
  const descendantCache = new Map<string, Set<string>>();
  const findFixedDescendants = (name: string): Set<string> =>
    findReachable(getFixedSuccessors(definition), [name]);
  const nodes = new Map<string, PlanNode>();
  for (const [rank, name] of [...outgoingByNode.keys()].sort(compareCodePoints).entries()) {
    const { edges, routers, listJoins } = outgoingByNode.get(name) as OutgoingEdges;
    const node = definition.nodes.get(name);
    const inputFields = node?.input ?? definition.state;
    const defer = node?.defer === true;
    const waitsForUpstream = defer || (node?.join ?? (strict ? "all" : "any")) === "all";
    nodes.set(name, {
      name,
      rank,
      definition: node,
      inputFields: inputFields.size < fields.size ? inputFields : undefined,
      task: { node: name },
      edges: [...edges.values()],
      routers,
      listJoins,
      dynamicRoutes: {},
      defer,
      getUpstreamNodes: waitsForUpstream ? joins.get(name) : undefined,
      getFixedDescendants: strict
        ? () => descendantCache.getOrInsertComputed(name, findFixedDescendants)
        : undefined,
    });
  }
  return {
    definition,
    strict,
    fields,
    nonIdempotentKeys: [...fields.values()]
      .filter((field) => strict && (field.reducer || field.transform))
      .map(({ key }) => key),
    untrackedKeys: [...fields.values()].filter((field) => field.untracked).map(({ key }) => key),
    nodes,
    start: nodes.get(START) as PlanNode,
  };
}

function createCompileError(diagnostics: readonly Fault[]): InvalidEdgeError {
  const count = diagnostics.length === 1 ? "1 error" : `${diagnostics.length} errors`;
  const list = diagnostics.map(({ message }) => `\n  - ${message}`).join("");
  const error = new InvalidEdgeError("INVALID_GRAPH", `The graph has ${count}:${list}`, {
    node: diagnostics[0]?.node,
  });
  error.faults = diagnostics;
  return error;
}

/** The first schema to declare a key defines it. A later one may add a default. */
function collectFields({ state, input, output, nodes }: GraphDefinition): FieldTable {
  const fields = new Map<string, Field>();
  const tables = new Set([state, input, output, ...[...nodes.values()].map((node) => node.input)]);
  for (const table of tables) {
    for (const [key, field] of table ?? []) {
      const existingField = fields.getOrInsert(key, field);
      if (field.reducer && field.reducer !== existingField.reducer) {
        throw new GraphValueError(
          "CONFLICTING_REDUCERS",
          `The graph's schemas disagree on the reducer of ${quote(key)}. ` +
            "Declare the field once, in the state, and reuse it in the others.",
          { key },
        );
      }
      if (field.createDefault && !existingField.createDefault) {
        fields.set(key, { ...existingField, createDefault: field.createDefault });
      }
    }
  }
  return fields;
}

function groupOutgoingEdges({
  nodes,
  edges,
  routers,
}: GraphDefinition): ReadonlyMap<string, OutgoingEdges> {
  const outgoingByNode = new Map<string, OutgoingEdges>();
  for (const name of [START, ...nodes.keys()]) {
    outgoingByNode.set(name, { edges: new Map(), routers: [], listJoins: [] });
  }
  const edgeKeys = new Set<string>();
  for (const edge of edges) {
    const { target } = edge;
    const sources = [...new Set(edge.sources)].sort();
    const edgeKey = JSON.stringify([target, sources]);
    if (edgeKeys.has(edgeKey)) continue;
    edgeKeys.add(edgeKey);
    const join = sources.length > 1 ? { target, sources } : undefined;
    const kind = join ? "join" : "edge";
    for (const source of sources) {
      const outgoing = outgoingByNode.get(source) as OutgoingEdges;
      outgoing.edges.set(kind + target, { source, target, kind });
      if (join) outgoing.listJoins.push(join);
    }
  }
  for (const router of routers) {
    outgoingByNode.get(router.source)?.routers.push(compileRouter(router));
  }
  return outgoingByNode;
}

function compileRouter({ source, route, targets }: RouterDefinition): PlanRouter {
  if (targets === undefined) return { route, routes: undefined };
  const routes = new Map<string, Route>();
  for (const [label, target] of targets) {
    routes.set(label, { source, target, kind: "router", label });
  }
  return { route, routes };
}

/** Compares by code point. `<` compares UTF-16 code units, which sorts emoji before some letters. */
export function compareCodePoints(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}
