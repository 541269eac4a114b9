import { join } from "node:path";
import { MemorySaver as LangGraphMemorySaver } from "@langchain/langgraph";
import { PostgresSaver as LangGraphPostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { SqliteSaver as LangGraphSqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { importThreads } from "edgewise/import";
import "edgewise/langchain";
import { PostgresSaver } from "edgewise/postgres";
import { SqliteSaver } from "edgewise/sqlite";
import { expect, onTestFinished } from "vitest";
import { isPostgresMissing } from "../../support/postgres.ts";
import { createTempDirectory } from "../../support/temp-directory.ts";
import { createPostgresDatabase } from "../../support/test-database.ts";

export const createTempPath = (name = "threads.db") => join(createTempDirectory(), name);

export const createThreadConfig = (thread_id) => ({
  configurable: { thread_id },
  durability: "sync",
});

/** Opens a saver of each library on the SQLite file `from`. */
export function openSqliteSavers(from = createTempPath()) {
  const langGraphSaver = LangGraphSqliteSaver.fromConnString(from);
  const edgewiseSaver = SqliteSaver.fromConnString(from);
  onTestFinished(async () => {
    await edgewiseSaver.end();
    langGraphSaver.db.close();
  });
  return { from, langGraphSaver, edgewiseSaver };
}

let sharedDatabaseUrl: string | undefined;
let schemaCount = 0;

/** Opens a saver of each library on a new Postgres schema, whose name needs escaping. */
export async function openPostgresSavers() {
  sharedDatabaseUrl ??= await createPostgresDatabase();
  const [from, schema] = [sharedDatabaseUrl, `Lang Graph ${schemaCount++}`];
  const langGraphSaver = LangGraphPostgresSaver.fromConnString(from, { schema });
  const edgewiseSaver = PostgresSaver.fromConnString(from, { schema });
  onTestFinished(() => Promise.all([langGraphSaver.end(), edgewiseSaver.end()]));
  await langGraphSaver.setup();
  return { from, schema, langGraphSaver, edgewiseSaver };
}

/** Rows of `[name, openSavers, isSkipped]` for `describe.for`. */
export const DATABASES = [
  ["SQLite", openSqliteSavers, false],
  ["Postgres", openPostgresSavers, isPostgresMissing],
];

export const LANGGRAPH_SAVERS = [
  ["memory", () => ({ langGraphSaver: new LangGraphMemorySaver() }), false],
  ...DATABASES,
];

async function setUpImport(openSavers) {
  const { langGraphSaver, edgewiseSaver, ...source } = await openSavers();
  const migrate = async (options) => {
    const { problems } = await importThreads({ ...source, to: edgewiseSaver, ...options });
    expect(problems).toEqual([]);
    return edgewiseSaver;
  };
  return { langGraphSaver, migrate };
}

async function setUpAdapter(openSavers) {
  const { langGraphSaver } = await openSavers();
  return { langGraphSaver, migrate: async () => langGraphSaver };
}

/**
 * Rows of `[name, setUp, isSkipped]`. `setUp` returns `langGraphSaver` and `migrate`, which returns
 * the checkpointer through which Edgewise reads that saver's threads.
 */
export const MIGRATIONS = [
  ...DATABASES.map(([name, openSavers, isSkipped]) => [
    `imported from ${name}`,
    () => setUpImport(openSavers),
    isSkipped,
  ]),
  ...LANGGRAPH_SAVERS.map(([name, openSavers, isSkipped]) => [
    `read through the adapter from ${name}`,
    () => setUpAdapter(openSavers),
    isSkipped,
  ]),
];
