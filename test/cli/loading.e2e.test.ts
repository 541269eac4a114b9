import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createGraphSource, createProject, REPOSITORY_ROOT } from "./test-project.ts";

// With a second copy of the engine, getConfig() would throw and the instanceof test would fail.
const GRAPH_BODY = `
const graph = new StateGraph(Annotation.Root({ value: Annotation() }))
  .addNode("work", () => ({ value: getConfig().metadata.langgraph_node + (SqliteSaver.prototype instanceof Checkpointer) }))
  .addEdge(START, "work").addEdge("work", END).compile();`;
const BINDINGS = "{ Annotation, Checkpointer, END, getConfig, START, StateGraph }";
const ESM_SOURCE = `import ${BINDINGS} from "edgewise"; import { SqliteSaver } from "edgewise/sqlite";${GRAPH_BODY} export { graph };`;
const COMMONJS_SOURCE = `const ${BINDINGS} = require("edgewise"); const { SqliteSaver } = require("edgewise/sqlite");${GRAPH_BODY}`;

const createTsconfig = (compilerOptions, fields = {}) =>
  JSON.stringify({ compilerOptions, ...fields });

/** Returns the `value` that the graph in `file` produces, and asserts that nothing was warned. */
async function runForValue(project, file = "g.ts") {
  const { status, stdout, stderr } = await project.run(`run ${file} --json`);
  expect([status, stderr], file).toEqual([0, ""]);
  return JSON.parse(stdout).value;
}

/** Returns a graph module whose node evaluates `expression`. */
const createValueSource = (expression, prelude = "") =>
  createGraphSource(`() => ({ value: ${expression} })`, { prelude });

describe("one copy of the engine", () => {
  test.each([
    ["module", "nodenext"],
    ["commonjs", "commonjs"],
    [null, undefined],
  ])(
    "serves every kind of source file, with package type %s and module %s",
    async (type, module) => {
      const files = {
        "a.ts": `${ESM_SOURCE} enum Unused { A }`,
        "b.mts": ESM_SOURCE,
        "c.cts": ESM_SOURCE,
        "d.mjs": ESM_SOURCE,
        "e.cjs": `${COMMONJS_SOURCE} module.exports = graph;`,
        "f.js": type === "commonjs" ? `${COMMONJS_SOURCE} exports.graph = graph;` : ESM_SOURCE,
        "g.ts": 'export { graph } from "./a.js";',
        "h.ts": 'export { graph as default } from "@/a";',
        "i.ts": `\uFEFF${ESM_SOURCE.replaceAll("\n", "\r\n")}`,
      };
      const tsconfig = createTsconfig({ module, paths: { "@/*": ["./*"] } });
      const project = createProject(
        { ...files, "tsconfig.json": tsconfig },
        { type, edgewise: "copied" },
      );
      const values = await Promise.all(
        Object.keys(files).map((file) => runForValue(project, file)),
      );
      expect(new Set(values)).toEqual(new Set(["worktrue"]));
    },
    60_000,
  );

  test("another copy's executable delegates to the project's copy", async () => {
    const project = createProject({ "g.ts": ESM_SOURCE }, { edgewise: "copied" });
    const result = await project.runJson("run g.ts --thread t", { packageRoot: REPOSITORY_ROOT });
    expect(result).toEqual({ value: "worktrue" });
    expect((await project.run("draw g.ts --out g.png")).status).toBe(0);
  });

  test("a project that has not installed Edgewise gets the command's copy", async () => {
    const files = {
      "a.ts": ESM_SOURCE,
      "b.js": ESM_SOURCE,
      "c.cjs": `${COMMONJS_SOURCE} exports.graph = graph;`,
    };
    const project = createProject(files, { edgewise: "absent" });
    for (const file of Object.keys(files))
      expect(await runForValue(project, file)).toBe("worktrue");
  });

  test("a workspace package gets the command's copy, and a dependency's copy is reported", async () => {
    const project = createProject(
      {
        "a.ts": 'export { graph } from "./workspace/g.js";',
        "workspace/g.js": ESM_SOURCE,
        "b.ts": 'export { graph } from "dependency/g.mjs";',
        "node_modules/dependency/g.mjs": ESM_SOURCE,
      },
      { edgewise: "copied" },
    );
    project.linkPackage("../workspace/node_modules/edgewise", REPOSITORY_ROOT);
    project.linkPackage("dependency/node_modules/edgewise", REPOSITORY_ROOT);
    expect(await runForValue(project, "a.ts")).toBe("worktrue");
    expect((await project.run("run b.ts")).stderr).toContain("from another copy of Edgewise");
  });
});

