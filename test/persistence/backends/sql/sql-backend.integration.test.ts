import { expect, test, vi } from "vitest";
import { migrate } from "../../../../src/persistence/backends/sql/migrate.ts";
import { describeEachDatabase } from "../../database-fixtures.ts";
import { compileLogGraph, ROOT_LOG, readLog, THREAD_CONFIG } from "../../log-graph.ts";

describeEachDatabase((createFixture) => {
  test("each migration runs once when several connections migrate concurrently", async () => {
    const { createSaver } = await createFixture();
    const migrations = [
      ["create table edgewise_t (n integer)"],
      ["insert into edgewise_t values (1)"],
    ];
    const databases = [1, 2, 3, 4].map(() => createSaver().database);
    await Promise.all(databases.map((database) => migrate(database, "server", migrations)));
    expect(await databases[0].query("select n from edgewise_t")).toEqual([{ n: 1 }]);
  });

  test("a failed migration is rolled back, and can be retried", async () => {
    const { database } = (await createFixture()).createSaver();
    const createTable = "create table edgewise_t (n integer)";
    await expect(migrate(database, "server", [[createTable, "nonsense"]])).rejects.toThrow(
      /nonsense/,
    );
    await migrate(database, "server", [[createTable]]);
    expect(await database.query("select n from edgewise_t")).toEqual([]);
  });

  test("a newer format is rejected", async () => {
    const { createSaver, createStore } = await createFixture();
    const saver = createSaver();
    await saver.setup();
    await saver.database.query(
      "insert into edgewise_migrations values ('threads', 99), ('store', 99)",
    );
    await expect(readLog(createSaver())).rejects.toMatchObject({ code: "NEWER_FORMAT" });
    await expect(createStore().get(["a"], "k")).rejects.toMatchObject({ code: "NEWER_FORMAT" });
  });

  test("every write of a lease that was taken over is rejected", async () => {
    const { createSaver } = await createFixture();
    const staleLease = await createSaver({ leaseDuration: 1 }).backend.acquire("t");
    await compileLogGraph(createSaver()).invoke({ log: ["successor"] }, THREAD_CONFIG);
    const backend = createSaver().backend;
    const rows = await backend.rows(ROOT_LOG, 99, 99);
    await backend.acquire("t");
    const writeResults = [
      staleLease.renew(),
      staleLease.append(rows),
      staleLease.append([rows[0]]),
      staleLease.prune([""], []),
    ];
    writeResults.push(
      staleLease.discardAfter(0),
      staleLease.release(rows, "failed"),
      staleLease.destroy(),
    );
    expect(await Promise.all(writeResults)).toEqual(writeResults.map(() => false));
    expect(await backend.rows(ROOT_LOG, 99, 99)).toEqual(rows);
  });

  test("the lease is renewed while a node runs", async () => {
    const saver = (await createFixture()).createSaver({ leaseDuration: 40 });
    const getLeaseExpiry = async () =>
      (await saver.database.query("select held_until from edgewise_threads"))[0].held_until;
    await compileLogGraph(saver, async () => {
      const initialExpiry = await getLeaseExpiry();
      await vi.waitFor(
        async () => expect(await getLeaseExpiry()).toBeGreaterThan(initialExpiry + 80),
        20_000,
      );
    }).invoke({ log: [] }, THREAD_CONFIG);
  });

  test("corruption that leaves valid JSON raises an error that names the thread or item", async () => {
    const { createSaver, createStore } = await createFixture();
    const [saver, store] = [createSaver(), createStore()];
    await compileLogGraph(saver).invoke({ log: ["pay 10"] }, THREAD_CONFIG);
    await store.put(["a"], "k", { text: "pay 10" });
    await saver.database.query(
      "update edgewise_log set changes = replace(changes, 'y 10', 'y 90')",
    );
    await saver.database.query("update edgewise_items set value = replace(value, 'y 10', 'y 90')");
    const corruptionError = (name) => ({
      code: "DAMAGED_DATA",
      message: expect.stringContaining(name),
    });
    await expect(readLog(createSaver())).rejects.toMatchObject(corruptionError('Thread "t"'));
    await expect(store.get(["a"], "k")).rejects.toMatchObject(corruptionError('Item "k"'));
    await saver.deleteThread("t");
    expect(await readLog(createSaver())).toBeUndefined();
  });

  test("a missing row raises an error instead of loading an older state", async () => {
    const { createSaver } = await createFixture();
    const saver = createSaver();
    await compileLogGraph(saver).invoke(
      { log: ["x"], value: "padding ".repeat(999) },
      THREAD_CONFIG,
    );
    await compileLogGraph(saver).invoke({ log: ["y"] }, THREAD_CONFIG);
    await saver.database.query("delete from edgewise_log where position = 4");
    await expect(readLog(createSaver())).rejects.toMatchObject({ code: "DAMAGED_DATA" });
  });

  test("await using closes a saver and a store, also when its block throws", async () => {
    const { createSaver, createStore } = await createFixture();
    const [checkpointer, store] = [createSaver(), createStore()];
    const failure = new Error("The block failed.");
    const useBoth = async () => {
      await using scopedSaver = checkpointer;
      await using scopedStore = store;
      await compileLogGraph(scopedSaver).invoke({ log: [1] }, THREAD_CONFIG);
      await scopedStore.put(["a"], "k", { count: 1 });
      throw failure;
    };
    await expect(useBoth()).rejects.toBe(failure);
    await expect(readLog(checkpointer)).rejects.toMatchObject({ code: "DATABASE_CLOSED" });
    await expect(store.get(["a"], "k")).rejects.toMatchObject({ code: "DATABASE_CLOSED" });
    expect(await readLog(createSaver())).toEqual([1]);
    expect((await createStore().get(["a"], "k")).value).toEqual({ count: 1 });
  });

  test("a saver throws DATABASE_CLOSED after end()", async () => {
    const saver = (await createFixture()).createSaver();
    await saver.setup();
    await saver.end();
    await expect(readLog(saver)).rejects.toMatchObject({ code: "DATABASE_CLOSED" });
  });
});
