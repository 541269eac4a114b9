import * as langgraph from "@langchain/langgraph";
import { PostgresStore as LangGraphStore } from "@langchain/langgraph-checkpoint-postgres/store";
import { importThreads } from "edgewise/import";
import { PostgresSaver, PostgresStore } from "edgewise/postgres";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createThreadConfig, DATABASES } from "../../../compat/threads/savers.ts";
import { isPostgresMissing } from "../../../support/postgres.ts";
import { createPostgresDatabase } from "../../../support/test-database.ts";
import { describeEachDatabase } from "../../database-fixtures.ts";
import { compileLogGraph, readLog, THREAD_CONFIG } from "../../log-graph.ts";

const NOT_IMPORTED = {
  code: "NOT_IMPORTED",
  message: expect.stringContaining("npx edgewise import "),
};

function saveWithLangGraph(checkpointer, threadId) {
  return new langgraph.StateGraph(langgraph.Annotation.Root({ log: langgraph.Annotation() }))
    .addNode("a", () => ({}))
    .addEdge(langgraph.START, "a")
    .compile({ checkpointer })
    .invoke({ log: ["old"] }, createThreadConfig(threadId));
}

describe.for(DATABASES)("a saver beside LangGraph's tables in %s", ([, openSavers, isSkipped]) => {
  async function setUp(threadId = "t") {
    const { langGraphSaver, edgewiseSaver: saver, ...source } = await openSavers();
    await saveWithLangGraph(langGraphSaver, threadId);
    const runImport = () => importThreads({ ...source, to: saver });
    return { saver, graph: compileLogGraph(saver), runImport };
  }

  test.skipIf(isSkipped).for(["t", "100% 'quoted'"])(
    "rejects every use of thread %j until it is imported",
    async (threadId) => {
      const { saver, graph, runImport } = await setUp(threadId);
      const config = createThreadConfig(threadId);
      await graph.invoke({ log: [] }, createThreadConfig("new\0"));
      for (const useThread of [
        () => graph.invoke({ log: ["new"] }, config),
        () => graph.getState(config),
        () => graph.getState({ configurable: { thread_id: threadId, checkpoint_id: "1" } }),
        () => graph.updateState(config, { log: ["new"] }),
        () => Array.fromAsync(graph.getStateHistory(config)),
        () => saver.getThread(threadId),
        () => saver.deleteThread(threadId),
        () => saver.copyThread(threadId, "copy"),
        () => saver.copyThread("new\0", threadId),
      ]) {
        await expect(useThread(), String(useThread)).rejects.toMatchObject(NOT_IMPORTED);
      }

      expect(await runImport()).toMatchObject({ imported: 1, problems: [] });
      expect((await graph.invoke({ log: ["new"] }, config)).log).toEqual(["old", "new"]);
      await saver.deleteThread(threadId);
      expect(await saver.getThread(threadId)).toBeUndefined();
      expect((await graph.invoke({ log: ["reused"] }, config)).log).toEqual(["reused"]);
    },
  );

  test.skipIf(isSkipped)("keeps working after those tables are dropped", async () => {
    const { saver, graph } = await setUp();
    await expect(readLog(saver)).rejects.toMatchObject(NOT_IMPORTED);
    await saver.database.alter(["drop table checkpoints"]);
    expect((await graph.invoke({ log: ["new"] }, THREAD_CONFIG)).log).toEqual(["new"]);
  });
});

describeEachDatabase((createFixture) => {
  test("an application's tables with the same names cause no extra query", async () => {
    const { createSaver, createStore } = await createFixture();
    const [saver, store] = [createSaver(), createStore()];
    await saver.database.alter([
      "create table checkpoints (thread_id text)",
      "insert into checkpoints values ('t')",
      "create table store (name text)",
    ]);
    await saver.setup();
    await store.setup();
    const spies = [saver, store].map(({ database }) => vi.spyOn(database, "query"));
    await compileLogGraph(saver).invoke({ log: [] }, THREAD_CONFIG);
    await store.delete(["a"], "k");
    expect(spies.map(({ mock }) => mock.calls.length)).toEqual([1, 1]);
  });
});

describe.skipIf(isPostgresMissing)("a store beside LangGraph's table", () => {
  async function setUp(options?) {
    const from = await createPostgresDatabase();
    const source = LangGraphStore.fromConnString(from);
    const store = PostgresStore.fromConnString(from, options);
    const to = PostgresSaver.fromConnString(from, options);
    onTestFinished(() => Promise.all([source.stop(), store.end(), to.end()]));
    await source.setup();
    await source.put(["users", "ann"], "diet", { text: "vegan" });
    return { store, runImport: () => importThreads({ from, to, store }) };
  }

  test("rejects every use of a namespace until it is imported", async () => {
    const { store, runImport } = await setUp();
    const namespace = ["users", "ann"];
    const putInBatch = [["users", "bob"], namespace].map((labels) => ({
      namespace: labels,
      key: "k",
      value: {},
    }));
    for (const useNamespace of [
      () => store.get(namespace, "diet"),
      () => store.delete(namespace, "diet"),
      () => store.batch(putInBatch),
      () => store.search(namespace),
      () => store.search(["users"]),
      () => store.search([]),
      () => store.listNamespaces({ prefix: ["users", "*"] }),
    ]) {
      await expect(useNamespace(), String(useNamespace)).rejects.toMatchObject(NOT_IMPORTED);
    }
    expect(await store.search(["users", "bob"])).toEqual([]);
    expect(await store.search(["user"])).toEqual([]);

    expect(await runImport()).toMatchObject({ threads: 0, items: 1, problems: [] });
    expect(await store.search(["users"])).toMatchObject([{ value: { text: "vegan" } }]);
    await store.delete(namespace, "diet");
    expect(await store.get(namespace, "diet")).toBeNull();
    expect(await store.listNamespaces()).toEqual([]);
  });

  test("in another schema, gives a command that imports into that schema", async () => {
    const { store } = await setUp({ schema: "my edgewise_agents" });
    await expect(store.search([])).rejects.toThrow(
      String.raw`PGOPTIONS='-c search_path="my\ edgewise_agents"' npx edgewise import "$DATABASE_URL" --db "$DATABASE_URL" --schema public`,
    );
  });
});
