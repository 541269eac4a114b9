import { readFileSync, writeFileSync } from "node:fs";
import * as langGraph from "@langchain/langgraph";
import { PostgresStore } from "@langchain/langgraph-checkpoint-postgres/store";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { Command, InMemoryStore, MemorySaver, task } from "edgewise";
import { importThreads } from "edgewise/import";
import * as edgewise from "edgewise/langchain";
import { describe, expect, test } from "vitest";
import { createGate } from "../../support/gate.ts";
import {
  captureError,
  createFixture,
  createThrowingNode,
  strictFixture,
  yieldEventLoop,
} from "../../support/graph-fixtures.ts";
import { langGraphFixture } from "../../support/langgraph-fixture.ts";
import { isPostgresMissing } from "../../support/postgres.ts";
import {
  createTempPath,
  createThreadConfig,
  DATABASES,
  openPostgresSavers,
  openSqliteSavers,
} from "./savers.ts";

const compileInterruptGraph = (fixture, checkpointer) =>
  fixture
    .buildGraph("START > a > ask > END", {
      ask: () => ({ log: [fixture.interrupt("one"), fixture.interrupt("two")] }),
    })
    .compile({ checkpointer });

const getReasonsById = ({ problems }) =>
  Object.fromEntries(problems.map(({ id, reason }) => [id, reason]));

