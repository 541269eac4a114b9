import type { Fault } from "../core/errors/graph-errors.ts";
import type { GraphDescription } from "./description.ts";

/** Attaches each compile diagnostic to the edge that it concerns, or otherwise to its node. */
export function attachDiagnostics<Graph extends GraphDescription>(
  graph: Graph,
  diagnostics: readonly Fault[],
): Graph {
  for (const { node, target, message } of diagnostics) {
    const matchingEdges = graph.edges.filter(({ from, to }) => from === node && to === target);
    const matchingNodes = [...Object.values(graph.nodes), ...graph.subgraphs].filter(
      ({ id }) => id === node,
    );
    if (matchingEdges.length + matchingNodes.length === 0) {
      const missingNode = { id: node, name: node, kind: "missing" } as const;
      Object.defineProperty(graph.nodes, node, { value: missingNode, enumerable: true });
      matchingNodes.push(missingNode);
    }
    for (const element of matchingEdges.length > 0 ? matchingEdges : matchingNodes)
      element.faults = [...(element.faults ?? []), message];
  }
  return graph;
}
