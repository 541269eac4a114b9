import { describe, expect, test } from "vitest";
import { createGraphSource, createProject } from "./test-project.ts";

const ENV_GRAPH_SOURCE = createGraphSource("() => ({ value: [valueAtImport, process.env.B] })", {
  prelude: "const valueAtImport = process.env.A;",
});

const createConfig = (env) => JSON.stringify({ graphs: { g: "g.ts" }, env });

describe("environment variables", () => {
  test(".env is read before the source, and inherited variables take precedence", async () => {
    const envFile = '\uFEFFA=é\r\n# note\r\n  \r\nB="x y"\r\n';
    const project = createProject({ "g.ts": ENV_GRAPH_SOURCE, ".env": envFile });
    expect((await project.runJson("run g.ts")).value).toEqual(["é", "x y"]);
    expect((await project.runJson("run g.ts", { env: { B: "inherited" } })).value).toEqual([
      "é",
      "inherited",
    ]);
  });

  test("a lone CR ends a line, and a blank value does not consume the next line", async () => {
    const project = createProject({ "g.ts": ENV_GRAPH_SOURCE, ".env": "A= \rB=2\r" });
    expect((await project.runJson("run g.ts")).value).toEqual(["", "2"]);
  });

  test("langgraph.json names graphs and variables, relative to itself", async () => {
    const graphs = { one: ".\\src\\g.ts:graph", two: { path: "../counter.ts" } };
    const project = createProject({
      "app/src/g.ts": ENV_GRAPH_SOURCE,
      "app/config/.env": "A=1\nB=2",
      "app/langgraph.json": `\uFEFF${JSON.stringify({ graphs, env: ".\\config\\.env" })}\r\n`,
      "langgraph.json": JSON.stringify({ graphs: { g: "app/src/g.ts" }, env: { A: 3, B: "4" } }),
    });
    expect((await project.runJson("run app/langgraph.json:one")).value).toEqual(["1", "2"]);
    expect((await project.runJson("run app:two")).n).toBe(2);
    expect((await project.runJson("run")).value).toEqual(["3", "4"]);
  });

  test.each([
    ["does not exist", { "langgraph.json": createConfig(".env") }],
    ["is a directory", { "langgraph.json": createConfig(".env"), ".env/pyvenv.cfg": "" }],
    ["is a directory", { "langgraph.json": createConfig(undefined), ".env/pyvenv.cfg": "" }],
  ])("an env file that %s is only a warning", async (problem, files) => {
    const project = createProject({ "g.ts": ENV_GRAPH_SOURCE, ...files });
    expect(await project.run("run --json", { env: { A: "1", B: "2" } })).toEqual({
      status: 0,
      stdout: '{"value":["1","2"]}\n',
      stderr: `warning: The env file .env ${problem}, so no variables were read from it.\n`,
    });
  });
});

describe("a usage error prints one line and exits with code 2", () => {
  const files = {
    "none.ts": "export const x = 1;",
    "bad.json": '{\n"n": 1,\n}',
    "utf16.json": Buffer.from("\uFEFF{}", "utf16le"),
    "empty/langgraph.json": "{}",
    "malformed/langgraph.json": '{\n  "graphs": graph.ts\n}',
    "dangling/langgraph.json": '{ "graphs": { "g": "./missing.ts:graph" } }',
    "env-array/langgraph.json": createConfig(["prod.env"]),
    "env-null/langgraph.json": createConfig({ A: null }),
    "env-object/langgraph.json": createConfig({ A: { b: 1 } }),
    "env-utf16/langgraph.json": createConfig(undefined),
    "env-utf16/.env": Buffer.concat([Buffer.from("A=1\n"), Buffer.from("B=2\r\n", "utf16le")]),
    "agent.py": "",
  };
  test.each([
    ["run missing.ts", "There is no file missing.ts."],
    ["run", "There is no file langgraph.json. Specify the .ts or .js file"],
    ["run counter.ts:grph", 'counter.ts has no export "grph". Did you mean "graph"?'],
    ["run none.ts", "none.ts exports no graph."],
    ["run none.ts:x", 'Export "x" of none.ts is a number, not a graph.'],
    ["run interrupts.ts", "Specify one: interrupts.ts:"],
    ["run agent.py", "agent.py is not a .ts or .js file"],
    ["run empty", "lists no graphs"],
    [
      "run malformed",
      'langgraph.json is not valid JSON: Unexpected token "g" at line 2, column 13.',
    ],
    ["check dangling", "missing.ts: no such file or directory."],
    [
      "run env-array",
      '"env" in langgraph.json must be a file path or an object of variables, but is an array.',
    ],
    [
      "run env-null",
      'Variable "A" in the "env" of langgraph.json must be a string, number or boolean, but is null.',
    ],
    ["run env-object", 'Variable "A" in the "env" of langgraph.json must be a string'],
    ["run env-utf16", ".env is not UTF-8 text. Save it as UTF-8, not as UTF-16"],
    ["run counter.ts -i {n:1}", "--input is not valid JSON"],
    [
      'run counter.ts -i {"id":1234567890123456789}',
      "--input: The number at $.id cannot be represented exactly",
    ],
    ["run counter.ts -i []", "--input must be a JSON object, but is an array."],
    ["run counter.ts -i -", "Standard input is not valid JSON: it is empty."],
    ["run counter.ts -i bad.json", "write --input @bad.json"],
    [
      "run counter.ts -i @bad.json",
      "bad.json is not valid JSON: Expected double-quoted property name at line 3, column 1.",
    ],
    ["run counter.ts -i @utf16.json", "utf16.json is not UTF-8 text."],
    ["run counter.ts --resume 1", "add --thread ID"],
    ["run counter.ts -t t --db mysql://u:secret@127.0.0.1/x", "not a mysql:// URL."],
    ["run counter.ts --recursion-limit ten", "Expected an integer"],
    ["draw counter.ts --out g.jpg", "--out must end in .svg, .png or .mmd"],
    ["draw counter.ts --out no/g.svg", "Cannot write no/g.svg"],
    ["threads list", "There is no database at .edgewise/threads.db."],
    ["threads prune", "Specify what to prune"],
  ])("%s", async (args, expectedMessage) => {
    const { status, stdout, stderr } = await createProject(files).run(args);
    expect(stderr).toMatch(/^error: .*\n$/);
    expect(stderr).toContain(expectedMessage);
    expect([status, stdout]).toEqual([2, ""]);
  });
});

test("each command has help", async () => {
  const project = createProject();
  expect((await project.run("--help")).stdout).toMatch(/run .*draw .*check .*threads /s);
  expect((await project.run("help run")).stdout).toContain("--resume [value]");
  expect((await project.run("threads prune --help")).stdout).toContain("--older-than <age>");
});
