import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { createTempDirectory } from "../support/temp-directory.ts";

function writeFiles(files) {
  const directory = createTempDirectory();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text);
  }
  return directory;
}

describe("the layer check", () => {
  const checkLayers = (files) =>
    spawnSync(process.execPath, ["scripts/check-layers.js", writeFiles(files)], {
      encoding: "utf8",
    });

  test("accepts imports from the same layer and from lower layers", () => {
    const source = 'import "./b.ts";\nimport { c } from "../core/c.ts";';
    expect(checkLayers({ "runtime/a.ts": source })).toMatchObject({ status: 0, stderr: "" });
  });

  test.each([
    'import { b } from "../../graph/b.ts";',
    'import type { B } from "../../graph/b.ts";',
    'import "../../graph/b.ts";',
    'export * from "../../graph/b.ts";',
    'await import(\n  "../../graph/b.ts"\n);',
    'declare module "../../graph/b.ts" {}',
  ])("rejects %j from a lower layer", (source) => {
    const { status, stderr } = checkLayers({ "runtime/task/a.ts": source });
    expect(stderr).toContain("runtime/task/a.ts imports graph/b.ts");
    expect(status).toBe(1);
  });

  test("rejects a file outside every layer, and an empty directory", () => {
    expect(checkLayers({ "utils/a.ts": "" }).stderr).toBe("utils/a.ts is in no layer.\n");
    expect(checkLayers({}).status).toBe(1);
  });
});

test("the linter rejects an import cycle of types alone", () => {
  const directory = writeFiles({
    "a.ts": 'import type { B } from "./b.ts";\nexport type A = B[];\n',
    "b.ts": 'import type { A } from "./a.ts";\nexport type B = { a: A };\n',
  });
  cpSync("biome.json", join(directory, "biome.json"));
  const { status, stderr } = spawnSync(
    process.execPath,
    [resolve("node_modules/@biomejs/biome/bin/biome"), "lint", "--vcs-enabled=false"],
    { cwd: directory, encoding: "utf8" },
  );
  expect(stderr).toContain("noImportCycles");
  expect(status).toBe(1);
});