describe.for(DATABASES)("an import from %s", ([, openSavers, isSkipped]) => {
  async function createPausedThreads(...ids) {
    const { langGraphSaver, edgewiseSaver, ...source } = await openSavers();
    const [langGraphGraph, edgewiseGraph] = [
      compileInterruptGraph(langGraphFixture, langGraphSaver),
      compileInterruptGraph(strictFixture, edgewiseSaver),
    ];
    for (const id of ids) await langGraphGraph.invoke({ log: [id] }, createThreadConfig(id));
    const runImport = (options) => importThreads({ ...source, to: edgewiseSaver, ...options });
    return { langGraphSaver, edgewiseSaver, langGraphGraph, edgewiseGraph, runImport };
  }
  const it = test.skipIf(isSkipped);

  it("reports each thread, preserves checkpoint ids and times, and does not modify the source", async () => {
    const { langGraphSaver, edgewiseSaver, langGraphGraph, edgewiseGraph, runImport } =
      await createPausedThreads("a", "b'; --", "ü");
    const listSourceTuples = () => Array.fromAsync(langGraphSaver.list({}));
    const originalTuples = await listSourceTuples();
    const progress = [];
    const report = await runImport({
      onProgress: ({ imported, threads }) => progress.push(`${imported}/${threads}`),
    });
    expect(report).toMatchObject({ imported: 3, checkpoints: 9, problems: [] });
    expect([progress.length, progress.at(-1)]).toEqual([3, "3/3"]);
    expect(await edgewiseSaver.listThreads({ status: "interrupted" })).toHaveLength(3);

    const listIdsAndTimes = async (graph) =>
      (await Array.fromAsync(graph.getStateHistory(createThreadConfig("ü")))).map((snapshot) => [
        snapshot.config.configurable.checkpoint_id,
        snapshot.parentConfig?.configurable.checkpoint_id,
        snapshot.createdAt,
        snapshot.tasks.map(({ id }) => id),
      ]);
    expect(await listIdsAndTimes(edgewiseGraph)).toEqual(await listIdsAndTimes(langGraphGraph));
    await edgewiseGraph.invoke(new Command({ resume: 1 }), createThreadConfig("a"));
    expect(await listSourceTuples()).toEqual(originalTuples);
  });

  it("reimports only the threads that changed under LangGraph alone", async () => {
    const { langGraphGraph, edgewiseGraph, runImport } = await createPausedThreads(
      "neither",
      "langgraph",
      "edgewise",
      "both",
    );
    await runImport();
    for (const id of ["langgraph", "both"])
      await langGraphGraph.invoke(new langGraph.Command({ resume: "L" }), createThreadConfig(id));
    for (const id of ["edgewise", "both"])
      await edgewiseGraph.invoke(new Command({ resume: "E" }), createThreadConfig(id));
    await langGraphGraph.invoke({ log: ["new"] }, createThreadConfig("new"));

    const report = await runImport();
    expect(report).toMatchObject({ imported: 2, unchanged: 2, failed: 1 });
    expect(getReasonsById(report)).toEqual({
      both: expect.stringContaining("under both libraries"),
    });
    const finishThread = async (id) =>
      (await edgewiseGraph.invoke(new Command({ resume: 2 }), createThreadConfig(id))).log;
    expect(await finishThread("langgraph")).toEqual(["langgraph", "a", "L", 2]);
    expect(await finishThread("edgewise")).toEqual(["edgewise", "a", "E", 2]);
    expect(await finishThread("both")).toEqual(["both", "a", "E", 2]);
  });

  it("preserves a target thread with the same id, and reports a missing thread", async () => {
    const { langGraphSaver, edgewiseGraph, runImport } = await createPausedThreads("other");
    await edgewiseGraph.invoke({ log: ["edgewise"] }, createThreadConfig("t"));
    await compileInterruptGraph(langGraphFixture, langGraphSaver).invoke(
      { log: [] },
      createThreadConfig("t"),
    );
    expect(getReasonsById(await runImport({ threads: ["t", "missing"] }))).toEqual({
      t: expect.stringContaining("was not imported"),
      missing: expect.stringContaining("has no checkpoint"),
    });
    expect((await edgewiseGraph.getState(createThreadConfig("t"))).values.log).toEqual([
      "edgewise",
      "a",
    ]);
  });

  it("imports a thread that Edgewise continued in LangGraph's saver", async () => {
    const { langGraphSaver, edgewiseGraph, runImport } = await createPausedThreads("t");
    const adapterGraph = compileInterruptGraph(strictFixture, langGraphSaver);
    for (const resume of [1, 2])
      await adapterGraph.invoke(new Command({ resume }), createThreadConfig("t"));
    await adapterGraph.invoke({ value: new Date(5) }, createThreadConfig("t"));
    await adapterGraph.invoke(new Command({ resume: 3 }), createThreadConfig("t"));
    expect((await runImport()).problems).toEqual([]);
    const listPastValues = (graph) =>
      Array.fromAsync(graph.getStateHistory(createThreadConfig("t")), ({ values }) => values);
    expect((await listPastValues(edgewiseGraph)).slice(0, -1)).toEqual(
      (await listPastValues(adapterGraph)).slice(0, -1),
    );
    expect(await edgewiseGraph.invoke(new Command({ resume: 4 }), createThreadConfig("t"))).toEqual(
      {
        log: ["t", "a", 1, 2, "a", 3, 4],
        value: new Date(5),
      },
    );
  });

  it("imports binary values, and several pages of checkpoints and of threads", async () => {
    const { langGraphSaver, edgewiseSaver, runImport } = await createPausedThreads();
    const compileCountdown = (fixture, checkpointer) =>
      fixture
        .buildGraph("START > a", {
          a: ({ value }) => ({ value: value - 1, other: new Uint8Array([value]) }),
        })
        .addConditionalEdges("a", ({ value }) => (value > 0 ? "a" : fixture.END), [
          "a",
          fixture.END,
        ])
        .compile({ checkpointer });
    await compileCountdown(langGraphFixture, langGraphSaver).invoke(
      { value: 70 },
      { ...createThreadConfig("long"), recursionLimit: 100 },
    );
    const { checkpoint, metadata } = await langGraphSaver.getTuple(createThreadConfig("long"));
    for (let index = 0; index < 260; index++)
      await langGraphSaver.put(
        createThreadConfig(`t${index}`),
        checkpoint,
        metadata,
        checkpoint.channel_versions,
      );

    const report = await runImport({ graphs: [compileCountdown(strictFixture)] });
    expect(report).toMatchObject({ imported: 261, checkpoints: 332, problems: [] });
    const history = await Array.fromAsync(
      compileCountdown(strictFixture, edgewiseSaver).getStateHistory(createThreadConfig("long")),
    );
    expect(history.map(({ values }) => values.value)).toEqual([...Array(71).keys(), undefined]);
    expect(history[0].values.other).toEqual(new Uint8Array([1]));
    const nativeGraph = compileCountdown(strictFixture, new MemorySaver());
    await nativeGraph.invoke({ value: 2 }, createThreadConfig("t"));
    const getLastRoutes = (snapshots) => snapshots.slice(0, 2).map(({ routes }) => routes);
    expect(getLastRoutes(history)).toEqual(
      getLastRoutes(await Array.fromAsync(nativeGraph.getStateHistory(createThreadConfig("t")))),
    );
  }, 120_000);

  it.each(["sync", "exit"])(
    "preserves the update of a resume Command, with durability %s",
    async (durability) => {
      const { langGraphGraph, edgewiseGraph, runImport } = await createPausedThreads("t");
      await langGraphGraph.invoke(
        new langGraph.Command({ resume: 1, update: { log: ["update"] } }),
        {
          ...createThreadConfig("t"),
          durability,
        },
      );
      await runImport({ graphs: [edgewiseGraph] });
      expect(
        (await edgewiseGraph.invoke(new Command({ resume: 2 }), createThreadConfig("t"))).log,
      ).toEqual(["t", "a", "update", 1, 2]);
    },
  );
});

