import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { clearServiceVariables } from "../../examples/agents/scripted/environment.ts";
import type { Measurement, Row, Suite } from "./suite.ts";
import { formatRow, HEADER } from "./table.ts";
import type { Job } from "./worker.ts";

const USAGE = `npm run bench -- [filter...] [options]

A row runs if "<suite file> <row name>" contains every filter.

  --cpu       count CPU time instead of elapsed time, for a busy machine
  --profile   save a CPU profile of each of Edgewise's timings, and list its costliest functions
  --alone     measure Edgewise only
  --no-build  use dist/ as it is`;

const PROFILE_DIRECTORY = ".edgewise/profiles";

// Otherwise LangGraph would trace every row to LangSmith, if the environment enables that.
clearServiceVariables();

const booleanOption = { type: "boolean" } as const;
const { values: options, positionals: filters } = parseArgs({
  options: {
    cpu: booleanOption,
    profile: booleanOption,
    alone: booleanOption,
    "no-build": booleanOption,
    help: booleanOption,
  },
  allowPositionals: true,
});

/** Measures one side of a row in a new process. Returns `undefined` if that process fails. */
async function measureInProcess(job: Job, profile?: string): Promise<Measurement | undefined> {
  const worker = fork(new URL("worker.js", import.meta.url), [JSON.stringify(job)], {
    execArgv: ["--expose-gc"],
    env: { ...process.env, BENCH_CPU: options.cpu ? "1" : "", BENCH_PROFILE: profile ?? "" },
  });
  let measurement: Measurement | undefined;
  worker.on("message", (message) => {
    measurement = message as Measurement;
  });
  await once(worker, "close");
  return measurement;
}

async function runRow(row: Row<unknown>, job: Omit<Job, "side">): Promise<string> {
  const profile = `${PROFILE_DIRECTORY}/${row.name.replace(/\W+/g, "-")}.cpuprofile`;
  const hasComparison = (row.peer ?? row.baseline) && !options.alone;
  const edgewiseMeasurement = await measureInProcess(
    { ...job, side: "edgewise" },
    options.profile ? profile : undefined,
  );
  const otherMeasurement =
    edgewiseMeasurement && hasComparison
      ? await measureInProcess({ ...job, side: "other" })
      : undefined;
  if (!edgewiseMeasurement || (hasComparison && !otherMeasurement)) {
    process.exitCode = 1;
    return `| ${row.name} | **failed** | | | | |`;
  }
  return formatRow(
    options.alone ? { name: row.name, edgewise: row.edgewise } : row,
    edgewiseMeasurement,
    otherMeasurement,
  );
}

/** Prints a suite's table, and returns the number of rows that matched the filters. */
async function runSuite(file: string): Promise<number> {
  const suiteUrl = new URL(`../suites/${file}`, import.meta.url).href;
  const suite: Suite<unknown> = (await import(suiteUrl)).default;
  const selectedRows = suite.rows.filter(({ name }) =>
    filters.every((filter) => `${file} ${name}`.toLowerCase().includes(filter.toLowerCase())),
  );
  if (selectedRows.length === 0) return 0;
  const setup = await suite.setup?.();
  try {
    console.log(`\n### ${suite.title}\n\n${HEADER}`);
    for (const row of selectedRows) {
      console.log(
        await runRow(row, { suiteUrl, row: suite.rows.indexOf(row), shared: setup?.shared }),
      );
    }
  } finally {
    await setup?.close?.();
  }
  return selectedRows.length;
}

if (options.help) {
  console.log(USAGE);
} else {
  if (options.profile) mkdirSync(PROFILE_DIRECTORY, { recursive: true });
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
  console.log(`Node ${process.version}, ${machine}; ${options.cpu ? "CPU" : "elapsed"} time.`);
  let rowCount = 0;
  for (const file of readdirSync(new URL("../suites", import.meta.url))) {
    rowCount += await runSuite(file);
  }
  if (rowCount === 0) {
    console.error(`No row matches.\n\n${USAGE}`);
    process.exitCode = 1;
  }
}
