import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { buildCounter, buildLadder } from "../../bench/suites/inspector/graphs.ts";
import { isBrowserMissing } from "../support/browser.ts";
import { buildDraftingGraph } from "./graphs.ts";
import {
  BUILD_DIRECTORY,
  NARROW_VIEWPORT,
  openInspector,
  openPage,
  pollText,
  pollTexts,
  pollValue,
  startServer,
} from "./inspector-page.ts";

test("the page is under 250 kB gzipped", () => {
  const html = readFileSync(join(BUILD_DIRECTORY, "index.html"), "utf8");
  const assets = readdirSync(join(BUILD_DIRECTORY, "assets")).filter((name) => html.includes(name));
  const files = [
    html,
    ...assets.map((name) => readFileSync(join(BUILD_DIRECTORY, "assets", name))),
  ];
  expect(assets.some((name) => name.endsWith(".js"))).toBe(true);
  expect(files.reduce((sum, file) => sum + gzipSync(file).length, 0)).toBeLessThan(250_000);
});

describe.skipIf(isBrowserMissing)("the page", () => {
  test("a link opens the same thread and step", async () => {
    const { url, runGraph } = await startServer({ graph: buildDraftingGraph() });
    await runGraph("t", { topic: "tides" });
    const firstTab = await openPage(`${url}/?thread=t`);
    await firstTab.steps.nth(3).click();
    const secondTab = await openPage(firstTab.page.url());
    await pollText(secondTab.getRegion("State after")).toContain("Draft 2 on tides");
  });

  test("it is operable with only the keyboard", async () => {
    const { url, runGraph } = await startServer({ graph: buildDraftingGraph() });
    await runGraph("t", { topic: "tides" });
    const { page, getNode, getRegion, expectNoOverflow, getUrlParameter } = await openPage(
      `${url}/?thread=t`,
    );
    const pressKeys = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const selectedStep = page.getByRole("option", { selected: true });
    await pollText(selectedStep).toMatch(/^7 publish/);
    await pressKeys("k", "k", "j", "2");
    await pollText(getRegion("Routes")).toMatch(/review revise/);

    await getNode("write").locator(".node-button").focus();
    await pressKeys("ArrowDown", "p");
    await pollValue(() => getNode("review").locator("[aria-pressed=true]").count()).toBe(1);
    await page.getByRole("listbox").focus();
    await pressKeys("Home", "ArrowDown");
    await pollText(selectedStep).toMatch(/^1 write/);

    await pressKeys("?");
    await pollText(page.getByRole("dialog")).toContain("New thread");
    await expectNoOverflow("shortcuts");
    await pressKeys("Escape", "n", "/", "j");
    expect(getUrlParameter("thread")).toBeNull();
    expect(await page.getByRole("searchbox").inputValue()).toBe("j");
  });

  test("it follows the system's theme until the user switches it, and persists that choice", async () => {
    const { url } = await startServer({ graph: buildDraftingGraph() });
    const { page, getButton } = await openPage(url, { colorScheme: "dark" });
    const getBackground = () =>
      page.evaluate(() => getComputedStyle(document.documentElement).background);
    expect(await getBackground()).not.toContain("rgb(255, 255, 255)");
    await getButton("Switch between light and dark").click();
    await page.reload();
    await pollValue(getBackground).toContain("rgb(255, 255, 255)");
  });

  test("a narrow viewport shows one pane at a time", async () => {
    const { url, runGraph } = await startServer({ graph: buildDraftingGraph() });
    await runGraph("t", { topic: "tides" });
    const { page, getButton, steps, getRegion } = await openPage(url, {
      viewport: NARROW_VIEWPORT,
    });
    await getRegion("Graph").waitFor();
    await getButton("Threads").click();
    await page.getByRole("link").click();
    await getRegion("State").waitFor();
    await getButton("Graph").click();
    await steps.last().click();
    await getRegion("State after").waitFor();
    expect(await getRegion("Graph").isVisible()).toBe(false);
  });

  test("it works behind an API key, under a base path", async () => {
    const { url } = await startServer(
      { graph: buildDraftingGraph() },
      { apiKey: "secret", basePath: "/agents" },
    );
    expect((await fetch(`${url}/`)).status).toBe(401);
    const httpCredentials = { username: "", password: "secret" };
    const { getField, getButton, threadStatus } = await openPage(`${url}/`, { httpCredentials });
    await getField("topic").fill("tides");
    await getButton("Run").last().click();
    await pollText(threadStatus).toBe("Done");
  });

  test("it reports an unknown graph, an unknown thread and an unreachable server", async () => {
    const { page, url, getRegion, server, getNode, expectNoOverflow } = await openInspector({
      drafting: buildDraftingGraph(),
    });
    await page.goto(`${url}/?graph=draftin`);
    await pollText(page.getByRole("alert")).toMatch(/no graph.*"draftin"/);
    await page.goto(`${url}/?thread=missing`);
    await pollText(getRegion("Timeline")).toContain("Thread not found");
    await server.close();
    await pollText(page.getByRole("alert")).toContain("The server cannot be reached");
    expect(await getNode("write").isVisible()).toBe(true);
    await expectNoOverflow("offline");
  });

  test("a thread of 5,000 steps opens at its end, and renders only the visible rows", async () => {
    const { url, runGraph } = await startServer({ graph: buildCounter(5000) });
    await runGraph("t", { count: 0 }, { config: { recursion_limit: 5000 } });
    const { page, steps, getRegion, expectNoOverflow } = await openPage(
      `${url}/?thread=t&tab=step`,
    );
    await pollText(getRegion("State after")).toContain("count 5000");
    await pollText(page.locator(".edge-labels .taken")).toContain("×4,999");
    await page.getByRole("listbox").evaluate((list) => list.scrollTo(0, list.scrollHeight / 2));
    await pollText(steps).toContain("2502 tick");
    expect(await steps.count()).toBeLessThan(60);
    await page.keyboard.press("k");
    await pollText(getRegion("State after")).toContain("count 4999");
    await expectNoOverflow("long-thread");
  });

  test("a graph of 200 nodes is fully rendered, and scrolls to the paused node", async () => {
    const { url, runGraph } = await startServer({ graph: buildLadder(200) });
    await runGraph("t", {}, { interruptBefore: ["step_120"], config: { recursion_limit: 200 } });
    const { page, getNode, expectNoOverflow } = await openPage(`${url}/?thread=t`);
    await pollTexts(page.locator(".node")).toHaveLength(200);
    await pollValue(() => getNode("step_120").getAttribute("data-status")).toBe("paused");
    const viewBox = await page.locator(".scroller").boundingBox();
    const { y } = await getNode("step_120").boundingBox();
    expect(y > viewBox.y && y < viewBox.y + viewBox.height).toBe(true);
    await expectNoOverflow("large-graph");
  });
});
