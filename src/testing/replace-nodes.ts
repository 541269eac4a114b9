import { splitNodePath } from "../core/address.ts";
import { describeType, quote } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import type { NodeDefinition } from "../core/plan/definition.ts";
import type { AnyGraph, GraphTypes } from "./compiled-graph.ts";
import { assertCompiled, recompileGraph, requireNode } from "./compiled-graph.ts";

/** Method syntax makes `state` bivariant, so that a stub for a Send's target can declare more keys. */
type NodeStub<State, Runtime, Result> = { run(state: State, config: Runtime): Result }["run"];

/** Stubs by node name. A node in a subgraph is named by its path, as `"outer:inner"`. */
export type Replacements<Graph extends AnyGraph> = Graph["builder"] extends {
  Node: (state: infer State, config: infer Runtime) => infer Result;
}
  ? { [Name in GraphTypes<Graph>["name"]]?: NodeStub<State, Runtime, Result> } & {
      [path: `${string}:${string}`]: NodeStub<Record<string, unknown>, Runtime, unknown>;
    }
  : Record<string, NodeStub<Record<string, unknown>, unknown, unknown>>;

/** Returns a copy of `graph` in which stubs replace some nodes. Edges, routers and options remain. */
export function replaceNodes<Graph extends AnyGraph>(
  graph: Graph,
  replacements: Replacements<Graph>,
): Graph {
  assertCompiled(graph, "replaceNodes");
  let copy: AnyGraph = graph;
  for (const [path, stub] of Object.entries(replacements)) {
    if (typeof stub !== "function") {
      const message = `The replacement for ${quote(path)} must be a function, but is ${describeType(stub)}.`;
      throw new GraphValueError("INVALID_NODE", message, { node: path });
    }
    copy = replaceNode(copy, splitNodePath(path), stub);
  }
  return copy as Graph;
}

function replaceNode(
  graph: AnyGraph,
  [name = "", ...nestedNames]: readonly string[],
  stub: NodeDefinition["action"],
): AnyGraph {
  const node = requireNode(graph, name);
  if (nestedNames.length > 0 && node.subgraph === undefined) {
    const message = `Node ${quote(name)} is not itself a compiled graph, so it has no nodes to replace. Replace the whole node.`;
    throw new GraphValueError("INVALID_NODE", message, { node: name });
  }
  const changes =
    nestedNames.length > 0
      ? { subgraph: replaceNode(node.subgraph as AnyGraph, nestedNames, stub) }
      : { action: stub, subgraph: undefined };
  // A cache would bypass the stub, or serve the stub's output to the real node.
  const newNode: NodeDefinition = { ...node, ...changes, cachePolicy: undefined };
  const nodes = new Map(graph.definition.nodes).set(name, newNode);
  return recompileGraph(graph, { ...graph.definition, nodes }, graph.builder);
}
