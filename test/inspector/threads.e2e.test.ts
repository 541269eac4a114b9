import { describe, expect, test } from "vitest";
import { isBrowserMissing } from "../support/browser.ts";
import { buildApprovalsGraph, buildDraftingGraph } from "./graphs.ts";
import { openPage, pollText, pollTexts, startServer } from "./inspector-page.ts";

describe.skipIf(isBrowserMissing)("threads", () => {
  test("they can be searched, and the inbox lists the interrupted ones", async () => {
    const { url, runGraph } = await startServer({ graph: buildApprovalsGraph() });
    await runGraph("office", { title: "A new office" });
    await runGraph("party", { title: "The summer party" });
    const { __interrupt__ } = await runGraph("desk", { title: "A standing desk" });
    const resume = Object.fromEntries(__interrupt__.map(({ id }) => [id, { verdict: "approve" }]));
    await runGraph("desk", null, { command: { resume } });

    const { page, getButton, getField, getRegion, getUrlParameter, expectNoOverflow } =
      await openPage(`${url}/?tab=threads`);
    const threadIds = page.getByRole("navigation").getByRole("link").locator("code");
    await pollTexts(threadIds).toEqual(["desk", "party", "office"]);
    await getButton("Inbox 2").click();
    await pollTexts(threadIds).toEqual(["party", "office"]);
    await expectNoOverflow("inbox");
    await getField("Search threads").fill("SUMMER");
    await pollTexts(threadIds).toEqual(["party"]);
    await threadIds.click();
    await pollText(getRegion("Interrupt in legal")).toContain("Who signs the contract?");
    expect(getUrlParameter("thread")).toBe("party");
    await getField("Search threads").fill("winter");
    await pollText(page.getByRole("navigation")).toContain("No threads match");
  });

  test("routes are counted across threads, and those never taken are marked", async () => {
    const { url, runGraph } = await startServer({ graph: buildDraftingGraph() });
    for (const draftLimit of [1, 2, 3])
      await runGraph(`t${draftLimit}`, { topic: "tides", draftLimit });
    const { page, getButton, getRegion, expectNoOverflow } = await openPage(`${url}/?tab=routes`);
    await pollTexts(getRegion("From review").getByRole("listitem")).toEqual([
      "revise write 3",
      "accept publish 3",
      "reject discard never",
    ]);
    await pollTexts(page.locator(".node.missed")).toEqual(["discard"]);
    await expectNoOverflow("routes");
    await getButton("2 never taken").click();
    await pollTexts(page.locator(".route-group h4")).toEqual(["review", "discard"]);
  });

  test("they are listed per graph, and a link to a thread opens its graph", async () => {
    const { url, runGraph } = await startServer({
      drafting: buildDraftingGraph(),
      approvals: buildApprovalsGraph(),
    });
    await runGraph("a/b c?", { topic: "tides" });
    const { page, getField, getNode, steps } = await openPage(`${url}/?graph=approvals`);
    await getNode("legal").waitFor();
    await pollText(page.getByRole("navigation")).toContain("No threads yet");
    await getField("Graph").first().selectOption("drafting");
    await pollText(page.getByRole("navigation")).toContain("a/b c?");

    await page.goto(`${url}/?graph=approvals&thread=${encodeURIComponent("a/b c?")}`);
    await getNode("publish").waitFor();
    await pollTexts(steps).toHaveLength(8);
  });
});
