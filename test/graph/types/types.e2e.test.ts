import { execFile } from "node:child_process";
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";

const repositoryRoot = join(import.meta.dirname, "../../..");
const programsDirectory = join(import.meta.dirname, "programs");
const portedDirectory = join(import.meta.dirname, "ported");
const expectedErrors = (await readFile(join(programsDirectory, "type-errors.ts"), "utf8"))
  .split("\n")
  .flatMap((text, index) => {
    const message = /^\s*\/\/ error: (.*)/.exec(text)?.[1];
    return message ? [{ line: index + 2, message }] : [];
  });
const validPrograms = (await readdir(programsDirectory)).filter(
  (file) => file !== "type-errors.ts",
);

let outputDirectory: string;

/** Runs a compiler, and returns its errors. An error with no file is a configuration error. */
async function runCompiler(compiler: string, project: object) {
  const config = join(outputDirectory, `${compiler}.json`);
  await writeFile(config, JSON.stringify(project));
  const tsc = join(repositoryRoot, "node_modules", compiler, "bin/tsc");
  const output = await new Promise<string>((resolve) => {
    execFile(process.execPath, [tsc, "-p", config, "--pretty", "false"], (error, stdout) =>
      resolve(stdout || (error?.message ?? "")),
    );
  });
  return output
    .split(/\n(?=\S)/)
    .filter(Boolean)
    .map((text) => {
      const [, path = "", line] = /^(.+?)\((\d+),\d+\)/.exec(text) ?? [];
      return { file: basename(path), line: Number(line), text };
    });
}

/** Compiles programs with the options that a user would have. */
function checkPrograms(compiler: string, include: string[], options = {}) {
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2022",
    declaration: true,
    noEmit: true,
    skipLibCheck: true,
    allowImportingTsExtensions: true,
    types: [],
  };
  return runCompiler(compiler, { compilerOptions: { ...compilerOptions, ...options }, include });
}

/** 200 nodes, with Commands and routers among them. Exported, so that its type is written out. */
function generateLongChain() {
  const calls = Array.from({ length: 200 }, (_, i) =>
    i % 20 === 1
      ? `.addNode("node${i}", () => new Command({ goto: "node${i + 1}" }), { ends: ["node${i + 1}"] })
         .addConditionalEdges("node${i}", (state) => (state.n ? "node${i - 1}" : END))`
      : `.addNode("node${i}", (state) => ({ n: state.n }))`,
  );
  return `import { Annotation, Command, END, StateGraph } from "edgewise";
    export const builder = new StateGraph(Annotation.Root({ n: Annotation<number> }))
      ${calls.join("\n")};
    for await (const chunk of await builder.compile().stream({})) chunk.node199?.n.toFixed();
    // @ts-expect-error: names are still checked at the end of the chain.
    builder.addEdge("node199", "nod0");`;
}

// The programs are checked against the declarations that the package ships, as a user's would be.
beforeAll(async () => {
  // Inside the repository, where the declarations find the packages that they import.
  await mkdir(join(repositoryRoot, ".edgewise"), { recursive: true });
  outputDirectory = await mkdtemp(join(repositoryRoot, ".edgewise/types-"));
  await writeFile(join(outputDirectory, "long-chain.ts"), generateLongChain());
  const errors = await runCompiler("typescript", {
    extends: join(repositoryRoot, "tsconfig.json"),
    compilerOptions: { outDir: join(outputDirectory, "edgewise"), noCheck: true },
    include: [],
    files: ["index.ts", "langchain.ts", "testing.ts"].map((entry) =>
      join(repositoryRoot, "src/entries", entry),
    ),
  });
  expect(errors).toEqual([]);
});

afterAll(() => rm(outputDirectory, { recursive: true, force: true }));

test("the ported programs are correct on LangGraph", { timeout: 120_000 }, async () => {
  expect(await checkPrograms("typescript", [portedDirectory], { declaration: false })).toEqual([]);
});

describe.each([
  ["7", "typescript"],
  ["5.9", "typescript-5"],
])("TypeScript %s", (_, compiler) => {
  let errors: Awaited<ReturnType<typeof runCompiler>>;

  beforeAll(async () => {
    const paths = {
      edgewise: [join(outputDirectory, "edgewise/entries/index.d.ts")],
      "edgewise/testing": [join(outputDirectory, "edgewise/entries/testing.d.ts")],
    };
    errors = await checkPrograms(
      compiler,
      [programsDirectory, join(outputDirectory, "long-chain.ts")],
      { paths },
    );
  }, 120_000);

  test.each([...validPrograms, "long-chain.ts"])("accepts %s", (file) => {
    expect(errors.filter((error) => error.file === file)).toEqual([]);
  });

  test.each(expectedErrors)("line $line says: $message", ({ line, message }) => {
    const lineErrors = errors.filter(
      (error) => error.file === "type-errors.ts" && error.line === line,
    );
    // The message is on the error's first line, which is all that some editors show.
    expect(lineErrors.map((error) => error.text.split("\n")[0])).toEqual([
      expect.stringContaining(message),
    ]);
  });

  test("accepts the ported programs, with only the import changed", {
    timeout: 120_000,
  }, async () => {
    const entry = [join(outputDirectory, "edgewise/entries/langchain.d.ts")];
    const paths = { "@langchain/langgraph": entry, "@langchain/langgraph/*": entry };
    expect(await checkPrograms(compiler, [portedDirectory], { paths, declaration: false })).toEqual(
      [],
    );
  });

  test("reports no error in the root entry's declarations", { timeout: 120_000 }, async () => {
    const declarations = [join(outputDirectory, "edgewise/entries/index.d.ts")];
    expect(await checkPrograms(compiler, declarations, { skipLibCheck: false })).toEqual([]);
  });

  test("reports nothing else", () => {
    const isExpected = ({ file, line }: (typeof errors)[number]) =>
      file === "type-errors.ts" &&
      expectedErrors.some((expectedError) => expectedError.line === line);
    expect(errors.filter((error) => !isExpected(error))).toEqual([]);
  });
});
