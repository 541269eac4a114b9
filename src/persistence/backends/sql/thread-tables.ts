/** The schema and SQL statements of the thread tables, which docs/storage-format.md describes. */
import { MAX_POSITION, type ThreadBackend } from "../../log/backend.ts";
import type { GuardedWrite, SqlDialect } from "./database.ts";
import { CREATE_DELETIONS_TABLE, escapeColumnSql, type SourceTable } from "./import-guard.ts";
import type { Migrations } from "./migrate.ts";

export function createThreadMigrations({ serial, bytewiseText }: SqlDialect): Migrations {
  return [
    [
      `create table edgewise_threads (
        number ${serial} unique,
        id ${bytewiseText} not null unique,
        status text not null,
        version integer not null,
        pruned_at integer not null,
        stamp text not null,
        previous_stamp text,
        held_until double precision,
        created_at double precision not null,
        updated_at double precision not null
      )`,
      "create index edgewise_threads_by_time on edgewise_threads (updated_at desc, id)",
      `create table edgewise_log (
        arrival ${serial},
        thread bigint not null,
        namespace ${bytewiseText} not null,
        position integer not null,
        checkpoint_id ${bytewiseText},
        base integer not null,
        version integer not null,
        changes text,
        detail text not null
      )`,
      "create index edgewise_log_in_order on edgewise_log (thread, namespace, position, checkpoint_id)",
    ],
    // Every row of format 1 is valid in format 2, which adds optional fields to the JSON columns.
    [CREATE_DELETIONS_TABLE],
  ];
}

/** The table of LangGraph's SqliteSaver and PostgresSaver that has a row for each checkpoint. */
export const LANGGRAPH_CHECKPOINTS: SourceTable = {
  part: "threads",
  subject: "Thread",
  name: "checkpoints",
  signatureColumn: "checkpoint_ns",
  idColumn: "source.thread_id",
  unimportedCondition: `not exists (select 1 from edgewise_log
    where thread = (select number from edgewise_threads where id = ${escapeColumnSql("$1")}))`,
};

/** An expired lease means that its process died in mid-run, so a thread with rows is pending. */
const IDLE_STATUS = `case
  when edgewise_threads.held_until is not null
    and exists (select 1 from edgewise_log where thread = edgewise_threads.number) then 'pending'
  else edgewise_threads.status end`;

/** Selects the log rows of the thread whose id is `$1`. */
const THREAD_CONDITION = "thread = (select number from edgewise_threads where id = $1)";
const LOG_CONDITION = `${THREAD_CONDITION} and namespace = $2`;

/** One query for each method of `ThreadBackend`. */
export type ThreadQueries = Record<Exclude<keyof ThreadBackend, "format" | symbol>, string>;

/** The comment on each query lists its parameters. */
export function createThreadQueries({ now }: SqlDialect): ThreadQueries {
  const status = `case when held_until > ${now} then 'running' else ${IDLE_STATUS} end`;
  const selectInfo = `select id, ${status} as status, version, created_at, updated_at from edgewise_threads`;
  return {
    /** thread id, fencing token, lease duration */
    acquire: `insert into edgewise_threads
        (id, status, version, pruned_at, stamp, held_until, created_at, updated_at)
      values ($1, 'empty', 1, 0, $2, ${now} + $3, ${now}, ${now})
      on conflict (id) do update set
        status = ${IDLE_STATUS},
        version = edgewise_threads.version + 1,
        previous_stamp = case when edgewise_threads.held_until is null
          then edgewise_threads.stamp else 'expired' end,
        stamp = excluded.stamp,
        held_until = excluded.held_until
      where coalesce(edgewise_threads.held_until, 0) <= ${now}
      returning number, version, pruned_at, previous_stamp`,
    /** thread id */
    describe: `${selectInfo} where id = $1`,
    /** status or null, updatedBefore, limit, offset */
    list: `${selectInfo} where updated_at < $2 and ${status} <> 'empty' and ${status} = coalesce($1, ${status})
      order by updated_at desc, id limit cast($3 as bigint) offset cast($4 as bigint)`,
    /** thread id */
    namespaces: `select distinct namespace from edgewise_log where ${THREAD_CONDITION}`,
    /** thread id, namespace, checkpoint id */
    locate: `select position from edgewise_log where ${LOG_CONDITION} and checkpoint_id = $3
      order by position desc limit 1`,
    /** thread id, namespace, maxPosition, count */
    rows: `select position, checkpoint_id, base, changes, detail from edgewise_log
      where ${LOG_CONDITION} and position <= $3 and position > (
        select position from edgewise_log where ${LOG_CONDITION} and position <= $3
        order by position desc limit 1
      ) - $4
      order by position, arrival`,
    /** thread id, namespace, base, position, checkpoint id */
    changesBefore: `select changes from edgewise_log
      where ${LOG_CONDITION} and position >= $3 and position < $4 and checkpoint_id is not null
        and exists (select 1 from edgewise_log where ${LOG_CONDITION} and position = $4 and checkpoint_id = $5)
      order by position`,
  };
}

