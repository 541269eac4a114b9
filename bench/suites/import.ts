import assert from "node:assert/strict";
import { join } from "node:path";
import { isPostgresMissing } from "../../test/support/postgres.ts";
import { fromBytes, measureLiveBytes, measureTime } from "../harness/measure.ts";
import { createSides, type Library, libraries, type Row, type Suite } from "../harness/suite.ts";
import { type Backend, createSchemaName, createStorage, type Shared } from "./threads/savers.ts";
import { buildCounter, createThreadConfig } from "./threads/steps.ts";
import threadsSuite from "./threads.ts";

const DATABASES: Backend[] = isPostgresMissing ? ["SQLite"] : ["SQLite", "Postgres"];

/** Each turn saves three checkpoints and two messages. */
function buildChatGraph({ StateGraph, START, END, ...library }: Library, checkpointer: unknown) {
  const { MessagesAnnotation } = library as unknown as typeof import("edgewise/langchain");
  return new StateGraph(MessagesAnnotation)
    .addNode("reply", () => ({ messages: [{ role: "assistant", content: "lorem ".repeat(80) }] }))
    .addEdge(START, "reply")
    .addEdge("reply", END)
    .compile({ checkpointer: checkpointer as never });
}

const HELLO = { messages: [{ role: "user", content: "Hello" }] };

/** Creates a database of chats that LangGraph saved. */
async function createLangGraphDatabase(
  backend: Backend,
  shared: Shared,
  threads: number,
  turns: number,
) {
  const schema = createSchemaName();
  const from =
    backend === "SQLite" ? join(shared.directory, `${schema}.db`) : (shared.postgresUrl as string);
  const saver =
    backend === "SQLite"
      ? (await import("@langchain/langgraph-checkpoint-sqlite")).SqliteSaver.fromConnString(from)
      : (await import("@langchain/langgraph-checkpoint-postgres")).PostgresSaver.fromConnString(
          from,
          { schema },
        );
  if ("end" in saver) await saver.setup();
  const graph = buildChatGraph(await libraries.peer(), saver);
  for (let n = 0; n < threads * turns; n++)
    await graph.invoke(HELLO, createThreadConfig(`t${n % threads}`));
  return { from, schema, graph, close: () => ("end" in saver ? saver.end() : saver.db.close()) };
}

function createImportRow(backend: Backend, threads: number, turns: number): Row<Shared> {
  const units = threads * turns * 3;
  return {
    name: `importing a checkpoint: ${threads} chats of ${turns} turns, ${backend}`,
    async edgewise(shared) {
      const { from, schema, close } = await createLangGraphDatabase(
        backend,
        shared,
        threads,
        turns,
      );
      const { importThreads } = await import("edgewise/import");
      const target = await createStorage("edgewise", backend, shared).open();
      const to = target.checkpointer;
      const measurement = await measureTime({
        units,
        samples: 2,
        prepare: () => to.pruneThreads({ updatedBefore: new Date(8e15) }),
        run: () => importThreads({ from, schema, to }),
        check: (report) => assert.deepEqual([report.checkpoints, report.problems], [units, []]),
      });
      await Promise.all([close(), target.close()]);
      return measurement;
    },
    baseline: {
      name: "LangGraph's getStateHistory",
      async side(shared) {
        const { graph, close } = await createLangGraphDatabase(backend, shared, threads, turns);
        const run = async () => {
          let checkpointCount = 0;
          for (let n = 0; n < threads; n++)
            for await (const _ of graph.getStateHistory(createThreadConfig(`t${n}`)))
              checkpointCount++;
          return checkpointCount;
        };
        const measurement = await measureTime({
          units,
          samples: 1,
          run,
          check: (checkpointCount) => assert.equal(checkpointCount, units),
        });
        await close();
        return measurement;
      },
    },
  };
}

async function measureImportMemory(threads: number, shared: Shared) {
  const { from, close } = await createLangGraphDatabase("SQLite", shared, threads, 1);
  const { importThreads } = await import("edgewise/import");
  const target = await createStorage("edgewise", "SQLite", shared).open();
  let liveBytes = 0;
  await importThreads({
    from,
    to: target.checkpointer,
    onProgress: ({ imported }) => {
      if (imported === threads) liveBytes = measureLiveBytes();
    },
  });
  assert.ok(liveBytes > 0);
  await Promise.all([close(), target.close()]);
  return fromBytes(liveBytes);
}

/** Both libraries use the same LangGraph saver. */
const createLangGraphSaverRows = (backend: Backend): Row<Shared>[] => [
  {
    name: `a saved step on LangGraph's saver, ${backend}`,
    ...createSides<Shared>(async (library, side, shared) => {
      if (side === "edgewise") await import("edgewise/langchain");
      const { checkpointer, close } = await createStorage("peer", backend, shared).open();
      const graph = buildCounter(library, checkpointer);
      const measurement = await measureTime({
        units: 200,
        samples: 3,
        prepare: () => checkpointer.deleteThread("t"),
        run: () => graph.invoke({ count: 0, until: 200 }, createThreadConfig("t")),
        check: ({ count }) => assert.equal(count, 200),
      });
      await close();
      return measurement;
    }),
  },
  {
    name: `a turn of a 30-turn chat on LangGraph's saver, ${backend}`,
    ...createSides<Shared>(async (library, side, shared) => {
      const { checkpointer, close } = await createStorage("peer", backend, shared).open();
      const graph = buildChatGraph(
        side === "peer" ? library : ((await import("edgewise/langchain")) as never),
        checkpointer,
      );
      const measurement = await measureTime({
        units: 30,
        samples: 3,
        prepare: () => checkpointer.deleteThread("t"),
        async run() {
          for (let turn = 1; turn < 30; turn++) await graph.invoke(HELLO, createThreadConfig("t"));
          return graph.invoke(HELLO, createThreadConfig("t"));
        },
        check: ({ messages }) => assert.equal(messages.length, 60),
      });
      await close();
      return measurement;
    }),
  },
];

export default {
  title: "LangGraph's threads and savers",
  setup: threadsSuite.setup,
  rows: [
    ...DATABASES.flatMap((backend) => [
      createImportRow(backend, 50, 5),
      createImportRow(backend, 2, 50),
    ]),
    {
      name: "memory at the end of an import of 5,000 threads, SQLite",
      edgewise: (shared) => measureImportMemory(5000, shared),
      baseline: { name: "500 threads", side: (shared) => measureImportMemory(500, shared) },
      target: { atMostTimes: 1.2 },
    },
    ...(["memory", ...DATABASES] as Backend[]).flatMap(createLangGraphSaverRows),
  ],
} satisfies Suite<Shared>;
