import { resolve } from "node:path";
import { expect, test } from "vitest";
import { parseDatabaseAddress } from "../../../../src/persistence/backends/sql/open-database.ts";

test.for([
  ["data/threads.db", { kind: "sqlite", path: resolve("data/threads.db") }],
  [":memory:", { kind: "sqlite", path: ":memory:" }],
  ["postgres://localhost/app", { kind: "postgres", url: "postgres://localhost/app" }],
  ["POSTGRESQL://localhost/app", { kind: "postgres", url: "POSTGRESQL://localhost/app" }],
])("parses the address %j", ([address, expected]) => {
  expect(parseDatabaseAddress(address, "--db")).toEqual(expected);
});

test.for([
  ["", "an empty string"],
  ["mysql://ann:hunter2@localhost/app", "a mysql:// URL"],
])("rejects the address %j, and quotes no more than its scheme", ([address, description]) => {
  expect(() => parseDatabaseAddress(address, "--db")).toThrow(
    expect.objectContaining({
      code: "INVALID_OPTION",
      message: `--db must be the path of a SQLite file or a postgres:// URL, not ${description}.`,
    }),
  );
});
