import { isPostgresMissing, startPostgres } from "../../test/support/postgres.ts";
import type { Measurement, Row, Side, Suite } from "../harness/suite.ts";
import { Deployment } from "./server/deployment.ts";
import {
  type Load,
  measureFirstEvent,
  measureRunTime,
  measureStreamMemory,
  measureTakeover,
} from "./server/load.ts";

/** An empty database for each row on Postgres. */
type Shared = readonly string[];
type Start = (deployment: Deployment, shared: Shared) => Promise<unknown>;
type Measure = (deployment: Deployment) => Promise<Measurement>;

const CONCURRENT_LOAD: Load = { clients: 16 };
const STREAMS = 2000;

function createSide(start: Start, measure: Measure): Side<Shared> {
  return async (shared) => {
    const deployment = new Deployment();
    try {
      await start(deployment, shared);
      return await measure(deployment);
    } finally {
      await deployment.close();
    }
  };
}

function createSqliteSides(measure: Measure, ...flags: string[]) {
  return {
    edgewise: createSide((deployment) => deployment.serve(deployment.file, ...flags), measure),
    peer: createSide((deployment) => deployment.startEmbedServer(deployment.file), measure),
  };
}

const timeRuns =
  (load: Load): Measure =>
  (deployment) =>
    measureRunTime(deployment, load);

const sqliteRows: Row<Shared>[] = [
  {
    name: "a streamed run of 3 steps, 16 clients, SQLite",
    ...createSqliteSides(timeRuns(CONCURRENT_LOAD)),
    target: { timesLess: 4 },
  },
  {
    name: "a new thread and its streamed run, 16 clients, SQLite",
    ...createSqliteSides(timeRuns({ ...CONCURRENT_LOAD, threadForEachRun: true })),
    target: { timesLess: 4 },
  },
  {
    name: "a streamed run on SQLite, against LangGraph saving in memory",
    ...createSqliteSides(timeRuns(CONCURRENT_LOAD)),
    peer: createSide((deployment) => deployment.startEmbedServer(), timeRuns(CONCURRENT_LOAD)),
  },
  {
    name: "a streamed run with a 100 kB state, SQLite",
    ...createSqliteSides(timeRuns({ clients: 4, items: 1000 })),
  },
  {
    name: "one chunk of a long stream, SQLite",
    ...createSqliteSides(timeRuns({ clients: 4, chunks: 2000 })),
  },
  {
    name: "the first event, median, SQLite",
    ...createSqliteSides((deployment) => measureFirstEvent(deployment, { clients: 1 })),
    target: { under: 0.01 },
  },
  {
    name: "the first event, median, 16 clients, SQLite",
    ...createSqliteSides((deployment) => measureFirstEvent(deployment, CONCURRENT_LOAD)),
    target: { under: 0.01 },
  },
  {
    name: "peak memory with 2,000 open streams of live runs, SQLite",
    ...createSqliteSides(
      (deployment) => measureStreamMemory(deployment, STREAMS),
      "--concurrency",
      String(STREAMS),
    ),
    target: { under: 300e6 },
  },
];

const postgresCases: (Omit<Row<Shared>, "edgewise"> & { workers: number; measure: Measure })[] = [
  {
    name: "a streamed run, 16 clients, Postgres, one process",
    workers: 0,
    measure: timeRuns(CONCURRENT_LOAD),
  },
  ...[1, 2, 4].map((workers) => ({
    name: `a streamed run, 16 clients, Postgres, a server and workers: ${workers}`,
    workers,
    measure: timeRuns(CONCURRENT_LOAD),
  })),
  {
    name: "the first event, median, Postgres",
    workers: 1,
    measure: (deployment) => measureFirstEvent(deployment, { clients: 1 }),
  },
  ...(["SIGKILL", "SIGSTOP"] as const).map((signal) => ({
    name: `a run continues on another worker after ${signal}, Postgres`,
    workers: 2,
    measure: (deployment: Deployment) => measureTakeover(deployment, signal),
    target: { under: 10 },
  })),
];

const postgresRows = postgresCases.map(({ workers, measure, ...row }, index): Row<Shared> => {
  const start: Start = async (deployment, shared) => {
    const database = shared[index] as string;
    await deployment.serve(database, ...(workers > 0 ? ["--concurrency", "0"] : []));
    await Promise.all(Array.from({ length: workers }, () => deployment.startWorker(database)));
  };
  return { ...row, edgewise: createSide(start, measure) };
});

export default {
  title: "The server, against LangGraph's createEmbedServer",
  async setup() {
    if (isPostgresMissing) return { shared: [] };
    const postgres = await startPostgres();
    const shared: string[] = [];
    while (shared.length < postgresRows.length) shared.push(await postgres.createDatabase());
    return { shared, close: postgres.close };
  },
  rows: isPostgresMissing ? sqliteRows : [...sqliteRows, ...postgresRows],
} satisfies Suite<Shared>;
