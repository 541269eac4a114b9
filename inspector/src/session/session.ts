import { createContext, use } from "react";
import { getRelativeNodePath, joinNodePath } from "../../../src/core/address.ts";
import type { DiagramNode, GraphDescription } from "../../../src/diagram/description.ts";
import type { WireServerInfo, WireTask } from "../../../src/protocol/wire-types.ts";
import {
  createRun,
  createThread,
  type RunInput,
  type RunOptions,
  type ServedGraph,
} from "../api/client.ts";
import type { Step } from "../history/steps.ts";
import { getBranchId, type SelectedThread } from "./thread.ts";
import { LATEST_STEP, navigate, type UrlState } from "./url-state.ts";

/** The state that all panes share: one graph, optionally one of its threads, and the run options. */
export interface Session extends ServedGraph {
  readonly url: UrlState;
  /** The node path of the subgraph call in the URL, or `""` for the root graph. */
  readonly subgraphPath: string;
  readonly limits: WireServerInfo["limits"];
  readonly thread: SelectedThread;
  readonly runOptions: RunOptions;
  updateRunOptions(update: Partial<RunOptions>): void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export const useSession = (): Session => use(SessionContext) as Session;

/** Starts a run, by default from the head of the selected branch, and selects its latest step. */
export async function startRun(session: Session, runInput: RunInput): Promise<void> {
  const { graphName, graph, thread, runOptions } = session;
  const threadId = thread.id ?? (await createThread(graphName));
  // Navigating first lets the user retry a rejected run on the same thread.
  navigate({ graph: graphName, thread: threadId });
  const { branch, isLatestBranch } = thread.rootTimeline;
  const checkpoint = isLatestBranch ? undefined : branch.at(-1)?.checkpoint;
  const breakpoints = addStaticBreakpoints(graph, runOptions.breakpoints);
  await createRun(graphName, threadId, { checkpoint, ...runInput }, { ...runOptions, breakpoints });
  navigate(LATEST_STEP);
  thread.refresh();
}

/** Selects `step` on the current branch, even if a newer branch also contains it. */
export function selectStep({ thread }: Session, step: Step | undefined, update?: UrlState): void {
  if (step) navigate({ branch: getBranchId(thread), step: step.id, ...update });
}

/** Returns the names of the nodes among `tasks` that have a breakpoint. */
export function findBreakpointNodes(session: Session, tasks: readonly WireTask[]): string[] {
  const { graph, runOptions, subgraphPath } = session;
  const nodePaths = [...runOptions.breakpoints, ...getStaticBreakpoints(graph).map(({ id }) => id)];
  const nodeNames = new Set(tasks.map(({ name }) => name));
  return [...nodeNames].filter((name) => nodePaths.includes(joinNodePath(subgraphPath, name)));
}

/** Returns the nodes in the graph's own `interruptBefore`, at every level. */
function getStaticBreakpoints({ nodes, subgraphs }: GraphDescription): DiagramNode[] {
  return [...Object.values(nodes), ...subgraphs].filter(({ pauses }) => pauses?.includes("before"));
}

/**
 * A run's breakpoints replace the static ones of the root graph and of each subgraph that they
 * address. A static breakpoint may enforce an approval, so the replaced ones are added back.
 */
function addStaticBreakpoints(graph: GraphDescription, breakpoints: readonly string[]): string[] {
  const replacedNodes = getStaticBreakpoints(graph).filter(({ within = "" }) =>
    breakpoints.some((nodePath) => getRelativeNodePath(nodePath, within)),
  );
  return [...new Set([...breakpoints, ...replacedNodes.map(({ id }) => id)])];
}
