import type { Route } from "../core/plan/plan.ts";

/** A graph as plain data: the input of every renderer. */
export interface GraphDescription {
  /** Keyed by node id. */
  readonly nodes: Readonly<Record<string, DiagramNode>>;
  readonly edges: readonly DiagramEdge[];
  /** The subgraph nodes that `xray` expanded, outermost first. `nodes` has their contents. */
  readonly subgraphs: readonly DiagramNode[];
}

/** A node of a diagram. Optional fields are omitted where they do not apply. */
export interface DiagramNode {
  /** The name, prefixed by the names of the enclosing subgraphs: `"research:search"`. */
  id: string;
  name: string;
  /** `parent` is the target of `Command.PARENT`. A `missing` node has an edge but no definition. */
  kind: "start" | "end" | "node" | "subgraph" | "parent" | "missing";
  /** The id of the expanded subgraph that contains this node. */
  within?: string;
  /** The node's metadata, with its breakpoints under `__interrupt`. */
  metadata?: Record<string, unknown>;
  defer?: true;
  /** `before` and `after` are breakpoints. `inside` is a hint: the source calls `interrupt`. */
  pauses?: ("before" | "inside" | "after")[];
  /** The messages of the compile diagnostics for this node. */
  faults?: string[];
}

/** An edge of a diagram. Each router label is a separate edge, even if targets are shared. */
export interface DiagramEdge {
  /** Keys of `nodes`. */
  source: string;
  target: string;
  /** The label, omitted if it equals the target's name. */
  data?: string;
  conditional: boolean;
  /** Like `source` and `target`, but an expanded subgraph is referred to by its own id. */
  from: string;
  to: string;
  /** `goto` is an entry of a node's `ends`. `send` edges come only from a highlighted path. */
  kind: Route["kind"];
  /** The router's return value that selects this edge. */
  label?: string;
  /** For an edge of a list join, the ids of all sources of that join. */
  join?: string[];
  /** The router declares no targets, so it has an edge to every other node. */
  undeclared?: true;
  /** A hint: the router's source text contains this target's name. */
  mentioned?: true;
  /** A hint: the source text of the router or node appears to create a `Send` to this target. */
  sends?: true;
  /** The messages of the compile diagnostics for this edge. */
  faults?: string[];
}

/** The JSON form of a diagram: LangGraph's fields, and those that Edgewise adds. */
export interface GraphJson {
  nodes: (DiagramNode & { type: "schema" | "runnable"; data: { id?: string[]; name?: string } })[];
  edges: DiagramEdge[];
  subgraphs: DiagramNode[];
}
