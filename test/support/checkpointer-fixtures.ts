import { join } from "node:path";
import { MemorySaver } from "edgewise";
import { PostgresSaver } from "edgewise/postgres";
import { SqliteSaver } from "edgewise/sqlite";
import { describe, onTestFinished } from "vitest";
import { strictFixture } from "./graph-fixtures.ts";
import { isPostgresMissing } from "./postgres.ts";
import { createTempDirectory } from "./temp-directory.ts";
import { createPostgresDatabase } from "./test-database.ts";
import { createThreadFixture } from "./thread-fixtures.ts";

let postgresUrl: string;

/** Each creates empty storage, and returns a function that opens a saver of it with a cold cache. */
const STORAGE_FACTORIES = {
  MemorySaver() {
    const saver = new MemorySaver();
    return () => saver;
  },
  SqliteSaver() {
    const path = join(createTempDirectory(), "threads.db");
    return () => closeAfterTest(SqliteSaver.fromConnString(path));
  },
  PostgresSaver() {
    const schema = `test_${crypto.randomUUID().slice(0, 8)}`;
    return () => closeAfterTest(PostgresSaver.fromConnString(postgresUrl, { schema }));
  },
};

function closeAfterTest(saver) {
  onTestFinished(() => saver.end());
  return saver;
}

/** Defines a suite for each of the three checkpointers. `defineTests` receives a thread fixture. */
export function describeEachCheckpointer(title, defineTests, graphFixture = strictFixture) {
  for (const [name, createStorage] of Object.entries(STORAGE_FACTORIES)) {
    const isPostgres = name === "PostgresSaver";
    describe.skipIf(isPostgres && isPostgresMissing)(`${title} on ${name}`, async () => {
      if (isPostgres && !isPostgresMissing) postgresUrl ??= await createPostgresDatabase();
      const fixture = createThreadFixture(graphFixture, () => createStorage()());
      defineTests({ ...fixture, createStorage });
    });
  }
}
