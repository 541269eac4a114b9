// There is no peer: LangGraph's Studio is hosted by its vendor.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { computeMedian, fromBytes, fromSeconds } from "../harness/measure.ts";
import type { Measurement, Suite } from "../harness/suite.ts";

const SAMPLES = 5;
const STEPS = 5000;
const LAST_STEP = `[role=option][aria-selected=true][aria-posinset="${STEPS + 1}"]`;

type Visit = <Result>(query: string, read: (page: Page) => Promise<Result>) => Promise<Result>;

/** Serves the large graphs, and passes `work` a function that loads the page with an empty cache. */
async function withInspector(work: (visit: Visit) => Promise<Measurement>): Promise<Measurement> {
  const { createServer } = await import("edgewise/server");
  const { launchBrowser } = await import("../../test/support/browser.ts");
  const { buildCounter, buildLadder } = await import("./inspector/graphs.ts");
  const graphs = { counter: buildCounter(STEPS), ladder: buildLadder(200) };
  const server = await createServer({ graphs, database: ":memory:", inspector: true });
  const url = await server.listen({ port: 0 });
  const browser = await launchBrowser();
  try {
    const run = await fetch(`${url}/threads/long/runs/wait`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({
        assistant_id: "counter",
        input: { count: 0 },
        config: { recursion_limit: STEPS },
        if_not_exists: "create",
      }),
    });
    assert.deepEqual(await run.json(), { count: STEPS });
    return await work(async (query, read) => {
      const page = await browser.newPage({ viewport: { width: 1366, height: 800 } });
      await page.goto(`${url}/?${query}`, { waitUntil: "commit" });
      return read(page).finally(() => page.close());
    });
  } finally {
    await browser.close();
    await server.close();
  }
}

/** Returns the seconds from navigation start until `count` elements match `selector`. */
function waitForPaint(page: Page, selector: string, count: number): Promise<number> {
  return page.evaluate(
    async ([selector, count]) => {
      const waitForFrame = () => new Promise(requestAnimationFrame);
      while (document.querySelectorAll(selector).length !== count) {
        if (performance.now() > 30_000) throw new Error(`${selector} did not appear.`);
        await waitForFrame();
      }
      await waitForFrame();
      return performance.now() / 1e3;
    },
    [selector, count] as const,
  );
}

function timePageLoad(query: string, selector: string, count: number) {
  return () =>
    withInspector(async (visit) => {
      const samples: number[] = [];
      while (samples.length < SAMPLES) {
        samples.push(await visit(query, (page) => waitForPaint(page, selector, count)));
      }
      return fromSeconds(computeMedian(samples));
    });
}

/** Measures the mean frame time while `pane` scrolls by 100 pixels per frame. */
function timeScrolling(query: string, ready: [selector: string, count: number], pane: string) {
  const scroll = async (page: Page) => {
    await waitForPaint(page, ...ready);
    const { elapsed, moved: scrollTop } = await page.locator(pane).evaluate(async (element) => {
      const start = performance.now();
      for (let frame = 1; frame <= 60; frame++) {
        element.scrollTop = frame * 100;
        await new Promise(requestAnimationFrame);
      }
      return { elapsed: performance.now() - start, moved: element.scrollTop };
    });
    assert.equal(scrollTop, 6000);
    return fromSeconds(elapsed / 60 / 1e3);
  };
  return () => withInspector((visit) => visit(query, scroll));
}

/** Measures the gzipped size of the page and its assets, excluding API responses. */
async function measurePageSize(page: Page): Promise<Measurement> {
  await waitForPaint(page, ".node", 1);
  const assets = await page.evaluate(() =>
    performance.getEntriesByType("resource").map(({ name }) => name),
  );
  let total = 0;
  for (const url of new Set([page.url(), ...assets.filter((url) => url.includes("/assets/"))])) {
    total += gzipSync(await (await fetch(url)).arrayBuffer()).length;
  }
  return fromBytes(total);
}

export default {
  title: "Inspector, in Chromium",
  rows: [
    {
      name: "open a thread of 5,000 steps",
      edgewise: timePageLoad("graph=counter&thread=long", LAST_STEP, 1),
      target: { under: 1 },
    },
    {
      name: "open a graph of 200 nodes",
      edgewise: timePageLoad("graph=ladder", ".node", 200),
      target: { under: 1 },
    },
    {
      name: "a frame, scrolling that thread",
      edgewise: timeScrolling("graph=counter&thread=long", [LAST_STEP, 1], "[role=listbox]"),
      target: { under: 1 / 50 },
    },
    {
      name: "a frame, scrolling that graph",
      edgewise: timeScrolling("graph=ladder", [".node", 200], ".scroller"),
      target: { under: 1 / 50 },
    },
    {
      name: "the page, gzipped",
      edgewise: () => withInspector((visit) => visit("graph=counter", measurePageSize)),
      target: { under: 250_000 },
    },
  ],
} satisfies Suite;
