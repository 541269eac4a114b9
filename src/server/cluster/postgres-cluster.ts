/**
 * The cluster of the processes that share a Postgres database. A BullMQ job only wakes a thread:
 * the pending work is in the table of runs, and the thread's lease provides mutual exclusion.
 */
import { createPostgresBackend, Queue, Worker as QueueWorker } from "bullmq";
import { PostgresEventLog } from "../events/postgres-event-log.ts";
import type { WatcherRegistry } from "../events/watchers.ts";
import type { Limits } from "../limits.ts";
import { getErrorLogFields, type Log } from "../log.ts";
import { type ServerDatabase, sql } from "../tables/server-database.ts";
import type { Cluster, Worker } from "./cluster.ts";
import { NOTIFICATION_CHANNEL, NOTIFICATION_TYPES, NotificationListener } from "./notifications.ts";

const QUEUE_NAME = "threads";

/** BullMQ reassigns a dead or frozen worker's job after its lock expires and two stall checks. */
const TAKEOVER_OPTIONS = {
  lockDuration: 3000,
  lockRenewTime: 1000,
  stalledInterval: 1000,
  // Effectively unlimited, because crashes are counted per run in the table of runs.
  maxStalledCount: 1_000_000,
  // The delay before a worker polls again after a database error.
  runRetryDelay: 500,
};

/** The stored payload of a job. */
interface WakeJob {
  readonly threadId: string;
}

export async function joinCluster(
  url: string,
  database: ServerDatabase,
  watchers: WatcherRegistry,
  limits: Limits,
  log: Log,
): Promise<Cluster> {
  const connection = { connectionString: url, schema: "edgewise_queue", max: 4 };
  const logQueueError = (error: unknown): void =>
    log({ level: "warn", event: "queue.failed", ...getErrorLogFields(error) });
  const eventLog = new PostgresEventLog(database, limits);
  let localWorker: Worker | undefined;
  let queueWorker: { close(): Promise<void> } | undefined;

  const listener = new NotificationListener(url, {
    onNotification(type, threadId) {
      if (type === NOTIFICATION_TYPES.runCancelled) localWorker?.applyCancellations();
      watchers.notify(threadId, type === NOTIFICATION_TYPES.eventsAdded ? "events" : "poll");
    },
    onReconnect() {
      localWorker?.applyCancellations();
      watchers.notifyAll("poll");
    },
  });
  const queue = new Queue(
    QUEUE_NAME,
    { connection: { ...connection, migrate: true } },
    createPostgresBackend,
  ).on("error", logQueueError);

  const close = async (): Promise<void> => {
    await Promise.all([eventLog.close(), listener.close(), queue.close()]);
  };
  try {
    await queue.waitUntilReady();
    await listener.connect();
  } catch (error) {
    await close();
    throw error;
  }

  return {
    eventLog,
    async wakeThread(threadId) {
      await queue.add("wake", { threadId } satisfies WakeJob, {
        deduplication: { id: threadId, keepLastIfActive: true },
        removeOnComplete: true,
        removeOnFail: true,
      });
    },
    async broadcastCancellation(threadId) {
      const payload = NOTIFICATION_TYPES.runCancelled + threadId;
      await database.query(sql`select pg_notify(${NOTIFICATION_CHANNEL}, ${payload})`);
    },
    startWorker(worker) {
      const processJob = ({ data }: { data: WakeJob }): Promise<void> =>
        worker.drainThread(data.threadId);
      const options = { connection, concurrency: worker.concurrency, ...TAKEOVER_OPTIONS };
      localWorker = worker;
      queueWorker = new QueueWorker(QUEUE_NAME, processJob, options, createPostgresBackend).on(
        "error",
        logQueueError,
      );
    },
    stopWorker: async () => queueWorker?.close(),
    close,
  };
}
