import { getErrorLogFields } from "../log.ts";
import type { Services } from "../services.ts";
import { deleteThread } from "../threads/lifecycle.ts";
import type { RunWorker } from "./run-worker.ts";

/** Also the heartbeat interval. The SDK treats three missed heartbeats as a dead connection. */
const INTERVAL_MS = 5000;
const WAKE_BATCH_SIZE = 1000;
const DELETE_BATCH_SIZE = 50;

type MaintenanceJob = () => Promise<void>;

/**
 * Starts the periodic jobs of every process, and returns a function that stops them. They expire
 * data, and recover from lost notifications and from a crash between a run's insert and its wake-up.
 */
export function startMaintenance(
  services: Services,
  worker: RunWorker | undefined,
): () => Promise<void> {
  const { runs, threads, cluster, watchers, limits, log } = services;
  const activeJobs = new Map<MaintenanceJob, Promise<void>>();
  let isStopped = false;

  async function wakeStalledThreads(updatedBefore = Date.now() - INTERVAL_MS): Promise<void> {
    for (const threadId of await runs.findStalledThreads(updatedBefore, WAKE_BATCH_SIZE)) {
      if (!isStopped) await cluster.wakeThread(threadId);
    }
  }

  async function expireEvents(): Promise<void> {
    await cluster.eventLog.expire(Date.now() - limits.eventLifetime);
  }

  async function expireThreads(): Promise<void> {
    while (!isStopped) {
      const expiredIds = await threads.markExpiredDeleting(DELETE_BATCH_SIZE);
      if (expiredIds.length === 0) return;
      await Promise.all(expiredIds.map((threadId) => deleteThread(services, threadId)));
    }
  }

  /** Does nothing if the previous execution of `job` has not finished. */
  function startJob(job: MaintenanceJob): void {
    activeJobs.getOrInsertComputed(job, () =>
      job()
        .catch((error) =>
          log({ level: "warn", event: "maintenance.failed", ...getErrorLogFields(error) }),
        )
        .finally(() => activeJobs.delete(job)),
    );
  }

  startJob(() => wakeStalledThreads(Date.now()));
  const timer = setInterval(() => {
    watchers.notifyAll("poll");
    worker?.applyCancellations();
    startJob(wakeStalledThreads);
    startJob(expireEvents);
    startJob(expireThreads);
  }, INTERVAL_MS);

  return async () => {
    isStopped = true;
    clearInterval(timer);
    await Promise.all(activeJobs.values());
  };
}
