/** Reads and updates a thread's state through the graph that last ran on it. */
import { quote } from "../../core/errors/format.ts";
import { redactStack } from "../../protocol/failure.ts";
import type { WireThread } from "../../protocol/wire-types.ts";
import type { BaseStore } from "../../runtime/base-store.ts";
import type { CheckpointConfig, StateSnapshot } from "../../runtime/state-snapshot.ts";
import { ApiError } from "../api-error.ts";
import { bindStorage, type Graph } from "../graphs.ts";
import type { Services } from "../services.ts";
import { createExcerpt } from "../tables/search-index.ts";
import type { ThreadRow } from "../tables/thread-table.ts";
import { getOwnerStore } from "../user-store.ts";
import { toWireThreadStatus } from "./lifecycle.ts";

export type CheckpointAddress = CheckpointConfig["configurable"];

const UPDATE_BUSY_TIMEOUT_MS = 2000;

export function getThreadGraph({ graphs }: Services, thread: ThreadRow): Graph {
  const name = graphs.resolveName(thread);
  if (name !== undefined) return graphs.get(name);
  throw ApiError.conflict(
    `Thread ${quote(thread.id)} has no graph yet. Run one on it, or set its metadata.graph_id.`,
  );
}

/** Returns the thread's latest state, or `undefined` if its graph is unknown or not served. */
export async function findThreadState(
  { graphs }: Services,
  thread: ThreadRow,
): Promise<StateSnapshot | undefined> {
  const graph = graphs.find(graphs.resolveName(thread) ?? "");
  return graph?.getState({ configurable: { thread_id: thread.id } });
}

/** Calls `updateState` with the owner's store, which routers can read, and updates the thread's row. */
export async function updateThreadState(
  services: Services,
  thread: ThreadRow,
  configurable: CheckpointAddress,
  values: unknown,
  asNode: string | undefined,
): Promise<CheckpointConfig> {
  const servedGraph = getThreadGraph(services, thread);
  const store = getOwnerStore(servedGraph.store as BaseStore, thread.owner);
  const graph = bindStorage(servedGraph, services.checkpointer, store);
  const config = await graph.updateState(
    { configurable, onBusy: "wait", busyTimeout: UPDATE_BUSY_TIMEOUT_MS },
    values,
    asNode,
  );
  const state = await graph.getState({ configurable: { thread_id: thread.id } });
  await services.threads.update(thread, {
    status: toWireThreadStatus(state.status),
    ...createExcerpt(state.values),
  });
  return config;
}

/** With `includeState` false, no state is loaded, and `values` and `interrupts` are empty. */
export async function toWireThread(
  services: Services,
  thread: ThreadRow,
  includeState = true,
): Promise<WireThread> {
  const { graph_id, assistant_id, failure } = thread;
  const state = includeState ? await findThreadState(services, thread) : undefined;
  const interruptedTasks = state?.tasks.filter(({ interrupts }) => interrupts.length > 0) ?? [];
  return {
    thread_id: thread.id,
    status: thread.status,
    metadata: {
      ...JSON.parse(thread.metadata),
      ...(graph_id && { graph_id }),
      ...(assistant_id && { assistant_id }),
    },
    values: state?.values ?? {},
    interrupts: Object.fromEntries(interruptedTasks.map(({ id, interrupts }) => [id, interrupts])),
    error: failure === null ? null : redactStack(JSON.parse(failure), services.includeStacks),
    preview: thread.preview,
    config: {},
    created_at: new Date(thread.created_at).toISOString(),
    updated_at: new Date(thread.updated_at).toISOString(),
    state_updated_at: new Date(thread.state_updated_at).toISOString(),
  };
}
