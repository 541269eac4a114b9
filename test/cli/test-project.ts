// Creates temporary projects, and runs the built executable in them.
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { expect, onTestFinished, vi } from "vitest";
import { createTempDirectory } from "../support/temp-directory.ts";

export const REPOSITORY_ROOT = join(import.meta.dirname, "../..");
const manifest = JSON.parse(fs.readFileSync(join(REPOSITORY_ROOT, "package.json"), "utf8"));

/** Terminal tests get their pseudo-terminal from util-linux's `script`. */
export const isPtyMissing = !String(spawnSync("script", ["--version"]).stdout).includes(
  "util-linux",
);

const quoteShellArgument = (argument) => `'${argument.replaceAll("'", "'\\''")}'`;
const splitArguments = (args) => (typeof args === "string" ? args.split(" ") : args);

class CliProcess {
  stdout = "";
  stderr = "";
  child: ChildProcess;
  result: Promise<{ status: number; stdout: string; stderr: string }>;
  #outputOffset = 0;

  constructor(child) {
    this.child = child;
    for (const streamName of ["stdout", "stderr"]) {
      child[streamName].setEncoding("utf8").on("data", (text) => {
        this[streamName] += text;
      });
    }
    this.result = once(child, "close").then(([status]) => {
      return { status, stdout: this.stdout, stderr: this.stderr };
    });
    onTestFinished(() => void child.kill("SIGKILL"));
  }

  /** Waits until `text` appears after the match of the previous call. */
  async waitForOutput(text) {
    const getNewOutput = () =>
      stripVTControlCharacters(this.stdout + this.stderr).slice(this.#outputOffset);
    await vi.waitFor(() => expect(getNewOutput()).toContain(text), { timeout: 25_000 });
    this.#outputOffset += getNewOutput().indexOf(text) + text.length;
  }

  async typeAtPrompt(prompt, keys) {
    await this.waitForOutput(prompt);
    this.child.stdin.write(keys);
  }
}

/**
 * Creates a directory with the fixtures and `files`. `edgewise` says how the package is installed:
 * "linked", "copied" as npm would, or "absent". `packages` are linked from this repository.
 */
export function createProject(
  files = {},
  { type = "module", edgewise = "linked", packages = [] } = {},
) {
  const directory = fs.realpathSync(createTempDirectory("edgewise cli "));
  const resolvePath = (name) => join(directory, name);
  const writeFile = (name, contents) => {
    fs.mkdirSync(dirname(resolvePath(name)), { recursive: true });
    fs.writeFileSync(resolvePath(name), contents);
  };
  const linkPackage = (name, target = join(REPOSITORY_ROOT, "node_modules", name)) => {
    fs.mkdirSync(dirname(resolvePath(`node_modules/${name}`)), { recursive: true });
    fs.symlinkSync(target, resolvePath(`node_modules/${name}`), "junction");
  };

  fs.cpSync(join(import.meta.dirname, "fixtures"), directory, { recursive: true });
  writeFile("package.json", JSON.stringify(type ? { type } : {}));
  for (const [name, contents] of Object.entries(files)) writeFile(name, contents);
  for (const name of ["zod", ...packages]) linkPackage(name);
  if (edgewise === "linked") linkPackage("edgewise", REPOSITORY_ROOT);
  if (edgewise === "copied") {
    const filter = (source) => !/\.(tmp|d\.ts)$/.test(source);
    for (const name of ["package.json", ...manifest.files]) {
      fs.cpSync(join(REPOSITORY_ROOT, name), resolvePath(`node_modules/edgewise/${name}`), {
        recursive: true,
        filter,
      });
    }
    for (const name of Object.keys(manifest.dependencies)) linkPackage(name);
  }

  const installedRoot =
    edgewise === "copied" ? resolvePath("node_modules/edgewise") : REPOSITORY_ROOT;
  const getNodeArguments = (args, packageRoot = installedRoot) => [
    join(packageRoot, manifest.bin.edgewise),
    ...splitArguments(args),
  ];
  const getSpawnOptions = (env) => ({
    cwd: directory,
    env: { PATH: process.env.PATH, TERM: "xterm", ...env },
  });
  const start = (args, { env = {}, packageRoot = installedRoot } = {}) =>
    new CliProcess(
      spawn(process.execPath, getNodeArguments(args, packageRoot), getSpawnOptions(env)),
    );
  const run = (args, { stdin = "", ...options } = {}) => {
    const cliProcess = start(args, options);
    cliProcess.child.stdin.end(stdin);
    return cliProcess.result;
  };
  return {
    resolvePath,
    linkPackage,
    writeFile,
    readFile: (name, encoding = "utf8") => fs.readFileSync(resolvePath(name), encoding),
    hasFile: (name) => fs.existsSync(resolvePath(name)),
    start,
    run,
    /** Runs a command with --json, asserts that it succeeds, and returns its parsed output. */
    async runJson(args, options = {}) {
      const { status, stdout, stderr } = await run([...splitArguments(args), "--json"], options);
      expect(status, stderr).toBe(0);
      return JSON.parse(stdout);
    },
    startInTerminal(args, env = {}) {
      const command = [process.execPath, ...getNodeArguments(args)]
        .map(quoteShellArgument)
        .join(" ");
      return new CliProcess(
        spawn("script", ["-qefc", `exec ${command}`, "/dev/null"], getSpawnOptions(env)),
      );
    },
  };
}

/** Replaces durations, timestamps and interrupt ids with placeholders. */
export const normalizeOutput = (text) =>
  text
    .replace(/ +[\d.]+ m?s\b/g, "  TIME")
    .replace(/\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/g, "DATE")
    .replace(/\b[0-9a-f]{32}\b/g, "ID");

/** Returns a module whose graph has one node, `action`. `prelude` is appended to the first line. */
export const createGraphSource = (action, { prelude = "", from = "edgewise" } = {}) =>
  `import { Annotation, END, START, StateGraph } from "${from}";${prelude}
export const graph = new StateGraph(Annotation.Root({ value: Annotation() }))
  .addNode("work", ${action})
  .addEdge(START, "work")
  .addEdge("work", END)
  .compile();
`;
