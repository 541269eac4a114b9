import { expect, test } from "vitest";
import { isBrowserMissing, launchBrowser } from "../support/browser.ts";
import { compileProgram } from "./program-runner.ts";

test.skipIf(isBrowserMissing)(
  "a program for LangGraph's /web has the same result in Chromium under the alias",
  async ({ onTestFinished }) => {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    async function runInBrowser(fileName, alias) {
      const options = { packages: "bundle", platform: "browser", format: "iife", alias };
      const page = await browser.newPage();
      await page.addScriptTag({ path: await compileProgram("web", fileName, options) });
      return page.evaluate(() => window.run());
    }

    const langGraph = await runInBrowser("langgraph.js", {});
    const edgewise = await runInBrowser("edgewise.js", {
      "@langchain/langgraph": "edgewise/langgraph",
    });
    expect([langGraph.isEdgewise, edgewise.isEdgewise]).toEqual([false, true]);
    expect(langGraph.result).toEqual({ tokens: ["o", "k"], next: ["tools"], last: "noon" });
    expect(edgewise.result).toEqual(langGraph.result);
  },
);
