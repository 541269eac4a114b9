import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { SqliteSaver } from "edgewise/sqlite";
import { describe, expect, test, vi } from "vitest";
import { createTempDirectory } from "../../../support/temp-directory.ts";
import { createSqliteFixture } from "../../database-fixtures.ts";
import { compileLogGraph, readLog, runGrowingList, THREAD_CONFIG } from "../../log-graph.ts";

describe("SQLite", () => {
  test("the file grows linearly, even if each step returns the whole list", async () => {
    const getFileSizeAfter = async (stepCount) => {
      const { address, createSaver } = await createSqliteFixture();
      const checkpointer = createSaver();
      await runGrowingList(checkpointer, stepCount);
      await checkpointer.end();
      return statSync(address.source).size;
    };
    expect(await getFileSizeAfter(3000)).toBeLessThan(11 * (await getFileSizeAfter(300)));
  });

  test("a call syncs once, before it returns", async () => {
    const saver = (await createSqliteFixture()).createSaver();
    const failure = new Error("The disk failed.");
    const sync = vi.spyOn(saver.database, "sync").mockRejectedValueOnce(failure);
    await expect(runGrowingList(saver, 20)).rejects.toBe(failure);
    expect(sync).toHaveBeenCalledTimes(1);
  });

  test("a renewal that is due during the final sync does not report the lease as lost", async () => {
    const saver = (await createSqliteFixture()).createSaver({ leaseDuration: 4 });
    const onLeaseLost = vi.fn();
    const writer = await saver.thread("t").open({ wait: 0, onLeaseLost });
    // Timers fire in order, so every renewal that was pending has run by then.
    vi.spyOn(saver.database, "sync").mockImplementation(() => setTimeout(20));
    await writer.close();
    expect(onLeaseLost).not.toHaveBeenCalled();
  });

  test("a full disk stops the run, and the thread resumes from its last step", async () => {
    const { createSaver } = await createSqliteFixture();
    const limitedSaver = createSaver({ leaseDuration: 50 });
    await limitedSaver.setup();
    await limitedSaver.database.query("pragma max_page_count = 20");
    const node = () => ({ value: "x".repeat(200_000) });
    await expect(
      compileLogGraph(limitedSaver, node).invoke({ log: [1] }, THREAD_CONFIG),
    ).rejects.toMatchObject({
      code: "DATABASE_FAILED",
      message: expect.stringContaining("full"),
    });
    expect(await compileLogGraph(createSaver(), node).invoke(null, THREAD_CONFIG)).toEqual({
      log: [1],
      ...node(),
    });
  });

  test("a file that is not a database is named in the error, and left unchanged", async () => {
    const path = join(createTempDirectory(), "notes.txt");
    writeFileSync(path, "Some notes. ".repeat(100));
    await using saver = SqliteSaver.fromConnString(path);
    await expect(saver.setup()).rejects.toThrow(/notes\.txt.*not a database/);
    expect(readFileSync(path, "utf8")).toBe("Some notes. ".repeat(100));
  });

  test("opens a file in a missing directory, and :memory:", async () => {
    for (const path of [join(createTempDirectory(), "a b/é/threads.db"), ":memory:"]) {
      await using saver = SqliteSaver.fromConnString(path);
      await compileLogGraph(saver).invoke({ log: [1] }, THREAD_CONFIG);
      expect(await readLog(saver)).toEqual([1]);
    }
  });

  test("end() moves the write-ahead log into the file, and deletes it", async () => {
    const { address, createSaver } = await createSqliteFixture();
    const checkpointer = createSaver();
    await compileLogGraph(checkpointer).invoke({ log: [1] }, THREAD_CONFIG);
    const listFiles = () => readdirSync(dirname(address.source)).sort();
    expect(listFiles()).toEqual(["threads.db", "threads.db-shm", "threads.db-wal"]);
    await checkpointer.end();
    expect(listFiles()).toEqual(["threads.db"]);
    expect(await readLog(createSaver())).toEqual([1]);
  });

  test("a call through a symbolic link syncs the target's write-ahead log", async () => {
    const { address, createSaver } = await createSqliteFixture();
    await createSaver().setup();
    const linkPath = join(createTempDirectory(), "link.db");
    symlinkSync(address.source, linkPath);
    await using checkpointer = SqliteSaver.fromConnString(linkPath);
    await compileLogGraph(checkpointer).invoke({ log: [1] }, THREAD_CONFIG);
    expect(await readLog(createSaver())).toEqual([1]);
  });

  test("a statement may repeat, reorder and ignore parameters", async () => {
    const { database } = (await createSqliteFixture()).createSaver();
    const rows = await database.query("select $3 as a, $1 as b, $3 as c", [null, 2, "x", 4]);
    expect(rows).toEqual([{ a: "x", b: null, c: "x" }]);
  });

  test.for([
    ["busy_timeout", 10_000],
    ["journal_mode", "wal"],
    ["synchronous", 1],
    ["page_size", 8192],
  ])("the pragma %s is %j", async ([name, expected]) => {
    const { database } = (await createSqliteFixture()).createSaver();
    const [row] = await database.query(`select * from pragma_${name}`);
    expect(Object.values(row)).toEqual([expected]);
  });

  test.for([undefined, "", "postgres://localhost/db"])("the path %j is rejected", (path) => {
    expect(() => SqliteSaver.fromConnString(path)).toThrow(/must be a file path/);
  });
});