describe("TypeScript compiles as with tsc", () => {
  test("a standard decorator replaces a method, and an accessor field works", async () => {
    const prelude = `
      const upperCase = (method, _context) => function () { return method.call(this).toUpperCase(); };
      class Greeter { accessor count = 1; @upperCase greet() { return "hi"; } }`;
    const source = createValueSource(
      "[new Greeter().greet(), new Greeter().count, Greeter.name]",
      prelude,
    );
    expect(await runForValue(createProject({ "g.ts": source }))).toEqual(["HI", 1, "Greeter"]);
  });

  test("experimentalDecorators applies to fields, also when inherited through extends", async () => {
    const prelude = `
      const columns: string[] = [];
      const Column = () => (_prototype: object, key: string) => void columns.push(key);
      class Row { @Column() name!: string; @Column() size = 1; }`;
    const project = createProject({
      "g.ts": createValueSource("[columns, new Row().size]", prelude),
      "base.json": createTsconfig({ experimentalDecorators: true }),
      "tsconfig.json": '\uFEFF// A comment.\n{ "extends": "./base.json", }',
    });
    expect(await runForValue(project)).toEqual([["name", "size"], 1]);
  });

  test.each([
    [{ jsx: "react-jsx" }, ""],
    [{ jsx: "preserve" }, ""],
    [
      { jsx: "react", jsxFactory: "h" },
      "const h = (type, _, children) => ({ type, props: { children } });",
    ],
  ])("JSX follows %j", async (compilerOptions, prelude) => {
    const source = createValueSource(
      "[element.type, element.props.children]",
      `${prelude} const element = <b>hi</b>;`,
    );
    const files = { "g.tsx": source, "tsconfig.json": createTsconfig(compilerOptions) };
    expect(await runForValue(createProject(files, { packages: ["react"] }), "g.tsx")).toEqual([
      "b",
      "hi",
    ]);
  });

  test("each package resolves `paths` with its own tsconfig.json", async () => {
    const tsconfig = createTsconfig({ paths: { "@/*": ["./src/*"] } });
    const prelude = 'import { name } from "@/name"; import { name as libName } from "lib";';
    const project = createProject({
      "app/tsconfig.json": tsconfig,
      "app/src/g.ts": createValueSource("[name, libName]", prelude),
      "app/src/name.ts": 'export const name = "app";',
      "lib/package.json": '{ "type": "module", "exports": "./src/index.ts" }',
      "lib/tsconfig.json": tsconfig,
      "lib/src/index.ts": 'export { name } from "@/name";',
      "lib/src/name.ts": 'export const name = "lib";',
    });
    project.linkPackage("lib", project.resolvePath("lib"));
    expect(await runForValue(project, "app/src/g.ts")).toEqual(["app", "lib"]);
  });

  test("a file gets the options of the referenced project that includes it", async () => {
    const references = [{ path: "./tsconfig.test.json" }, { path: "./tsconfig.app.json" }];
    const project = createProject({
      "tsconfig.json": createTsconfig({}, { files: [], references }),
      "tsconfig.test.json": createTsconfig(
        { paths: { "@/*": ["./test/*"] } },
        { include: ["test"] },
      ),
      "tsconfig.app.json": createTsconfig({ paths: { "@/*": ["./src/*"] } }, { include: ["src"] }),
      "src/g.ts": createValueSource("name", 'import { name } from "@/name";'),
      "src/name.ts": 'export const name = "src";',
      "test/name.ts": 'export const name = "test";',
    });
    expect(await runForValue(project, "src/g.ts")).toBe("src");
  });

  test("imports may name a directory, a JSON file, a compiled name or a package subpath", async () => {
    const prelude = `import { a } from "./directory"; import { b } from "./data.json";
      import { c } from "./stale.js"; import { d } from "#internal/d.js"; import e from "legacy/e";
      import data from "./data.json" with { type: "json" };`;
    const project = createProject({
      "g.ts": createValueSource("[a, b, c, d, e, data.b]", prelude),
      "package.json": '{ "type": "module", "imports": { "#internal/*": "./internal/*" } }',
      "directory/index.ts": "export const a = 1;",
      "data.json": '{ "b": 2 }',
      "stale.ts": "export const c = 3;",
      "stale.js": "export const c = 0;",
      "internal/d.ts": "export const d = 4;",
      "node_modules/legacy/e.js": "module.exports = 5;",
    });
    expect(await runForValue(project)).toEqual([1, 2, 3, 4, 5, 2]);
  });

  test.each([
    ["module", "esnext"],
    ["commonjs", "commonjs"],
  ])(
    "require and __dirname work, in strict mode, in a package of type %s",
    async (type, module) => {
      const expression = `[require("./data.json").n, require("node:fs").existsSync(__dirname + "/g.ts"),
      require.main === module, (function () { return this === undefined; })()]`;
      const files = {
        "g.ts": createValueSource(expression),
        "data.json": '{ "n": 1 }',
        "tsconfig.json": createTsconfig({ module }),
      };
      expect(await runForValue(createProject(files, { type }))).toEqual([1, true, false, true]);
    },
  );

  test("a CommonJS project's LangChain model streams, and its messages persist", async () => {
    const source = `import { FakeListChatModel } from "@langchain/core/utils/testing";
      import { END, MessagesAnnotation, START, StateGraph } from "edgewise/langchain";
      const model = new FakeListChatModel({ responses: ["Hello"] });
      export default new StateGraph(MessagesAnnotation)
        .addNode("reply", async ({ messages }) => ({ messages: await model.invoke(messages) }))
        .addEdge(START, "reply").addEdge("reply", END).compile();`;
    const files = { "g.ts": source, "tsconfig.json": createTsconfig({ module: "commonjs" }) };
    const project = createProject(files, { type: "commonjs", packages: ["@langchain/core"] });
    expect((await project.run('run g.ts -t t -i {"messages":"Hi"}')).stderr).toContain("│ Hello");
    expect((await project.run("threads show t")).stdout).toMatch(/human +Hi\n +ai +Hello/);
  });

  test("top-level await works in a package with no type", async () => {
    const source = createValueSource("value", "const value = await Promise.resolve(1);");
    expect(await runForValue(createProject({ "g.ts": source }, { type: null }))).toBe(1);
  });

  test.each(["./value", "./value.ts", "./value.js"])(
    "JavaScript may import TypeScript as %s",
    async (specifier) => {
      const project = createProject({
        "g.js": createValueSource("value", `import { value } from "${specifier}";`),
        "value.ts": 'export const value: string = "typed";',
      });
      expect(await runForValue(project, "g.js")).toBe("typed");
    },
  );

  test("the compile cache is reused, and is not stale after tsconfig.json changes", async () => {
    const source = createValueSource("Object.keys(new (class { field?: number })())");
    const project = createProject({ "g.ts": source });
    const countCacheEntries = () =>
      readdirSync(project.resolvePath("node_modules/.cache/edgewise")).length;
    for (const useDefineForClassFields of [true, false, true]) {
      project.writeFile("tsconfig.json", createTsconfig({ useDefineForClassFields }));
      expect(await runForValue(project)).toEqual(useDefineForClassFields ? ["field"] : []);
    }
    expect(countCacheEntries()).toBe(2);
  });
});

