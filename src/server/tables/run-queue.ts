import type { RunOutcome, RunRow } from "./run-table.ts";
import { type ServerDatabase, sql } from "./server-database.ts";
import { buildThreadUpdate, type ThreadUpdate } from "./thread-table.ts";

/** The columns of a run and of its thread that a worker needs. */
export interface QueuedRun
  extends Omit<
    RunRow,
    "position" | "strategy" | "cancel_reason" | "outcome" | "due_at" | "created_at" | "updated_at"
  > {
  readonly owner: string;
  readonly routes: string;
  readonly thread_epoch: number;
}

/**
 * The statements with which a worker claims, finishes and releases runs. Each is fenced by the
 * run's `epoch`, and updates the run and its thread atomically.
 */
export class RunQueue {
  readonly #database: ServerDatabase;

  constructor(database: ServerDatabase) {
    this.#database = database;
  }

  /** Returns the thread's next run: one that has already started, or else the first that is due. */
  async peek(threadId: string): Promise<QueuedRun | undefined> {
    const [run] = await this.#database.query<QueuedRun>(sql`
      select run.id, thread_id, run.assistant_id, run.graph_id, run.status, request, cancel, run.epoch,
        attempts, crashes, head, version, owner, routes, thread.epoch as thread_epoch
      from edgewise_server_runs run join edgewise_server_threads thread on thread.id = thread_id
      where thread_id = ${threadId} and outcome is null and due_at <= ${Date.now()}
        and visibility <> 'deleting'
      order by attempts desc, position limit 1`);
    return run;
  }

  /**
   * Starts an attempt in the next epoch, which fences off earlier attempts. Returns `undefined` if
   * the run or its thread changed since `peek`. `version` is the log version to roll back to.
   */
  async claim(candidate: QueuedRun, version: number): Promise<QueuedRun | undefined> {
    const { id, thread_id, graph_id, assistant_id, status, cancel, thread_epoch } = candidate;
    const run: QueuedRun = {
      ...candidate,
      status: "running",
      epoch: thread_epoch + 1,
      attempts: candidate.attempts + 1,
      crashes: candidate.crashes + (status === "running" ? 1 : 0),
      version: candidate.version ?? version,
    };
    const now = Date.now();
    const isClaimed = await this.#database.writeGuarded(
      sql`update edgewise_server_runs
        set status = 'running', epoch = ${run.epoch}, attempts = ${run.attempts},
          crashes = ${run.crashes}, version = ${run.version}, updated_at = ${now}
        where id = ${id} and epoch = ${candidate.epoch} and status = ${status}
          and coalesce(cancel, '') = ${cancel ?? ""} and exists (
            select 1 from edgewise_server_threads thread
            where thread.id = thread_id and thread.epoch = ${thread_epoch} and visibility <> 'deleting')
        returning 1`,
      sql`update edgewise_server_threads
        set epoch = ${run.epoch}, graph_id = ${graph_id}, assistant_id = ${assistant_id}, updated_at = ${now}
        where id = ${thread_id}`,
    );
    return isClaimed ? run : undefined;
  }

  /** Records that the run has reached the checkpoint `head`, which resets its crash count. */
  async recordProgress({ id, epoch }: QueuedRun, head: string): Promise<void> {
    await this.#database.query(sql`
      update edgewise_server_runs set head = ${head}, crashes = 1 where id = ${id} and epoch = ${epoch}`);
  }

  /** Returns a gracefully stopped run to the queue, for any worker to continue. */
  async release({ id, thread_id, epoch }: QueuedRun, threadUpdate: ThreadUpdate): Promise<void> {
    await this.#database.writeGuarded(
      sql`update edgewise_server_runs set status = 'pending', updated_at = ${Date.now()}
        where id = ${id} and epoch = ${epoch} and outcome is null returning 1`,
      buildThreadUpdate(thread_id, epoch, threadUpdate),
    );
  }

  /** Stores `outcome`. Returns `false` if a later attempt has claimed the run. */
  finish(
    { id, thread_id, epoch }: QueuedRun,
    outcome: RunOutcome,
    threadUpdate: ThreadUpdate,
  ): Promise<boolean> {
    return this.#database.writeGuarded(
      sql`update edgewise_server_runs
        set status = ${outcome.status}, outcome = ${JSON.stringify(outcome)}, updated_at = ${Date.now()}
        where id = ${id} and epoch = ${epoch} and outcome is null returning 1`,
      buildThreadUpdate(thread_id, epoch, threadUpdate),
    );
  }

  /** Returns `false` if a later attempt has claimed the run. */
  async deleteRolledBack({ id, epoch }: QueuedRun): Promise<boolean> {
    const rows = await this.#database.query(sql`
      delete from edgewise_server_runs where id = ${id} and epoch = ${epoch} returning 1`);
    return rows.length > 0;
  }
}
