import { describe, expect, test } from "vitest";
import { strictFixture } from "../../support/graph-fixtures.ts";
import { langGraphFixture } from "../../support/langgraph-fixture.ts";
import { createThreadFixture } from "../../support/thread-fixtures.ts";

/** Runs four nodes in sequence, fails every save after the first node, and returns those that ran. */
async function runWithFailingSaves(fixture, interceptSaves, durability) {
  const executedNodes = [];
  const nodes = Object.fromEntries(
    [..."abcd"].map((name) => [name, () => void executedNodes.push(name)]),
  );
  const { invoke, checkpointer } = createThreadFixture(fixture).createThread(
    fixture.buildGraph("START > a > b > c > d > END", nodes),
  );
  interceptSaves(checkpointer, (save) =>
    executedNodes.length > 0 ? Promise.reject(new Error("Disk full")) : save(),
  );
  await expect(invoke({}, { durability })).rejects.toThrow("Disk full");
  return executedNodes.join("");
}

function interceptLangGraphSaves(saver, interceptor) {
  const put = saver.put.bind(saver);
  saver.put = (...args) => interceptor(() => put(...args));
}

function interceptEdgewiseSaves(saver, interceptor) {
  const getThread = saver.thread.bind(saver);
  saver.thread = (threadId) => ({
    ...getThread(threadId),
    async open(options) {
      const writer = await getThread(threadId).open(options);
      const flush = writer.flush.bind(writer);
      return Object.assign(writer, { flush: () => interceptor(flush) });
    },
  });
}

describe("after a failed save", () => {
  test("LangGraph runs the remaining nodes by default", async () => {
    expect(await runWithFailingSaves(langGraphFixture, interceptLangGraphSaves)).toBe("abcd");
  });

  test("Edgewise starts no node by default", async () => {
    expect(await runWithFailingSaves(strictFixture, interceptEdgewiseSaves)).toBe("a");
  });

  test('Edgewise runs at most one more step with durability: "async"', async () => {
    const executedNodes = await runWithFailingSaves(strictFixture, interceptEdgewiseSaves, "async");
    expect(["a", "ab"]).toContain(executedNodes);
  });
});
