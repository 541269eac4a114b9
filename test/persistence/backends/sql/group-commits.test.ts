import { expect, onTestFinished, test } from "vitest";
import { SqliteDatabase } from "../../../../src/persistence/backends/sql/sqlite/sqlite-database.ts";

test("in a group commit only the invalid write fails, and no write is visible early", async () => {
  const database = new SqliteDatabase(":memory:", { groupCommits: true });
  onTestFinished(() => database.end());
  await database.alter(["create table edgewise_t (n integer primary key)"]);
  const selectAll = () => database.query("select n from edgewise_t");

  const writes = Promise.allSettled(
    [1, 1, 2].map((n) => database.query("insert into edgewise_t values ($1)", [n])),
  );
  expect(await selectAll()).toEqual([]);
  expect((await writes).map(({ status }) => status)).toEqual([
    "fulfilled",
    "rejected",
    "fulfilled",
  ]);
  expect(await selectAll()).toEqual([{ n: 1 }, { n: 2 }]);
});
