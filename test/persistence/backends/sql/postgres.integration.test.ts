import { PostgresSaver as LangGraphPostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { PostgresSaver } from "edgewise/postgres";
import pg from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { isInitdbMissing, isPostgresMissing, startCluster } from "../../../support/postgres.ts";
import { createPostgresDatabase } from "../../../support/test-database.ts";
import { createPostgresFixture } from "../../database-fixtures.ts";
import { compileLogGraph, runGrowingList, THREAD_CONFIG } from "../../log-graph.ts";

describe.skipIf(isPostgresMissing)("Postgres", () => {
  test("a step is one query on a supplied pool, which end() leaves open", async () => {
    const pool = new pg.Pool({ connectionString: await createPostgresDatabase() });
    onTestFinished(() => pool.end());
    const saver = new PostgresSaver(pool);
    await saver.setup();
    const query = vi.spyOn(pool, "query");
    await runGrowingList(saver, 50);
    // The other three acquire the lease, save the input and release the lease.
    expect(query.mock.calls.length).toBeLessThanOrEqual(53);
    await saver.end();
    expect((await pool.query("select 1")).rowCount).toBe(1);
  });

  test("the tables coexist with LangGraph's, and leave its threads unchanged", async () => {
    const url = await createPostgresDatabase();
    const langGraphSaver = LangGraphPostgresSaver.fromConnString(url);
    onTestFinished(() => langGraphSaver.end());
    await langGraphSaver.setup();
    const checkpoint = {
      v: 4,
      id: "1",
      ts: "",
      channel_values: {},
      channel_versions: {},
      versions_seen: {},
    };
    await langGraphSaver.put(
      THREAD_CONFIG,
      checkpoint,
      { source: "input", step: -1, parents: {} },
      {},
    );
    const expectedTuple = await langGraphSaver.getTuple(THREAD_CONFIG);
    await using saver = PostgresSaver.fromConnString(url, { prepare: false });
    const config = { configurable: { thread_id: "other" } };
    expect((await compileLogGraph(saver).invoke({ log: [1] }, config)).log).toEqual([1]);
    await saver.deleteThread("other");
    await expect(saver.deleteThread("t")).rejects.toMatchObject({ code: "NOT_IMPORTED" });
    expect(await langGraphSaver.getTuple(THREAD_CONFIG)).toEqual(expectedTuple);
  });

  test("a run stops if the database loses its last commit, and the thread stays consistent", async () => {
    const { createSaver } = await createPostgresFixture();
    const saver = createSaver({ leaseDuration: 100 });
    const simulateFailover = async () =>
      void (await saver.database.query("delete from edgewise_log where position > 2"));
    await compileLogGraph(saver).invoke({ log: ["kept"] }, THREAD_CONFIG);
    await expect(
      compileLogGraph(saver, simulateFailover).invoke({ log: ["lost"] }, THREAD_CONFIG),
    ).rejects.toMatchObject({
      code: "THREAD_LOST",
    });
    expect((await compileLogGraph(saver).invoke({ log: ["next"] }, THREAD_CONFIG)).log).toEqual([
      "kept",
      "next",
    ]);
  });

  test("an error does not contain the password", async () => {
    const url = Object.assign(new URL(await createPostgresDatabase()), { pathname: "/absent" });
    url.password ||= "hunter2";
    await using saver = PostgresSaver.fromConnString(url.href);
    const error = await saver.setup().catch((error) => error);
    expect(error.message).toMatch(/"absent" does not exist/);
    expect(error.message).not.toContain(url.password);
  });
});

test.skipIf(isInitdbMissing)(
  "after a Postgres crash, a run resumes from its last step",
  async () => {
    const cluster = await startCluster();
    onTestFinished(() => cluster.close());
    await using saver = PostgresSaver.fromConnString(await cluster.createDatabase(), {
      leaseDuration: 500,
    });
    const invocation = compileLogGraph(saver, () => cluster.stop()).invoke(
      { log: ["kept"] },
      THREAD_CONFIG,
    );
    await expect(invocation).rejects.toMatchObject({ code: "DATABASE_FAILED" });
    await cluster.start();
    expect(
      (await compileLogGraph(saver, () => ({ log: ["on"] })).invoke(null, THREAD_CONFIG)).log,
    ).toEqual(["kept", "on"]);
  },
  60_000,
);
