// Whole processes, from start to exit, in a project that has the package installed.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { computeMedian, fromSeconds } from "../harness/measure.ts";
import type { Measurement, Row, Suite } from "../harness/suite.ts";

const COMMAND = resolve("dist/cli/main.js");
const SAMPLES = 7;

const createGraphSource = (packageName: string) => `
import { Annotation, END, START, StateGraph } from "${packageName}";
const State = Annotation.Root({ n: Annotation<number>, until: Annotation<number> });
export const graph = new StateGraph(State)
  .addNode("add", ({ n }) => ({ n: n + 1 }))
  .addEdge(START, "add")
  .addConditionalEdges("add", ({ n, until }) => (n < until ? "again" : "stop"), { again: "add", stop: END })
  .compile();`;

/** LangGraph has no such command, so its side is a script that prints each node and the result. */
const SCRIPT = `${createGraphSource("@langchain/langgraph")}
const config = { streamMode: ["updates", "values"], recursionLimit: 1e6 };
let result;
for await (const [mode, chunk] of await graph.stream(JSON.parse(process.argv[2]), config)) {
  if (mode === "updates") console.error(Object.keys(chunk)[0]);
  else result = chunk;
}
console.log("n ", result.n);`;

function createProject(directory: string, name: string, target: string, source: string): void {
  mkdirSync(join(directory, "node_modules", name, ".."), { recursive: true });
  symlinkSync(resolve(target), join(directory, "node_modules", name), "junction");
  writeFileSync(join(directory, "package.json"), '{ "type": "module" }');
  writeFileSync(join(directory, "graph.ts"), source);
}

/** If `isEdited`, the source changes before each run, so that no compilation cache applies. */
function timeProcess(cwd: string, args: string[], expected: RegExp, isEdited = false): Measurement {
  const samples = Array.from({ length: SAMPLES + 1 }, () => {
    if (isEdited) appendFileSync(join(cwd, "graph.ts"), `\n// ${crypto.randomUUID()}`);
    const start = performance.now();
    const output = execFileSync(process.execPath, args, { cwd, encoding: "utf8", stdio: "pipe" });
    const elapsed = performance.now() - start;
    assert.match(output, expected);
    return elapsed / 1e3;
  });
  return fromSeconds(computeMedian(samples.slice(1)));
}

function createRunRow(
  name: string,
  steps: number,
  isEdited: boolean,
  target: Row["target"],
): Row<string> {
  const input = JSON.stringify({ n: 0, until: steps });
  const expected = new RegExp(`^n +${steps}$`, "m");
  const args = [COMMAND, "run", "graph.ts", "--input", input, "--recursion-limit", "1000000"];
  return {
    name,
    edgewise: async (directory) =>
      timeProcess(join(directory, "edgewise"), args, expected, isEdited),
    peer: async (directory) =>
      timeProcess(join(directory, "peer"), ["graph.ts", input], expected, isEdited),
    ...(target && { target }),
  };
}

function createStartupRow(name: string, args: string[], expected: RegExp): Row<string> {
  return {
    name,
    edgewise: async (directory) =>
      timeProcess(join(directory, "edgewise"), [COMMAND, ...args], expected),
    baseline: {
      name: "node alone",
      side: async (directory) => timeProcess(directory, ["-p", "1"], /1/),
    },
    target: { under: 0.4 },
  };
}

export default {
  title: "The edgewise command",
  async setup() {
    const directory = mkdtempSync(join(tmpdir(), "edgewise-bench-"));
    createProject(join(directory, "edgewise"), "edgewise", ".", createGraphSource("edgewise"));
    createProject(
      join(directory, "peer"),
      "@langchain/langgraph",
      "node_modules/@langchain/langgraph",
      SCRIPT,
    );
    return { shared: directory, close: () => rmSync(directory, { recursive: true }) };
  },
  rows: [
    createRunRow("run a small TypeScript graph", 3, false, { under: 0.4 }),
    createRunRow("run it just after an edit", 3, true, { under: 0.4 }),
    createRunRow("run and show 5,000 steps", 5000, false, undefined),
    createStartupRow(
      "run it on a thread in SQLite",
      ["run", "graph.ts", "-t", "t", "-i", '{"n":0,"until":3}'],
      /^n +3$/m,
    ),
    createStartupRow("check it", ["check", "graph.ts"], /No errors/),
    createStartupRow("draw it as Mermaid", ["draw", "graph.ts"], /again/),
  ],
} satisfies Suite<string>;
