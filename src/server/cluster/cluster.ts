import type { EventLog } from "../events/run-event.ts";

/** Executes the runs that the cluster assigns to this process. */
export interface Worker {
  /** The maximum number of threads that it processes concurrently. */
  readonly concurrency: number;
  /** Executes the thread's runs until none is due. Never rejects. */
  drainThread(threadId: string): Promise<void>;
  /** Aborts those of its attempts whose run has been cancelled. */
  applyCancellations(): void;
}

/** Coordinates the processes that share a database. */
export interface Cluster {
  readonly eventLog: EventLog;
  /** Schedules `drainThread` on some worker. If one is in progress, another call follows it. */
  wakeThread(threadId: string): Promise<void>;
  /** Notifies every process that a run on the thread has been cancelled. */
  broadcastCancellation(threadId: string): Promise<void>;
  /** Starts assigning threads to `worker`. */
  startWorker(worker: Worker): void;
  /** Stops assigning threads, and waits for the `drainThread` calls in progress. */
  stopWorker(): Promise<void>;
  close(): Promise<void>;
}
