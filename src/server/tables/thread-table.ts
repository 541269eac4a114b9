import type { SqlDatabase } from "../../persistence/backends/sql/database.ts";
import { migrate } from "../../persistence/backends/sql/migrate.ts";
import type { JsonObject } from "../../protocol/json.ts";
import type { Page } from "../../protocol/requests/field-schemas.ts";
import type { ThreadSortKey } from "../../protocol/requests/thread-requests.ts";
import type { WireThreadStatus } from "../../protocol/wire-types.ts";
import { MIGRATIONS } from "./migrations.ts";
import { generateLabels, sanitizeText } from "./search-index.ts";
import {
  containsText,
  joinSql,
  rawSql,
  ServerDatabase,
  type SqlFragment,
  sql,
} from "./server-database.ts";

/** The server's record of a thread. The checkpoints are in the checkpointer's tables. */
export interface ThreadRow {
  readonly id: string;
  readonly owner: string;
  readonly status: WireThreadStatus;
  /** The graph of the latest run. */
  readonly graph_id: string | null;
  readonly assistant_id: string | null;
  readonly metadata: string;
  readonly preview: string;
  readonly failure: string | null;
  /** Incremented by each attempt of each run on the thread. */
  readonly epoch: number;
  readonly created_at: number;
  readonly updated_at: number;
  readonly state_updated_at: number;
}

export interface NewThread {
  readonly id: string;
  readonly owner: string;
  readonly metadata: JsonObject;
  readonly graphId?: string | undefined;
  readonly status?: WireThreadStatus | undefined;
  /** Excludes the thread from searches. Set for the thread of a stateless run. */
  readonly isUnlisted?: boolean | undefined;
  /** The time to live after the last update. */
  readonly ttlMs?: number | undefined;
}

export interface ThreadFilter {
  readonly owner: string;
  readonly ids?: readonly string[] | undefined;
  readonly status?: WireThreadStatus | undefined;
  readonly metadata?: JsonObject | undefined;
  readonly graphId?: string | undefined;
  readonly assistantId?: string | undefined;
  readonly text?: string | undefined;
}

export interface ThreadOrder {
  readonly by: ThreadSortKey;
  readonly direction: "asc" | "desc";
}

/** The effect of a run or a state update. An absent field is unchanged, but `failure` is cleared. */
export interface ThreadUpdate {
  readonly status?: WireThreadStatus | undefined;
  readonly failure?: string | undefined;
  readonly routes?: string | undefined;
  readonly preview?: string | undefined;
  readonly searchText?: string | undefined;
}

const IS_BUSY = `exists (select 1 from edgewise_server_runs
  where thread_id = edgewise_server_threads.id and outcome is null)`;
/** `busy` is derived from the runs, so a crash cannot leave a thread busy without an active run. */
const STATUS = `case when ${IS_BUSY} then 'busy' else status end`;
const COLUMNS = rawSql(`id, owner, ${STATUS} as status, graph_id, assistant_id, metadata, preview,
  failure, epoch, created_at, updated_at, state_updated_at`);

/** The table of threads. Every lookup on behalf of a client filters by `owner`. */
export class ThreadTable {
  readonly #database: ServerDatabase;

  constructor(database: ServerDatabase) {
    this.#database = database;
  }

  /** Returns the table, migrated, or `undefined` if no server has used this database. */
  static async openIfExists(connection: SqlDatabase): Promise<ThreadTable | undefined> {
    const hasRows = async (query: string): Promise<boolean> =>
      (await connection.query(query)).length > 0;
    const hasServerTables =
      (await hasRows(connection.dialect.findMigrationsTable)) &&
      (await hasRows("select 1 from edgewise_migrations where part = 'server'"));
    if (!hasServerTables) return undefined;
    await migrate(connection, "server", MIGRATIONS);
    return new ThreadTable(new ServerDatabase(connection));
  }

