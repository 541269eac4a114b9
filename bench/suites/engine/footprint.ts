// The fixed costs of the package: import time and bundle size.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import { computeMedian, fromBytes, fromSeconds } from "../../harness/measure.ts";
import type { Measurement } from "../../harness/suite.ts";

/** Measures the median time of an import in a new process, excluding the process's startup. */
export async function measureImportTime(specifier: string): Promise<Measurement> {
  const script = `
    const start = performance.now();
    const { StateGraph } = await import(${JSON.stringify(specifier)});
    const elapsed = performance.now() - start;
    if (typeof StateGraph !== "function") throw new Error("StateGraph is missing.");
    console.log(elapsed);`;
  const runScript = () => execFileSync(process.execPath, ["--input-type=module", "--eval", script]);
  return fromSeconds(computeMedian(Array.from({ length: 7 }, () => Number(runScript()) / 1e3)));
}

/** Measures a one-node program, bundled for the browser, minified and gzipped. */
export async function measureBundleSize(specifier: string): Promise<Measurement> {
  const { build } = await import("esbuild");
  const contents = `
    import { Annotation, END, START, StateGraph } from ${JSON.stringify(specifier)};
    export default await new StateGraph(Annotation.Root({ count: Annotation() }))
      .addNode("work", async ({ count }) => ({ count: count + 1 }))
      .addEdge(START, "work")
      .addEdge("work", END)
      .compile()
      .invoke({ count: 1 });`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: process.cwd() },
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    write: false,
  });
  const bundle = Buffer.concat(outputFiles.map((file) => file.contents));
  const bundledModule = await import(`data:text/javascript;base64,${bundle.toString("base64")}`);
  assert.deepEqual(bundledModule.default, { count: 2 });
  return fromBytes(gzipSync(bundle).length);
}
