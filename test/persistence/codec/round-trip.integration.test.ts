import assert from "node:assert/strict";
import { inspect } from "node:util";
import { Checkpointer, END, interrupt, MemorySaver, Send, START, StateGraph } from "edgewise";
import { SqliteSaver } from "edgewise/sqlite";
import * as fc from "fast-check";
import { test } from "vitest";
import { decodeValue, encodeValue } from "../../../src/persistence/codec/tagged-json.ts";
import { compileLogGraph, LogState, ROOT_LOG, THREAD_CONFIG } from "../log-graph.ts";
import { editValue, SEEDED_RUNS, storableValue } from "../value-arbitraries.ts";

/** Asserts deep equality, including the order of keys and members. */
function assertEqualInOrder(actual, expected) {
  assert.deepEqual(actual, expected);
  assert.equal(inspect(actual, { depth: null }), inspect(expected, { depth: null }));
}

test("any value round-trips through well-formed text without NUL", () => {
  fc.assert(
    fc.property(storableValue, (value) => {
      const text = encodeValue(value);
      assert.ok(text.isWellFormed() && !text.includes("\0"));
      assertEqualInOrder(decodeValue(text), value);
    }),
    { ...SEEDED_RUNS, numRuns: 1000 },
  );
});

const editSequence = fc.array(
  fc.tuple(fc.array(fc.nat(99), { minLength: 1, maxLength: 5 }), storableValue),
  {
    maxLength: 8,
  },
);

test.for([
  ["in memory", () => new MemorySaver()],
  ["as text", () => SqliteSaver.fromConnString(":memory:")],
])(
  "deltas stored %s rebuild every value in a thread's history",
  async ([, createSaver]) => {
    await using saver = createSaver();
    await fc.assert(
      fc.asyncProperty(
        fc.array(storableValue, { maxLength: 4 }),
        editSequence,
        async (initialValue, edits) => {
          const values = [initialValue];
          for (const [choices, newValue] of edits)
            values.push(editValue(values.at(-1), choices, newValue));
          await saver.deleteThread("t");
          for (const value of values)
            await compileLogGraph(saver, () => ({ value })).invoke({ log: [] }, THREAD_CONFIG);

          const compileUncached = () => compileLogGraph(new Checkpointer(saver.backend));
          assertEqualInOrder(
            (await compileUncached().getState(THREAD_CONFIG)).values.value,
            values.at(-1),
          );
          const historyValues = [];
          for await (const { next, values } of compileUncached().getStateHistory(THREAD_CONFIG)) {
            if (next.length === 0) historyValues.unshift(values.value);
          }
          assertEqualInOrder(historyValues, values);
        },
      ),
      { ...SEEDED_RUNS, numRuns: 200 },
    );
  },
  120_000,
);

test("a value derived from the state round-trips through a Send, a subgraph and an interrupt", async () => {
  await using saver = SqliteSaver.fromConnString(":memory:");
  const subgraph = compileLogGraph(undefined, ({ value }) => interrupt(value));
  const largeItem = storableValue.map((value) => ({ value, padding: "x".repeat(300) }));
  let valueRefCount = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(largeItem, { minLength: 2, maxLength: 5 }),
      editSequence,
      async (initialValue, edits) => {
        const sendValue = edits.reduce(
          (value, [choices, newValue]) => editValue(value, choices, newValue),
          initialValue,
        );
        const compileGraph = (checkpointer) =>
          new StateGraph(LogState)
            .addNode("inner", subgraph)
            .addConditionalEdges(START, () => new Send("inner", { value: [sendValue] }), ["inner"])
            .addEdge("inner", END)
            .compile({ checkpointer });
        await saver.deleteThread("t");
        await compileGraph(saver).invoke({ value: initialValue }, THREAD_CONFIG);

        const uncachedSaver = new Checkpointer(saver.backend);
        const { interrupts, tasks } = await compileGraph(uncachedSaver).getState(THREAD_CONFIG, {
          subgraphs: true,
        });
        assertEqualInOrder(interrupts[0].value, [sendValue]);
        assertEqualInOrder(tasks[0].state.values.value, [sendValue]);
        assertEqualInOrder(
          (await uncachedSaver.thread("t").read("")).checkpoint.tasks[0].send.args,
          {
            value: [sendValue],
          },
        );
        const rows = await saver.backend.rows(ROOT_LOG, 9, 9);
        if (rows.some(({ detail }) => detail.includes('{"$":[0,'))) valueRefCount++;
      },
    ),
    { ...SEEDED_RUNS, numRuns: 200 },
  );
  assert.ok(valueRefCount > 50);
}, 120_000);
