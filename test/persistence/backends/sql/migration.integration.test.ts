// The last release of format 1 wrote format-1-paused.json: the rows of its threads, and the task ids
// and interrupts that it reported. Never regenerate it.
import { readFileSync } from "node:fs";
import { Command } from "edgewise";
import { expect, test } from "vitest";
import { describeEachDatabase } from "../../database-fixtures.ts";
import { restoreFormat1 } from "./format-1-database.ts";
import { compilePausedGraphs } from "./format-1-paused-graphs.ts";

const { threads, tables } = JSON.parse(
  readFileSync(new URL("format-1-paused.json", import.meta.url), "utf8"),
);

const createSubgraphResult = (name) => [`paid ${name}`, `yes ${name}`, `paid ${name} fee`];

/** Rows of `[threadId, the effects that remain to be run, the final result]`. */
const CASES = [
  ["tasks", [], ["paid ann", ["paid bob", "yes bob"], "paid cy", ["paid dee", "yes dee"]]],
  ["subgraph", ["bob fee"], ["paid ann", createSubgraphResult("bob")]],
  ["subgraphs", ["ann fee", "bob fee"], ["ann", "bob"].map(createSubgraphResult)],
  ["subgraphInTask", ["ann fee"], createSubgraphResult("ann")],
  ["resumed", ["bob"], ["yes ann", "paid ann", "yes bob", "paid bob"]],
  ["resumedSubgraphs", ["bob fee"], ["ann", "bob"].map(createSubgraphResult)],
];

describeEachDatabase((createFixture) => {
  test("concurrent processes migrate format 1 to format 2 once, and rewrite no row", async () => {
    const { createSaver, createStore } = await createFixture();
    const { database } = createSaver();
    await restoreFormat1(database, tables);
    const readLog = () => database.query("select * from edgewise_log order by arrival");
    const originalLog = await readLog();
    await Promise.all([createSaver(), createStore(), createSaver()].map((user) => user.setup()));
    const migrations = await database.query("select * from edgewise_migrations order by 1, 2");
    expect(migrations.map(({ part, version }) => `${part} ${version}`)).toEqual([
      "store 1",
      "store 2",
      "threads 1",
      "threads 2",
    ]);
    expect(await readLog()).toEqual(originalLog);
  });

  test.for(CASES)(
    "thread %s of format 1 resumes with the same task ids, and repeats no effect",
    async ([threadId, expectedEffects, expectedResult]) => {
      const { createSaver } = await createFixture();
      await restoreFormat1(createSaver().database, tables);
      const { attempts, effects, interrupts } = threads[threadId];
      const config = { configurable: { thread_id: threadId } };
      const [newEffects, newAttempts] = [[], []];
      const openGraph = () =>
        compilePausedGraphs(createSaver(), {
          recordEffect: (name, taskId) => newEffects.push({ name, taskId }),
          recordAttempt: (name, taskId) => newAttempts.push({ name, taskId }),
        })[threadId];

      // One interrupt at a time, so that later calls read a mixture of both formats.
      let output: unknown;
      for (const [index, { id, value }] of interrupts.entries()) {
        expect((await openGraph().getState(config)).interrupts).toMatchObject(
          interrupts.slice(index),
        );
        output = await openGraph().invoke(
          new Command({ resume: { [id]: `yes ${value}` } }),
          config,
        );
      }
      expect(output).toEqual({ result: expectedResult });
      expect(newEffects.map(({ name }) => name)).toEqual(expectedEffects);
      for (const { taskId } of newEffects) expect(Object.values(effects)).not.toContain(taskId);
      expect(newAttempts.length).toBeGreaterThanOrEqual(interrupts.length);
      for (const { name, taskId } of newAttempts) expect(taskId).toBe(attempts[name]);
    },
  );
});
