import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const SUITE_DIRECTORY = resolve("bench/suites/server");
const COMMAND = resolve("dist/cli/main.js");

/** A set of real server processes. They write their logs, which are discarded. */
export class Deployment {
  readonly processes: ChildProcess[] = [];
  url = "";
  readonly #directory = mkdtempSync(join(tmpdir(), "edgewise-bench-"));

  get file(): string {
    return join(this.#directory, "threads.db");
  }

  serve(database = this.file, ...flags: string[]): Promise<void> {
    return this.#start(COMMAND, [
      "serve",
      join(SUITE_DIRECTORY, "graphs.js"),
      "--port",
      "0",
      "--db",
      database,
      ...flags,
    ]);
  }

  startWorker(database: string): Promise<void> {
    return this.#start(COMMAND, ["worker", join(SUITE_DIRECTORY, "graphs.js"), "--db", database]);
  }

  startEmbedServer(...path: string[]): Promise<void> {
    return this.#start(join(SUITE_DIRECTORY, "embed.js"), path);
  }

  /** Returns CPU seconds and peak resident memory, summed over all processes. */
  async getUsage(): Promise<{ cpu: number; peakBytes: number }> {
    const total = { cpu: 0, peakBytes: 0 };
    for (const child of this.processes) {
      child.send("usage");
      const [{ cpu, peakBytes }] = await once(child, "message");
      total.cpu += cpu;
      total.peakBytes += peakBytes;
    }
    return total;
  }

  async close(): Promise<void> {
    for (const child of this.processes.filter(({ connected }) => connected)) {
      child.kill("SIGCONT");
      child.disconnect();
      await once(child, "exit");
    }
    rmSync(this.#directory, { recursive: true });
  }

  async #start(path: string, args: string[]): Promise<void> {
    const execArgv = ["--import", join(SUITE_DIRECTORY, "probe.js")];
    const profile = this.processes.length === 0 && process.env.BENCH_PROFILE;
    if (profile) execArgv.push("--cpu-prof", `--cpu-prof-dir=${profile.replace(/\.\w+$/, "")}`);
    const child = fork(path, args, { execArgv, stdio: ["ignore", "pipe", "ignore", "ipc"] });
    this.processes.push(child);
    const firstOutput = await new Promise<string>((resolve, reject) => {
      child.stdout?.on("data", (data) => resolve(String(data)));
      child.on("exit", () =>
        reject(new Error(`This did not start: node ${path} ${args.join(" ")}`)),
      );
    });
    this.url ||= firstOutput.match(/http:\S+/)?.[0] ?? "";
  }
}