test("an export may be a builder, a promise or a factory function", async () => {
  const project = createProject({
    "g.ts": `import { graph } from "./counter.ts";
      export const builder = graph.builder, promise = Promise.resolve(graph), factory = async () => graph;`,
  });
  for (const suffix of ["", ":builder", ":promise", ":factory"]) {
    expect((await project.runJson(`run g.ts${suffix}`)).n).toBe(2);
  }
});

describe("a project that imports LangGraph", () => {
  const NOTICE = "Using Edgewise in place of @langchain/langgraph, with strict: false.\n";
  const from = "@langchain/langgraph";
  const source = createGraphSource("() => ({ value: 1, unknown: 2 })", { from });

  test.each([
    ["g.ts", [from]],
    ["g.js", [from]],
    ["g.ts", []],
    ["g.cts", []],
  ])("runs on Edgewise with a notice: %s, with %j installed", async (file, packages) => {
    const project = createProject({ [file]: source }, { packages });
    const { stdout, stderr } = await project.run(`run ${file} --json`);
    expect([stdout, stderr]).toEqual(['{"value":1}\n', NOTICE]);
  });

  test("runs on Edgewise when only a dependency imports it", async () => {
    const agentSource = `import { createAgent, FakeToolCallingModel } from "langchain";
      export const agent = createAgent({ model: new FakeToolCallingModel(), tools: [] });`;
    const project = createProject({ "g.ts": agentSource }, { packages: ["langchain"] });
    const { status, stderr } = await project.run('run g.ts -i {"messages":"hi"}');
    expect(stderr).toContain(NOTICE);
    expect(stderr).toContain("✓ model_request");
    expect(status).toBe(0);
    expect((await project.run("check g.ts")).stdout).toContain("No errors or warnings");
  });

  test("gets no notice when LangGraph is installed but unused", async () => {
    const project = createProject({}, { packages: [from] });
    expect((await project.run("run counter.ts --json")).stderr).toBe("");
  });
});

