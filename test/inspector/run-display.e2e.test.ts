import { Annotation, END, START, StateGraph } from "edgewise";
import { describe, expect, test } from "vitest";
import { graph as supportGraph } from "../../examples/agents/support-agent.ts";
import { isBrowserMissing } from "../support/browser.ts";
import { createGate } from "../support/gate.ts";
import {
  buildDraftingGraph,
  buildFanOutGraph,
  buildResearchGraph,
  createListField,
} from "./graphs.ts";
import {
  openInspector,
  openPage,
  pollText,
  pollTexts,
  pollValue,
  startServer,
} from "./inspector-page.ts";

describe.skipIf(isBrowserMissing)("displaying a run", () => {
  test("without a thread, the graph has its edge labels and the other panes are empty", async () => {
    const { page, getRegion, expectNoOverflow } = await openInspector({
      drafting: buildDraftingGraph(),
    });
    await pollTexts(getRegion("Graph").locator(".node-button")).toHaveLength(4);
    await pollTexts(getRegion("Graph").locator(".edge-labels")).toEqual([
      "revise",
      "accept",
      "reject",
    ]);
    await pollText(getRegion("Timeline")).toContain("No steps yet");
    await pollText(page.getByRole("navigation")).toContain("No threads yet");
    await expectNoOverflow("empty");
  });

  test("the running node is highlighted, and then the path is, with its loop's traversal counts", async () => {
    const { open, opened } = createGate();
    const graph = buildDraftingGraph(({ drafts }) => (drafts === 1 ? opened : undefined));
    const { page, getField, getButton, getNode, threadStatus, stepNames, expectNoOverflow } =
      await openInspector({ graph });
    await getField("topic").fill("tides");
    await getButton("Run").last().click();
    await pollTexts(stepNames).toEqual(["Input", "write", "review", "write"]);
    await pollValue(() => getNode("write").getAttribute("data-status")).toBe("running");
    await expectNoOverflow("running");

    open();
    await pollText(threadStatus).toBe("Done");
    await pollTexts(page.locator(".node.taken")).toEqual(["write", "review", "publish"]);
    await pollTexts(page.locator(".edge-labels .taken")).toEqual(["×3", "revise ×2", "accept"]);
  });

  test("a click on a node shows its step, its changes, and which route was taken", async () => {
    const { url, runGraph } = await startServer({ drafting: buildDraftingGraph() });
    await runGraph("t", { topic: "tides", draftLimit: 2 });
    const { getNode, getRegion, expectNoOverflow, page } = await openPage(`${url}/?thread=t`);
    await pollTexts(page.locator(".node.taken")).toHaveLength(3);
    await getNode("review").click();
    await pollTexts(getRegion("Routes").getByRole("listitem")).toEqual([
      "revise write not taken",
      "accept publish chosen",
      "reject discard not taken",
    ]);
    await getNode("review").click();
    await pollTexts(getRegion("Routes").locator(".chosen")).toEqual(["revise write chosen"]);
    await expectNoOverflow("router");

    await page.keyboard.press("j");
    await pollTexts(getRegion("Changes").locator(".change")).toEqual([
      "drafts 1 2",
      'text "Draft 1 on tides" "Draft 2 on tides"',
    ]);
    await pollText(getRegion("State after")).toContain('topic "tides"');
  });

  test("a step shows its parallel nodes, their retries, and the blocked join", async () => {
    let attemptCount = 0;
    const graph = buildResearchGraph(() => {
      if (++attemptCount < 3) throw new Error("Flaky");
    });
    const { url, runGraph } = await startServer({ graph });
    await runGraph("t", { query: "tides" });
    const { steps, getRegion, expectNoOverflow } = await openPage(`${url}/?thread=t`);
    await pollText(steps.nth(1)).toMatch(/^1 cache <?\d+ ms fetch [\d.]+ m?s 2 retries/);
    expect(await steps.nth(1).locator(".duration-bars i").count()).toBe(2);
    await steps.nth(1).click();
    await pollText(getRegion("Waiting")).toContain("merge waits for rank");
    await pollTexts(getRegion("Changes").locator("ins")).toEqual(['"cache"', '"fetch"']);
    await expectNoOverflow("join");
  });

  test("a failed step shows its error with the stack, and can be retried", async () => {
    let shouldFail = true;
    const graph = buildDraftingGraph(function callPrinter() {
      if (shouldFail) throw new RangeError("Out of ink", { cause: new Error("No cartridge") });
    });
    const { getField, getButton, threadStatus, steps, getRegion, getNode, expectNoOverflow } =
      await openInspector({ graph });
    await getField("topic").fill("tides");
    await getButton("Run").last().click();
    await pollText(threadStatus).toBe("Failed");
    await steps.last().click();
    await pollText(getRegion("Nodes")).toMatch(/RangeError: Out of ink.*at callPrinter/);
    await pollText(getRegion("Nodes")).toContain("Caused by Error: No cartridge");
    expect(await getNode("write").getAttribute("data-status")).toBe("failed");
    await expectNoOverflow("error");

    shouldFail = false;
    await getButton("Retry").click();
    await pollText(threadStatus).toBe("Done");
  });

  test("a subgraph expands with its path highlighted, and has its own timeline", async () => {
    const inspector = await openInspector({ support: supportGraph });
    const {
      page,
      sendMessage,
      getButton,
      threadStatus,
      getNode,
      stepNames,
      steps,
      getUrlParameter,
      expectNoOverflow,
    } = inspector;
    await sendMessage("Where is order A-1002?");
    await pollText(threadStatus).toBe("Done");
    await getButton("Expand lookUp").click();
    await pollValue(() => getNode("lookUp:carrier").getAttribute("class")).toContain("taken");

    await getNode("lookUp:carrier").click();
    await getButton("Show subgraph steps").click();
    await pollTexts(stepNames).toEqual(["Input", expect.stringMatching(/^orders/), "summarize"]);
    await steps.nth(1).click();
    await pollText(inspector.getRegion("Changes")).toContain('parcel "on its way"');
    await expectNoOverflow("subgraph");

    await page.reload();
    await pollText(inspector.getRegion("Changes")).toContain('parcel "on its way"');
    await getButton("Timeline").click();
    await pollText(page.getByRole("option", { selected: true })).toContain("lookUp");
    expect(getUrlParameter("within")).toBeNull();
  });

  test("a node is highlighted while it runs inside a subgraph", async () => {
    const graph = new StateGraph(Annotation.Root({ results: createListField() }))
      .addNode(
        "research",
        buildResearchGraph(() => createGate().opened),
      )
      .addEdge(START, "research")
      .addEdge("research", END)
      .compile();
    const { page, getButton } = await openInspector({ graph });
    await getButton("Expand research").click();
    await getButton("Run").last().click();
    await pollTexts(page.locator('[data-status="running"]')).toEqual(["research", "fetch"]);
  });

  test("Sends are one entry with a count, and their undeclared route is drawn", async () => {
    const { url, runGraph } = await startServer({ graph: buildFanOutGraph() });
    await runGraph("t", {
      target: "worker",
      items: Array.from({ length: 60 }, (_, index) => index),
    });
    const { page, stepNames, steps, getRegion } = await openPage(`${url}/?thread=t`);
    await pollTexts(stepNames).toEqual(["Input", "worker ×60"]);
    await pollValue(() => page.locator(".arrows > path.taken").count()).toBe(2);
    await steps.last().click();
    await pollText(getRegion("Nodes")).toContain("40 more…");
  });

  test("a run that another client starts is displayed live", async () => {
    const { open, opened } = createGate();
    const { url, runGraph, client } = await startServer({
      graph: buildDraftingGraph(() => opened),
    });
    await client.threads.create({ threadId: "t" });
    const { threadStatus, stepNames, getRegion } = await openPage(`${url}/?thread=t`);
    await pollText(getRegion("Timeline")).toContain("No steps yet");
    const runPromise = runGraph("t", { topic: "tides", draftLimit: 1 });
    await pollText(threadStatus).toBe("Running");
    open();
    await runPromise;
    await pollTexts(stepNames).toEqual(["Input", "write", "review", "publish"]);
  });
});
