/** Lower bounds for storage: one committed insert per step, and one row of JSON per read. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { measureTime } from "../../harness/measure.ts";
import type { Measurement } from "../../harness/suite.ts";
import type { Shared } from "./savers.ts";
import { createEntry } from "./steps.ts";

const TABLE = "create table bare (position integer not null unique, body text not null)";
const BODY = "x".repeat(240);
const INSERTS = 500;

function timeInserts(insert: (position: number) => Promise<number> | number): Promise<Measurement> {
  let position = 0;
  return measureTime({
    units: INSERTS,
    async run() {
      let inserted = 0;
      for (let count = 0; count < INSERTS; count++) inserted += await insert(position++);
      return inserted;
    },
    check: (inserted) => assert.equal(inserted, INSERTS),
  });
}

/** Opens a database with the settings that Edgewise uses. */
function openSqlite(file: string): DatabaseSync {
  const database = new DatabaseSync(file);
  database.exec("pragma page_size = 8192; pragma journal_mode = wal; pragma synchronous = normal");
  return database;
}

export async function timeSqliteInsert({ directory }: Shared): Promise<Measurement> {
  const database = openSqlite(join(directory, "bare.db"));
  database.exec(TABLE);
  const insert = database.prepare("insert into bare values (?, ?)");
  return timeInserts((position) => insert.run(position, BODY).changes);
}

/** Selects and parses a list of `entries` items, on a connection that has not read it before. */
export async function timeSqliteRead({ directory }: Shared, entries: number): Promise<Measurement> {
  const file = join(directory, "bare-read.db");
  let database = openSqlite(file);
  database.exec(TABLE);
  const list = Array.from({ length: entries }, (_, id) => createEntry(id));
  database.prepare("insert into bare values (0, ?)").run(JSON.stringify(list));
  return measureTime({
    async prepare() {
      database.exec("pragma wal_checkpoint(truncate)");
      database.close();
      database = openSqlite(file);
      const select = database.prepare("select body from bare where position = ?");
      select.get(1);
      return select;
    },
    run: (select) => JSON.parse((select.get(0) as { body: string }).body),
    check: (read) => assert.deepEqual(read, list),
  });
}

export async function timePostgresInsert({ postgresUrl }: Shared): Promise<Measurement> {
  const client = new (await import("pg")).default.Client(postgresUrl);
  await client.connect();
  await client.query(TABLE);
  const query = { name: "insert", text: "insert into bare values ($1, $2)" };
  const measurement = await timeInserts(
    async (position) => (await client.query({ ...query, values: [position, BODY] })).rowCount ?? 0,
  );
  await client.end();
  return measurement;
}
