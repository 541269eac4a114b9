import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { createClient, waitUntil } from "./test-server.ts";

const CLI_PATH = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
export const getFixturePath = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

/**
 * Creates a temporary directory, and functions that run the built command in it. A concurrent test
 * must pass the `onTestFinished` of its own context.
 */
export function createWorkspace(addCleanup = onTestFinished) {
  const directory = mkdtempSync(join(tmpdir(), "edgewise-"));
  addCleanup(() => rmSync(directory, { recursive: true, force: true }));
  const { EDGEWISE_DB, EDGEWISE_API_KEY, ...inheritedEnv } = process.env;

  function run(args, env = {}) {
    const child = spawn(process.execPath, [CLI_PATH, ...args], {
      cwd: directory,
      env: { ...inheritedEnv, ...env },
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    const exited = once(child, "close").then(([code, signal]) => code ?? signal);
    const kill = (signal = "SIGKILL") => {
      child.kill(signal);
      return exited;
    };
    addCleanup(() => kill());
    const getLogs = () =>
      output.stderr
        .split("\n")
        .slice(0, -1)
        .filter((line) => line.startsWith("{"))
        .map((line) => JSON.parse(line));
    return { child, pid: child.pid, output, exited, kill, getLogs };
  }

  async function waitUntilReady(startedProcess) {
    await waitUntil(() => {
      if (startedProcess.child.exitCode !== null) throw new Error(startedProcess.output.stderr);
      return startedProcess.output.stdout.includes("Threads are stored in");
    });
    return startedProcess;
  }

  const readStepStarts = () => {
    const path = join(directory, "started");
    const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => ({ step: line.split(" ")[0], pid: Number(line.split(" ")[1]) }));
  };

  return {
    directory,
    run,
    waitUntilReady,
    async serve(args = [], { file = getFixturePath("graphs.ts"), env = {} } = {}) {
      const startedProcess = await waitUntilReady(
        run(["serve", file, "--port", "0", ...args], env),
      );
      const [url] = startedProcess.output.stdout.match(/http:\S+/);
      return { ...startedProcess, url, client: createClient(url) };
    },
    startWorker: (database) =>
      waitUntilReady(run(["worker", getFixturePath("graphs.ts"), "--db", database])),
    unblockSteps(...steps) {
      for (const step of steps) writeFileSync(join(directory, step), "");
    },
    getStartedSteps: () => readStepStarts().map(({ step }) => step),
    /** Waits until a step has started `count` times, and returns the pid of that attempt. */
    waitForStep: async (name, count = 1) =>
      (await waitUntil(() => readStepStarts().filter(({ step }) => step === name)[count - 1])).pid,
  };
}

export const withName = (name, options = {}) => ({
  input: { name },
  ifNotExists: "create",
  ...options,
});
