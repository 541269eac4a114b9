import { MemorySaver } from "@langchain/langgraph";
import { Command, interrupt } from "edgewise";
import { expect, test } from "vitest";
import { createLogNode, strictFixture } from "../../support/graph-fixtures.ts";
// The tuples, oldest first, that the first release stored for the calls in `pauseThread`.
// Never regenerate this file: users' savers contain data in its format.
import releasedTuples from "./fixtures/paused-thread.json" with { type: "json" };
import { createThreadConfig } from "./savers.ts";

const config = createThreadConfig("t");

const compileGraph = (checkpointer) =>
  strictFixture
    .buildGraph("START > a > last > END, START > b > ask, a + ask > join > END", {
      ask: () => ({ log: [interrupt("one"), interrupt("two")] }),
      last: [createLogNode("last"), { defer: true }],
    })
    .compile({ checkpointer });

/** Leaves a pending interrupt, an earlier resume value, an edit and a partly satisfied list join. */
async function pauseThread(graph) {
  await graph.invoke({ log: ["input"] }, config);
  await graph.invoke(new Command({ resume: "first" }), config);
  await graph.updateState(config, { value: "edited" });
}

/** Returns the property names in the JSON that the adapter stored in `tuples`. */
function listStoredFieldNames(tuples) {
  const storedText = tuples
    .flatMap(({ checkpoint, pendingWrites }) => [
      checkpoint.channel_values.__edgewise__,
      ...pendingWrites.map(([, , text]) => text),
    ])
    .join();
  return new Set(storedText.matchAll(/"(\w+)":/g).map(([, name]) => name));
}

test("resumes a thread that the first release stored in a LangGraph saver", async () => {
  const saver = new MemorySaver();
  for (const { parentConfig = config, checkpoint, metadata, pendingWrites } of releasedTuples) {
    const savedConfig = await saver.put(parentConfig, checkpoint, metadata);
    for (const [taskId, ...write] of pendingWrites)
      await saver.putWrites(savedConfig, [write], taskId);
  }
  const graph = compileGraph(saver);

  const { interrupts, tasks } = await graph.getState(config);
  expect(interrupts).toMatchObject([{ value: "two" }]);
  expect(releasedTuples.at(-1).checkpoint.channel_values.__edgewise__).toContain(tasks[0].id);
  expect(await graph.invoke(new Command({ resume: "second" }), config)).toEqual({
    log: ["input", "a", "b", "first", "second", "join", "last"],
    value: "edited",
  });
});

test("stores every field under the name that the first release used", async () => {
  const saver = new MemorySaver();
  await pauseThread(compileGraph(saver));
  const fieldNames = listStoredFieldNames(await Array.fromAsync(saver.list(config)));
  const releasedNames = listStoredFieldNames(releasedTuples);
  expect([...releasedNames]).toEqual(
    expect.arrayContaining(["arrivals", "kept", "slot", "questions", "answers"]),
  );
  expect(releasedNames.difference(fieldNames)).toEqual(new Set());
});
