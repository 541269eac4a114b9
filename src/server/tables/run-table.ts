import type { RunFailure } from "../../protocol/failure.ts";
import type { Page } from "../../protocol/requests/field-schemas.ts";
import type {
  CancelAction,
  MultitaskStrategy,
  RunStatus,
} from "../../protocol/requests/run-requests.ts";
import { rawSql, type ServerDatabase, sql } from "./server-database.ts";

export interface NewRun {
  readonly id: string;
  readonly thread_id: string;
  readonly assistant_id: string;
  readonly graph_id: string;
  readonly strategy: MultitaskStrategy;
  /** A `RunRequest` as JSON. */
  readonly request: string;
  readonly due_at: number;
  readonly created_at: number;
}

export interface RunRow extends NewRun {
  /** The 1-based sequence number within the thread. */
  readonly position: number;
  readonly status: RunStatus;
  /** A cancellation that the run's worker must apply. */
  readonly cancel: CancelAction | null;
  readonly cancel_reason: string | null;
  /** The epoch of the latest attempt. No other attempt may finish the run. */
  readonly epoch: number;
  readonly attempts: number;
  /** The number of attempts that crashed since `head` last changed. */
  readonly crashes: number;
  /** The id of the thread's latest checkpoint at the last recovery. */
  readonly head: string | null;
  /** The version of the thread's log before the first attempt. A rollback restores it. */
  readonly version: number | null;
  /** A `RunOutcome` as JSON, or `null` while the run is active. */
  readonly outcome: string | null;
  readonly updated_at: number;
}

/** How a run ended. It is stored as JSON, so its keys must not change. */
export interface RunOutcome {
  readonly status: "success" | "error" | "interrupted" | "rollback";
  /** Whether the run stopped at an interrupt or a breakpoint. */
  readonly paused?: boolean | undefined;
  readonly failure?: RunFailure | undefined;
  /** The run's last checkpoint. */
  readonly checkpointId?: string | undefined;
  /** The id of the last event before the terminal events. Absent if the run never started. */
  readonly lastEventId?: number | undefined;
}

const NEVER_STARTED: RunOutcome = { status: "interrupted" };

/** The source of truth for pending work. The cluster's job queue carries only wake-ups. */
export class RunTable {
  readonly #database: ServerDatabase;

  constructor(database: ServerDatabase) {
    this.#database = database;
  }

