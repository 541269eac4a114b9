import { createRequire } from "node:module";
import { drawMermaid } from "edgewise/diagram";
import { build } from "esbuild";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { isBrowserMissing, launchBrowser } from "../support/browser.ts";
import {
  buildAgentGraph,
  buildApprovalGraph,
  buildSingleNodeGraph,
  compileChain,
  SPECIAL_NAMES,
} from "./graphs.ts";

let browser: Browser;
let page: Page;

/** Renders with the real Mermaid, and returns the visible text. */
function renderMermaid(text) {
  return page.evaluate(async (text) => {
    document.body.innerHTML = (await globalThis.mermaid.render("drawn", text)).svg;
    const readTexts = (selector) =>
      [...document.querySelectorAll(selector)].map((element) => element.textContent);
    return {
      nodes: readTexts(".node text"),
      labels: readTexts(".edgeLabel text").filter(Boolean),
      frames: readTexts(".cluster text"),
      edges: readTexts(".flowchart-link").length,
    };
  }, text);
}

/** Bundles a program from the built package, as a user's bundler would, and runs it in the page. */
async function drawInBundle(imports) {
  const contents = `${imports}
    import { Annotation, END, START, StateGraph } from "edgewise";
    globalThis.graph = new StateGraph(Annotation.Root({ text: Annotation() }))
      .addNode("only", () => ({})).addEdge(START, "only").addEdge("only", END).compile().getGraph();`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: process.cwd() },
    bundle: true,
    format: "esm",
    write: false,
  });
  const code = outputFiles[0].text;
  const blankPage = await browser.newPage();
  await blankPage.addScriptTag({ content: code, type: "module" });
  await blankPage.waitForFunction("globalThis.graph");
  return {
    code,
    result: await blankPage.evaluate("graph.drawSvg().catch((error) => error.message)"),
  };
}

describe.skipIf(isBrowserMissing)("in a browser", () => {
  beforeAll(async () => {
    browser = await launchBrowser();
    page = await browser.newPage();
    await page.addScriptTag({
      path: createRequire(import.meta.url).resolve("mermaid/dist/mermaid.min.js"),
    });
  });
  afterAll(() => browser?.close());

  test("Mermaid shows every name and label as it was written", async () => {
    const { nodes, labels } = await renderMermaid(
      compileChain(SPECIAL_NAMES).getGraph().drawMermaid(),
    );
    // Mermaid drops the space at which it wraps a line.
    const removeSpaces = (texts) => texts.map((text) => text.replaceAll(" ", "")).sort();
    expect(removeSpaces(nodes)).toEqual(removeSpaces(["START", "END", ...SPECIAL_NAMES]));
    expect(removeSpaces(labels)).toEqual(removeSpaces(SPECIAL_NAMES));
  });

  test("Mermaid accepts subgraphs, joins, paths and every option", async () => {
    const graph = buildSingleNodeGraph(
      "end",
      buildSingleNodeGraph("<b>", buildApprovalGraph().compile()).compile(),
    ).compile();
    const { edges } = graph.getGraph({ xray: true });
    const path = edges.map((edge) => ({ ...edge, source: edge.from, target: edge.to }));
    for (const options of [
      { path, direction: "LR", curveStyle: "linear", nodeColors: { first: "fill:#fee" } },
      { coverage: [] },
      { withStyles: false },
    ]) {
      const rendered = await renderMermaid(drawMermaid(graph.getGraph({ xray: true }), options));
      expect(rendered.frames.sort()).toEqual(["<b>", "end"]);
      expect(rendered.labels.sort()).toEqual(["Send", "all", "all"]);
      expect(rendered.edges).toBe(edges.length);
    }
  });

  test("Mermaid shows each of the labels that share a target", async () => {
    const { labels } = await renderMermaid(buildAgentGraph().compile().getGraph().drawMermaid());
    expect(labels.sort()).toEqual(["call", "done", "stuck"]);
  });

  test("an SVG is well formed, and its names are text", async () => {
    const svg = await compileChain(SPECIAL_NAMES).getGraph().drawSvg();
    const { names, tags } = await page.evaluate((svg) => {
      const svgDocument = new DOMParser().parseFromString(svg, "image/svg+xml");
      return {
        names: [...svgDocument.querySelectorAll(".node")].map((node) => node.textContent),
        tags: [
          ...new Set([...svgDocument.querySelectorAll("*")].map((element) => element.tagName)),
        ],
      };
    }, svg);
    expect(names.sort()).toEqual(SPECIAL_NAMES.toSorted());
    expect(tags.sort()).toEqual(["defs", "g", "marker", "path", "rect", "svg", "text"]);
  });

  test("a PNG decodes to its colors, translucent ones too", async () => {
    const graph = compileChain(["a"]).getGraph();
    const png = await graph.drawMermaidPng({ backgroundColor: "rgba(255, 0, 0, 0.6)", scale: 1 });
    const colors = await page.evaluate(
      async (bytes) => {
        const image = await createImageBitmap(new Blob([Uint8Array.from(bytes)]));
        const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
        canvas.drawImage(image, 0, 0);
        const getPixel = (x, y) => [...canvas.getImageData(x, y, 1, 1).data];
        return [
          getPixel(0, 0),
          getPixel(10, image.height - 10),
          getPixel(image.width / 2 - 25, image.height - 34),
        ];
      },
      [...new Uint8Array(await png.arrayBuffer())],
    );
    // The rounded corner, the background, and the inside of END.
    expect(colors).toEqual([
      [0, 0, 0, 0],
      [255, 0, 0, 153],
      [0x47, 0x55, 0x69, 255],
    ]);
  });

  test("a bundle of the root has no layout code, and its error names the import", async () => {
    const { code, result } = await drawInBundle("");
    expect(code).not.toMatch(/dagre|resvg/);
    expect(result).toContain('import "edgewise/diagram"');
  });

  test("a bundle that imports edgewise/diagram draws", async () => {
    const { result } = await drawInBundle('import "edgewise/diagram";');
    expect(result).toMatch(/^<svg .*>only</s);
  });
});
