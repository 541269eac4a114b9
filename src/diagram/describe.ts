import { joinNodePath, splitNodePath } from "../core/address.ts";
import type { Subgraph } from "../core/plan/definition.ts";
import { END, START } from "../core/plan/reserved-names.ts";
import { describeLevel, type GraphLevel } from "./describe-level.ts";
import type { DiagramNode } from "./description.ts";
import { DrawableGraph } from "./drawable-graph.ts";

/** Options of `getGraph()`. */
export interface DescribeOptions {
  /** Expands all subgraphs (`true`), or those down to this depth. */
  readonly xray?: boolean | number | undefined;
}

/** Implements `getGraph()`. The definition need not compile. */
export function describeGraph(graph: Subgraph, options: DescribeOptions = {}): DrawableGraph {
  const { xray } = options;
  const subgraphs: DiagramNode[] = [];
  const depth = xray === true ? Number.POSITIVE_INFINITY : xray || 0;
  const { nodes, edges } = expandSubgraphs(graph, "", depth, subgraphs);
  return new DrawableGraph({
    nodes: Object.fromEntries(nodes.map((node) => [node.id, node])),
    edges,
    subgraphs,
  });
}

/** Replaces each subgraph node by its contents, and appends that node to `expandedNodes`. */
function expandSubgraphs(
  graph: Subgraph,
  graphPath: string,
  depth: number,
  expandedNodes: DiagramNode[],
): GraphLevel {
  const level = describeLevel(graph, graphPath);
  const edges = [...level.edges];
  const nodes = level.nodes.flatMap((node) => {
    const { subgraph, subgraphs } = graph.definition.nodes.get(node.name) ?? {};
    // If a node invokes several graphs, their order is unknown, so it stays collapsed.
    const child = subgraph ?? (subgraphs?.length === 1 && subgraphs[0]);
    if (!child || depth < 1) return node;

    expandedNodes.push(node);
    const childLevel = expandSubgraphs(child, node.id, depth - 1, expandedNodes);
    const entry = resolveAttachmentNode(
      childLevel,
      joinNodePath(node.id, START),
      "source",
      "target",
    );
    const exit = resolveAttachmentNode(childLevel, joinNodePath(node.id, END), "target", "source");
    for (const edge of level.edges) {
      if (edge.to === node.id) edge.target = entry;
      if (edge.from === node.id) edge.source = exit;
    }
    edges.push(...childLevel.edges);
    return childLevel.nodes;
  });
  return { nodes, edges };
}

type Endpoint = "source" | "target";

/**
 * Returns the id of the node at which the parent's edges attach to an expanded subgraph. A
 * `terminal` (START or END) with one fixed edge is removed, and its neighbor is used instead.
 */
function resolveAttachmentNode(
  level: GraphLevel,
  terminal: string,
  terminalEnd: Endpoint,
  neighborEnd: Endpoint,
): string {
  const [firstEdge, secondEdge] = level.edges.filter((edge) => edge[terminalEnd] === terminal);
  // A subgraph with no edge to END has no END node, so outgoing edges attach to its last node.
  if (!firstEdge) return level.nodes.at(-1)?.id ?? terminal;
  const isEmpty =
    splitNodePath(firstEdge.from).at(-1) === START && splitNodePath(firstEdge.to).at(-1) === END;
  if (secondEdge || firstEdge.conditional || isEmpty) return terminal;
  level.edges = level.edges.filter((edge) => edge !== firstEdge);
  level.nodes = level.nodes.filter((node) => node.id !== terminal);
  return firstEdge[neighborEnd];
}