describe("a thread that cannot be imported is reported, and is absent from the target", () => {
  async function importWithFailure(prepareThread) {
    const { from, langGraphSaver, edgewiseSaver } = openSqliteSavers();
    await compileInterruptGraph(langGraphFixture, langGraphSaver).invoke(
      { log: [] },
      createThreadConfig("valid"),
    );
    await prepareThread(langGraphSaver);
    const runImport = (options) => importThreads({ from, to: edgewiseSaver, ...options });
    const report = await runImport();
    expect(report).toMatchObject({ imported: 1, failed: 1 });
    await expect(edgewiseSaver.getThread("t")).rejects.toMatchObject({ code: "NOT_IMPORTED" });
    expect(await edgewiseSaver.listThreads()).toMatchObject([{ threadId: "valid" }]);
    return { reason: getReasonsById(report).t, runImport, edgewiseSaver };
  }
  const withCorruption = (assignment) => async (saver) => {
    await compileInterruptGraph(langGraphFixture, saver).invoke(
      { log: [] },
      createThreadConfig("t"),
    );
    saver.db.exec(`update checkpoints set ${assignment} where thread_id = 't'`);
  };
  const compileSingleNodeGraph = (fixture, action, checkpointer) =>
    fixture.compileSingleNode(action).builder.compile({ checkpointer });

  test("a delta key requires its graph, which is selected from several", async () => {
    const compileDeltaGraph = (fixture, checkpointer) => {
      const log = new fixture.DeltaChannel((current, writes) => [...writes.flat(), ...current]);
      return fixture
        .buildGraph("START > x > END", {}, fixture.Annotation.Root({ log }))
        .compile({ checkpointer });
    };
    const { reason, runImport, edgewiseSaver } = await importWithFailure((saver) =>
      compileDeltaGraph(langGraphFixture, saver).invoke({ log: ["in"] }, createThreadConfig("t")),
    );
    expect(reason).toMatch(/"log".*--graph/);
    const graph = compileDeltaGraph(createFixture(edgewise), edgewiseSaver);
    await runImport({ graphs: [compileInterruptGraph(strictFixture), graph] });
    expect((await graph.getState(createThreadConfig("t"))).values.log).toEqual(["x", "in"]);
  });

  test("a finished task() requires its name", async () => {
    let chargeCount = 0;
    const createChargeNode = (fixture, defineTask) => async () => ({
      log: [await defineTask("never seen", () => ++chargeCount)(), fixture.interrupt("?")],
    });
    const { reason, runImport, edgewiseSaver } = await importWithFailure((saver) =>
      compileSingleNodeGraph(
        langGraphFixture,
        createChargeNode(langGraph, langGraph.task),
        saver,
      ).invoke({}, createThreadConfig("t")),
    );
    expect(reason).toContain("--task");
    await runImport({ tasks: ["never seen"] });
    const { log } = await compileSingleNodeGraph(
      strictFixture,
      createChargeNode(strictFixture, task),
      edgewiseSaver,
    ).invoke(new Command({ resume: "yes" }), createThreadConfig("t"));
    expect([log, chargeCount]).toEqual([[1, "yes"], 1]);
  });

  test.each([
    ["a custom serializer", withCorruption("type = 'msgpack'"), '"msgpack"'],
    ["corrupt data", withCorruption("checkpoint = 'private {'"), "not JSON"],
    [
      "an old format version",
      withCorruption(`checkpoint = replace(cast(checkpoint as text), '"v":4', '"v":1')`),
      "format version 1",
    ],
    [
      "an unknown class",
      withCorruption(
        `checkpoint = replace(cast(checkpoint as text), '"log":[]', '"log":{"lc":1,"type":"constructor","id":["mine","Order"],"kwargs":{}}')`,
      ),
      '"Order"',
    ],
    [
      "a pause in a graph inside a task()",
      async (saver) => {
        edgewise.task("delegate", () => {});
        const delegate = langGraph.task("delegate", () =>
          compileInterruptGraph(langGraphFixture).invoke({}),
        );
        await compileSingleNodeGraph(langGraphFixture, () => delegate(), saver).invoke(
          {},
          createThreadConfig("t"),
        );
      },
      "inside a task()",
    ],
    [
      "a pause in a stateful subgraph inside a task()",
      async (saver) => {
        edgewise.task("recall", () => {});
        const inner = compileSingleNodeGraph(
          langGraphFixture,
          () => langGraph.interrupt("?"),
          true,
        );
        const recall = langGraph.task("recall", () => inner.invoke({}));
        await compileSingleNodeGraph(langGraphFixture, () => recall(), saver).invoke(
          {},
          createThreadConfig("t"),
        );
      },
      "inside a task()",
    ],
    [
      "a breakpoint of a graph inside a task()",
      async (saver) => {
        edgewise.task("proceed", () => {});
        const inner = langGraphFixture
          .buildGraph("START > x > y > END")
          .compile({ interruptBefore: ["y"] });
        const proceed = langGraph.task("proceed", () => inner.invoke({}));
        await compileSingleNodeGraph(langGraphFixture, () => proceed(), saver).invoke(
          {},
          createThreadConfig("t"),
        );
      },
      "inside a task()",
    ],
    [
      "a pause in a task() with an unknown name",
      async (saver) => {
        const confirm = langGraph.task("defined nowhere", () => langGraph.interrupt("?"));
        await compileSingleNodeGraph(langGraphFixture, () => confirm(), saver).invoke(
          {},
          createThreadConfig("t"),
        );
      },
      "--task",
    ],
    [
      "a pause in a graph inside a stateful subgraph",
      async (saver) => {
        const middle = compileSingleNodeGraph(
          langGraphFixture,
          compileInterruptGraph(langGraphFixture),
          true,
        );
        await compileSingleNodeGraph(langGraphFixture, middle, saver).invoke(
          {},
          createThreadConfig("t"),
        );
      },
      "checkpointer: true",
    ],
    [
      "an errorHandler that finished in the same step as a pause",
      async (saver) => {
        const handlerGate = createGate();
        const errorHandler = () => handlerGate.open() ?? { log: ["handled"] };
        const nodes = {
          a: [createThrowingNode(new Error("Failed.")), { errorHandler }],
          b: async () =>
            handlerGate.opened.then(() => yieldEventLoop(20)).then(() => langGraph.interrupt("?")),
        };
        await langGraphFixture
          .buildGraph("START > a, START > b", nodes)
          .compile({ checkpointer: saver })
          .invoke({}, createThreadConfig("t"));
      },
      "errorHandler",
    ],
    [
      "a goto that created no checkpoint",
      async (saver) => {
        await compileInterruptGraph(langGraphFixture, saver).invoke(
          { log: [] },
          createThreadConfig("t"),
        );
        await compileInterruptGraph(langGraphFixture, saver).invoke(
          new langGraph.Command({ resume: 1, goto: "a" }),
          createThreadConfig("t"),
        );
      },
      "`goto`",
    ],
  ])("%s", async (_name, prepareThread, expected) => {
    const { reason } = await importWithFailure(prepareThread);
    expect(reason).toContain(expected);
    expect(reason).not.toContain("private");
  });
});

