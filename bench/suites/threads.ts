import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isPostgresMissing, startPostgres } from "../../test/support/postgres.ts";
import type { Measurement, Row, Suite } from "../harness/suite.ts";
import { timePostgresInsert, timeSqliteInsert, timeSqliteRead } from "./threads/bare-database.ts";
import { measureFileSizePerTurn } from "./threads/nested-chat.ts";
import {
  LONG_THREAD_STEPS,
  readHistoryPage,
  readLatestState,
  timeColdRead,
} from "./threads/reads.ts";
import type { Backend, Shared, SideName } from "./threads/savers.ts";
import {
  measureFileSizePerStep,
  measureMemoryAfterThreads,
  timeSavedStep,
  timeStepInLargeState,
} from "./threads/steps.ts";
import { filteredSearch, putThenGet, timeStore } from "./threads/store.ts";

const DATABASES: Backend[] = isPostgresMissing ? ["SQLite"] : ["SQLite", "Postgres"];
const BACKENDS: Backend[] = ["memory", ...DATABASES];
const STEP_TARGETS = { memory: 40, SQLite: 8, Postgres: 3 };

function createSaverSides(work: (side: SideName, shared: Shared) => Promise<Measurement>) {
  return {
    edgewise: (shared: Shared) => work("edgewise", shared),
    peer: (shared: Shared) => work("peer", shared),
  };
}

const stepRows: Row<Shared>[] = [
  ...BACKENDS.map((backend) => ({
    name: `a saved step, ${backend}`,
    ...createSaverSides((side, shared) => timeSavedStep(side, backend, shared)),
    target: { timesLess: STEP_TARGETS[backend] },
  })),
  ...DATABASES.map((backend) => ({
    name: `a step against the database's own cost, ${backend}`,
    edgewise: (shared: Shared) => timeSavedStep("edgewise", backend, shared),
    baseline: {
      name: "one bare insert",
      side: backend === "SQLite" ? timeSqliteInsert : timePostgresInsert,
    },
    target: { atMostTimes: 2 },
  })),
  {
    name: "a step that changes one key of a 10 MB state, SQLite",
    edgewise: (shared) => timeStepInLargeState(100_000, shared),
    baseline: { name: "a small state", side: (shared) => timeStepInLargeState(1, shared) },
    target: { atMostTimes: 1.5 },
  },
];

const sizeRows: Row<Shared>[] = [
  {
    name: "file size for each step of a list that grows for 1,000 steps",
    ...createSaverSides((side, shared) => measureFileSizePerStep(side, 1000, shared)),
  },
  {
    name: "file size for each step of a list that grows for 10,000 steps",
    edgewise: (shared) => measureFileSizePerStep("edgewise", 10_000, shared),
    baseline: {
      name: "1,000 steps",
      side: (shared) => measureFileSizePerStep("edgewise", 1000, shared),
    },
    target: { atMostTimes: 1.25 },
  },
  {
    name: "file size for each turn of a chat with a nested agent, 100 turns",
    ...createSaverSides((side, shared) => measureFileSizePerTurn(side, 100, shared)),
  },
  {
    name: "file size for each turn of a chat with a nested agent, 1,000 turns",
    edgewise: (shared) => measureFileSizePerTurn("edgewise", 1000, shared),
    baseline: {
      name: "100 turns",
      side: (shared) => measureFileSizePerTurn("edgewise", 100, shared),
    },
    target: { atMostTimes: 1.25 },
  },
  {
    name: "heap after 100,000 threads, SQLite",
    edgewise: (shared) => measureMemoryAfterThreads(100_000, shared),
    baseline: {
      name: "10,000 threads",
      side: (shared) => measureMemoryAfterThreads(10_000, shared),
    },
    target: { atMostTimes: 1.1 },
  },
];

const READS = [
  ["getState", readLatestState, "plain objects", DATABASES],
  ["getState", readLatestState, "messages", ["SQLite"]],
  ["page of 10 checkpoints", readHistoryPage, "plain objects", DATABASES],
] as const;

const readRows: Row<Shared>[] = READS.flatMap(([operation, read, content, backends]) =>
  backends.map((backend) => ({
    name: `a cold ${operation}, 1,000 steps that append ${content}, ${backend}`,
    ...createSaverSides((side, shared) => timeColdRead(read, content, side, backend, shared)),
    target: { timesLess: 5 },
  })),
);

const readBaselineRow: Row<Shared> = {
  name: "a cold getState against the database's own cost, SQLite",
  edgewise: (shared) =>
    timeColdRead(readLatestState, "plain objects", "edgewise", "SQLite", shared),
  baseline: {
    name: "one row, parsed",
    side: (shared) => timeSqliteRead(shared, LONG_THREAD_STEPS),
  },
};

const storeRows: Row<Shared>[] = BACKENDS.flatMap((backend) =>
  Object.entries({ "put and get": putThenGet, "filtered search": filteredSearch }).map(
    ([operation, work]) => {
      const { edgewise, peer } = createSaverSides((side, shared) =>
        timeStore(work, side, backend, shared),
      );
      // LangGraph.js has no SQLite store.
      return {
        name: `a store's ${operation}, ${backend}`,
        edgewise,
        ...(backend !== "SQLite" && { peer }),
      };
    },
  ),
);

export default {
  title: 'Threads and long-term memory, with `durability: "sync"`',
  async setup() {
    const directory = mkdtempSync(join(tmpdir(), "edgewise-bench-"));
    const postgres = isPostgresMissing ? undefined : await startPostgres();
    return {
      shared: { directory, postgresUrl: await postgres?.createDatabase() },
      async close() {
        await postgres?.close();
        rmSync(directory, { recursive: true });
      },
    };
  },
  rows: [...stepRows, ...sizeRows, ...readRows, readBaselineRow, ...storeRows],
} satisfies Suite<Shared>;
