/** Lint rules for routers, edges and source files. join-rules.ts has the rules for joins. */
import { readFileSync } from "node:fs";
import { quote } from "../../core/errors/format.ts";
import {
  type Adjacency,
  getDeclaredSuccessors,
  reverseAdjacency,
} from "../../core/plan/adjacency.ts";
import { formatNodeName } from "../../core/plan/diagnostics.ts";
import type { Plan } from "../../core/plan/plan.ts";
import { END } from "../../core/plan/reserved-names.ts";
import type { SourceDiagnostic } from "../diagnostics.ts";
import { isValidCommonJs } from "../project/compiler.ts";
import { formatFilePath } from "../terminal/text.ts";

/** A construct that compiles, but is probably a bug. */
export interface LintWarning {
  readonly code: string;
  /** States the consequence and the fix. */
  readonly message: string;
  /** Its stack records the call that added the node or edge. */
  readonly site: Error | undefined;
}

export type LintRule = (plan: Plan) => Iterable<LintWarning>;

export function* findUndeclaredTargets({ definition }: Plan): Iterable<LintWarning> {
  for (const { source, targets, site } of definition.routers) {
    if (targets) continue;
    const message =
      `The router of ${formatNodeName(source)} declares no targets, so its routes cannot be checked ` +
      "or drawn, and a join may not wait for them. Pass a path map or a list of nodes to addConditionalEdges.";
    yield { code: "UNDECLARED_TARGETS", message, site };
  }
}

export function* findEndsBesideEdges({
  definition: { nodes, edges },
}: Plan): Iterable<LintWarning> {
  for (const { sources, target, site } of edges) {
    const [source = ""] = sources;
    const ends = nodes.get(source)?.ends;
    if (sources.length > 1 || target === END || !ends?.length) continue;
    const message =
      `Node ${quote(source)} has both a fixed edge to ${quote(target)} and ends ` +
      `(${ends.map(formatNodeName).join(", ")}). A goto does not replace fixed edges, so ${quote(target)} ` +
      "always runs. To make it conditional, remove the edge and add its target to ends.";
    yield { code: "ENDS_BESIDE_EDGE", message, site };
  }
}

export function* findFixedCycles({ definition }: Plan): Iterable<LintWarning> {
  const nodes = new Map([...definition.nodes].map(([name, { ends, ...node }]) => [name, node]));
  const fixedSuccessors = getDeclaredSuccessors({ ...definition, nodes, routers: [] });
  const nodeIndexes = new Map([...nodes.keys()].map((name, index) => [name, index]));
  const getIndex = (name: string): number => nodeIndexes.get(name) ?? 0;

  for (const cycle of findDisjointCycles(fixedSuccessors)) {
    const firstNode = cycle.reduce((a, b) => (getIndex(a) <= getIndex(b) ? a : b));
    const startIndex = cycle.indexOf(firstNode);
    const path = [...cycle.slice(startIndex), ...cycle.slice(0, startIndex)];
    const backEdge = definition.edges.find(
      ({ sources, target }) => target === firstNode && sources.includes(path.at(-1) as string),
    );
    const message =
      `The cycle ${[...path, firstNode].map(quote).join(" → ")} has only fixed edges, so a run that ` +
      "enters it can be interrupted or reach its step limit, but never finish. Make one edge conditional.";
    yield { code: "FIXED_CYCLE", message, site: backEdge?.site };
  }
}

/** Yields node-disjoint cycles, in linear time. */
function* findDisjointCycles(successors: Adjacency): Iterable<string[]> {
  // Repeatedly removes sinks. Every remaining node then has a remaining successor.
  const predecessors = reverseAdjacency(successors);
  const remaining = new Map([...successors].map(([name, targets]) => [name, new Set(targets)]));
  const sinks = [...remaining.keys()].filter((name) => remaining.get(name)?.size === 0);
  for (const sink of sinks) {
    remaining.delete(sink);
    for (const source of predecessors.get(sink) ?? []) {
      const targets = remaining.get(source);
      if (targets?.delete(sink) && targets.size === 0) sinks.push(source);
    }
  }

  const visited = new Set<string>();
  for (let name of remaining.keys()) {
    const path: string[] = [];
    for (; !visited.has(name); name = remaining.get(name)?.values().next().value as string) {
      visited.add(name);
      path.push(name);
    }
    if (path.includes(name)) yield path.slice(path.indexOf(name));
  }
}

/** Warns about each of `files` that runs in sloppy mode and defines a node or router of `plans`. */
export function findSloppyFiles(
  files: readonly string[],
  plans: readonly Plan[],
): SourceDiagnostic[] {
  // The engine gives mutable copies to a graph in which it has detected sloppy mode.
  const functionSources = plans
    .filter(({ definition }) => !definition.isSloppy)
    .filter(({ strict }) => strict)
    .flatMap(({ definition: { nodes, routers } }) => [
      ...nodes.values().map(({ action }) => String(action)),
      ...routers.map(({ route }) => String(route)),
    ]);
  return files
    .filter((file) => /\.c?js$/.test(file))
    .filter((file) => {
      const source = readFileSync(file, "utf8");
      // A `with` statement parses only in sloppy mode.
      return (
        functionSources.some((text) => source.includes(text)) &&
        isValidCommonJs(`${source}\n;with ({});`)
      );
    })
    .map((file) => ({
      severity: "warning",
      code: "SLOPPY_MODE",
      message:
        `${formatFilePath(file)} runs in sloppy mode, where a node's mutation of the state can be silently ` +
        'ignored. Start the file with "use strict".',
      location: { file, line: 1 },
    }));
}
