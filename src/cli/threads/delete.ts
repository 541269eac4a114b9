import { quote } from "../../core/errors/format.ts";
import type { SqlSaver } from "../../persistence/backends/sql/sql-saver.ts";
import { ThreadBusyError } from "../../persistence/errors.ts";
import type { ThreadInfo } from "../../persistence/log/backend.ts";
import type { ThreadStatus } from "../../runtime/checkpoint.ts";
import { ThreadTable } from "../../server/tables/thread-table.ts";
import { listAllThreads } from "../database.ts";
import { UsageError } from "../errors.ts";
import { stdout } from "../terminal/output.ts";
import { escapeLine, formatCount } from "../terminal/text.ts";
import { requireThread, type ThreadFlags, withRegisteredClasses, withSaver } from "./access.ts";
import { printThreadTable } from "./inspect.ts";

interface PruneFlags extends ThreadFlags {
  readonly olderThan?: Date;
  readonly keepLast?: number;
  readonly status?: ThreadStatus | "any";
  readonly dryRun?: boolean;
}

/** `edgewise threads delete`. It validates every id before it deletes any thread. */
export function deleteThreads(threadIds: readonly string[], flags: ThreadFlags): Promise<void> {
  return withSaver(flags, async (saver) => {
    const serverThreads = await ThreadTable.openIfExists(saver.database);
    for (const id of threadIds) if (!(await serverThreads?.has(id))) await requireThread(saver, id);
    await assertNoServerRuns(serverThreads, threadIds);
    for (const id of new Set(threadIds)) {
      await saver.deleteThread(id, { busyTimeout: 0 });
      await serverThreads?.delete(id);
      stdout.writeLine(`Deleted ${escapeLine(id)}`);
    }
  });
}

/** `edgewise threads prune`. */
export async function pruneThreads(threadIds: readonly string[], flags: PruneFlags): Promise<void> {
  const { olderThan, keepLast } = flags;
  if (keepLast)
    return withSaver(flags, (saver) => truncateHistories(saver, threadIds, keepLast, flags));
  if (!olderThan) {
    throw new UsageError(
      "Specify what to prune: --older-than 30d deletes threads, and --keep-last 10 truncates their history.",
    );
  }
  if (threadIds.length > 0) {
    throw new UsageError(
      "--older-than takes no ids. To delete threads by id, use: edgewise threads delete",
    );
  }
  return withSaver(flags, (saver) => deleteOldThreads(saver, olderThan, flags));
}

/** `status` defaults to "done", because an unfinished thread may be waiting for an approval. */
async function deleteOldThreads(
  saver: SqlSaver,
  updatedBefore: Date,
  { status = "done", dryRun }: PruneFlags,
): Promise<void> {
  const query = { updatedBefore, status: status === "any" ? undefined : status };
  const idleThreads = (await listAllThreads(saver, query)).filter(isIdle);
  if (dryRun) printDryRun("delete", idleThreads);
  else {
    const serverThreads = await ThreadTable.openIfExists(saver.database);
    await assertNoServerRuns(
      serverThreads,
      idleThreads.map(({ threadId }) => threadId),
    );
    const deletedIds = await saver.pruneThreads({ updatedBefore, status });
    for (const id of deletedIds) await serverThreads?.delete(id);
    stdout.writeLine(`Deleted ${formatCount(deletedIds.length, "thread")}.`);
  }

  if (status !== "done") return;
  const oldThreads = await listAllThreads(saver, { updatedBefore });
  const unfinishedCount = oldThreads.filter((thread) => thread.status !== "done").length;
  if (unfinishedCount > 0) {
    stdout.writeLine(
      `Kept ${formatCount(unfinishedCount, "unfinished thread")}. --status any includes those.`,
    );
  }
}

async function truncateHistories(
  saver: SqlSaver,
  threadIds: readonly string[],
  keepLast: number,
  { status = "any", dryRun }: PruneFlags,
): Promise<void> {
  const candidates =
    threadIds.length > 0
      ? await Promise.all([...new Set(threadIds)].map((id) => requireThread(saver, id)))
      : await listAllThreads(saver, {});
  const threads = candidates.filter((thread) => status === "any" || thread.status === status);
  if (dryRun) return printDryRun("truncate", threads.filter(isIdle));

  let busyCount = 0;
  for (const { threadId } of threads) {
    try {
      await withRegisteredClasses(() => saver.pruneThread(threadId, { keepLast, busyTimeout: 0 }));
    } catch (error) {
      if (!(error instanceof ThreadBusyError)) throw error;
      busyCount++;
    }
  }
  stdout.writeLine(
    `Truncated ${formatCount(threads.length - busyCount, "thread")} to at most ${formatCount(keepLast, "checkpoint")}.`,
  );
  if (busyCount > 0) stdout.writeLine(`Skipped ${formatCount(busyCount, "running thread")}.`);
}

/** A queued run holds no lease on its thread, but it depends on the thread's state. */
async function assertNoServerRuns(
  serverThreads: ThreadTable | undefined,
  threadIds: readonly string[],
): Promise<void> {
  const [busyId] = new Set(await serverThreads?.listBusyIds()).intersection(new Set(threadIds));
  if (busyId === undefined) return;
  throw new UsageError(
    `Thread ${quote(busyId)} has a run that the server has not finished, so nothing was deleted. ` +
      "Wait for it, or cancel it through the server.",
  );
}

function printDryRun(operation: string, threads: readonly ThreadInfo[]): void {
  if (threads.length > 0) printThreadTable(threads);
  stdout.writeLine(`Would ${operation} ${formatCount(threads.length, "thread")}.`);
}

function isIdle({ status }: ThreadInfo): boolean {
  return status !== "running";
}
