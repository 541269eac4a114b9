import { NOTIFICATION_CHANNEL, NOTIFICATION_TYPES } from "../cluster/notifications.ts";
import type { Limits } from "../limits.ts";
import { type ServerDatabase, sql } from "../tables/server-database.ts";
import { MemoryEventLog } from "./memory-event-log.ts";
import { type EventLog, getEventEpoch, type RunEvent } from "./run-event.ts";

const MAX_ROWS_PER_READ = 4;
const MAX_ROWS_PER_THREAD_WRITE = 8;
const RETRY_DELAY_MS = 250;

/** The events that are stored in one row. */
interface EventBatch {
  readonly threadId: string;
  readonly events: readonly RunEvent[];
}

/**
 * The event log of a Postgres cluster. Events are buffered in a bounded outbox. A single statement
 * at a time inserts those of all threads and notifies the readers, so each thread's rows commit in
 * order and the batch size grows with the load.
 */
export class PostgresEventLog implements EventLog {
  readonly #database: ServerDatabase;
  readonly #limits: Limits;
  readonly #outbox: MemoryEventLog;
  readonly #pendingThreadIds = new Set<string>();
  /** The threads that may have exceeded `maxThreadEventBytes` since the last `expire`. */
  readonly #untrimmedThreadIds = new Set<string>();
  #activeWrite: Promise<void> | undefined;
  #retryTimer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(database: ServerDatabase, limits: Limits) {
    this.#database = database;
    this.#limits = limits;
    this.#outbox = new MemoryEventLog(limits);
  }

  append(threadId: string, event: RunEvent): void {
    this.#outbox.append(threadId, event);
    this.#pendingThreadIds.add(threadId);
    if (!this.#retryTimer) this.#startWrite();
  }

  async flush(threadId: string): Promise<void> {
    while (this.#pendingThreadIds.has(threadId)) await this.#startWrite();
  }

  async read(threadId: string, afterId: number): Promise<readonly RunEvent[]> {
    const rows = await this.#database.query<{ events: string }>(sql`
      select events from edgewise_server_events where thread_id = ${threadId} and last_id > ${afterId}
      order by last_id limit ${MAX_ROWS_PER_READ}`);
    const events = rows.flatMap((row) => JSON.parse(row.events) as RunEvent[]);
    // A batch whose acknowledgement was lost is inserted again, so rows can overlap.
    let lastId = afterId;
    return events.filter(({ id }) => {
      const isNew = id > lastId;
      if (isNew) lastId = id;
      return isNew;
    });
  }

  async clear(threadId: string): Promise<void> {
    await this.#database.query(
      sql`delete from edgewise_server_events where thread_id = ${threadId}`,
    );
  }

  async expire(cutoffTime: number): Promise<void> {
    await this.#database.query(
      sql`delete from edgewise_server_events where created_at < ${cutoffTime}`,
    );
    if (this.#untrimmedThreadIds.size === 0) return;
    const threadIdsJson = JSON.stringify([...this.#untrimmedThreadIds]);
    this.#untrimmedThreadIds.clear();
    await this.#database.query(sql`
      delete from edgewise_server_events where (thread_id, last_id) in (
        select thread_id, last_id from (
          select thread_id, last_id, sum(octet_length(events))
            over (partition by thread_id order by last_id desc) - octet_length(events) as newer
          from edgewise_server_events where thread_id in (select json_array_elements_text(${threadIdsJson}))
        ) sizes where newer >= ${this.#limits.maxThreadEventBytes})`);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#retryTimer);
    await this.#activeWrite?.catch(() => {});
  }

  /** Returns the write in progress, or starts one. */
  #startWrite(): Promise<void> {
    if (this.#activeWrite) return this.#activeWrite;
    clearTimeout(this.#retryTimer);
    this.#retryTimer = undefined;
    // The delay lets the events of one event loop iteration share a row.
    this.#activeWrite = new Promise(setImmediate).then(() => this.#writeOutbox());
    this.#activeWrite.then(
      () => this.#writeRemaining(),
      () => {
        this.#activeWrite = undefined;
        this.#retryTimer = setTimeout(() => this.#writeRemaining(), RETRY_DELAY_MS).unref();
      },
    );
    return this.#activeWrite;
  }

  #writeRemaining(): void {
    this.#activeWrite = undefined;
    if (this.#pendingThreadIds.size > 0 && !this.#isClosed) this.#startWrite();
  }

  async #writeOutbox(): Promise<void> {
    const batches = [...this.#pendingThreadIds].flatMap((threadId) => this.#readBatches(threadId));
    if (batches.length > 0) await this.#insertBatches(batches);
    for (const { threadId, events } of batches) {
      this.#outbox.evictThrough(threadId, (events.at(-1) as RunEvent).id);
      this.#untrimmedThreadIds.add(threadId);
    }
    for (const threadId of this.#pendingThreadIds) {
      if (!this.#outbox.has(threadId)) this.#pendingThreadIds.delete(threadId);
    }
  }

  #readBatches(threadId: string): EventBatch[] {
    const batches: EventBatch[] = [];
    for (let afterId = 0; batches.length < MAX_ROWS_PER_THREAD_WRITE;) {
      const events = this.#outbox.read(threadId, afterId);
      if (events.length === 0) break;
      batches.push({ threadId, events });
      afterId = (events.at(-1) as RunEvent).id;
    }
    return batches;
  }

  /**
   * The join on `epoch` discards the events of a superseded attempt or a deleted thread. The commit
   * is asynchronous: the run's final commit follows it, and makes both durable.
   */
  async #insertBatches(batches: readonly EventBatch[]): Promise<void> {
    const rows = batches.map(({ threadId, events }) => {
      const { id, time } = events.at(-1) as RunEvent;
      const notification_type = events.some(({ name }) => name === "end")
        ? NOTIFICATION_TYPES.runEnded
        : NOTIFICATION_TYPES.eventsAdded;
      return {
        thread_id: threadId,
        last_id: id,
        epoch: getEventEpoch(id),
        time,
        notification_type,
        events: JSON.stringify(events),
      };
    });
    await this.#database.query(sql`
      with batch as (
        select batch.* from json_to_recordset(${JSON.stringify(rows)}) as batch
          (thread_id text, last_id float8, epoch integer, time float8, notification_type text, events text)
        join edgewise_server_threads thread on thread.id = batch.thread_id
          and thread.epoch = batch.epoch and thread.visibility <> 'deleting'
      ), stored as (
        insert into edgewise_server_events (thread_id, last_id, events, created_at)
        select thread_id, last_id, events, time from batch on conflict do nothing
      )
      select count(pg_notify(${NOTIFICATION_CHANNEL}, notification_type || thread_id)), set_config('synchronous_commit', 'off', true)
      from batch`);
  }
}
