import { execFile, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { afterAll, describe, expect, test } from "vitest";
import { pages } from "./pages.ts";
import { parseSnippets, type Snippet, toModuleSource } from "./snippets.ts";

// Inside the repository, so that "edgewise" resolves to the built package.
mkdirSync(".edgewise", { recursive: true });
const tempDirectory = mkdtempSync(resolve(".edgewise/docs-"));
afterAll(() => rmSync(tempDirectory, { recursive: true }));

const END_OF_BLOCK = "\u001e";

function writeFile(path: string, text: string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

function writeSnippet(directory: string, snippet: Snippet, afterBlock?: string): string {
  if (snippet.title) writeFile(join(directory, snippet.title), toModuleSource(snippet));
  return writeFile(join(directory, `line-${snippet.line}.ts`), toModuleSource(snippet, afterBlock));
}

/** Runs a snippet with plain Node, and returns the output of each of its blocks. */
async function runSnippet(directory: string, snippet: Snippet): Promise<string[]> {
  const source = writeSnippet(
    directory,
    snippet,
    `;process.stdout.write(${JSON.stringify(END_OF_BLOCK)});`,
  );
  const { stdout } = await promisify(execFile)(process.execPath, [source], {
    cwd: directory,
    env: { ...process.env, FORCE_COLOR: "0" },
    timeout: 60_000,
  });
  const outputs = stdout.split(END_OF_BLOCK);
  // Output after the end of the module, from timers for example, belongs to the last block.
  return [...outputs.slice(0, -2), outputs.slice(-2).join("")];
}

const runnablePages = pages
  .map(({ path, markdown }) => ({ path, snippets: parseSnippets(markdown) }))
  .filter(({ snippets }) => snippets.some(({ isRunnable }) => isRunnable));

describe.each(runnablePages)("$path", ({ path, snippets }) => {
  const directory = join(tempDirectory, "run", path);
  for (const snippet of snippets) {
    if (!snippet.isRunnable) {
      writeSnippet(directory, snippet);
      continue;
    }
    test(`the snippet at line ${snippet.line} runs as shown`, { timeout: 90_000 }, async () => {
      const outputs = await runSnippet(directory, snippet);
      expect(outputs).toHaveLength(snippet.blocks.length);
      for (const [index, { line, output }] of snippet.blocks.entries()) {
        if (output !== undefined) expect(outputs[index], `${path}:${line}`).toBe(output);
      }
    });
  }
});

test("every snippet and example type-checks", { timeout: 180_000 }, () => {
  const directory = join(tempDirectory, "types");
  for (const { path, markdown } of pages) {
    for (const snippet of parseSnippets(markdown)) writeSnippet(join(directory, path), snippet);
  }
  const compilerOptions = {
    strict: true,
    target: "esnext",
    module: "nodenext",
    types: ["node"],
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    noEmit: true,
  };
  const config = JSON.stringify({ compilerOptions, include: [".", resolve("examples")] });
  writeFile(join(directory, "tsconfig.json"), config);
  const { status, stdout } = spawnSync(
    process.execPath,
    [resolve("node_modules/typescript/bin/tsc"), "--pretty", "false"],
    { cwd: directory, encoding: "utf8" },
  );
  expect(stdout).toBe("");
  expect(status).toBe(0);
});
