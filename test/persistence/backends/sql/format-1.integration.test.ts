// format-1.json contains rows of format 1, and format-1.db.gz a whole SQLite file written through
// libsql. Never regenerate them: a new format gets new files.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { Checkpointer, Command, registerClass } from "edgewise";
import { SqliteStore } from "edgewise/sqlite";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  addChecksum,
  verifyChecksum,
} from "../../../../src/persistence/backends/sql/column-text.ts";
import { createSqliteFixture, describeEachDatabase } from "../../database-fixtures.ts";
import { ROOT_LOG, THREAD_CONFIG } from "../../log-graph.ts";
import { SEEDED_RUNS } from "../../value-arbitraries.ts";
import { restoreFormat1 } from "./format-1-database.ts";
import {
  compileAllRecordsGraph,
  compileValueRefGraph,
  createFixedMessages,
  createFixedValues,
  NOTES,
  PARTS_AFTER,
} from "./format-1-graphs.ts";

const TABLES = JSON.parse(readFileSync(new URL("format-1.json", import.meta.url), "utf8"));

async function restoreTables(createFixture) {
  const { createSaver, createStore } = await createFixture();
  const [checkpointer, store] = [createSaver(), createStore()];
  await restoreFormat1(checkpointer.database, TABLES);
  return { checkpointer, store };
}

describeEachDatabase((createFixture) => {
  test("reads an item of format 1, and resumes a thread", async () => {
    const { checkpointer, store } = await restoreTables(createFixture);
    assert.deepEqual((await store.get(["users", "ann"], "k")).value, createFixedValues());
    const graph = compileAllRecordsGraph(checkpointer, () =>
      assert.fail("A finished task ran again."),
    );
    const { status, interrupts, metadata } = await graph.getState(THREAD_CONFIG);
    expect([status, interrupts[0].value, metadata.user]).toEqual([
      "interrupted",
      { amount: 5n },
      "ann",
    ]);
    assert.deepEqual(await graph.invoke(new Command({ resume: "yes" }), THREAD_CONFIG), {
      log: ["fill", "paid", "yes", "sent", "join", "last"],
      values: createFixedValues(),
      parts: PARTS_AFTER,
    });
  });

  test("reads LangChain messages and documents of format 1", async () => {
    const { store } = await restoreTables(createFixture);
    expect((await store.get(["users", "ann"], "messages")).value).toEqual(createFixedMessages());
  });

  test("resumes a subgraph of format 1 whose input is stored as value references", async () => {
    const graph = compileValueRefGraph((await restoreTables(createFixture)).checkpointer);
    const config = { configurable: { thread_id: "seeded" } };
    const notes = ["first", ...NOTES.slice(1)];
    expect((await graph.getState(config)).interrupts[0].value).toEqual({ notes });
    const { topic } = await graph.invoke(new Command({ resume: "yes" }), config);
    expect(topic).toEqual(["yes", notes]);
  });
});

test("opens a SQLite file of format 1 with all its threads and items", async () => {
  const { address, createSaver } = await createSqliteFixture();
  writeFileSync(
    address.source,
    gunzipSync(readFileSync(new URL("format-1.db.gz", import.meta.url))),
  );
  const checkpointer = createSaver();
  const embeddings = { embedQuery: async () => [3, 1, 2] };
  await using store = SqliteStore.fromConnString(address.source, {
    index: { dims: 3, embeddings },
  });
  const escapedId = "a\0%\ud800";
  expect(await checkpointer.database.query("pragma integrity_check")).toEqual([
    { integrity_check: "ok" },
  ]);

  const threadIds = (await checkpointer.listThreads()).map(({ threadId }) => threadId);
  expect(threadIds.sort()).toEqual([escapedId, "seeded", "t"]);
  const resume = new Command({ resume: "yes" });
  const graph = compileAllRecordsGraph(checkpointer, () =>
    assert.fail("A finished task ran again."),
  );
  assert.deepEqual(await graph.invoke(resume, THREAD_CONFIG), {
    log: ["fill", "paid", "yes", "sent", "join", "last"],
    values: createFixedValues(),
    parts: PARTS_AFTER,
  });
  for (const thread_id of ["seeded", escapedId]) {
    const { topic } = await compileValueRefGraph(checkpointer).invoke(resume, {
      configurable: { thread_id },
    });
    expect(topic).toEqual(["yes", ["first", ...NOTES.slice(1)]]);
  }

  assert.deepEqual((await store.get(["users", "ann"], "k")).value, createFixedValues());
  expect((await store.get(["users", "ann"], "messages")).value).toEqual(createFixedMessages());
  expect(await store.search(["notes"], { query: "abc" })).toMatchObject([
    { key: escapedId, value: { text: "abc" }, score: expect.closeTo(1) },
  ]);
});

/** Returns a thread's rows by namespace. */
async function readLogs({ backend }, threadId) {
  const logs = new Map();
  for (const namespace of (await backend.namespaces(threadId)).sort()) {
    logs.set(namespace, await backend.rows({ threadId, namespace }, 99, 99));
  }
  return logs;
}

