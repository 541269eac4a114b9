import { joinNodePath } from "../core/address.ts";
import type { Route } from "../core/plan/plan.ts";
import { PARENT } from "../core/plan/reserved-names.ts";
import { qualifyRoute } from "../diagram/path-trace.ts";
import type { Observer, RunView, TaskOutcome, TaskView } from "../runtime/hooks.ts";
import type { RunConfig } from "../runtime/run-config.ts";
import { mergeConfig } from "../runtime/run-config.ts";
import type { AnyGraph, GraphTypes } from "./compiled-graph.ts";
import { assertCompiled } from "./compiled-graph.ts";

/** One start of a node. */
interface Visit {
  readonly nodePath: string;
  /** The visits in each subgraph that the node ran. Grouping by run makes their order deterministic. */
  readonly childVisits: Map<RunView, Visit[]>;
}

/** Records the nodes and routes of runs. Pass it to any number of calls as `{ observers: [recorder] }`. */
export class PathRecorder implements Observer {
  /** The routes taken, including those in subgraphs. `drawSvg({ path })` highlights them. */
  readonly routes: Route[] = [];
  readonly #rootVisits: Visit[] = [];
  readonly #visitsByTask = new WeakMap<TaskView, Visit>();

  /** The nodes that started, ordered by step, and within a step in the order of their writes. */
  get path(): string[] {
    return this.#rootVisits.map(({ nodePath }) => nodePath);
  }

  /** Like `path`, with each subgraph's nodes after its own name, as `"outer:inner"`. */
  get fullPath(): string[] {
    return this.#rootVisits.flatMap(flattenVisit);
  }

  taskStarted(task: TaskView): void {
    const { run } = task;
    const nodePath = joinNodePath(this.#getGraphPath(run), task.node);
    const visit: Visit = { nodePath, childVisits: new Map() };
    this.#visitsByTask.set(task, visit);
    const siblings = this.#getParentVisit(run)?.childVisits.getOrInsert(run, []);
    (siblings ?? this.#rootVisits).push(visit);
  }

  taskEnded(task: TaskView, outcome: TaskOutcome): void {
    const route = getRouteToParent(task, outcome);
    if (route) this.routes.push(qualifyRoute(this.#getGraphPath(task.run), route));
  }

  stepEnded(run: RunView): void {
    const graphPath = this.#getGraphPath(run);
    for (const route of run.state.routes) this.routes.push(qualifyRoute(graphPath, route));
  }

  #getParentVisit({ parent }: RunView): Visit | undefined {
    return parent && this.#visitsByTask.get(parent.task);
  }

  #getGraphPath(run: RunView): string {
    return this.#getParentVisit(run)?.nodePath ?? "";
  }
}

function flattenVisit({ nodePath, childVisits }: Visit): string[] {
  return [nodePath, ...childVisits.values().flatMap((visits) => visits.flatMap(flattenVisit))];
}

/** Returns the route of a Command to the parent graph. It ends the run, so `stepEnded` never sees it. */
export function getRouteToParent({ node }: TaskView, outcome: TaskOutcome): Route | undefined {
  const hasParentCommand =
    outcome.status === "completed" && Boolean(outcome.parentCommands?.length);
  return hasParentCommand ? { source: node, target: PARENT, kind: "goto" } : undefined;
}

/** The result of `invoke`, with the nodes and routes of the run. */
export interface TracedRun<Result> extends Pick<PathRecorder, "path" | "fullPath" | "routes"> {
  readonly result: Result;
}

/** Invokes `graph`, and returns its result with the path that the run took. */
export async function traceRun<Graph extends AnyGraph>(
  graph: Graph,
  input: GraphTypes<Graph>["input"],
  config?: GraphTypes<Graph>["config"],
): Promise<TracedRun<GraphTypes<Graph>["output"]>> {
  assertCompiled(graph, "traceRun");
  const recorder = new PathRecorder();
  const runConfig = mergeConfig(config as RunConfig | undefined, { observers: [recorder] });
  const result = (await graph.invoke(input as never, runConfig as never)) as never;
  const { path, fullPath, routes } = recorder;
  return { result, path, fullPath, routes };
}