test("past checkpoints of an older format version are skipped and reported", async () => {
  const { from, langGraphSaver, edgewiseSaver } = openSqliteSavers();
  await compileInterruptGraph(langGraphFixture, langGraphSaver).invoke(
    { log: [] },
    createThreadConfig("t"),
  );
  langGraphSaver.db.exec(`update checkpoints set checkpoint = replace(cast(checkpoint as text), '"v":4', '"v":1')
    where parent_checkpoint_id is null`);
  const report = await importThreads({ from, to: edgewiseSaver });
  expect(report).toMatchObject({
    imported: 1,
    checkpoints: 2,
    problems: [{ kind: "history", id: "t" }],
  });
  expect(
    (await compileInterruptGraph(strictFixture, edgewiseSaver).getState(createThreadConfig("t")))
      .status,
  ).toBe("interrupted");
});

test("a target failure aborts the import, and a second run completes it", async () => {
  const { from, langGraphSaver, edgewiseSaver } = openSqliteSavers();
  for (let index = 0; index < 20; index++)
    await compileInterruptGraph(langGraphFixture, langGraphSaver).invoke(
      { log: [] },
      createThreadConfig(`t${index}`),
    );
  const onProgress = ({ imported }) => imported >= 2 && edgewiseSaver.end();
  await expect(importThreads({ from, to: edgewiseSaver, onProgress })).rejects.toMatchObject({
    code: "DATABASE_CLOSED",
  });

  const { edgewiseSaver: reopenedSaver } = openSqliteSavers(from);
  const { imported, unchanged, problems } = await importThreads({ from, to: reopenedSaver });
  expect([imported > 0, imported + unchanged, problems]).toEqual([true, 20, []]);
  expect(await reopenedSaver.listThreads({ status: "interrupted" })).toHaveLength(20);
}, 60_000);

