import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, test, vi } from "vitest";
import { describeEachDatabase } from "../../database-fixtures.ts";
import { compileLogGraph, readLog, THREAD_CONFIG } from "../../log-graph.ts";

const SCRIPT_PATH = join(import.meta.dirname, "saver-process.js");
const waitUntil = (assertion) => vi.waitFor(assertion, { timeout: 25_000, interval: 20 });

function startProcess(job, onTestFinished) {
  const child = spawn(process.execPath, [SCRIPT_PATH, JSON.stringify(job)], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines: string[] = [];
  createInterface(child.stdout).on("line", (line) => lines.push(line));
  const exitCode = once(child, "close").then(([code]) => code);
  const kill = () => child.kill("SIGKILL") && exitCode;
  onTestFinished(async () => void (await kill()));
  return {
    child,
    lines,
    exitCode,
    kill,
    waitForLine: (line) => waitUntil(() => expect(lines).toContain(line)),
    unblock: () => child.stdin.write("go"),
  };
}

const ALL_WORK = [
  "plan",
  "branch",
  "inner first",
  "charge",
  "inner second",
  "send 1",
  "send 2",
  "end",
];
/** The work in which a process is killed, and how many other tasks of that step finish. */
const KILL_POINTS = [
  ["plan", 0],
  ["send 2", 3],
  ["inner first", 3],
  ["inner second", 3],
  ["end", 0],
];

test("importing and using edgewise/sqlite prints no warning", () => {
  const script = `import { SqliteSaver } from "edgewise/sqlite";
    await using saver = SqliteSaver.fromConnString(":memory:");
    console.log((await saver.listThreads()).length);`;
  const args = ["--pending-deprecation", "--input-type=module", "--eval", script];
  const result = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect(result).toMatchObject({ status: 0, stdout: "0\n", stderr: "" });
});

// These tests mostly wait for leases to expire.
describe.concurrent("across processes", () =>
  describeEachDatabase((createFixture) => {
    test.for(KILL_POINTS)(
      "after a kill in %s, only that work repeats",
      async ([blockIn, siblingCount], { onTestFinished }) => {
        const { address, createSaver } = await createFixture(onTestFinished);
        const job = { address, job: "workflow", leaseDuration: 300 };
        const killedProcess = startProcess({ ...job, blockIn }, onTestFinished);
        await killedProcess.waitForLine(blockIn);
        const thread = createSaver().thread("t");
        await waitUntil(async () => {
          const keys = [...(await thread.read("")).records.keys()];
          expect(keys.filter((key) => !key.includes("/"))).toHaveLength(siblingCount);
        });
        await killedProcess.kill();

        const successor = startProcess(job, onTestFinished);
        expect(await successor.exitCode).toBe(0);
        expect(JSON.parse(successor.lines.pop())).toEqual({ log: ALL_WORK });
        expect([...killedProcess.lines, ...successor.lines].sort()).toEqual(
          [...ALL_WORK, blockIn].sort(),
        );
      },
    );

    test("concurrent processes that append to one thread lose no acknowledged turn", async ({
      onTestFinished,
    }) => {
      const { address, createSaver } = await createFixture(onTestFinished);
      const job = { address, job: "append", leaseDuration: 5000 };
      const survivors = ["a", "b"].map((name) =>
        startProcess({ ...job, name, turnCount: 30 }, onTestFinished),
      );
      const killedProcess = startProcess(
        { ...job, name: "victim", turnCount: 1e6 },
        onTestFinished,
      );
      const processes = [...survivors, killedProcess];
      await Promise.all(processes.map((worker) => worker.waitForLine("ready")));
      for (const worker of processes) worker.unblock();
      await killedProcess.waitForLine("victim.10");
      await killedProcess.kill();
      expect(await Promise.all(survivors.map(({ exitCode }) => exitCode))).toEqual([0, 0]);

      const log = await readLog(createSaver());
      for (const [index, name] of ["a", "b", "victim"].entries()) {
        const acknowledgedTurns = processes[index].lines.slice(1);
        const savedTurns = log.filter((turn) => turn.startsWith(`${name}.`));
        expect(savedTurns.slice(0, acknowledgedTurns.length)).toEqual(acknowledgedTurns);
        expect(savedTurns.length - acknowledgedTurns.length).toBeLessThanOrEqual(
          name === "victim" ? 1 : 0,
        );
      }
    }, 60_000);

    test("by default, a killed process's lease expires within ten seconds", async ({
      onTestFinished,
    }) => {
      const { address, createSaver } = await createFixture(onTestFinished);
      const killedProcess = startProcess({ address, job: "hold", blockIn: "held" }, onTestFinished);
      await killedProcess.waitForLine("held");
      await killedProcess.kill();
      const graph = compileLogGraph(createSaver());
      expect((await graph.invoke(null, { ...THREAD_CONFIG, busyTimeout: 10_000 })).log).toEqual([
        "holder",
      ]);
    });

    test("a thread whose process died is listed as pending", async ({ onTestFinished }) => {
      const { address, createSaver } = await createFixture(onTestFinished);
      const killedProcess = startProcess(
        { address, job: "hold", blockIn: "held", leaseDuration: 200 },
        onTestFinished,
      );
      await killedProcess.waitForLine("held");
      await killedProcess.kill();
      const saver = createSaver();
      await waitUntil(async () =>
        expect(await saver.listThreads({ status: "pending" })).toHaveLength(1),
      );
      await saver.pruneThread("t");
      expect(await saver.getThread("t")).toMatchObject({ status: "pending" });
    });

    test("a stalled process's late writes are rejected", async ({ onTestFinished }) => {
      const { address, createSaver } = await createFixture(onTestFinished);
      const stalledProcess = startProcess(
        { address, job: "hold", blockIn: "held", leaseDuration: 2000 },
        onTestFinished,
      );
      await stalledProcess.waitForLine("held");
      stalledProcess.child.kill("SIGSTOP");
      await compileLogGraph(createSaver()).invoke({ log: ["successor"] }, THREAD_CONFIG);
      stalledProcess.unblock();
      stalledProcess.child.kill("SIGCONT");
      await stalledProcess.waitForLine("THREAD_LOST");
      expect(await readLog(createSaver())).toEqual(["holder", "successor"]);
    });
  }));