  /** Returns `undefined` if any user already has a thread with this id. */
  async create(thread: NewThread): Promise<ThreadRow | undefined> {
    const { id, owner, metadata, graphId, status = "idle", isUnlisted, ttlMs } = thread;
    const now = Date.now();
    const [row] = await this.#database.query<ThreadRow>(sql`
      insert into edgewise_server_threads (id, owner, visibility, status, graph_id, metadata, labels,
        lifetime, created_at, updated_at, state_updated_at)
      values (${id}, ${owner}, ${isUnlisted ? "unlisted" : "listed"}, ${status}, ${graphId},
        ${JSON.stringify(metadata)}, ${[...generateLabels(metadata)].join("")}, ${ttlMs}, ${now}, ${now}, ${now})
      on conflict do nothing returning ${COLUMNS}`);
    return row;
  }

  async copy(sourceId: string, id: string): Promise<void> {
    const copiedColumns = rawSql(
      "owner, status, graph_id, assistant_id, metadata, labels, preview, words, failure",
    );
    const now = Date.now();
    await this.#database.query(sql`
      insert into edgewise_server_threads (id, visibility, ${copiedColumns}, created_at, updated_at, state_updated_at)
      select ${id}, 'listed', ${copiedColumns}, ${now}, ${now}, ${now} from edgewise_server_threads where id = ${sourceId}`);
  }

  async get(id: string, owner: string): Promise<ThreadRow | undefined> {
    const [row] = await this.#database.query<ThreadRow>(sql`
      select ${COLUMNS} from edgewise_server_threads
      where id = ${id} and owner = ${owner} and visibility <> 'deleting'`);
    return row;
  }

  /** Whether any user has a thread with this `id`. For administration, not for clients. */
  async has(id: string): Promise<boolean> {
    const query = sql`select 1 from edgewise_server_threads where id = ${id}`;
    return (await this.#database.query(query)).length > 0;
  }

  /** Returns the ids of all users' threads that have a pending or running run. */
  async listBusyIds(): Promise<string[]> {
    const rows = await this.#database.query<{ thread_id: string }>(sql`
      select distinct thread_id from edgewise_server_runs where outcome is null`);
    return rows.map(({ thread_id }) => thread_id);
  }

  search(filter: ThreadFilter, order: ThreadOrder, { limit, offset }: Page): Promise<ThreadRow[]> {
    const column = rawSql(`${order.by === "thread_id" ? "id" : order.by} ${order.direction}`);
    return this.#database.query(sql`
      select ${COLUMNS} from edgewise_server_threads where ${buildFilterCondition(filter)}
      order by ${column}, id limit ${limit} offset ${offset}`);
  }

  async count(filter: ThreadFilter): Promise<number> {
    const [row] = await this.#database.query<{ count: number }>(sql`
      select cast(count(*) as integer) as count from edgewise_server_threads where ${buildFilterCondition(filter)}`);
    return row?.count ?? 0;
  }

  /** A compare-and-swap. Returns `false` if the metadata has changed since `thread` was read. */
  async updateMetadata(
    thread: ThreadRow,
    metadata: JsonObject,
    graphId: string | undefined,
    ttlMs: number | undefined,
  ): Promise<boolean> {
    const rows = await this.#database.query(sql`
      update edgewise_server_threads
      set metadata = ${JSON.stringify(metadata)}, labels = ${[...generateLabels(metadata)].join("")},
        graph_id = coalesce(${graphId}, graph_id), lifetime = coalesce(${ttlMs}, lifetime),
        updated_at = ${Date.now()}
      where id = ${thread.id} and metadata = ${thread.metadata} returning id`);
    return rows.length > 0;
  }

  async update({ id, epoch }: ThreadRow, update: ThreadUpdate): Promise<void> {
    await this.#database.query(buildThreadUpdate(id, epoch, update));
  }

  /** Returns the serialized route counts of the newest `limit` threads of `owner` and `graphId`. */
  async listRouteCounts(owner: string, graphId: string, limit: number): Promise<string[]> {
    const rows = await this.#database.query<{ routes: string }>(sql`
      select routes from edgewise_server_threads
      where ${buildFilterCondition({ owner, graphId })}
      order by created_at desc limit ${limit}`);
    return rows.map(({ routes }) => routes);
  }

  /**
   * Deletes a thread with its runs and events. The thread is first hidden and given a short TTL,
   * so that a server completes the deletion after a crash. `deleteExternalData` then deletes what
   * is outside these tables. The row goes last, so that nobody can reuse `id` while data remains.
   */
  async delete(id: string, deleteExternalData?: (owner: string) => Promise<void>): Promise<void> {
    const [row] = await this.#database.query<{ owner: string }>(sql`
      ${buildMarkDeleting()} where id = ${id} returning owner`);
    if (!row) return;
    await deleteExternalData?.(row.owner);
    await this.#database.query(sql`delete from edgewise_server_runs where thread_id = ${id}`);
    await this.#database.query(sql`delete from edgewise_server_events where thread_id = ${id}`);
    await this.#database.query(sql`delete from edgewise_server_threads where id = ${id}`);
  }

  /** Marks up to `limit` expired threads for deletion. Each id is returned to only one process. */
  async markExpiredDeleting(limit: number): Promise<string[]> {
    const isExpired = sql`lifetime is not null and updated_at + lifetime < ${Date.now()}
      and (visibility = 'deleting' or not ${rawSql(IS_BUSY)})`;
    const rows = await this.#database.query<{ id: string }>(sql`
      ${buildMarkDeleting()} where ${isExpired} and id in (
        select id from edgewise_server_threads where ${isExpired} order by created_at limit ${limit})
      returning id`);
    return rows.map(({ id }) => id);
  }
}

/** The statement has no effect if another attempt has started since `epoch`. */
export function buildThreadUpdate(
  id: string,
  epoch: number,
  { status, failure, routes, preview, searchText }: ThreadUpdate,
): SqlFragment {
  const now = Date.now();
  return sql`
    update edgewise_server_threads
    set status = coalesce(${status}, status), failure = ${failure}, routes = coalesce(${routes}, routes),
      preview = coalesce(${preview}, preview), words = coalesce(${searchText}, words),
      updated_at = ${now}, state_updated_at = ${now}
    where id = ${id} and epoch = ${epoch}`;
}

function buildMarkDeleting(): SqlFragment {
  return sql`update edgewise_server_threads
    set visibility = 'deleting', lifetime = 60000, updated_at = ${Date.now()}`;
}

function buildFilterCondition({
  owner,
  ids,
  status,
  graphId,
  assistantId,
  metadata = {},
  text,
}: ThreadFilter): SqlFragment {
  // Clients see these two keys as metadata, but they are stored in their own columns.
  const { graph_id: _graphId, assistant_id: _assistantId, ...labeledMetadata } = metadata;
  const conditions = [sql`owner = ${owner}`, rawSql("visibility = 'listed'")];
  if (ids) conditions.push(sql`id in (${joinSql(ids, ", ")})`);
  if (status) conditions.push(sql`${rawSql(STATUS)} = ${status}`);
  if (graphId) conditions.push(sql`graph_id = ${graphId}`);
  if (assistantId) conditions.push(sql`assistant_id = ${assistantId}`);
  for (const label of generateLabels(labeledMetadata))
    conditions.push(containsText("labels", label));
  const searchText = sanitizeText(text ?? "");
  if (searchText) {
    // SQLite's `lower` handles only ASCII, so both operands must be lowercased by the database.
    const isInLabels = containsText("lower(id || labels)", sql`lower(${searchText})`);
    conditions.push(sql`(${isInLabels} or ${containsText("words", searchText.toLowerCase())})`);
  }
  return joinSql(conditions, " and ");
}