describe("a load error", () => {
  // These lines are absent from the compiled code, so only a source map gives the right line.
  const TYPES = "interface Unused {\n  a: 1;\n}\n";

  test.each([
    ["g.ts", "const x: = 1;", /SyntaxError: Unexpected "="/],
    ["g.ts", 'import "./missing.ts";', /Cannot find module '.*missing\.ts'/],
    ["g.ts", "null.x;", /TypeError: Cannot read.*/],
    [
      "g.ts",
      'import { absent } from "edgewise"; absent();',
      /SyntaxError: .* export named 'absent'\. If it is a type.*/,
    ],
    ["g.cts", "null.x;", /TypeError: Cannot read.*/],
    ["g.cts", 'import "./missing";', /Cannot find module '\.\/missing'/],
    ["g.js", 'import "absent";', /Cannot find package 'absent'/],
    ["g.mjs", "const x = ;", /SyntaxError: Unexpected ";"/],
    ["g.cjs", "const x = ;", /SyntaxError: Unexpected token ';'/],
  ])("in %s is reported at its source line: %s", async (file, line, expectedMessage) => {
    const source = (file.endsWith("ts") ? TYPES : "\n\n\n") + line;
    const { status, stderr } = await createProject({ [file]: source }).run(`run ${file}`);
    expect(stderr.split("\n")).toEqual([
      expect.stringMatching(`^error: ${expectedMessage.source}$`),
      `  ${file}:4  ${line}`,
      "",
    ]);
    expect(status).toBe(1);
  });

  test("in tsconfig.json stops TypeScript, and not JavaScript", async () => {
    const source = createValueSource("typeof z", 'import { z } from "zod";');
    const project = createProject({ "g.ts": source, "g.js": source });
    project.writeFile("tsconfig.json", '{\n  "compilerOptions": { "strict" true }\n}');
    expect((await project.run("run g.ts")).stderr).toMatch(
      /at line 2, column 33\n {2}tsconfig\.json:2 /,
    );
    project.writeFile("tsconfig.json", '{ "extends": "@tsconfig/absent" }');
    expect((await project.run("run g.ts")).stderr).toMatch(
      /tsconfig\.json of g\.ts is invalid.*@tsconfig\/absent/,
    );
    expect(await runForValue(project, "g.js")).toBe("object");
  });

  test("from importing a name that Edgewise does not export stops `serve`", async () => {
    const source = createGraphSource("() => ({})", {
      prelude: 'import { absent } from "edgewise";',
    });
    const { status, stdout, stderr } = await createProject({ "g.mjs": source }).run(
      "serve g.mjs --port 0",
    );
    expect(stderr).toMatch(/^error: SyntaxError: .* export named 'absent'\n {2}g\.mjs:1 /);
    expect([status, stdout]).toEqual([1, ""]);
  });

  test.each(["g.js", "g.mjs", "g.cjs", "g.ts"])("does not evaluate %s twice", async (file) => {
    const project = createProject({
      [file]: 'console.log("ran");\nthrow new ReferenceError("boom");',
    });
    const { stderr } = await project.run(`run ${file}`);
    expect(stderr).toBe(
      `ran\nerror: ReferenceError: boom\n  ${file}:2  throw new ReferenceError("boom");\n`,
    );
  });

  test("names an optional dependency that is not installed", async () => {
    const source = createGraphSource("() => ({})", { from: "edgewise/langchain" });
    const project = createProject(
      { "agent.js": source, "agent.ts": source },
      { edgewise: "copied" },
    );
    for (const [command, packageName] of [
      ["run agent.js", "@langchain/core"],
      ["run agent.ts", "@langchain/core"],
      ["import threads.db", "@langchain/core"],
      ["threads list --db postgres://127.0.0.1:0/app", "pg"],
    ]) {
      const { status, stderr } = await project.run(command);
      expect(stderr, command).toContain(`Run: npm install ${packageName} [MISSING_PACKAGE]`);
      expect(status).toBe(1);
    }
  });
});

