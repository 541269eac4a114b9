import { EdgewiseError } from "../../core/errors/edgewise-error.ts";
import { RunControl } from "../../runtime/run-options.ts";
import type { Worker } from "../cluster/cluster.ts";
import { getErrorLogFields } from "../log.ts";
import type { Services } from "../services.ts";
import type { QueuedRun } from "../tables/run-queue.ts";
import { RunAttempt } from "./run-attempt.ts";
import { wakeThread } from "./run-control.ts";

const RETRY_DELAY_MS = 1000;

/** Compared before `claim` counts the latest crash, so quarantine starts after the third. */
const QUARANTINE_CRASH_COUNT = 2;

/** Executes the runs of the threads that the cluster assigns to this process. */
export class RunWorker implements Worker {
  readonly concurrency: number;
  readonly #services: Services;
  readonly #control = new RunControl();
  readonly #runIdsByAttempt = new Map<RunAttempt, string>();
  /** Settles when the last quarantined attempt has ended. */
  #quarantineQueue: Promise<unknown> = Promise.resolve();

  constructor(services: Services, concurrency: number) {
    this.#services = services;
    this.concurrency = concurrency;
  }

  async drainThread(threadId: string): Promise<void> {
    const { runQueue, cluster, log } = this.#services;
    try {
      while (!this.#control.drainRequested) {
        const run = await runQueue.peek(threadId);
        if (!run) return;
        await (run.crashes < QUARANTINE_CRASH_COUNT
          ? this.#attemptRun(run)
          : this.#attemptInQuarantine(run));
      }
      // This process is stopping, so another worker must take the remaining runs.
      await cluster.wakeThread(threadId);
    } catch (error) {
      log({
        level: "warn",
        event: "run.transient_error",
        thread_id: threadId,
        ...getErrorLogFields(error),
      });
      if (!this.#control.drainRequested)
        setTimeout(wakeThread, RETRY_DELAY_MS, this.#services, threadId).unref();
    }
  }

  applyCancellations(): void {
    if (this.#runIdsByAttempt.size === 0) return;
    this.#services.runs.listCancelRequests().then(
      (requests) => {
        const actionsByRunId = new Map(requests.map(({ id, cancel }) => [id, cancel]));
        for (const [attempt, runId] of this.#runIdsByAttempt) {
          const action = actionsByRunId.get(runId);
          if (action) attempt.cancel(action);
        }
      },
      // The next maintenance repeats the query, and logs a persistent database failure.
      () => {},
    );
  }

  /** Stops each run at the end of its step, and aborts those still running after `timeoutMs`. */
  async stop(timeoutMs: number): Promise<void> {
    this.#control.requestDrain();
    using _abortTimer = setTimeout(() => {
      const reason = new EdgewiseError(
        "SERVER_STOPPED",
        "The server stopped before the step ended.",
      );
      for (const attempt of this.#runIdsByAttempt.keys()) attempt.abandon(reason);
    }, timeoutMs);
    await this.#services.cluster.stopWorker();
  }

  /**
   * A process crash counts against all of its runs. Repeatedly affected runs are therefore
   * attempted one at a time, so that only the run that causes the crashes reaches `maxCrashes`.
   */
  #attemptInQuarantine(run: QueuedRun): Promise<void> {
    const result = this.#quarantineQueue.then(() =>
      this.#control.drainRequested ? undefined : this.#attemptRun(run),
    );
    this.#quarantineQueue = result.catch(() => {});
    return result;
  }

  async #attemptRun(run: QueuedRun): Promise<void> {
    const attempt = new RunAttempt(this.#services, run, this.#control);
    this.#runIdsByAttempt.set(attempt, run.id);
    try {
      await attempt.execute();
    } finally {
      this.#runIdsByAttempt.delete(attempt);
    }
  }
}
