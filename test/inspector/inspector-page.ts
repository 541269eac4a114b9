/** Starts servers with the inspector enabled, and drives its page in Chromium. */
import { join } from "node:path";
import { Client } from "@langchain/langgraph-sdk";
import { createServer } from "edgewise/server";
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { isBrowserMissing, launchBrowser } from "../support/browser.ts";

export const BUILD_DIRECTORY = join(import.meta.dirname, "../../dist/inspector");
export const NARROW_VIEWPORT = { width: 390, height: 780 };
const LAPTOP_VIEWPORT = { width: 1366, height: 800 };
const POLL_OPTIONS = { timeout: 20_000, interval: 25 };

let browser: Browser;
/** A blank page that tests reuse, since a new browser context costs as much as a short test. */
let idlePage: Page | undefined;

beforeAll(async () => {
  if (!isBrowserMissing) browser = await launchBrowser();
});
afterAll(() => browser?.close());

/** Starts a server with the inspector enabled. It closes when the test finishes. */
export async function startServer(graphs, options = {}) {
  const server = await createServer({
    graphs,
    database: ":memory:",
    inspector: BUILD_DIRECTORY,
    shutdownTimeout: 100,
    ...options,
  });
  const url = await server.listen({ port: 0 });
  onTestFinished(() => server.close());
  const client = new Client({ apiUrl: url, apiKey: options.apiKey ?? null });
  /** Runs the first graph through the SDK, as another client would. */
  const runGraph = (threadId, input, runOptions = {}) =>
    client.runs.wait(threadId, Object.keys(graphs)[0], {
      input,
      ifNotExists: "create",
      raiseError: false,
      ...runOptions,
    });
  return { server, url, client, runGraph };
}

/**
 * Opens `url`. The test fails on an uncaught error, a CSP violation or a cross-origin request.
 * Pass `contextOptions` to get a page with its own cookies, storage and emulation settings.
 */
export async function openPage(url: string, contextOptions?: BrowserContextOptions) {
  const page = (!contextOptions && idlePage) || (await createPage(contextOptions));
  if (page === idlePage) idlePage = undefined;
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    if (message.text().includes("Content Security Policy")) errors.push(message.text());
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) errors.push(request.url());
  });
  onTestFinished(async ({ task }) => {
    const hasFailed = task.result?.state === "fail";
    // The page's alerts usually explain a failure.
    if (hasFailed) errors.push(...(await page.getByRole("alert").allInnerTexts()));
    if (hasFailed || contextOptions || idlePage) {
      await page.close();
    } else {
      await page.goto("about:blank");
      for (const eventName of ["pageerror", "console", "request"])
        page.removeAllListeners(eventName);
      idlePage = page;
    }
    expect([...new Set(errors)]).toEqual([]);
  });
  await page.goto(url);
  return createPageObject(page);
}

async function createPage(contextOptions?: BrowserContextOptions) {
  // Reduced motion stops the spinners, which are costly to render in software.
  const page = await browser.newPage({
    viewport: LAPTOP_VIEWPORT,
    reducedMotion: "reduce",
    ...contextOptions,
  });
  page.setDefaultTimeout(POLL_OPTIONS.timeout);
  return page;
}

/** Serves `graphs`, and opens the inspector with no thread selected. */
export async function openInspector(graphs, serverOptions = {}) {
  const served = await startServer(graphs, serverOptions);
  return { ...served, ...(await openPage(`${served.url}/`)) };
}

function createPageObject(page: Page) {
  const getButton = (name: string) => page.getByRole("button", { name, exact: true });
  const steps = page.getByRole("listbox", { name: "Steps" }).getByRole("option");
  return {
    page,
    steps,
    stepNames: steps.locator(".step-summary > :is(.node-summary, em):first-child"),
    threadStatus: page.locator(".thread-bar").getByRole("status"),
    messages: page.getByRole("log").locator("article > :is(p, .tool-call)"),
    getButton,
    getNode: (nodePath: string) => page.locator(`[data-node="${nodePath}"]`),
    getRegion: (name: string) => page.getByRole("region", { name, exact: true }),
    getField: (name: string) => page.getByLabel(name, { exact: true }),
    getUrlParameter: (name: string) => new URL(page.url()).searchParams.get(name),
    async sendMessage(text: string) {
      await page.getByLabel("Message", { exact: true }).fill(text);
      await getButton("Send").click();
    },
    /** Opens the selected step's state editor, and enters `transform(state)` without saving it. */
    async editState(transform) {
      await getButton("Edit state").click();
      const editor = page.getByRole("textbox", { name: "State", exact: true });
      await editor.fill(JSON.stringify(transform(JSON.parse(await editor.inputValue())), null, 2));
    },
    expectNoOverflow: (screenshotName: string) => expectNoOverflow(page, screenshotName),
  };
}

/** Retries the assertion on the result of `getValue` until it passes. */
export const pollValue = (getValue: () => unknown) => expect.poll(getValue, POLL_OPTIONS);

const normalizeWhitespace = (text: string) => text.replace(/\s+/g, " ").trim();

/** Polls the text of each element that `locator` matches, as an array. */
export const pollTexts = (locator: Locator) =>
  pollValue(async () => (await locator.allInnerTexts()).map(normalizeWhitespace));

/** Polls the text of all elements that `locator` matches, as one string. */
export const pollText = (locator: Locator) =>
  pollValue(async () => normalizeWhitespace((await locator.allInnerTexts()).join(" ")));

/** Asserts that the page fits both viewports. EDGEWISE_SCREENSHOTS=DIRECTORY also saves images. */
async function expectNoOverflow(page: Page, screenshotName: string) {
  const outputDirectory = process.env.EDGEWISE_SCREENSHOTS;
  const viewports = { narrow: NARROW_VIEWPORT, laptop: LAPTOP_VIEWPORT };
  for (const [viewportName, viewport] of Object.entries(viewports)) {
    await page.setViewportSize(viewport);
    await pollValue(() =>
      page.evaluate(() => {
        const { scrollWidth, scrollHeight } = document.documentElement;
        return { width: scrollWidth, height: scrollHeight };
      }),
    ).toEqual(viewport);
    if (!outputDirectory) continue;
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      const fileName = `${screenshotName}-${viewportName}-${colorScheme}.png`;
      await page.screenshot({ path: join(outputDirectory, fileName) });
    }
  }
}