test.each([
  ["module", "nodenext"],
  ["commonjs", "commonjs"],
])(
  "edgewise dev reloads source, .env and tsconfig.json in a package of type %s",
  async (type, module) => {
    const prelude = `import { word } from "@word"; import { n } from "./data.json"; import suffix from "./suffix.cjs";
    console.log("loaded", word, n, suffix, process.env.NAME);`;
    const createPaths = (file) => createTsconfig({ module, paths: { "@word": [file] } });
    const project = createProject(
      {
        "g.ts": createGraphSource("() => ({})", { prelude }),
        "tsconfig.json": createPaths("./a.ts"),
        "a.ts": 'export const word = "a";',
        "b.ts": 'export const word = "b";',
        "data.json": '{ "n": 1 }',
        "suffix.cjs": 'module.exports = "x";',
        ".env": "NAME=first",
      },
      { type },
    );
    const server = project.start("dev g.ts --port 0");
    await server.waitForOutput("loaded a 1 x first");
    for (const [file, contents, expected] of [
      ["a.ts", 'export const word = "A";', "A 1 x first"],
      ["data.json", '{ "n": 2 }', "A 2 x first"],
      ["suffix.cjs", 'module.exports = "y";', "A 2 y first"],
      [".env", "NAME=second", "A 2 y second"],
      ["tsconfig.json", createPaths("./b.ts"), "b 2 y second"],
    ]) {
      project.writeFile(file, contents);
      await server.waitForOutput(`loaded ${expected}\nReloaded`);
    }
    expect(server.stderr).toBe("");
  },
);
