// One row or two for each feature of the library that no other suite times.
import { createSides, type Row, type Suite } from "../harness/suite.ts";
import * as execution from "./features/execution.ts";
import type { Work } from "./features/loop-graph.ts";
import * as state from "./features/state.ts";
import * as threads from "./features/threads.ts";

const createRow = (name: string, work: Work): Row => ({
  name,
  ...createSides(work),
  target: { timesLess: 5 },
});

export default {
  title: "Features",
  rows: [
    createRow("a step in a state of 30 keys", state.timeWideState(30)),
    createRow("a step in a state of 500 keys", state.timeWideState(500)),
    createRow("a step that writes 1 record through Zod", state.timeValidatedWrite(1)),
    createRow("a step that writes 1,000 records through Zod", state.timeValidatedWrite(1000)),
    createRow("a step that appends to a list, of 100 steps", state.timeAppend(100)),
    createRow("a step that appends to a list, of 3,000 steps", state.timeAppend(3000)),
    createRow("a step that reads a Map of 10 entries", state.timeMapRead(10)),
    createRow("a step that reads a Map of 1,000 entries", state.timeMapRead(1000)),
    createRow("a step that reads 1,000 records", state.timeListRead(1000, true)),
    createRow("`strict: false`: a step that reads 10 records", state.timeListRead(10, false)),
    createRow("`strict: false`: a step that reads 1,000 records", state.timeListRead(1000, false)),
    createRow(
      "`strict: false`: a step that appends to a list, of 100 steps",
      state.timeAppend(100, false),
    ),
    createRow("a level of 3 nested subgraphs", execution.timeNestedGraphs(3, "as nodes")),
    createRow("a level of 30 nested subgraphs", execution.timeNestedGraphs(30, "as nodes")),
    createRow("a level of 3 graphs invoked inside nodes", execution.timeNestedGraphs(3, "invoked")),
    createRow("a branch of 100 that meet in a list join", execution.timeParallelBranches(100)),
    createRow("a Send of 500 that carry and append records", execution.timeMapReduce(500)),
    createRow("an input in a `batch` of 10", execution.timeBatch(10)),
    createRow("an input in a `batch` of 2,000", execution.timeBatch(2000)),
    createRow("a step with a retry policy and a timeout", execution.timeStepWithPolicies),
    createRow("a step that reads all of its config", execution.timeConfigSpread),
    createRow("a `stream` call of one step", execution.timeStream(1, "updates")),
    createRow("a step in the `debug` stream", execution.timeStream(100, "debug")),
    createRow("a chunk in the `custom` stream", execution.timeStream(1, "custom", 1000)),
    createRow("building and compiling 5 nodes", execution.timeCompilation(5)),
    createRow("building and compiling 500 nodes", execution.timeCompilation(500)),
    createRow("an interrupt and its resumption", threads.timeInterrupt(0, 1)),
    createRow(
      "an interrupt and its resumption, 2 subgraphs down, beside 500 records",
      threads.timeInterrupt(2, 500),
    ),
    createRow("a `task()` call, of 100", threads.timeTasks(100)),
    createRow("`getState` after 5 steps", threads.timeGetState(5)),
    createRow("`getState` after 500 steps", threads.timeGetState(500)),
    createRow("the history of 5 steps", threads.timeHistory(5)),
    createRow("the history of 500 steps", threads.timeHistory(500)),
    createRow("`updateState`", threads.timeUpdateState),
    createRow("a step that puts to the store and gets from it", threads.timeStoreAccess),
  ],
} satisfies Suite;
