import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { quote } from "../../core/errors/format.ts";
import {
  CreateThreadSchema,
  type InitialStateUpdate,
  PruneThreadsSchema,
  UpdateThreadSchema,
} from "../../protocol/requests/thread-requests.ts";
import { ApiError } from "../api-error.ts";
import type { AppEnv, User } from "../http/context.ts";
import { sendJson } from "../http/responses.ts";
import { validateBody } from "../http/validation.ts";
import { toCommand, toUserConfigurable } from "../runs/run-request.ts";
import type { Services } from "../services.ts";
import { checkLabels } from "../tables/search-index.ts";
import type { ThreadRow } from "../tables/thread-table.ts";
import { createThreadWithId, deleteThread, getRequestThread } from "../threads/lifecycle.ts";
import { toWireThread, updateThreadState } from "../threads/state.ts";

export function createThreadRoutes(services: Services): Hono<AppEnv> {
  const { threads, checkpointer, database, limits } = services;
  const app = new Hono<AppEnv>();

  app.post("/threads", validateBody(CreateThreadSchema, limits), async (c) => {
    const { thread_id, metadata, ttl, if_exists, supersteps: updates } = c.req.valid("json");
    checkLabels(metadata, limits);
    const id = thread_id ?? randomUUID();
    const owner = c.get("owner");
    const graphId = metadata.graph_id ?? undefined;
    const newThread = { id, owner, metadata, graphId, ttlMs: minutesToMs(ttl?.ttl) };
    const insertedRow = await (thread_id === undefined
      ? threads.create(newThread)
      : createThreadWithId(services, newThread));
    if (insertedRow) await applyInitialUpdates(services, insertedRow, updates, c.get("user"));
    const isEmpty = insertedRow !== undefined && updates.length === 0;
    const thread = isEmpty
      ? insertedRow
      : (insertedRow || if_exists === "do_nothing") && (await threads.get(id, owner));
    if (!thread) throw ApiError.conflict(`Thread ${quote(id)} already exists.`);
    await database.sync();
    return sendJson(c, await toWireThread(services, thread, !isEmpty));
  });

  app.post("/threads/prune", validateBody(PruneThreadsSchema, limits), async (c) => {
    const { thread_ids, strategy } = c.req.valid("json");
    const keepLatest = strategy === "keep_latest";
    let prunedCount = 0;
    for (const id of thread_ids) {
      const thread = await threads.get(id, c.get("owner"));
      // An active run can be rolled back, which needs the history that pruning deletes.
      if (!thread || (keepLatest && thread.status === "busy")) continue;
      await (keepLatest ? checkpointer.pruneThread(id) : deleteThread(services, id));
      prunedCount++;
    }
    return c.json({ pruned_count: prunedCount });
  });

  app.get("/threads/:thread", async (c) =>
    sendJson(c, await toWireThread(services, await getRequestThread(services, c))),
  );

  for (const path of ["/threads/:thread", "/threads/:thread/state"]) {
    app.patch(path, validateBody(UpdateThreadSchema, limits), async (c) => {
      const { metadata, ttl } = c.req.valid("json");
      const graphId = metadata.graph_id ?? undefined;
      for (let isUpdated = false; !isUpdated;) {
        const thread = await getRequestThread(services, c);
        const mergedMetadata = { ...JSON.parse(thread.metadata), ...metadata };
        checkLabels(mergedMetadata, limits);
        isUpdated = await threads.updateMetadata(
          thread,
          mergedMetadata,
          graphId,
          minutesToMs(ttl?.ttl),
        );
      }
      await database.sync();
      if (c.req.header("prefer") === "return=minimal") return c.body(null, 204);
      return sendJson(c, await toWireThread(services, await getRequestThread(services, c)));
    });
  }

  app.post("/threads/:thread/copy", async (c) => {
    const source = await getRequestThread(services, c);
    const copyId = randomUUID();
    if (await checkpointer.getThread(source.id)) await checkpointer.copyThread(source.id, copyId);
    await threads.copy(source.id, copyId);
    await database.sync();
    const copy = (await threads.get(copyId, source.owner)) as ThreadRow;
    return sendJson(c, await toWireThread(services, copy));
  });

  app.delete("/threads/:thread", async (c) => {
    await deleteThread(services, (await getRequestThread(services, c)).id);
    return c.body(null, 204);
  });

  return app;
}

function minutesToMs(minutes: number | undefined): number | undefined {
  return minutes === undefined ? undefined : minutes * 60_000;
}

/** Deletes the new `thread` if any of `updates` fails. */
async function applyInitialUpdates(
  services: Services,
  thread: ThreadRow,
  updates: readonly InitialStateUpdate[],
  user: User | undefined,
): Promise<void> {
  const address = { thread_id: thread.id, ...toUserConfigurable(user) };
  try {
    for (const { command, values, as_node } of updates) {
      await updateThreadState(
        services,
        thread,
        address,
        command ? toCommand(command) : values,
        as_node,
      );
    }
  } catch (error) {
    await deleteThread(services, thread.id);
    throw error;
  }
}
