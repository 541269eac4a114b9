import { execFile } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { isPostgresMissing } from "../../support/postgres.ts";
import { createPostgresDatabase } from "../../support/test-database.ts";
import {
  compileProgram,
  outputDirectory,
  REGISTER_FLAGS,
  REPOSITORY_ROOT,
  runNode,
} from "../program-runner.ts";
import { createTempPath } from "./savers.ts";

vi.setConfig({ testTimeout: 180_000 });

const program = await compileProgram("saved-threads");

/** Runs Node with `args`, and returns the outcome for each agent. Asserts that none failed. */
async function runAgents(...args) {
  const outcomes = await runNode(...args);
  expect(Object.values(outcomes).flatMap(({ failure }) => failure ?? [])).toEqual([]);
  return outcomes;
}

const pausedDatabase = join(outputDirectory, "paused.db");
const resumedDatabase = join(outputDirectory, "resumed.db");
const pausedOutcomes = await runAgents(program, "pause", "sqlite", pausedDatabase);
copyFileSync(pausedDatabase, resumedDatabase);
const expectedOutcomes = await runAgents(program, "resume", "sqlite", resumedDatabase);

const runImportCommand = (...args) =>
  new Promise((resolve) => {
    const command = [join(REPOSITORY_ROOT, "dist/cli/main.js"), "import", ...args];
    execFile(
      process.execPath,
      command,
      { cwd: outputDirectory, env: { PATH: process.env.PATH } },
      (error, stdout, stderr) => resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });

test("under LangGraph, each agent pauses and then resumes", () => {
  const getInterruptFlags = (outcomes) =>
    Object.values(outcomes).map(({ result }) => "__interrupt__" in result);
  expect(getInterruptFlags(pausedOutcomes)).toEqual(Array(5).fill(true));
  expect(getInterruptFlags(expectedOutcomes)).toEqual(Array(5).fill(false));
});

test("edgewise import reports the threads that require a graph, and imports them with --graph", async () => {
  const targetPath = createTempPath();
  const firstRun = await runImportCommand(pausedDatabase, "--db", targetPath);
  expect(firstRun.status).toBe(1);
  expect(firstRun.stderr).toMatch(/^\d of 5 threads/);
  // A deep agent stores its messages in a delta key, and "workflow" is a paused entrypoint.
  expect(firstRun.stdout).toMatch(
    /^Imported 3 threads .* 2 could not be imported.\n\nThread "deep"\n.*--graph FILE\n\nThread "workflow"\n.*--graph FILE\n$/,
  );

  const secondRun = await runImportCommand(
    pausedDatabase,
    "--db",
    targetPath,
    "--graph",
    program,
    "--json",
  );
  expect([secondRun.status, JSON.parse(secondRun.stdout)]).toMatchObject([
    0,
    { imported: 2, unchanged: 3, problems: [] },
  ]);
  expect(await runAgents(...REGISTER_FLAGS, program, "resume", "edgewise", targetPath)).toEqual(
    expectedOutcomes,
  );
});

test("edgewise import reports a missing source file", async () => {
  const { status, stderr } = await runImportCommand("missing.db", "--db", createTempPath());
  expect([status, stderr]).toEqual([2, expect.stringContaining('There is no file "missing.db"')]);
});

test.for([
  ["LangGraph", "sqlite", createTempPath],
  ["LangGraph", "postgres", createPostgresDatabase],
  ["LangGraph", "custom", createTempPath],
  ["Edgewise", "custom", createTempPath],
  ["Edgewise", "postgres", createPostgresDatabase],
])(
  "an unmodified program resumes under Edgewise what %s paused in the %s saver",
  async ([pausingLibrary, saverKind, createLocation], { skip }) => {
    skip(saverKind === "postgres" && isPostgresMissing);
    const location = await createLocation();
    const nodeFlags = pausingLibrary === "Edgewise" ? REGISTER_FLAGS : [];
    await runAgents(...nodeFlags, program, "pause", saverKind, location);
    expect(await runAgents(...REGISTER_FLAGS, program, "resume", saverKind, location)).toEqual(
      expectedOutcomes,
    );
  },
);
