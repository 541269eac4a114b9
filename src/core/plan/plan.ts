import type { FieldTable } from "../schema/field.ts";
import type { Action, GraphDefinition, NodeDefinition } from "./definition.ts";

/** A validated graph, with everything precomputed that is independent of a run. */
export interface Plan {
  readonly definition: GraphDefinition;
  readonly strict: boolean;
  /** Every key of every schema, private ones included. */
  readonly fields: FieldTable;
  /** The keys whose value would change if it were written again, by a reducer or a transform. */
  readonly nonIdempotentKeys: readonly string[];
  readonly untrackedKeys: readonly string[];
  /** Every node, and START. */
  readonly nodes: ReadonlyMap<string, PlanNode>;
  readonly start: PlanNode;
}

/** Whether user code receives deep, mutable copies instead of frozen values. */
export function needsMutableState({ strict, definition }: Plan): boolean {
  return !strict || definition.isSloppy === true;
}

export interface PlanNode {
  readonly name: string;
  /** The node's index in code-point order, which is the order in which a step's writes apply. */
  readonly rank: number;
  /** Absent for START. */
  readonly definition: NodeDefinition | undefined;
  /** The keys that the node reads. Absent if it reads all of `Plan.fields`. */
  readonly inputFields: FieldTable | undefined;
  /** The task that a route to this node schedules. */
  readonly task: { readonly node: string };
  /** The outgoing fixed edges, including those of list joins. */
  readonly edges: readonly Route[];
  readonly routers: readonly PlanRouter[];
  /** The list joins that have this node as a source. */
  readonly listJoins: readonly ListJoin[];
  /** Interns the outgoing routes that no path map declares, by origin and then by target. */
  readonly dynamicRoutes: Partial<Record<string, Map<string, Route>>>;
  readonly defer: boolean;
  /** Returns the nodes that block this one while they are pending. Absent if it never waits. */
  readonly getUpstreamNodes: (() => ReadonlySet<string>) | undefined;
  /** Returns the nodes that always run after this one. Absent in a non-strict graph. */
  readonly getFixedDescendants: (() => ReadonlySet<string>) | undefined;
}

export interface PlanRouter {
  readonly route: Action;
  /** By label. Absent when the router declares no targets. */
  readonly routes: ReadonlyMap<string, Route> | undefined;
}

export interface ListJoin {
  readonly target: string;
  /** Sorted, so that the join can be matched with its `JoinProgress` in a checkpoint. */
  readonly sources: readonly string[];
}

/** A transition between two nodes. A plan lists the possible routes, and a checkpoint those taken. */
export interface Route {
  /** A node, or START. */
  readonly source: string;
  /** A node, or END. */
  readonly target: string;
  /** A fixed edge, an edge of a list join, a conditional edge, a Command's `goto`, or a Send. */
  readonly kind: "edge" | "join" | "router" | "goto" | "send";
  /** The label that the router returned, or the node of its Send. Absent without a router. */
  readonly label?: string;
}
