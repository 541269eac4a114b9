import { mkdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "vite";
import { expect, test } from "vitest";
import { createTempDirectory } from "../support/temp-directory.ts";
import {
  compileProgram,
  outputDirectory,
  REGISTER_FLAGS,
  REPOSITORY_ROOT,
  runNode,
} from "./program-runner.ts";

function expectEdgewise({ agent, subpath }) {
  expect(agent.failure).toBeUndefined();
  expect(agent.result).toEqual({
    tokens: ["Sunny in Oslo", "It ", "is ", "sunny."],
    isAIMessage: true,
    strict: false,
  });
  expect(subpath.result).toBe(false);
}

const evaluateModule = (code) => runNode(...REGISTER_FLAGS, "--input-type=module", "--eval", code);

test("redirects import, in the program and in its dependencies", async () => {
  expectEdgewise(await runNode(...REGISTER_FLAGS, await compileProgram("approval-agent")));
});

test("redirects require, in the program and in its dependencies", async () => {
  expectEdgewise(
    await runNode(
      ...REGISTER_FLAGS,
      await compileProgram("approval-agent", "app.cjs", { format: "cjs" }),
    ),
  );
});

test("import and require resolve to one engine, and other packages are not redirected", async () => {
  const results = await evaluateModule(`
    import { createRequire } from "node:module";
    import { Command } from "edgewise";
    const require = createRequire(process.cwd() + "/");
    console.log(JSON.stringify([
      require("@langchain/langgraph").Command === Command,
      (await import("@langchain/langgraph/web")).Command === Command,
      require("@langchain/langgraph/package.json").name,
      "uuid6" in await import("@langchain/langgraph-checkpoint"),
    ]));`);
  expect(results).toEqual([true, true, "@langchain/langgraph", true]);
});

test("an ES module that is loaded by require never runs on LangGraph", async () => {
  await writeFile(
    join(outputDirectory, "inner.mjs"),
    'export * from "@langchain/langgraph/prebuilt";',
  );
  await writeFile(join(outputDirectory, "outer.mjs"), 'export * from "./inner.mjs";');
  const outcome = await runNode(
    ...REGISTER_FLAGS,
    "--print",
    `const { ToolNode } = require(${JSON.stringify(join(outputDirectory, "outer.mjs"))});
    JSON.stringify(ToolNode === require("edgewise/langchain").ToolNode);`,
  );
  expect(outcome).toBe(true);
});

test("only graphs imported from LangGraph are non-strict by default, and strict: true overrides that", async () => {
  const outcomes = await evaluateModule(`
    import * as langGraph from "@langchain/langgraph";
    import * as edgewise from "edgewise/langchain";
    const runGraph = ({ StateGraph, Annotation, START, END }, options) =>
      new StateGraph(Annotation.Root({ a: Annotation }))
        .addNode("n", () => ({ b: 1 })).addEdge(START, "n").addEdge("n", END)
        .compile(options).invoke({ a: 1 }).catch(({ code }) => code);
    console.log(JSON.stringify([await runGraph(langGraph), await runGraph(langGraph, { strict: true }), await runGraph(edgewise)]));`);
  expect(outcomes).toEqual([{ a: 1 }, "UNKNOWN_KEY", "UNKNOWN_KEY"]);
});

test("a program outside this package, with no LangGraph installed, runs", async () => {
  const directory = createTempDirectory();
  const programPath = join(directory, "app.mjs");
  await writeFile(
    programPath,
    'import { END } from "@langchain/langgraph"; console.log(JSON.stringify(END));',
  );
  expect(await runNode(...REGISTER_FLAGS, programPath)).toBe("__end__");
});

test("esbuild's alias redirects a bundle", async () => {
  const programPath = await compileProgram("approval-agent", "esbuild.mjs", {
    packages: "bundle",
    external: ["@langchain/core", "@langchain/openai", "langsmith", "zod"],
    alias: { "@langchain/langgraph": "edgewise/langgraph" },
  });
  expectEdgewise(await runNode(programPath));
});

test("Vite's alias redirects a bundle", async () => {
  const modulesDirectory = join(outputDirectory, "node_modules");
  await mkdir(modulesDirectory);
  await symlink(REPOSITORY_ROOT, join(modulesDirectory, "edgewise"));
  await symlink(
    join(REPOSITORY_ROOT, "node_modules/langchain"),
    join(modulesDirectory, "langchain"),
  );
  await build({
    root: outputDirectory,
    configFile: false,
    logLevel: "error",
    resolve: { preserveSymlinks: true, alias: { "@langchain/langgraph": "edgewise/langgraph" } },
    ssr: { noExternal: ["langchain"] },
    build: {
      ssr: await compileProgram("approval-agent"),
      outDir: join(outputDirectory, "vite"),
      rolldownOptions: { output: { entryFileNames: "app.mjs" } },
    },
  });
  expectEdgewise(await runNode(join(outputDirectory, "vite/app.mjs")));
});
