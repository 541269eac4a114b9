import assert from "node:assert/strict";
import type { Checkpointer } from "edgewise";
import { fromBytes, measureLiveBytes, measureTime } from "../../harness/measure.ts";
import { type Library, libraries, type Measurement } from "../../harness/suite.ts";
import { type Backend, createStorage, type Shared, type SideName } from "./savers.ts";

export const createThreadConfig = (thread_id: string) =>
  ({ configurable: { thread_id }, durability: "sync", recursionLimit: 1e6 }) as const;

/** Adds one to `count` until it reaches `until`. With `item`, each step also appends to `list`. */
export function buildCounter(
  { StateGraph, Annotation, START, END }: Library,
  checkpointer: Checkpointer,
  item?: (count: number) => unknown,
) {
  const State = Annotation.Root({
    count: Annotation<number>(),
    until: Annotation<number>(),
    padding: Annotation<unknown>(),
    list: Annotation<unknown[]>({
      reducer: (current, update) => [...current, ...update],
      default: () => [],
    }),
  });
  return new StateGraph(State)
    .addNode("step", async ({ count }) =>
      item ? { count: count + 1, list: [item(count)] } : { count: count + 1 },
    )
    .addEdge(START, "step")
    .addConditionalEdges("step", ({ count, until }) => (count < until ? "step" : END), [
      "step",
      END,
    ])
    .compile({ checkpointer });
}

export const createEntry = (id: number) => ({
  id,
  text: `Entry ${id} `.padEnd(80, "lorem ipsum "),
});

export async function timeSavedStep(
  side: SideName,
  backend: Backend,
  shared: Shared,
): Promise<Measurement> {
  const { checkpointer, close } = await createStorage(side, backend, shared).open();
  const graph = buildCounter(await libraries[side](), checkpointer);
  const steps = 500;
  const measurement = await measureTime({
    units: steps,
    samples: 3,
    prepare: () => checkpointer.deleteThread("t"),
    run: () => graph.invoke({ count: 0, until: steps }, createThreadConfig("t")),
    check: (result) => assert.equal(result.count, steps),
  });
  await close();
  return measurement;
}

/** Times a step on a thread whose state has `entries` other items, including the result's copy. */
export async function timeStepInLargeState(entries: number, shared: Shared): Promise<Measurement> {
  const { checkpointer, close } = await createStorage("edgewise", "SQLite", shared).open();
  const graph = buildCounter(await libraries.edgewise(), checkpointer);
  const padding = Array.from({ length: entries }, (_, id) => createEntry(id));
  await graph.invoke({ count: 0, until: 1, padding }, createThreadConfig("t"));
  const steps = 5000;
  const measurement = await measureTime({
    units: steps,
    samples: 3,
    run: () => graph.invoke({ count: 0, until: steps }, createThreadConfig("t")),
    check: (result) => assert.deepEqual([result.count, result.padding], [steps, padding]),
  });
  await close();
  return measurement;
}

/** Measures the file size per step, for a list that grows by one entry at each step. */
export async function measureFileSizePerStep(side: SideName, steps: number, shared: Shared) {
  const storage = createStorage(side, "SQLite", shared);
  const { checkpointer, close } = await storage.open();
  const graph = buildCounter(await libraries[side](), checkpointer, createEntry);
  assert.equal(
    (await graph.invoke({ count: 0, until: steps }, createThreadConfig("t"))).list.length,
    steps,
  );
  await close();
  return fromBytes(storage.getSize() / steps);
}

/** Measures the live memory after one call on each of `threads` threads. */
export async function measureMemoryAfterThreads(
  threads: number,
  shared: Shared,
): Promise<Measurement> {
  const { checkpointer, close } = await createStorage("edgewise", "SQLite", shared).open();
  const graph = buildCounter(await libraries.edgewise(), checkpointer);
  let next = 0;
  // Concurrent callers share their fsyncs.
  const runCaller = async () => {
    while (next < threads) {
      assert.equal(
        (await graph.invoke({ count: 0, until: 1 }, createThreadConfig(`t${next++}`))).count,
        1,
      );
    }
  };
  await Promise.all(Array.from({ length: 50 }, runCaller));
  const liveBytes = measureLiveBytes();
  await close();
  return fromBytes(liveBytes);
}
