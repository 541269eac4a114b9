/** Signals to whichever process executes a thread's runs. */
import type { CancelAction } from "../../protocol/requests/run-requests.ts";
import { getErrorLogFields } from "../log.ts";
import type { Services } from "../services.ts";
import type { RunRow } from "../tables/run-table.ts";

/** Durably records the cancellations and broadcasts them. It does not wait for the runs to stop. */
export async function cancelRuns(
  { runs, cluster, database }: Services,
  targets: readonly Pick<RunRow, "id" | "thread_id">[],
  action: CancelAction,
  reason?: string,
): Promise<void> {
  const threadIds = new Set<string>();
  for (const { id, thread_id } of targets) {
    if (await runs.cancel(id, action, reason)) threadIds.add(thread_id);
  }
  for (const threadId of threadIds) await cluster.broadcastCancellation(threadId);
  if (threadIds.size > 0) await database.sync();
}

/** Does not wait for the result: a lost wake-up only delays the run until the next maintenance. */
export function wakeThread({ cluster, log }: Services, threadId: string): void {
  cluster.wakeThread(threadId).catch((error) => {
    log({ level: "warn", event: "wake.failed", thread_id: threadId, ...getErrorLogFields(error) });
  });
}
