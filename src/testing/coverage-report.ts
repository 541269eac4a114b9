/** Turns coverage counts into rows, a table and an error. */
import { getRelativeNodePath, joinNodePath, splitNodePath } from "../core/address.ts";
import { EdgewiseError } from "../core/errors/edgewise-error.ts";
import { quote, suggestName } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import type { Route } from "../core/plan/plan.ts";
import { END, PARENT, START } from "../core/plan/reserved-names.ts";
import { escapeInvisibleCharacters } from "../diagram/captions.ts";
import type { DiagramEdge, GraphDescription } from "../diagram/description.ts";
import { tracePath } from "../diagram/path-trace.ts";

/** Coverage counts as JSON. A node in a subgraph is identified by its path, as `"outer:inner"`. */
export interface CoverageData {
  readonly nodes: readonly (readonly [id: string, times: number])[];
  readonly routes: readonly (Route & { readonly times: number })[];
}

/** A node or route that runs can cover. */
export interface CoverageRow {
  /** `router` is a router that declares no targets, so its missed routes cannot be determined. */
  readonly kind: "node" | "edge" | "label" | "router";
  /** `"grade"`, `"draft -> grade"`, `"grade -> END (give up)"` or `"grade -> ?"`. */
  readonly name: string;
  /** For a node, how many times it started. For a route, the number of steps that took it. */
  readonly times: number;
  /** The path of the node, or the paths of the route's source and target. */
  readonly nodes: readonly string[];
}

/** Thrown by `assertComplete()`. */
export class CoverageError extends EdgewiseError {
  override name = "CoverageError";
  /** The names of the nodes and routes that no run took. */
  readonly missed: readonly string[];

  constructor(missedRows: readonly CoverageRow[]) {
    const lines = missedRows.map(
      ({ kind, name }) => `\n  - ${kind} ${name}${kind === "router" ? ROUTER_HINT : ""}`,
    );
    super(
      "INCOMPLETE_COVERAGE",
      `No run took these nodes and routes. Add runs for them, or list them in \`except\`:${lines.join("")}`,
    );
    this.missed = missedRows.map(({ name }) => name);
  }
}

const ROUTER_HINT =
  ": it declares no targets, so its routes cannot be checked. Give it a path map.";

const RESERVED_NODE_LABELS = new Map([
  [START, "START"],
  [END, "END"],
  [PARENT, "PARENT"],
]);

/** Lists the nodes of `graph`, then its declared routes, then its routers that declare no targets. */
export function createCoverageRows(graph: GraphDescription, counts: CoverageData): CoverageRow[] {
  const nodeCounts = new Map(counts.nodes);
  const { traversalCounts } = tracePath(graph, counts.routes);
  const nodeRows = [...Object.values(graph.nodes), ...graph.subgraphs]
    .filter(({ kind }) => kind === "node" || kind === "subgraph")
    .map(({ id }): CoverageRow => {
      return {
        kind: "node",
        name: formatNodePath(id),
        times: nodeCounts.get(id) ?? 0,
        nodes: [id],
      };
    });
  const routeRows = graph.edges
    .filter((edge) => !edge.undeclared)
    .map(
      (edge): CoverageRow => ({
        kind: edge.kind === "router" ? "label" : "edge",
        name: formatRoute(edge),
        times: traversalCounts.get(edge) ?? 0,
        nodes: [edge.from, edge.to],
      }),
    );
  const routerSources = new Set(
    graph.edges.filter((edge) => edge.undeclared).map(({ from }) => from),
  );
  const routerRows = routerSources.values().map((id): CoverageRow => {
    return { kind: "router", name: `${formatNodePath(id)} -> ?`, times: 0, nodes: [id] };
  });
  return [...nodeRows, ...routeRows, ...routerRows];
}

function formatRoute({ from, to, data: label }: DiagramEdge): string {
  const suffix = label === undefined ? "" : ` (${escapeInvisibleCharacters(label)})`;
  return `${formatNodePath(from)} -> ${formatNodePath(to)}${suffix}`;
}

function formatNodePath(path: string): string {
  const names = splitNodePath(path).map((name) => RESERVED_NODE_LABELS.get(name) ?? name);
  return escapeInvisibleCharacters(joinNodePath(...names));
}

/** Returns the untaken `rows` that `except` does not exclude. A node excludes its routes and subgraph. */
export function findMissedRows(
  rows: readonly CoverageRow[],
  except: readonly string[],
): CoverageRow[] {
  const excludedNodes = except.flatMap((name) => {
    const row = rows.find((row) => row.name === name);
    if (row) return row.kind === "node" ? row.nodes : [];
    const knownNames = rows.map((row) => row.name);
    const hint = suggestName(name, knownNames, "nodes and routes");
    const message = `\`except\` lists ${quote(name)}, which is not in the graph. ${hint}`;
    throw new GraphValueError("INVALID_CONFIG", message);
  });
  const isExcluded = (path: string): boolean =>
    excludedNodes.some((node) => getRelativeNodePath(path, node) !== undefined);
  return rows.filter(
    ({ name, times, nodes }) => times === 0 && !except.includes(name) && !nodes.some(isExcluded),
  );
}

/** The name is the last column, so that wide characters in it cannot misalign the others. */
export function formatCoverageTable(rows: readonly CoverageRow[]): string {
  const lines = [
    { count: "Taken", kind: "Kind", name: "Name" },
    ...rows.map(({ kind, name, times }) => {
      return { count: kind === "router" ? "?" : String(times || "never"), kind, name };
    }),
  ];
  const countWidth = lines.reduce((width, { count }) => Math.max(width, count.length), 0);
  const totals = (["node", "edge", "label"] as const).map((kind) => {
    const rowsOfKind = rows.filter((row) => row.kind === kind);
    return `${kind}s ${rowsOfKind.filter(({ times }) => times > 0).length}/${rowsOfKind.length}`;
  });
  return [
    ...lines.map(
      ({ count, kind, name }) => `${count.padStart(countWidth)}  ${kind.padEnd(6)}  ${name}`,
    ),
    `Covered: ${totals.join(", ")}`,
  ].join("\n");
}
