import { hasNamespaceSeparator } from "../core/address.ts";
import { describeType, quote } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import { rejectUnknownOptions } from "../core/options.ts";
import type { Action, NodeDefinition, Subgraph } from "../core/plan/definition.ts";
import { type NodePolicies, POLICY_OPTIONS, parsePolicies } from "../core/plan/parse-policies.ts";
import { END, INTERRUPT, PARENT, START } from "../core/plan/reserved-names.ts";
import { parseSchema } from "../core/schema/parse-schema.ts";
import { isObject } from "../core/values/plain-object.ts";
import { captureCallSite } from "./call-sites.ts";
import { CompiledStateGraph } from "./compiled-state-graph.ts";

/** The untyped options of `addNode`. */
export interface NodeSettings
  extends NodePolicies,
    Pick<NodeDefinition, "ends" | "defer" | "join" | "metadata"> {
  readonly input?: unknown;
  readonly subgraphs?: readonly unknown[] | undefined;
}

/** Node names are keys of `updates` chunks, so they must not collide with `__interrupt__`. */
const RESERVED_NAMES = [START, END, PARENT, INTERRUPT, "__proto__"];

// `tracePolicy` is accepted for compatibility with LangGraph.
const NODE_OPTIONS = [
  ...POLICY_OPTIONS,
  "input",
  "ends",
  "defer",
  "join",
  "metadata",
  "subgraphs",
  "tracePolicy",
];

/** Validates the arguments of `addNode` and returns the node's definition. */
export function defineNode(
  name: string,
  action: unknown,
  settings: NodeSettings = {},
): NodeDefinition {
  validateNodeName(name);
  rejectUnknownOptions("addNode()", settings, NODE_OPTIONS);
  const { input, ends, defer, join, metadata, subgraphs } = settings;
  const owner = `node ${quote(name)}`;
  if (ends !== undefined && !isNameList(ends)) {
    throw createInvalidNodeError(name, `The ends of ${owner} must be an array of node names.`);
  }
  if (join !== undefined && join !== "all" && join !== "any") {
    throw createInvalidNodeError(name, `The join of ${owner} must be "all" or "any".`);
  }
  return {
    name,
    action: toAction(action, `The action of ${owner}`, name),
    subgraph: isSubgraph(action) && !hasOwnInvoke(action) ? action : undefined,
    subgraphs:
      isSubgraph(action) && hasOwnInvoke(action) ? [action] : subgraphs?.filter(isSubgraph),
    input: input === undefined ? undefined : parseSchema(input, `The input of ${owner}`),
    ends: ends && [...ends],
    defer,
    join,
    ...parsePolicies(settings, owner, name),
    metadata: metadata && { ...metadata },
    site: captureCallSite(),
  };
}

function validateNodeName(name: unknown): void {
  if (typeof name !== "string" || name === "") {
    const actual = name === "" ? "empty" : describeType(name);
    throw createInvalidNodeError(
      undefined,
      `A node's name must be a non-empty string, but is ${actual}.`,
    );
  }
  if (RESERVED_NAMES.includes(name)) {
    throw createInvalidNodeError(name, `The name ${quote(name)} is reserved. Rename the node.`);
  }
  if (hasNamespaceSeparator(name)) {
    const reason = 'contains "|" or ":", which separate the parts of a subgraph\'s namespace';
    throw createInvalidNodeError(name, `The node name ${quote(name)} ${reason}. Use "_" or "-".`);
  }
}

/** Converts a function or an object with `invoke` to an `Action`. `role` names `action` in errors. */
export function toAction(action: unknown, role: string, node: string): Action {
  if (typeof action === "function") return action as Action;
  const object = action as { invoke?: unknown; compile?: unknown } | null | undefined;
  if (typeof object?.invoke === "function") {
    return (input, config) => (action as { invoke: Action }).invoke(input, config);
  }
  const problem =
    typeof object?.compile === "function"
      ? "is a graph that has not been compiled. Call its compile() first."
      : `must be a function or have an invoke method, but is ${describeType(action)}.`;
  throw createInvalidNodeError(node, `${role} ${problem}`);
}

export function isNameList(value: unknown): value is readonly string[] {
  return Array.isArray(value) && value.every((name) => typeof name === "string");
}

function isSubgraph(value: unknown): value is Subgraph {
  return isObject(value) && "lg_is_pregel" in value && "definition" in value;
}

/** The runtime bypasses a subgraph's `invoke`, unless a subclass overrides it. */
function hasOwnInvoke(graph: object): boolean {
  return (graph as CompiledStateGraph).invoke !== CompiledStateGraph.prototype.invoke;
}

export function createInvalidNodeError(node: string | undefined, message: string): GraphValueError {
  return new GraphValueError("INVALID_NODE", message, { node });
}