/**
 * Checks that thread number `$1` is still leased with the fencing token `$2`. An expired lease stays
 * valid until another replaces it, so a slow process loses nothing unless there is contention.
 */
const FENCE_CONDITION = "number = $1 and stamp = $2 and held_until is not null";

const INSERT_ROW = `insert into edgewise_log
  (thread, version, namespace, position, checkpoint_id, base, changes, detail)`;

/** In a JSON parameter, a row is `[namespace, position, checkpoint id, base, changes, detail]`. */
const JSON_NAMESPACE = "value ->> 0";
const JSON_POSITION = "cast(value ->> 1 as integer)";

/**
 * After a failover or an unsynced commit, Postgres can lose recent commits while its clients keep
 * running. Appending after such a gap would corrupt the log, so each insert also requires the lease's
 * last checkpoint to exist. Its namespace is `$4`, or null if there is none, and its position `$5`.
 */
const NO_GAP_CONDITION = `and (cast($4 as text) is null or exists (select 1 from edgewise_log
  where thread = $1 and namespace = $4 and position = $5 and checkpoint_id is not null))`;

export type LeaseWrites = Record<
  "renew" | "appendOne" | "appendAll" | "release" | "prune" | "discardAfter" | "destroy",
  GuardedWrite
>;

/** The comment on each write lists its parameters from `$3` on. */
export function createLeaseWrites({
  name,
  now,
  lockRows,
  expandJsonArray,
}: SqlDialect): LeaseWrites {
  const noGapCondition = name === "postgres" ? NO_GAP_CONDITION : "";
  const selectFenced = (extraCondition = ""): string =>
    `select 1 from edgewise_threads where ${FENCE_CONDITION} ${extraCondition} ${lockRows}`;
  const updateFenced = (assignments: string, extraCondition = ""): string =>
    `update edgewise_threads set ${assignments} where ${FENCE_CONDITION} ${extraCondition} returning 1`;
  const insertAll = `${INSERT_ROW} select $1, $3, ${JSON_NAMESPACE}, ${JSON_POSITION}, value ->> 2,
    cast(value ->> 3 as integer), value ->> 4, value ->> 5 from ${expandJsonArray("$6")} where true`;
  const startPositions = `${expandJsonArray("$4")} where thread = $1 and namespace = ${JSON_NAMESPACE}`;
  // The limit makes SQLite materialize these large rows once, instead of once per log row.
  const firstRows = `(select ${JSON_NAMESPACE} as first_namespace, ${JSON_POSITION} as first_position,
    value ->> 4 as first_changes, value ->> 5 as first_detail
    from ${expandJsonArray("$5")} limit ${MAX_POSITION}) as first_rows`;
  return {
    /** lease duration */
    renew: createWrite(updateFenced(`held_until = ${now} + $3`)),
    /** version, the last checkpoint's namespace and position, the row's six columns */
    appendOne: createWrite(
      selectFenced(noGapCondition),
      `${INSERT_ROW} select $1, $3, $6, $7, $8, $9, $10, $11 where true`,
    ),
    /** version, the last checkpoint's namespace and position, rows */
    appendAll: createWrite(selectFenced(noGapCondition), insertAll),
    /** version, the last checkpoint's namespace and position, rows, status or null */
    release: createSyncedWrite(
      updateFenced(
        `held_until = null, status = coalesce($7, status),
        updated_at = case when $7 is null then updated_at else ${now} end`,
        noGapCondition,
      ),
      insertAll,
    ),
    /** each `[namespace]` to delete, the `[namespace, position]` of each first row, the first rows */
    prune: createWrite(
      updateFenced("pruned_at = version"),
      `delete from edgewise_log
        where thread = $1 and namespace in (select ${JSON_NAMESPACE} from ${expandJsonArray("$3")})`,
      `delete from edgewise_log
        where thread = $1 and exists (select 1 from ${startPositions} and position < ${JSON_POSITION})`,
      `update edgewise_log set base = position, changes = first_changes, detail = first_detail
        from ${firstRows} where thread = $1 and namespace = first_namespace
        and position = first_position and checkpoint_id is not null`,
      `update edgewise_log set base = ${JSON_POSITION}
        from ${startPositions} and position > ${JSON_POSITION} and base < ${JSON_POSITION}`,
    ),
    /** version */
    discardAfter: createWrite(
      selectFenced(),
      "delete from edgewise_log where thread = $1 and version > $3",
    ),
    destroy: createSyncedWrite(
      `delete from edgewise_threads where ${FENCE_CONDITION} returning 1`,
      "delete from edgewise_log where thread = $1",
    ),
  };
}

function createWrite(guard: string, ...effects: string[]): GuardedWrite {
  return { guard, effects, sync: false };
}

function createSyncedWrite(guard: string, ...effects: string[]): GuardedWrite {
  return { guard, effects, sync: true };
}
