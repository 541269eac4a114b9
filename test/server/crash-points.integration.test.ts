import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { END, interrupt, START, StateGraph } from "edgewise";
import { expect, test, vi } from "vitest";
import { SqliteDatabase } from "../../src/persistence/backends/sql/sqlite/sqlite-database.ts";
import { createTempDirectory } from "../support/temp-directory.ts";
import {
  compileChain,
  compileTwoSteps,
  createInterruptNode,
  createLogNode,
  LogState,
  withInput,
} from "./graphs.ts";
import { startServer } from "./test-server.ts";

const compileInterruptChain = () =>
  compileChain({
    a: createLogNode("a"),
    q: createInterruptNode("q"),
    b: createLogNode("b"),
    r: createInterruptNode("r"),
  });
const twice = () => ({ log: [interrupt("first"), interrupt("second")] });
const compileParallelInterrupts = () =>
  new StateGraph(LogState)
    .addNode({ x: createInterruptNode("x"), y: createInterruptNode("y") })
    .addEdge(START, "x")
    .addEdge(START, "y")
    .addEdge("x", END)
    .addEdge("y", END)
    .compile();
const resumeRequest = { command: { resume: "yes" } };
const edit = { log: ["edit"] };

/** Each case has a graph, and a function from the history after a first run to the next request. */
const CASES = {
  "new input": [compileTwoSteps, () => withInput("again")],
  "a breakpoint": [compileTwoSteps, () => ({ ...withInput("again"), interruptBefore: ["b"] })],
  "a fork": [compileTwoSteps, (history) => ({ checkpointId: history[1].checkpoint.checkpoint_id })],
  "a goto": [compileTwoSteps, () => ({ command: { update: edit, goto: "a" } })],
  "a resume": [compileInterruptChain, () => resumeRequest],
  "a resume with durability exit": [
    compileInterruptChain,
    () => ({ ...resumeRequest, durability: "exit" }),
  ],
  "a resume with an update": [
    compileInterruptChain,
    () => ({ command: { resume: "yes", update: edit } }),
  ],
  "an update of a paused thread": [compileInterruptChain, () => ({ command: { update: edit } })],
  "the first of a node's two interrupts": [() => compileChain({ twice }), () => resumeRequest],
  "a resume in a subgraph": [
    () => compileChain({ inner: compileInterruptChain() }),
    () => resumeRequest,
  ],
  "a resume with an update in a subgraph": [
    () => compileChain({ inner: compileInterruptChain() }),
    () => ({ command: { resume: "yes", update: edit } }),
  ],
  "one of two parallel interrupts": [
    compileParallelInterrupts,
    ([{ tasks }]) => ({ command: { resume: { [tasks[0].interrupts[0].id]: "yes" } } }),
  ],
};

/** Copies the database after each write that `work` makes, to simulate a kill at that moment. */
async function snapshotAfterEachWrite(database, work) {
  const [folder, copies] = [createTempDirectory(), []];
  const { write } = SqliteDatabase.prototype;
  const spy = vi.spyOn(SqliteDatabase.prototype, "write").mockImplementation(async function (
    ...args
  ) {
    const writeResult = await write.apply(this, args);
    const copy = join(folder, `${copies.length}.db`);
    for (const suffix of ["", "-wal"]) copyFileSync(database + suffix, copy + suffix);
    copies.push(copy);
    return writeResult;
  });
  const result = await work().finally(() => spy.mockRestore());
  return { result, copies };
}

async function getOutcome(client) {
  const [run] = await client.runs.list("t");
  await client.runs.join("t", run.run_id);
  const { values, next, tasks } = await client.threads.getState("t");
  return {
    runs: (await client.runs.list("t")).map(({ status }) => status),
    status: (await client.threads.get("t")).status,
    interruptValues: tasks.flatMap(({ interrupts }) => interrupts.map(({ value }) => value)),
    values,
    next,
  };
}

test("a run has the same outcome after a crash at any of its writes", async () => {
  const crashes = [];
  for (const [name, [graph, createPayload]] of Object.entries(CASES)) {
    const { client, database } = await startServer({ agent: graph() });
    await client.runs.wait("t", "agent", { ...withInput("in"), ifNotExists: "create" });
    const payload = createPayload(await client.threads.getHistory("t"));
    const { result, copies } = await snapshotAfterEachWrite(database, async () => {
      await client.runs.create("t", "agent", payload);
      return getOutcome(client);
    });
    expect(result.runs, name).toEqual(["success", "success"]);
    for (const [index, copy] of copies.entries())
      crashes.push({ name: `${name}, write ${index}`, graph, copy, result });
  }

  // Concurrently, because each restart must wait for a lease to expire.
  await Promise.all(
    crashes.map(async ({ name, graph, copy, result }) => {
      const { client } = await startServer({ agent: graph() }, { database: copy });
      const isAccepted = (await client.runs.list("t")).length === 2;
      if (isAccepted) expect.soft(await getOutcome(client), name).toEqual(result);
    }),
  );
  expect(crashes.length).toBeGreaterThan(4 * Object.keys(CASES).length);
}, 120_000);
