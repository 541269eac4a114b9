import assert from "node:assert/strict";
import { measureTime } from "../../harness/measure.ts";
import { libraries, type Measurement } from "../../harness/suite.ts";
import { type Backend, createStorage, type Shared, type SideName } from "./savers.ts";
import { buildCounter, createEntry, createThreadConfig } from "./steps.ts";

export const LONG_THREAD_STEPS = 1000;
const PAGE_SIZE = 10;

/** What each step appends. */
const CONTENTS = {
  "plain objects": async () => createEntry,
  async messages(side: SideName) {
    if (side === "edgewise") await import("edgewise/langchain");
    const { AIMessage } = await import("@langchain/core/messages");
    return (id: number) => new AIMessage({ id: `m${id}`, content: createEntry(id).text });
  },
};

type Graph = ReturnType<typeof buildCounter>;
/** Returns the length of the list in the latest checkpoint that it read. */
type Read = (graph: Graph) => Promise<number | undefined>;

export const readLatestState: Read = async (graph) =>
  (await graph.getState(createThreadConfig("t"))).values.list.length;

export const readHistoryPage: Read = async (graph) => {
  const page = [];
  for await (const snapshot of graph.getStateHistory(createThreadConfig("t"), { limit: PAGE_SIZE }))
    page.push(snapshot);
  assert.equal(page.length, PAGE_SIZE);
  return page[0]?.values.list.length;
};

/** Reads a long thread through a new saver, whose cache is empty. */
export async function timeColdRead(
  read: Read,
  content: keyof typeof CONTENTS,
  side: SideName,
  backend: Backend,
  shared: Shared,
): Promise<Measurement> {
  const library = await libraries[side]();
  const storage = createStorage(side, backend, shared);
  let saver = await storage.open();
  await buildCounter(library, saver.checkpointer, await CONTENTS[content](side)).invoke(
    { count: 0, until: LONG_THREAD_STEPS },
    createThreadConfig("t"),
  );
  const measurement = await measureTime({
    async prepare() {
      await saver.close();
      saver = await storage.open();
      const graph = buildCounter(library, saver.checkpointer, createEntry);
      await graph.getState(createThreadConfig("another"));
      return graph;
    },
    run: read,
    check: (length) => assert.equal(length, LONG_THREAD_STEPS),
  });
  await saver.close();
  return measurement;
}
