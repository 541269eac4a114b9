/**
 * The migrations of the server's tables. The list is append-only. Timestamps are Unix milliseconds
 * and JSON is text. Numbers above 32 bits are doubles, which both drivers return as numbers.
 */
export const MIGRATIONS: readonly (readonly string[])[] = [
  [
    `create table edgewise_server_threads (
      id text primary key,
      owner text not null,
      visibility text not null,
      status text not null,
      graph_id text,
      assistant_id text,
      metadata text not null,
      labels text not null,
      preview text not null default '',
      words text not null default '',
      routes text not null default '{}',
      failure text,
      epoch integer not null default 0,
      lifetime double precision,
      created_at double precision not null,
      updated_at double precision not null,
      state_updated_at double precision not null
    )`,
    "create index edgewise_server_threads_by_owner on edgewise_server_threads (owner, created_at)",
    `create index edgewise_server_threads_mortal on edgewise_server_threads (created_at)
      where lifetime is not null`,
    `create table edgewise_server_runs (
      id text primary key,
      thread_id text not null references edgewise_server_threads on delete cascade,
      position integer not null,
      assistant_id text not null,
      graph_id text not null,
      status text not null,
      strategy text not null,
      request text not null,
      cancel text,
      cancel_reason text,
      epoch integer not null default 0,
      attempts integer not null default 0,
      crashes integer not null default 0,
      head text,
      version integer,
      outcome text,
      due_at double precision not null,
      created_at double precision not null,
      updated_at double precision not null,
      unique (thread_id, position)
    )`,
    `create index edgewise_server_runs_active on edgewise_server_runs (thread_id, position)
      where outcome is null`,
    `create table edgewise_server_assistants (
      id text primary key,
      owner text not null,
      version integer not null,
      created_at double precision not null,
      updated_at double precision not null
    )`,
    `create table edgewise_server_assistant_versions (
      id text not null,
      owner text not null,
      version integer not null,
      settings text not null,
      created_at double precision not null,
      primary key (id, owner, version)
    )`,
    `create table edgewise_server_events (
      thread_id text not null,
      last_id double precision not null,
      events text not null,
      created_at double precision not null,
      primary key (thread_id, last_id)
    )`,
    "create index edgewise_server_events_by_age on edgewise_server_events (created_at)",
  ],
];
