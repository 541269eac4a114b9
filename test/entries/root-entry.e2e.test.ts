import { execFileSync } from "node:child_process";
import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import { measureBundleSize } from "../../bench/suites/engine/footprint.ts";
import { isBrowserMissing, launchBrowser } from "../support/browser.ts";
import { findProgram } from "../support/find-program.ts";

/** Bundles the whole built root entry as a browser script that defines the global `edgewise`. */
function bundleRootEntry() {
  return build({
    stdin: { contents: `export * from "edgewise";`, resolveDir: process.cwd() },
    bundle: true,
    platform: "browser",
    globalName: "edgewise",
    metafile: true,
    write: false,
  });
}

test("a browser bundle of the root entry includes no other package, and no renderer", async () => {
  const { metafile, outputFiles } = await bundleRootEntry();
  const inputs = Object.keys(metafile.inputs);
  expect(inputs.filter((path) => !path.startsWith("dist/"))).toEqual(["<stdin>"]);
  expect(outputFiles[0].text).not.toContain("www.w3.org/2000/svg");
});

test("a one-node program is under 50 kB, bundled and gzipped", async () => {
  expect((await measureBundleSize("edgewise")).value).toBeLessThan(50_000);
});

describe.each([
  ["Node", process.execPath],
  ["Bun", findProgram("Bun", "EDGEWISE_BUN", ["bun"])],
])("in %s", (_runtime, program) => {
  test.skipIf(!program)("a graph routes, pauses after an await, and resumes", () => {
    const stdout = execFileSync(program, [".ci/consumer/root-entry.mjs"], { encoding: "utf8" });
    expect(stdout).toBe("The root entry works.\n");
  });
});

describe.skipIf(isBrowserMissing)("in Chromium", () => {
  test("a graph fans out, streams, pauses and resumes", async ({ onTestFinished }) => {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.addScriptTag({ content: (await bundleRootEntry()).outputFiles[0].text });

    const observed = await page.evaluate(async () => {
      const { Annotation, Command, END, MemorySaver, Send, START, StateGraph } = window.edgewise;
      const log = Annotation({ reducer: (all, more) => [...all, ...more], default: () => [] });
      const graph = new StateGraph(Annotation.Root({ log }))
        .addNode("double", async (number) => ({ log: [number * 2] }))
        .addNode("ask", async (_state, config) => {
          await new Promise((resolve) => setTimeout(resolve));
          return { log: [config.interrupt("More?")] };
        })
        .addConditionalEdges(START, () => [new Send("double", 1), new Send("double", 2)], [
          "double",
        ])
        .addEdge("double", "ask")
        .addEdge("ask", END)
        .compile({ checkpointer: new MemorySaver() });
      const thread = { configurable: { thread_id: "tab" } };
      const chunks = [];
      for await (const chunk of await graph.stream({}, thread)) chunks.push(chunk);
      return { chunks, result: await graph.invoke(new Command({ resume: 6 }), thread) };
    });

    expect(observed.chunks).toMatchObject([
      { double: { log: [2] } },
      { double: { log: [4] } },
      { __interrupt__: [{ value: "More?" }] },
    ]);
    expect(observed.result).toEqual({ log: [2, 4, 6] });
  });
});
