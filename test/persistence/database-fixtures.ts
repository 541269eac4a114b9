import { randomUUID } from "node:crypto";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PostgresSaver, PostgresStore } from "edgewise/postgres";
import { SqliteSaver, SqliteStore } from "edgewise/sqlite";
import { describe, onTestFinished } from "vitest";
import { isPostgresMissing } from "../support/postgres.ts";
import { createPostgresDatabase } from "../support/test-database.ts";

/** `address` is for a child process. Savers and stores are closed when the test finishes. */
function createConnectors(Saver, Store, source, baseOptions, onFinished) {
  const connect = (Class, options) => {
    const instance = Class.fromConnString(source, { ...baseOptions, ...options });
    onFinished(() => instance.end());
    return instance;
  };
  return {
    address: { source, ...baseOptions },
    createSaver: (options?) => connect(Saver, options),
    createStore: (options?) => connect(Store, options),
  };
}

/** Creates an empty database. A concurrent test must pass its context's `onTestFinished`. */
export async function createSqliteFixture(onFinished = onTestFinished) {
  const directory = mkdtempDisposableSync(join(tmpdir(), "edgewise-"));
  onFinished(() => directory.remove());
  const path = join(directory.path, "threads.db");
  return createConnectors(SqliteSaver, SqliteStore, path, {}, onFinished);
}

let sharedUrl: Promise<string> | undefined;

/** Uses a new schema, which is much faster to create than a database. Its name needs quoting. */
export async function createPostgresFixture(onFinished = onTestFinished) {
  sharedUrl ??= createPostgresDatabase();
  const options = { schema: `A "${randomUUID()}'` };
  return createConnectors(PostgresSaver, PostgresStore, await sharedUrl, options, onFinished);
}

export function describeEachDatabase(
  defineTests: (createFixture: typeof createSqliteFixture) => void,
) {
  describe("SQLite", () => defineTests(createSqliteFixture));
  describe.skipIf(isPostgresMissing)("Postgres", () => defineTests(createPostgresFixture));
}
