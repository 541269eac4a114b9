import { describeType, quote } from "../core/errors/format.ts";
import { InvalidEdgeError } from "../core/errors/graph-errors.ts";
import { rejectUnknownOptions } from "../core/options.ts";
import type {
  EdgeDefinition,
  GraphDefinition,
  NodeDefinition,
  RouterDefinition,
} from "../core/plan/definition.ts";
import {
  mergePolicies,
  type NodePolicies,
  POLICY_OPTIONS,
  parsePolicies,
} from "../core/plan/parse-policies.ts";
import { isPlainObject } from "../core/values/plain-object.ts";
import { captureCallSite } from "./call-sites.ts";
import {
  createInvalidNodeError,
  defineNode,
  isNameList,
  type NodeSettings,
  toAction,
} from "./define-node.ts";
import type { GraphSchemas } from "./graph-schemas.ts";
import { isSloppyFunction } from "./sloppy-mode.ts";

type NodeEntry = readonly [name: string, action: unknown, settings?: NodeSettings];

/**
 * The untyped, mutable content of a `StateGraph`. Each method validates only its own arguments.
 * `compilePlan` validates the references between nodes and edges.
 */
export class GraphDraft {
  readonly #schemas: GraphSchemas;
  readonly #nodes = new Map<string, NodeDefinition>();
  readonly #edges: EdgeDefinition[] = [];
  readonly #routers: RouterDefinition[] = [];
  #isSloppy: boolean;
  #defaults: NodePolicies | undefined;

  constructor(schemas: GraphSchemas, hasSloppyCaller: boolean) {
    this.#schemas = schemas;
    this.#isSloppy =
      hasSloppyCaller || schemas.state.values().some(({ reducer }) => isSloppyFunction(reducer));
  }

  addNode(name: string, action: unknown, settings?: NodeSettings): void {
    if (this.#nodes.has(name)) {
      throw createInvalidNodeError(
        name,
        `There is already a node named ${quote(name)}. Rename one of them.`,
      );
    }
    this.#nodes.set(name, defineNode(name, action, settings));
    this.#isSloppy ||= isSloppyFunction(action);
  }

  /** Adds `{ name: action }` or `[name, action, options][]`, and returns the names in order. */
  addNodes(nodes: unknown): string[] {
    const entries = (isPlainObject(nodes) ? Object.entries(nodes) : nodes) as NodeEntry[];
    if (!Array.isArray(entries) || entries.length === 0 || !entries.every(Array.isArray)) {
      const forms = "{ name: action } or [[name, action, options]]";
      throw createInvalidNodeError(undefined, `Expected at least one node, as ${forms}.`);
    }
    for (const [name, action, settings] of entries) this.addNode(name, action, settings);
    return entries.map(([name]) => name);
  }

  addEdge(source: unknown, target: unknown): void {
    const sources = Array.isArray(source) ? source : [source];
    if (!isNameList(sources) || sources.length === 0) {
      throw createInvalidEdgeError(
        "An edge's source must be a node's name, or a list of at least one.",
      );
    }
    if (typeof target !== "string") {
      const fix = Array.isArray(target) ? " Add one edge for each target." : "";
      const problem = `An edge's target must be a node's name, but is ${describeType(target)}.`;
      throw createInvalidEdgeError(problem + fix, sources[0]);
    }
    this.#edges.push({ sources: [...new Set(sources)], target, site: captureCallSite() });
  }

  addRouter(source: unknown, route: unknown, pathMap: unknown): void {
    if (typeof source !== "string") {
      throw createInvalidEdgeError(
        `A router's source must be a node's name, but is ${describeType(source)}.`,
      );
    }
    this.#routers.push({
      source,
      route: toAction(route, `The router of ${quote(source)}`, source),
      targets: pathMap === undefined ? undefined : parsePathMap(pathMap, source),
      site: captureCallSite(),
    });
  }

  setDefaults(policies: NodePolicies): void {
    rejectUnknownOptions("setNodeDefaults()", policies, POLICY_OPTIONS);
    this.#defaults = mergePolicies(
      parsePolicies(policies, "the node defaults"),
      this.#defaults ?? {},
    );
  }

  /** Returns a copy of the current content, which later calls do not affect. */
  toDefinition(): GraphDefinition {
    const nodes = new Map(this.#nodes);
    if (this.#defaults !== undefined) {
      for (const [name, node] of nodes) nodes.set(name, mergePolicies(node, this.#defaults));
    }
    return {
      ...this.#schemas,
      isSloppy: this.#isSloppy,
      nodes,
      edges: [...this.#edges],
      routers: [...this.#routers],
    };
  }
}

function parsePathMap(pathMap: unknown, source: string): Map<string, string> {
  if (isNameList(pathMap)) return new Map(pathMap.map((target) => [target, target]));
  if (isPlainObject(pathMap) && isNameList(Object.values(pathMap))) {
    return new Map(Object.entries(pathMap) as [string, string][]);
  }
  const forms = "an object from labels to node names, or an array of node names";
  throw createInvalidEdgeError(
    `The path map of the router of ${quote(source)} must be ${forms}.`,
    source,
  );
}

function createInvalidEdgeError(message: string, node?: string): InvalidEdgeError {
  return new InvalidEdgeError("INVALID_EDGE", message, { node });
}
