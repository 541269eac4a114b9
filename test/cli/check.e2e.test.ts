import { describe, expect, test } from "vitest";
import * as lintCases from "./fixtures/lint-cases.ts";
import { createGraphSource, createProject } from "./test-project.ts";

const INVALID_GRAPH_SOURCE = `import { Annotation, END, START, StateGraph } from "edgewise";
interface Unused {
  a: number;
}
export const graph = new StateGraph(Annotation.Root({ n: Annotation<number> }))
  .addNode("draft", () => ({}))
  .addNode("review", () => ({}))
  .addEdge(START, "draft")
  .addEdge("draft", "review")
  .addEdge("draft", "reveiw")
  .compile();`;

describe("edgewise check", () => {
  test("reports each compile error with the line that added the node or edge, for each graph", async () => {
    const graphs = { a: "g.ts", b: "lint-cases.ts:cycle" };
    const project = createProject({
      "g.ts": INVALID_GRAPH_SOURCE,
      "langgraph.json": JSON.stringify({ graphs }),
    });
    const { status, stdout } = await project.run("check");
    expect(stdout).toContain('[UNKNOWN_NODE]\n  g.ts:10  .addEdge("draft", "reveiw")\n');
    expect(stdout).toContain('[DEAD_END]\n  g.ts:7  .addNode("review", () => ({}))\n');
    expect(stdout).toContain("✗ 2 errors, 1 warning\n");
    expect(status).toBe(1);
  });

  test.each([
    ["undeclared", ["UNDECLARED_TARGETS"], '.addConditionalEdges("a", () => END)'],
    ["endsAndEdge", ["ENDS_BESIDE_EDGE"], '.addEdge("a", "c")'],
    ["alternatives", ["JOIN_OF_ALTERNATIVES"], '.addEdge(["a", "b2"], "join")'],
    ["loopsIntoBranch", [], "No errors or warnings"],
    ["undeclaredBranch", ["UNDECLARED_TARGETS"], "declares no targets"],
    ["mutualRouters", ["JOIN_RUNS_TWICE"], 'Node "join" can run twice'],
    ["nonStrict", ["JOIN_RUNS_TWICE"], '{ join: "all" }'],
    ["cycle", ["FIXED_CYCLE"], '.addEdge("b", "a")'],
    ["inSubgraph", ["FIXED_CYCLE"], '"a" → "b" → "a"'],
    ["implicitJoin", [], "No errors or warnings"],
    ["deferred", [], "No errors or warnings"],
    ["joinAny", [], "No errors or warnings"],
    ["concurrentSources", [], "No errors or warnings"],
  ])("%s warns of %j", async (name, codes, text) => {
    const { status, stdout, stderr } = await createProject().run(`check lint-cases.ts:${name}`);
    expect(stderr).toBe("");
    expect(stdout.match(/(?<=\[)[A-Z_]+(?=\]$)/gm) ?? []).toEqual(codes);
    expect(stdout).toContain(text);
    expect(status).toBe(0);
  });

  test.each([
    ["loopsIntoBranch", 1],
    ["undeclaredBranch", 1],
    ["mutualRouters", 2],
    ["nonStrict", 2],
    ["implicitJoin", 1],
    ["deferred", 1],
    ["concurrentSources", 1],
    ["alternatives", 0],
  ])("the join of %s runs %i times", async (name, expectedCount) => {
    let runCount = 0;
    for await (const update of await { ...lintCases }[name].stream({}))
      if ("join" in update) runCount++;
    expect(runCount).toBe(expectedCount);
  });

  test("a warning fails only with --fail-on-warning", async () => {
    const project = createProject();
    expect((await project.run("check lint-cases.ts:cycle --fail-on-warning")).status).toBe(1);
    expect((await project.run("check counter.ts --fail-on-warning")).status).toBe(0);
  });

  test("warns only about a sloppy-mode file that defines a node", async () => {
    const prelude = 'import work from "./nodes.cjs"; import "./other.cjs";';
    const nodes = "module.exports = (state) => { state.value.x = 1; };";
    const project = createProject({
      "g.ts": createGraphSource("work", { prelude }),
      "nodes.cjs": nodes,
      "other.cjs": "",
    });
    expect((await project.run("check g.ts")).stdout).toMatch(
      /^warning: nodes\.cjs runs in sloppy.*1 warning/s,
    );
    project.writeFile("nodes.cjs", `// Nodes.\n"use strict";\n${nodes}`);
    expect((await project.run("check g.ts")).stdout).toContain("No errors or warnings");
  });

  test("lists the threads that a new version cannot resume, including in subgraphs", async () => {
    const createSource = (name, options = "") => `${createGraphSource(
      '() => ({ value: interrupt("?") })',
      {
        prelude: 'import { interrupt } from "edgewise";',
      },
    )
      .replaceAll('"work"', `"${name}"`)
      .replace("compile()", `compile(${options})`)}
      export const outer = new StateGraph(Annotation.Root({ value: Annotation() }))
        .addNode("inner", graph).addEdge(START, "inner").addEdge("inner", END).compile();`;
    const project = createProject({ "g.ts": createSource("ask") });
    await project.run("run g.ts:graph -t flat --db t.db");
    await project.run("run g.ts:outer -t deep --db t.db");
    await project.run("run counter.ts -t finished --db t.db");
    expect((await project.run("check g.ts --db t.db")).stdout).toMatch(/^✓ .*2 unfinished threads/);

    project.writeFile("g.ts", createSource("confirm"));
    const { status, stdout } = await project.run("check g.ts --db t.db");
    expect(stdout.match(/^ {2}\w+$/gm).sort()).toEqual(["  deep", "  flat"]);
    expect(stdout).toContain('cannot resume at "ask"');
    expect(status).toBe(1);

    project.writeFile("g.ts", createSource("confirm", '{ renamed: { ask: "confirm" } }'));
    expect((await project.run("check g.ts --db t.db")).status).toBe(0);
    expect(await project.runJson("run g.ts:outer -t deep --db t.db -r 5")).toEqual({ value: 5 });
  });
});

describe("edgewise draw", () => {
  test("writes Mermaid to standard output, and each format to a file", async () => {
    const project = createProject();
    const { stdout } = await project.run("draw counter.ts");
    expect(stdout).toMatch(/^graph TD.*again.*enough/s);
    for (const type of ["mmd", "svg", "png"]) await project.run(`draw counter.ts --out g.${type}`);
    expect(project.readFile("g.mmd").trim()).toBe(stdout.trim());
    expect(project.readFile("g.svg")).toMatch(/<svg.*enough/s);
    expect(project.readFile("g.png", "latin1").slice(1, 4)).toBe("PNG");
  });

  test("expands subgraphs with --xray", async () => {
    const project = createProject();
    expect((await project.run("draw lint-cases.ts:inSubgraph")).stdout).not.toContain("before");
    expect((await project.run("draw lint-cases.ts:inSubgraph --xray")).stdout).toContain("before");
  });

  test("draws a graph that fails to compile, and reports its errors", async () => {
    const project = createProject({ "g.ts": INVALID_GRAPH_SOURCE });
    const { status, stderr } = await project.run("draw g.ts --out g.svg");
    expect(project.readFile("g.svg")).toMatch(/dead end/i);
    expect(stderr).toContain("g.ts:10");
    expect(status).toBe(1);
  });
});
