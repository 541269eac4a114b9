import { Checkpointer, InMemoryStore, MemorySaver } from "edgewise";
import { MemoryBackend } from "edgewise/extension";
import { describe, expect, test, vi } from "vitest";
import { compileLogGraph, ROOT_LOG, readLog, THREAD_CONFIG } from "./log-graph.ts";

const updatedBefore = new Date(8e15);

test.for([
  ["pruneThread", ["t", 50], /as an object, such as \{ keepLast \}/],
  ["pruneThread", ["t", { keep: 50 }], /no option "keep".*"keepLast"/],
  ["pruneThreads", [{ updatedBefore, state: "failed" }], /no option "state".*"status"/],
  ["pruneThreads", [{ updatedBefore, status: null }], /Unknown thread status "null"/],
  ["listThreads", [{ status: "paused" }], /Unknown thread status "paused"/],
  ["listThreads", [{ filter: { user: "ann" } }], /no option "filter"/],
  ["listThreads", [{ metadata: { user: undefined } }], /metadata must be an object with no undef/],
  ["listThreads", [{ metadata: "ann" }], /metadata must be an object/],
  ["deleteThread", ["t", { timeout: 1 }], /no option "timeout"/],
  ["copyThread", ["t", "copy", { overwrite: true }], /no option "overwrite"/],
  ["rollbackThread", ["t", 0, { dryRun: true }], /no option "dryRun"/],
  ["deleteThread", ["t", { busyTimeout: Number.NaN }], /busyTimeout must be a number/],
  ["rollbackThread", ["t", 0, { busyTimeout: "5s" }], /busyTimeout must be a number/],
])("%s(...%j) throws, and deletes nothing", async ([method, args, expectedMessage]) => {
  const saver = new MemorySaver();
  await compileLogGraph(saver).invoke({ log: [] }, THREAD_CONFIG);
  await expect(saver[method](...args)).rejects.toThrow(expectedMessage);
  expect(await saver.backend.rows(ROOT_LOG, 99, 99)).toHaveLength(3);
});

describe("await using", () => {
  test("accepts a MemorySaver and an InMemoryStore", async () => {
    await using saver = new MemorySaver();
    await using store = new InMemoryStore();
    await compileLogGraph(saver).invoke({ log: [1] }, THREAD_CONFIG);
    await store.put(["a"], "k", { count: 1 });
    expect(await readLog(saver)).toEqual([1]);
    expect((await store.get(["a"], "k")).value).toEqual({ count: 1 });
  });

  test("disposes of a custom backend at the end of the block", async () => {
    const dispose = vi.fn(async () => {});
    const backend = Object.assign(new MemoryBackend(), { [Symbol.asyncDispose]: dispose });
    {
      await using saver = new Checkpointer(backend);
      await compileLogGraph(saver).invoke({ log: [1] }, THREAD_CONFIG);
      expect(dispose).not.toHaveBeenCalled();
    }
    expect(dispose).toHaveBeenCalledOnce();
  });
});