describe("the source", () => {
  test("a SQLite file is unmodified, even if its name contains URI syntax", async () => {
    const from = createTempPath("a #1?mode=rw %41.db");
    const saver = SqliteSaver.fromConnString(from);
    await compileInterruptGraph(langGraphFixture, saver).invoke(
      { log: [] },
      createThreadConfig("t"),
    );
    saver.db.close();
    const bytes = readFileSync(from);
    expect((await importThreads({ from, to: new MemorySaver() })).imported).toBe(1);
    expect(readFileSync(from).equals(bytes)).toBe(true);
  });

  test("a source that is not a LangGraph database is rejected with the reason", async () => {
    const [missingPath, textPath, emptyPath] = [
      createTempPath(),
      createTempPath(),
      createTempPath(),
    ];
    writeFileSync(textPath, "Not a database, but long enough to be taken for one.");
    writeFileSync(emptyPath, "");
    for (const [from, message] of [
      [missingPath, "There is no file"],
      [textPath, "not a database"],
      [emptyPath, "no such table"],
      ["redis://user:secret@127.0.0.1", "not a redis:// URL"],
    ]) {
      const error = await captureError(() => importThreads({ from, to: new MemorySaver() }));
      expect([error.code, error.message]).toEqual([
        "INVALID_IMPORT_SOURCE",
        expect.stringContaining(message),
      ]);
      expect(error.message).not.toContain("secret");
    }
  });

  test.skipIf(isPostgresMissing)(
    "the error for a wrong Postgres schema names the correct one",
    async () => {
      const { from, edgewiseSaver } = await openPostgresSavers();
      await expect(importThreads({ from, to: edgewiseSaver })).rejects.toThrow(
        /"public" has no tables.*"Lang Graph/,
      );
    },
  );

  test.skipIf(isPostgresMissing)(
    "the items of a PostgresStore are copied unless the target has their keys",
    async () => {
      const { from, schema, edgewiseSaver } = await openPostgresSavers();
      const sourceStore = PostgresStore.fromConnString(from, { schema });
      await sourceStore.setup();
      await sourceStore.put(["users", "ada"], "likes", { tea: true });
      await sourceStore.put(["users", "ada"], "taken", { by: "LangGraph" });
      await sourceStore.put(["cache"], "brief", { count: 1 }, undefined, { ttl: 60 });
      await sourceStore.stop();
      const store = new InMemoryStore();
      await store.put(["users", "ada"], "taken", { by: "Edgewise" });

      const report = await importThreads({ from, schema, to: edgewiseSaver, store });
      expect(report).toMatchObject({ items: 2, problems: [{ kind: "expiry", id: "cache/brief" }] });
      const items = await store.search(["users"]);
      expect(Object.fromEntries(items.map(({ key, value }) => [key, value]))).toEqual({
        likes: { tea: true },
        taken: { by: "Edgewise" },
      });
    },
  );
});
