/** Finds, creates and deletes threads, keeping their rows consistent with their checkpoints. */
import { quote } from "../../core/errors/format.ts";
import type { WireThreadStatus } from "../../protocol/wire-types.ts";
import type { ThreadStatus } from "../../runtime/checkpoint.ts";
import { ApiError } from "../api-error.ts";
import type { RequestContext } from "../http/context.ts";
import { getPathId } from "../http/validation.ts";
import { cancelRuns } from "../runs/run-control.ts";
import type { Services } from "../services.ts";
import type { NewThread, ThreadRow } from "../tables/thread-table.ts";

/** Returns the thread in the request's path. Throws a 404 unless it belongs to the caller. */
export async function getRequestThread(services: Services, c: RequestContext): Promise<ThreadRow> {
  const id = getPathId(c, "thread");
  const owner = c.get("owner");
  const thread =
    (await services.threads.get(id, owner)) ??
    (owner === "" ? await registerExternalThread(services, id) : undefined);
  if (!thread) throw ApiError.notFound("thread", id);
  return thread;
}

/** Creates the row of a thread that a program or the CLI saved directly in the same database. */
async function registerExternalThread(
  services: Services,
  id: string,
): Promise<ThreadRow | undefined> {
  const savedThread = await services.checkpointer.getThread(id);
  if (!savedThread) return undefined;
  const thread = { id, owner: "", metadata: {}, status: toWireThreadStatus(savedThread.status) };
  return (await insertThread(services, thread)) ?? services.threads.get(id, "");
}

/** Also drops this process's events for the id, which a deletion by another process leaves behind. */
async function insertThread(
  { threads, cluster }: Services,
  thread: NewThread,
): Promise<ThreadRow | undefined> {
  const row = await threads.create(thread);
  if (row) await cluster.eventLog.clear(thread.id);
  return row;
}

/** Converts the engine's status of a thread that has no active run. */
export function toWireThreadStatus(status: ThreadStatus): WireThreadStatus {
  return status === "failed" ? "error" : status === "interrupted" ? status : "idle";
}

/**
 * Creates a thread with an id that the client chose. Returns `undefined` if its owner already has
 * that thread, and throws a 409 if the id is in use by anyone else.
 */
export async function createThreadWithId(
  services: Services,
  thread: NewThread,
): Promise<ThreadRow | undefined> {
  const { id, owner } = thread;
  // Checkpoints without a row have no owner. A user must not obtain them by guessing their id.
  const hasCheckpoints = owner !== "" && (await services.checkpointer.getThread(id)) !== undefined;
  const row = hasCheckpoints ? undefined : await insertThread(services, thread);
  if (row || (await services.threads.get(id, owner))) return row;
  throw ApiError.conflict(`The thread id ${quote(id)} is not available.`);
}

/** Returns the caller's thread with the id in the request's path, creating it if necessary. */
export async function ensureRequestThread(
  services: Services,
  c: RequestContext,
): Promise<ThreadRow> {
  const id = getPathId(c, "thread");
  const owner = c.get("owner");
  const thread =
    (await services.threads.get(id, owner)) ??
    (await createThreadWithId(services, { id, owner, metadata: {} })) ??
    (await services.threads.get(id, owner));
  if (!thread) throw ApiError.notFound("thread", id);
  return thread;
}

/** Cancels the thread's active runs, and deletes its checkpoints, runs, events and row. */
export function deleteThread(services: Services, id: string): Promise<void> {
  const { threads, runs, checkpointer, cluster } = services;
  return threads.delete(id, async (owner) => {
    await cancelRuns(services, await runs.listActive(owner, id), "interrupt");
    await checkpointer.deleteThread(id);
    await cluster.eventLog.clear(id);
  });
}
