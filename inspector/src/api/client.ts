/** The requests that the inspector makes to the server's public HTTP API. */

import type { PlainObject } from "../../../src/core/values/plain-object.ts";
import type { GraphDescription, GraphJson } from "../../../src/diagram/description.ts";
import type {
  WireCheckpoint,
  WireCheckpointMetadata,
  WireError,
  WireGraphSchemas,
  WireRouteCounts,
  WireServerInfo,
  WireState,
  WireThread,
  WireThreadStatus,
} from "../../../src/protocol/wire-types.ts";
import type { JsonSchema } from "../form/json-schema.ts";

/** Sends a GET, or a POST if there is a `body`. Rejects with the server's message on failure. */
export async function sendRequest(
  path: string,
  body?: object,
  init?: RequestInit,
): Promise<Response> {
  // The document's URL may contain credentials, which fetch rejects.
  const url = new URL(path, location.origin + location.pathname);
  const postInit = body && {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(url, { ...postInit, ...init }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  // An error response from a proxy may not be JSON.
  const error: Partial<WireError> = await response.json().catch(() => ({}));
  throw new Error(error.message ?? `The server responded with status ${response.status}.`);
}

async function fetchJson<Body>(path: string, body?: object): Promise<Body> {
  return (await sendRequest(path, body)).json();
}

// Graphs

export interface ServedGraph {
  readonly graphName: string;
  /** Has every subgraph expanded. */
  readonly graph: GraphDescription;
  readonly schemas: WireGraphSchemas<JsonSchema>;
}

const getGraphPath = (graphName: string): string => `assistants/${encodeURIComponent(graphName)}`;

export function fetchServerInfo(): Promise<WireServerInfo> {
  return fetchJson("info");
}

export async function fetchGraph(graphName: string): Promise<ServedGraph> {
  const [{ nodes, edges, subgraphs }, schemas] = await Promise.all([
    fetchJson<GraphJson>(`${getGraphPath(graphName)}/graph?xray=true`),
    fetchJson<ServedGraph["schemas"]>(`${getGraphPath(graphName)}/schemas`),
  ]);
  const nodesById = Object.fromEntries(nodes.map((node) => [node.id, node]));
  return { graphName, graph: { nodes: nodesById, edges, subgraphs }, schemas };
}

export function fetchRouteCounts(graphName: string): Promise<WireRouteCounts> {
  return fetchJson(`${getGraphPath(graphName)}/routes`);
}

// Threads

/** Omitting `values` means that the server loads no state. */
const THREAD_FIELDS = [
  "thread_id",
  "status",
  "metadata",
  "preview",
  "error",
  "updated_at",
] as const;

export type ThreadSummary = Pick<WireThread, (typeof THREAD_FIELDS)[number]>;

interface ThreadFilter {
  readonly graphName: string;
  readonly status?: WireThreadStatus | undefined;
  readonly query?: string | undefined;
}

export const getThreadPath = (threadId: string): string =>
  `threads/${encodeURIComponent(threadId)}`;

function toFilterBody({ graphName, status, query }: ThreadFilter): object {
  return { metadata: { graph_id: graphName }, status, query: query || undefined };
}

export function searchThreads(filter: ThreadFilter, limit: number): Promise<ThreadSummary[]> {
  const page = { limit, sort_by: "updated_at", select: THREAD_FIELDS };
  return fetchJson("threads/search", { ...toFilterBody(filter), ...page });
}

export function countThreads(filter: ThreadFilter): Promise<number> {
  return fetchJson("threads/count", toFilterBody(filter));
}

/** Resolves to `null` if the thread does not exist. */
export async function fetchThread(threadId: string): Promise<ThreadSummary | null> {
  const body = { ids: [threadId], select: THREAD_FIELDS };
  const [thread] = await fetchJson<ThreadSummary[]>("threads/search", body);
  return thread ?? null;
}

/** Resolves to the id of the new thread. */
export async function createThread(graphName: string): Promise<string> {
  const thread = await fetchJson<WireThread>("threads", { metadata: { graph_id: graphName } });
  return thread.thread_id;
}

// Checkpoints

const CHECKPOINT_FIELDS = ["checkpoint", "parent_checkpoint", "next", "routes", "waiting"] as const;

/** An entry of a thread's history, without state values or task results. */
export interface Checkpoint extends Pick<WireState, (typeof CHECKPOINT_FIELDS)[number] | "tasks"> {
  readonly checkpoint: WireCheckpoint & { readonly checkpoint_id: string };
  readonly metadata: WireCheckpointMetadata;
}

/** Resolves to one page of the checkpoints in `namespace`, newest first. */
export function fetchCheckpoints(
  threadId: string,
  namespace: string,
  page: { readonly limit: number; readonly before?: string | undefined },
): Promise<Checkpoint[]> {
  return fetchJson(`${getThreadPath(threadId)}/history`, {
    ...page,
    checkpoint: { checkpoint_ns: namespace },
    select: [...CHECKPOINT_FIELDS, "metadata", "task_summaries"],
  });
}

/**
 * Fetches the state at `checkpoint`, or the latest state if it has no `checkpoint_id`. Only the
 * latter includes the writes of the tasks that finished in an unfinished step.
 */
export function fetchState(
  threadId: string,
  checkpoint: Partial<WireCheckpoint>,
): Promise<WireState> {
  return fetchJson(`${getThreadPath(threadId)}/state/checkpoint`, { checkpoint });
}

/** Writes `values`, bypassing reducers, to a new child of `checkpoint`. Resolves to that child. */
export async function overwriteState(
  threadId: string,
  checkpoint: WireCheckpoint,
  values: PlainObject,
  asNode: string | undefined,
): Promise<WireCheckpoint> {
  const body = { checkpoint, values, overwrite: true, as_node: asNode };
  const path = `${getThreadPath(threadId)}/state`;
  return (await fetchJson<Pick<WireState, "checkpoint">>(path, body)).checkpoint;
}

// Runs

/** A run with neither `input` nor `resumeValues` continues from its checkpoint. */
export interface RunInput {
  readonly input?: unknown;
  /** By interrupt id. */
  readonly resumeValues?: PlainObject;
  /** The past checkpoint to fork from. It may belong to a subgraph. */
  readonly checkpoint?: WireCheckpoint | undefined;
}

/** The options that the user sets once for all later runs. */
export interface RunOptions {
  /** The paths of the nodes to pause before. */
  readonly breakpoints: readonly string[];
  readonly context?: unknown;
  readonly stepLimit?: number | undefined;
}

/** Creates a background run, which outlives the page. Resolves once the server has queued it. */
export async function createRun(
  graphName: string,
  threadId: string,
  { input, resumeValues, checkpoint }: RunInput,
  { breakpoints, context, stepLimit }: RunOptions,
): Promise<void> {
  await sendRequest(`${getThreadPath(threadId)}/runs`, {
    assistant_id: graphName,
    input,
    command: resumeValues && { resume: resumeValues },
    checkpoint,
    // An empty array would disable the graph's own breakpoints.
    interrupt_before: breakpoints.length > 0 ? breakpoints : undefined,
    context,
    config: { recursion_limit: stepLimit },
    stream_mode: ["steps", "progress", "messages-tuple", "tools", "custom"],
    stream_subgraphs: true,
  });
}

export async function cancelRuns(threadId: string): Promise<void> {
  await sendRequest("runs/cancel", { thread_id: threadId, status: "all" });
}
