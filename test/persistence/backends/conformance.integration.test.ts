import { Checkpointer, InMemoryStore, MemorySaver } from "edgewise";
import { checkpointerConformance, storeConformance } from "edgewise/testing";
import { describe, expect, test } from "vitest";
import { MemoryBackend } from "../../../src/persistence/backends/memory/memory-backend.ts";
import { describeEachDatabase } from "../database-fixtures.ts";

function defineConformanceTests(createSaver, createStore) {
  for (const { name, run } of [
    ...checkpointerConformance(createSaver),
    ...storeConformance(createStore),
  ]) {
    test(name, run, 120_000);
  }
}

describe("memory", () => {
  defineConformanceTests(
    () => new MemorySaver(),
    () => new InMemoryStore(),
  );
});

describeEachDatabase((createFixture) => {
  defineConformanceTests(
    async () => (await createFixture()).createSaver(),
    async () => (await createFixture()).createStore(),
  );
});

test("the suite fails a backend that loses task records", async () => {
  class RecordDroppingBackend extends MemoryBackend {
    override rows(...query: Parameters<MemoryBackend["rows"]>) {
      return super.rows(...query).filter(({ checkpointId }) => checkpointId !== null);
    }
  }
  const tests = checkpointerConformance(() => new Checkpointer(new RecordDroppingBackend()));
  await expect(
    tests.find(({ name }) => name.startsWith("an interrupted run")).run(),
  ).rejects.toThrow();
});
