import { joinNodePath } from "../core/address.ts";
import { rejectUnknownOptions } from "../core/options.ts";
import type { Subgraph } from "../core/plan/definition.ts";
import type { Route } from "../core/plan/plan.ts";
import { describeGraph } from "../diagram/describe.ts";
import type { MermaidOptions, PngOptions, SvgOptions } from "../diagram/draw-options.ts";
import type { DrawableGraph } from "../diagram/drawable-graph.ts";
import { drawMermaid } from "../diagram/highlighted-mermaid.ts";
import { qualifyRoute } from "../diagram/path-trace.ts";
import { type Observer, observeRuns, type RunView } from "../runtime/hooks.ts";
import type { AnyGraph } from "./compiled-graph.ts";
import { assertCompiled } from "./compiled-graph.ts";
import {
  type CoverageData,
  CoverageError,
  type CoverageRow,
  createCoverageRows,
  findMissedRows,
  formatCoverageTable,
} from "./coverage-report.ts";
import { getRouteToParent } from "./path-recorder.ts";

/** The options of `missed()` and `assertComplete()`. */
export interface CoverageOptions {
  /** Names from the table that need no coverage. A node's name also excludes its routes. */
  readonly except?: readonly string[] | undefined;
}

/** A graph, and its node path within the covered graph. */
interface GraphLocation {
  readonly graph: Subgraph;
  readonly path: string;
}

/** Starts counting the nodes and routes that runs of `graph` take, anywhere in this process. */
export function routeCoverage(graph: AnyGraph): RouteCoverage {
  return new RouteCoverage(graph);
}

/** Counts how often runs take each node, edge and label of a graph and its subgraphs. */
export class RouteCoverage {
  readonly #diagram: DrawableGraph;
  readonly #nodeCounts = new Map<string, number>();
  readonly #routeCounts = new Map<string, Route & { times: number }>();
  /** Keyed by builder, so that a recompiled graph, or one with replaced nodes, is the same graph. */
  readonly #graphsByBuilder = new WeakMap<object, Subgraph>();
  readonly #locationsByRun = new WeakMap<RunView, GraphLocation>();
  /** Stops counting. The counts remain available. */
  readonly stop: () => void;

  constructor(graph: AnyGraph) {
    this.include(graph);
    this.#diagram = describeGraph(graph, { xray: true });
    this.stop = observeRuns((run) => this.#createObserver(run));
  }

  /** Also counts the runs of `graph`, which comes from another builder. Returns `graph`. */
  include<Graph extends AnyGraph>(graph: Graph): Graph {
    assertCompiled(graph, "routeCoverage");
    this.#graphsByBuilder.set(graph.builder, graph);
    return graph;
  }

  /** Returns every node and declared route, with its count. */
  rows(): CoverageRow[] {
    return createCoverageRows(this.#diagram, this.toJSON());
  }

  /** Returns the names of the nodes and routes that no run took. */
  missed(options: CoverageOptions = {}): string[] {
    return this.#findMissedRows("missed", options).map(({ name }) => name);
  }

  /** Throws a `CoverageError` if `missed()` is not empty. */
  assertComplete(options: CoverageOptions = {}): void {
    const missedRows = this.#findMissedRows("assertComplete", options);
    if (missedRows.length > 0) throw new CoverageError(missedRows);
  }

  /** Formats the rows as plain text. */
  table(): string {
    return formatCoverageTable(this.rows());
  }

  /** Draws a Mermaid flowchart that marks the covered and missed routes. */
  drawMermaid(options?: MermaidOptions): string {
    return drawMermaid(this.#diagram, { ...options, coverage: this.toJSON().routes });
  }

  /** Draws an SVG image that marks the covered and missed routes. */
  drawSvg(options?: SvgOptions): Promise<string> {
    return this.#diagram.drawSvg({ ...options, coverage: this.toJSON().routes });
  }

  /** Draws a PNG image that marks the covered and missed routes. */
  drawPng(options?: PngOptions): Promise<Blob> {
    return this.#diagram.drawMermaidPng({ ...options, coverage: this.toJSON().routes });
  }

  /** Returns a copy of the counts, for `merge()` in another process. */
  toJSON(): CoverageData {
    const routes = Array.from(this.#routeCounts.values(), (route) => ({ ...route }));
    return { nodes: [...this.#nodeCounts], routes };
  }

  /** Adds the counts of another coverage of the same graph. */
  merge({ nodes, routes }: CoverageData): this {
    for (const [path, times] of nodes) this.#countNode(path, times);
    for (const route of routes) this.#countRoute(route, route.times);
    return this;
  }

  #findMissedRows(methodName: string, options: CoverageOptions): CoverageRow[] {
    rejectUnknownOptions(methodName, options, ["except"]);
    return findMissedRows(this.rows(), options.except ?? []);
  }

  #countNode(path: string, times = 1): void {
    this.#nodeCounts.set(path, (this.#nodeCounts.get(path) ?? 0) + times);
  }

  #countRoute(route: Route, times = 1): void {
    const key = JSON.stringify([route.source, route.target, route.kind, route.label]);
    this.#routeCounts.getOrInsert(key, { ...route, times: 0 }).times += times;
  }

  /** Each run gets its own observer, which ignores the subgraph runs that inherit it. */
  #createObserver(observedRun: RunView): Observer | undefined {
    const location = this.#locateRun(observedRun);
    if (location === undefined) return undefined;
    this.#locationsByRun.set(observedRun, location);
    return {
      taskStarted: ({ run, node }) => {
        if (run === observedRun) this.#countNode(joinNodePath(location.path, node));
      },
      taskEnded: (task, outcome) => {
        const route = task.run === observedRun && getRouteToParent(task, outcome);
        if (route) this.#countRoute(qualifyRoute(location.path, route));
      },
      stepEnded: (run) => {
        if (run !== observedRun) return;
        for (const route of run.state.routes) this.#countRoute(qualifyRoute(location.path, route));
      },
    };
  }

  #locateRun(run: RunView): GraphLocation | undefined {
    const { builder } = run.graph as AnyGraph;
    const rootGraph = this.#graphsByBuilder.get(builder);
    if (rootGraph) return { graph: rootGraph, path: "" };

    const parentTask = run.parent?.task;
    const parent = parentTask && this.#locationsByRun.get(parentTask.run);
    const node = parent?.graph.definition.nodes.get(parentTask?.node as string);
    const graph = node?.subgraph ?? node?.subgraphs?.[0];
    // A node may also invoke a graph that it does not declare. That graph is not in the diagram.
    if (!parent || !node || (graph as AnyGraph | undefined)?.builder !== builder) return undefined;
    return { graph: graph as Subgraph, path: joinNodePath(parent.path, node.name) };
  }
}