  /**
   * Appends `run` to its thread. Returns `undefined` if the thread has `maxActiveCount` active runs
   * or does not exist, or if a concurrent insert took the same `position`. That unique constraint
   * guarantees that a successful insert counted every other run.
   */
  async insert(run: NewRun, owner: string, maxActiveCount: number): Promise<RunRow | undefined> {
    const [inserted] = await this.#database.query<{ position: number }>(sql`
      insert into edgewise_server_runs (id, thread_id, position, assistant_id, graph_id, status,
        strategy, request, due_at, created_at, updated_at)
      select ${run.id}, thread.id,
        coalesce((select max(position) from edgewise_server_runs where thread_id = thread.id), 0) + 1,
        ${run.assistant_id}, ${run.graph_id}, 'pending', ${run.strategy}, ${run.request},
        ${run.due_at}, ${run.created_at}, ${run.created_at}
      from edgewise_server_threads thread
      where thread.id = ${run.thread_id} and owner = ${owner} and visibility <> 'deleting' and (
        select count(*) from edgewise_server_runs where thread_id = thread.id and outcome is null
      ) < ${maxActiveCount}
      on conflict do nothing returning position`);
    return inserted && { ...INITIAL_COLUMNS, ...run, ...inserted, updated_at: run.created_at };
  }

  async get(id: string): Promise<RunRow | undefined> {
    return (
      await this.#database.query<RunRow>(sql`select * from edgewise_server_runs where id = ${id}`)
    )[0];
  }

  async getOutcome(id: string): Promise<RunOutcome | undefined> {
    const query = sql`select outcome from edgewise_server_runs where id = ${id}`;
    return parseOutcome((await this.#database.query<RunRow>(query))[0]);
  }

  /** Returns the thread's runs, newest first. */
  list(
    threadId: string,
    status: RunStatus | undefined,
    { limit, offset }: Page,
  ): Promise<RunRow[]> {
    return this.#database.query(sql`
      select * from edgewise_server_runs
      where thread_id = ${threadId} ${status ? sql`and status = ${status}` : rawSql("")}
      order by position desc limit ${limit} offset ${offset}`);
  }

  /** Returns the active runs of `threadId`, or of all threads of `owner`, newest first. */
  listActive(
    owner: string,
    threadId?: string,
  ): Promise<Pick<RunRow, "id" | "thread_id" | "position" | "status">[]> {
    return this.#database.query(sql`
      select run.id, thread_id, position, run.status
      from edgewise_server_runs run join edgewise_server_threads thread on thread.id = thread_id
      where outcome is null and owner = ${owner}
        ${threadId === undefined ? rawSql("") : sql`and thread_id = ${threadId}`}
      order by position desc`);
  }

  async countActive(): Promise<number> {
    const [row] = await this.#database.query<{ count: number }>(sql`
      select cast(count(*) as integer) as count from edgewise_server_runs where outcome is null`);
    return row?.count ?? 0;
  }

  /** Returns the epoch of the last run that had ended when `newest` was created, or 0. */
  async getPrecedingEpoch(newest: RunRow): Promise<number> {
    const [previousRun] = await this.#database.query<{ epoch: number }>(sql`
      select epoch from edgewise_server_runs
      where thread_id = ${newest.thread_id} and position < ${newest.position} and epoch > 0
        and outcome is not null and updated_at <= ${newest.created_at}
      order by position desc limit 1`);
    return previousRun?.epoch ?? 0;
  }

  /**
   * Ends a run that has not started, or else records a cancellation for its worker to apply.
   * Returns `false` if the run had already ended.
   */
  async cancel(id: string, action: CancelAction, reason: string | undefined): Promise<boolean> {
    const [run] = await this.#database.query<Pick<RunRow, "attempts">>(sql`
      update edgewise_server_runs
      set cancel = case when cancel = 'rollback' then cancel else ${action} end, cancel_reason = ${reason},
        status = case when attempts = 0 then 'interrupted' else status end,
        outcome = case when attempts = 0 then ${JSON.stringify(NEVER_STARTED)} else outcome end,
        updated_at = ${Date.now()}
      where id = ${id} and outcome is null returning attempts`);
    if (run?.attempts === 0 && action === "rollback") await this.delete(id);
    return run !== undefined;
  }

  listCancelRequests(): Promise<{ id: string; cancel: CancelAction }[]> {
    return this.#database.query(sql`
      select id, cancel from edgewise_server_runs where outcome is null and cancel is not null`);
  }

  /** Returns the ids of threads that have a due run, none of them updated after `updatedBefore`. */
  async findStalledThreads(updatedBefore: number, limit: number): Promise<string[]> {
    const rows = await this.#database.query<{ thread_id: string }>(sql`
      select thread_id from edgewise_server_runs where outcome is null and due_at <= ${Date.now()}
      group by thread_id having max(updated_at) <= ${updatedBefore}
      order by min(case when status = 'running' then 1 else 0 end), min(due_at) limit ${limit}`);
    return rows.map(({ thread_id }) => thread_id);
  }

  async delete(id: string): Promise<void> {
    await this.#database.query(sql`delete from edgewise_server_runs where id = ${id}`);
  }
}

const INITIAL_COLUMNS = {
  status: "pending",
  cancel: null,
  cancel_reason: null,
  epoch: 0,
  attempts: 0,
  crashes: 0,
  head: null,
  version: null,
  outcome: null,
} as const;

/** Returns `undefined` for an active run. A missing row counts as a rollback. */
export function parseOutcome(run: RunRow | undefined): RunOutcome | undefined {
  if (!run) return { status: "rollback" };
  return run.outcome === null ? undefined : JSON.parse(run.outcome);
}