/** Applies `corrupt` to one stored column value, reads all histories, and returns any error. */
async function readWithCorruption(checkpointer, cellIndex, corrupt, threadId = "t") {
  const logs = await readLogs(checkpointer, threadId);
  const cells = [...logs.values()]
    .flat()
    .flatMap((row) => ["changes", "detail"].filter((name) => row[name]).map((name) => [row, name]));
  const [row, column] = cells[cellIndex % cells.length];
  const original = row[column];
  row[column] = corrupt(original);
  fc.pre(row[column] !== original);
  const corruptSaver = new Checkpointer({
    format: checkpointer.backend.format,
    rows: ({ namespace }, maxPosition) =>
      logs.get(namespace)?.filter(({ position }) => position <= maxPosition) ?? [],
    describe: () => undefined,
  });
  const graph =
    threadId === "t"
      ? compileAllRecordsGraph(corruptSaver, () => {})
      : compileValueRefGraph(corruptSaver);
  try {
    for (const checkpoint_ns of logs.keys()) {
      // The backend ignores the thread id, so errors always name "t".
      for await (const _ of graph.getStateHistory({
        configurable: { thread_id: "t", checkpoint_ns },
      }));
    }
  } catch (error) {
    return error;
  }
}

const threadIdArbitrary = fc.constantFrom("t", "seeded");
const THREAD_STORAGE_ERROR = {
  name: "StorageError",
  message: expect.stringContaining('Thread "t"'),
};

test("any corruption of stored text raises an error that names the thread", async () => {
  const { checkpointer } = await restoreTables(createSqliteFixture);
  const textEdit = fc.tuple(
    fc.nat(),
    fc.nat(9999),
    fc.oneof(fc.nat(3), fc.constant(9999)),
    fc.string({ maxLength: 3 }),
  );
  await fc.assert(
    fc.asyncProperty(
      textEdit,
      threadIdArbitrary,
      async ([cellIndex, offset, deleteCount, insertedText], threadId) => {
        const splice = (text) =>
          text.slice(0, offset % text.length) +
          insertedText +
          text.slice((offset % text.length) + deleteCount);
        expect(await readWithCorruption(checkpointer, cellIndex, splice, threadId)).toMatchObject(
          THREAD_STORAGE_ERROR,
        );
      },
    ),
    SEEDED_RUNS,
  );
});

test("malformed JSON with a valid checksum loads or raises a StorageError, and pollutes no prototype", async () => {
  const { checkpointer } = await restoreTables(createSqliteFixture);
  const malformedValues = fc.constantFrom(
    "__proto__",
    [["__proto__", [3, [["polluted", [0, 1]]]]]],
    { $: 9e9 },
    { $: ["Map", 1] },
    { $: [0, [["__proto__"], [3, [["polluted", [0, 1]]]]]] },
    { $: [0, [["notes"], [6, [[0, 2 ** 40, []]]]]] },
    -1,
    2 ** 40,
  );
  let errorCount = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.nat(),
      fc.nat(9999),
      fc.oneof(malformedValues, fc.jsonValue({ maxDepth: 2 })),
      threadIdArbitrary,
      async (cellIndex, offset, replacement, threadId) => {
        const corrupt = (text) =>
          addChecksum(replaceJsonNode(verifyChecksum(text), offset, replacement));
        const error = await readWithCorruption(checkpointer, cellIndex, corrupt, threadId);
        if (error === undefined) return;
        expect(error).toMatchObject(THREAD_STORAGE_ERROR);
        errorCount++;
      },
    ),
    { ...SEEDED_RUNS, numRuns: 1500 },
  );
  expect(errorCount).toBeGreaterThan(500);
  expect({}.polluted).toBeUndefined();
}, 120_000);

/** Replaces one value in `json`, selected by `offset` in traversal order. */
function replaceJsonNode(json, offset, replacement) {
  let nodeCount = 0;
  JSON.parse(json, () => nodeCount++);
  let countdown = offset % nodeCount;
  return JSON.stringify(JSON.parse(json, (_, node) => (countdown-- === 0 ? replacement : node)));
}

test("a class is instantiated only after it is registered", async () => {
  const { checkpointer } = await restoreTables(createSqliteFixture);
  const renameUrlClass = (name) => (text) =>
    addChecksum(verifyChecksum(text).replace('["URL",', `["${name}",`));
  const { backend } = checkpointer;
  const rows = await backend.rows(ROOT_LOG, 99, 99);
  const cellIndex = rows
    .flatMap(({ changes, detail }) => [changes ?? [], detail].flat())
    .findIndex((text) => text.includes('["URL",'));
  for (const name of ["Function", "constructor", "Link"]) {
    expect(await readWithCorruption(checkpointer, cellIndex, renameUrlClass(name))).toMatchObject({
      code: "UNREGISTERED_CLASS",
    });
  }
  class Link {}
  registerClass(Link, { toData: () => "", fromData: () => new Link() });
  expect(await readWithCorruption(checkpointer, cellIndex, renameUrlClass("Link"))).toBeUndefined();
});
