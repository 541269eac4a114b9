import type { SavedCheckpoint } from "../checkpoint.ts";
import type { ExecutableGraph } from "../executable-graph.ts";
import { requireCheckpointer } from "../get-checkpointer.ts";
import type { RunConfig } from "../run-config.ts";
import { mergeConfig } from "../run-config.ts";
import type { CheckpointConfig, StateHistoryOptions, StateSnapshot } from "../state-snapshot.ts";
import { validateNumber } from "../validate-config.ts";
import { createSnapshot } from "./create-snapshot.ts";
import { migrateCheckpoint } from "./renames.ts";
import {
  findGraphByNamespace,
  readCheckpoint,
  resolveThreadAddress,
  type ThreadAddress,
} from "./thread-address.ts";
import { getIdleStatus } from "./thread-status.ts";

export async function getState(
  graph: ExecutableGraph,
  config: RunConfig,
  includesSubgraphs = false,
): Promise<StateSnapshot> {
  const address = resolveThreadAddress(graph, mergeConfig(graph.defaults, config));
  const { access, namespace, checkpointId, threadId } = address;
  const saved = await readCheckpoint(access, namespace, checkpointId);
  if (saved === undefined) return createEmptySnapshot(threadId);

  const isLatest = checkpointId === undefined;
  const snapshot = await loadSnapshot(graph, address, saved, isLatest);
  if (isLatest && snapshot.status === "pending") {
    // A run that ended between the read and the lease check would otherwise appear to have crashed.
    const latest = await access.read(namespace);
    const hasAdvanced =
      latest?.checkpoint.id !== saved.checkpoint.id || getIdleStatus(latest) !== "pending";
    if (hasAdvanced) return getState(graph, config, includesSubgraphs);
  }
  for (const task of includesSubgraphs ? snapshot.tasks : []) {
    const subgraphSnapshot =
      task.state && (await getState(graph, task.state as CheckpointConfig, true));
    if (subgraphSnapshot && subgraphSnapshot.status !== "empty") task.state = subgraphSnapshot;
  }
  return snapshot;
}

/** A missing checkpointer throws at the call. Other errors reject the first iteration. */
export function getStateHistory(
  graph: ExecutableGraph,
  config: RunConfig,
  options: StateHistoryOptions = {},
): AsyncIterableIterator<StateSnapshot> {
  requireCheckpointer(graph);
  return iterateHistory(graph, config, options);
}

async function* iterateHistory(
  graph: ExecutableGraph,
  config: RunConfig,
  { limit, before, filter, values = true }: StateHistoryOptions,
): AsyncIterableIterator<StateSnapshot> {
  const address = resolveThreadAddress(graph, mergeConfig(graph.defaults, config));
  if (limit !== undefined) validateNumber("limit", limit, 0);
  if (address.checkpointId !== undefined) {
    yield await getState(graph, config);
    return;
  }
  const query = { limit, filter, before: before?.configurable?.checkpoint_id };
  let isLatest = query.before === undefined && filter === undefined;
  for await (const saved of address.access.history(address.namespace, query)) {
    yield await loadSnapshot(graph, address, saved, isLatest, values);
    isLatest = false;
  }
}

/**
 * Creates the snapshot of `saved`, with the status "running" if a call holds the thread's lease.
 */
async function loadSnapshot(
  rootGraph: ExecutableGraph,
  { access, namespace, threadId }: ThreadAddress,
  saved: SavedCheckpoint,
  isLatest: boolean,
  includesValues = true,
): Promise<StateSnapshot> {
  const graph = findGraphByNamespace(rootGraph, namespace);
  const options = { threadId, plan: graph?.plan, isLatest, values: includesValues };
  const snapshot = createSnapshot(graph ? migrateCheckpoint(graph, saved) : saved, options);
  if (isLatest && snapshot.status !== "done" && (await access.isLocked()))
    snapshot.status = "running";
  return snapshot;
}

function createEmptySnapshot(threadId: string): StateSnapshot {
  return {
    values: {},
    next: [],
    status: "empty",
    tasks: [],
    interrupts: [],
    routes: [],
    waiting: [],
    config: { configurable: { thread_id: threadId } },
  };
}
