import { Annotation, END, START, StateGraph } from "edgewise";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { graph as supportGraph } from "../../examples/agents/support-agent.ts";
import { buildChatGraph, startScriptedModel } from "../integrations/langchain/fixtures.ts";
import { isBrowserMissing } from "../support/browser.ts";
import {
  buildApprovalsGraph,
  buildDraftingGraph,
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

describe.skipIf(isBrowserMissing)("starting a run", () => {
  test("the form gives each field its type, and omits the empty ones", async () => {
    const { getField, getButton, threadStatus, client, getUrlParameter, expectNoOverflow } =
      await openInspector({ graph: buildDraftingGraph() });
    await getField("topic").fill("42");
    await getField("draftLimit").fill("2");
    await getField("tone").selectOption("playful");
    await expectNoOverflow("form");
    await getButton("JSON").click();
    const input = { topic: "42", draftLimit: 2, tone: "playful" };
    expect(JSON.parse(await getField("Input").inputValue())).toEqual(input);
    await getField("Input").press("Control+Enter");
    await pollText(threadStatus).toBe("Done");
    expect((await client.threads.getState(getUrlParameter("thread"))).values).toMatchObject(input);
  });

  test("invalid input is reported and retained, whether the page or the server rejects it", async () => {
    const { page, getField, getButton, threadStatus, client } = await openInspector({
      graph: buildDraftingGraph(),
    });
    await getButton("JSON").click();
    await getField("Input").fill('{"topic": ');
    await getButton("Run").last().click();
    await pollText(page.locator(".field-error")).toContain("JSON");
    expect(await client.threads.count()).toBe(0);

    await getField("Input").fill('{"topik": "tides"}');
    await getButton("Run").last().click();
    await pollText(page.getByRole("alert")).toMatch(/"topik".*"topic"/);
    expect(await getField("Input").inputValue()).toBe('{"topik": "tides"}');
    await getField("Input").fill('{"topic": "tides"}');
    await getButton("Run").last().click();
    await pollText(threadStatus).toBe("Done");
  });

  test("the context and the step limit reach the run", async () => {
    const graph = new StateGraph(
      Annotation.Root({ users: createListField() }),
      z.object({ user: z.string() }),
    )
      .addNode("loop", (_state, { context }) => ({ users: [context.user] }))
      .addEdge(START, "loop")
      .addEdge("loop", "loop")
      .compile();
    const { page, getField, getButton, getRegion, expectNoOverflow } = await openInspector({
      graph,
    });
    await getField("user").fill("ada");
    await getField("Step limit").fill("0");
    await getButton("Run").last().click();
    await pollText(page.getByRole("alert")).toBe("Correct the options first.");
    await getField("Step limit").fill("2");
    await getButton("Run").last().click();
    await pollText(page.getByRole("alert")).toContain("loop");
    await pollText(getRegion("State")).toContain('users ["ada", "ada"]');
    await expectNoOverflow("options");
  });
});

describe.skipIf(isBrowserMissing)("interrupts and breakpoints", () => {
  test("each interrupt resumes independently, and the other form retains its input", async () => {
    const { url, runGraph, client } = await startServer({ graph: buildApprovalsGraph() });
    await runGraph("t", { title: "New office" });
    const { getRegion, getField, threadStatus, expectNoOverflow } = await openPage(
      `${url}/?thread=t&tab=run`,
    );
    const [budget, legal] = [getRegion("Interrupt in budget"), getRegion("Interrupt in legal")];
    await legal.getByRole("textbox").fill("Ada");
    await getField("verdict").selectOption("approve");
    await getField("limit").fill("900");
    await expectNoOverflow("interrupts");
    await budget.getByRole("button", { name: "Resume" }).click();
    await budget.waitFor({ state: "detached" });
    await pollText(threadStatus).toBe("Interrupted");

    await legal.getByRole("button", { name: "Resume" }).click();
    await pollText(threadStatus).toBe("Done");
    const { values } = await client.threads.getState("t");
    expect(values.responses).toEqual([{ verdict: "approve", limit: 900 }, "Ada"]);
  });

  test("a resume value that violates its schema is rejected, and the interrupt stays pending", async () => {
    const { url, runGraph } = await startServer({ graph: buildApprovalsGraph() });
    await runGraph("t", {});
    const { page, getRegion } = await openPage(`${url}/?thread=t`);
    const budget = getRegion("Interrupt in budget");
    await budget.getByRole("button", { name: "JSON" }).click();
    await budget.getByRole("textbox").fill('{"verdict": "maybe"}');
    await budget.getByRole("button", { name: "Resume" }).click();
    await pollText(page.getByRole("alert")).toContain("verdict");
    await budget.getByRole("textbox").fill('{"verdict": "reject"}');
    await budget.getByRole("button", { name: "Resume" }).click();
    await budget.waitFor({ state: "detached" });
    await pollText(getRegion("State")).toContain('responses [{verdict: "reject"}]');
  });

  test("a run pauses at a breakpoint on every iteration", async () => {
    const { getField, getButton, threadStatus, stepNames, expectNoOverflow } = await openInspector({
      graph: buildDraftingGraph(),
    });
    await getButton("Pause before review").click();
    await getField("topic").fill("tides");
    await getButton("Run").last().click();
    await pollText(threadStatus).toBe("Paused before review");
    await getButton("Restart with new input…").waitFor();
    await expectNoOverflow("paused");
    await getButton("Continue").click();
    await pollTexts(stepNames).toEqual(["Input", "write", "review", "write", "review"]);
    await pollText(threadStatus).toBe("Paused before review");
    await getButton("Remove the breakpoint before review").click();
    await getButton("Continue").click();
    await pollText(threadStatus).toBe("Done");
  });

  test("a run pauses before a node inside a subgraph", async () => {
    const { getButton, sendMessage, threadStatus, stepNames, steps, messages, getNode } =
      await openInspector({ support: supportGraph });
    await getButton("Expand lookUp").click();
    await getButton("Pause before summarize").click();
    await sendMessage("Where is order A-1002?");
    await pollText(threadStatus).toMatch(/^Paused/);
    await pollValue(() => getNode("lookUp:summarize").getAttribute("data-status")).toBe("paused");
    await steps.last().click();
    await getButton("Show subgraph steps").click();
    await pollText(stepNames.last()).toBe("summarize");
    await getButton("Continue").click();
    await pollText(threadStatus).toBe("Done");
    await getButton("Run").click();
    await pollText(messages.last()).toBe("Your kettle (A-1002) is on its way.");
  });
});

describe.skipIf(isBrowserMissing)("forking", () => {
  test("an edited state forks, the router runs again, and both branches can be selected", async () => {
    const { url, runGraph } = await startServer({ graph: buildDraftingGraph() });
    await runGraph("t", { topic: "tides" });
    const inspector = await openPage(`${url}/?thread=t`);
    const { page, steps, stepNames, getButton, getRegion, expectNoOverflow } = inspector;
    await steps.nth(2).click();
    await inspector.editState((state) => ({ ...state, draftLimit: 1 }));
    await expectNoOverflow("edit");
    await getButton("Fork").click();
    await pollTexts(stepNames).toEqual(["Input", "write", "review", "Edited state", "publish"]);
    await pollTexts(page.locator(".edge-labels .taken")).toEqual(["accept"]);
    await steps.nth(3).click();
    await pollTexts(getRegion("Changes").locator(".change")).toEqual(["draftLimit 3 1"]);
    await expectNoOverflow("branch");

    await getButton("Older branch").click();
    await pollTexts(steps).toHaveLength(8);
    await steps.nth(1).click();
    await page.reload();
    await pollText(getRegion("Timeline")).toContain("Branch 1 of 2");
    await page.goBack();
    await pollText(getRegion("Timeline")).toContain("Branch 2 of 2");
  });

  test("an edit overwrites a key that has a reducer, and preserves the other keys", async () => {
    const graph = new StateGraph(
      Annotation.Root({ results: createListField(), createdAt: Annotation() }),
    )
      .addNode("find", () => ({ results: ["a", "b"], createdAt: new Date(0) }))
      .addNode("check", ({ createdAt }) => ({ results: [createdAt instanceof Date] }))
      .addEdge(START, "find")
      .addEdge("find", "check")
      .addEdge("check", END)
      .compile();
    const { url, runGraph, client } = await startServer({ graph });
    await runGraph("t", {});
    const inspector = await openPage(`${url}/?thread=t`);
    await inspector.steps.nth(1).click();
    await inspector.editState((state) => ({ ...state, results: ["c"] }));
    await inspector.getButton("Fork").click();
    const getResults = async () => (await client.threads.getState("t")).values.results;
    await pollValue(getResults).toEqual(["c", true]);
  });

  test("an edit that does not fit a value's type is rejected, and can be corrected", async () => {
    const receivedOrders = [];
    const order = { createdAt: new Date(0), tags: new Set(["a"]), cents: 10n ** 20n };
    const graph = new StateGraph(Annotation.Root({ order: Annotation() }))
      .addNode("create", () => ({ order }))
      .addNode("read", (state) => void receivedOrders.push(state.order))
      .addEdge(START, "create")
      .addEdge("create", "read")
      .addEdge("read", END)
      .compile();
    const { url, runGraph } = await startServer({ graph });
    await runGraph("t", {}, { interruptBefore: ["read"] });
    const { page, editState, getField, getButton } = await openPage(`${url}/?thread=t&tab=step`);
    await editState(({ order }) => ({ order: { ...order, createdAt: "soon" } }));
    await getButton("Save").click();
    await pollText(page.getByRole("alert")).toContain("order.createdAt has type Date");
    const editor = getField("State").last();
    await editor.fill((await editor.inputValue()).replace("soon", "2027-01-09"));
    await getButton("Save").click();
    await pollValue(() => receivedOrders).toStrictEqual([
      { ...order, createdAt: new Date("2027-01-09") },
    ]);
  });

  test("an edited message reaches the model, and a chat continues from the selected branch", async () => {
    const { model } = await startScriptedModel("openai", ({ turns }) =>
      turns.map(({ text }) => text).join("+"),
    );
    const inspector = await openInspector({ chat: buildChatGraph(model) });
    const { sendMessage, messages, steps, getButton, threadStatus } = inspector;
    await sendMessage("a");
    await pollText(threadStatus).toBe("Done");
    await steps.first().click();
    await inspector.editState(({ messages }) => ({ messages: [{ ...messages[0], content: "b" }] }));
    await getButton("Fork").click();
    await pollText(inspector.getRegion("Timeline")).toContain("Branch 2 of 2");
    await getButton("Run").click();
    await pollTexts(messages).toEqual(["b", "b"]);
    await pollText(threadStatus).toBe("Done");

    await getButton("Older branch").click();
    await pollTexts(messages).toEqual(["a", "a"]);
    await sendMessage("c");
    await pollTexts(messages).toEqual(["a", "a", "c", "a+a+c"]);
  });

  test("an edit of an interrupted step includes its finished nodes' writes, and keeps its interrupt", async () => {
    const { url, runGraph, client } = await startServer({ graph: buildApprovalsGraph() });
    const { __interrupt__ } = await runGraph("t", {});
    const { id } = __interrupt__.find(({ value }) => typeof value === "string");
    await runGraph("t", null, { command: { resume: { [id]: "Ada" } } });
    const inspector = await openPage(`${url}/?thread=t&tab=step`);
    const { getButton, getField, stepNames, threadStatus } = inspector;
    await inspector.editState(({ responses }) => ({ responses: [...responses, "Grace"] }));
    await getField("Run after saving").uncheck();
    await getButton("Save").click();
    await pollText(stepNames).toContain("Edited state");
    await pollText(threadStatus).toBe("Interrupted");
    expect((await client.threads.getState("t")).values.responses).toEqual(["Ada", "Grace"]);
  });

  test("an interrupt is raised again on a new branch, and accepts another resume value", async () => {
    const { sendMessage, getButton, steps, messages, threadStatus } = await openInspector({
      support: supportGraph,
    });
    await sendMessage("I want a refund for order A-1002.");
    await getButton("No").click();
    await pollText(messages.last()).toBe("We cannot refund order A-1002.");
    await pollText(threadStatus).toBe("Done");
    await steps.filter({ hasText: "approve" }).click();
    await getButton("Run again").click();
    await getButton("Show interrupt").click();
    await getButton("Yes").click();
    await pollText(messages.last()).toBe("We have refunded $65 for your kettle.");
    await getButton("Older branch").click();
    await pollText(messages.last()).toBe("We cannot refund order A-1002.");
  });

  test("Run again repeats a step on a new branch", async () => {
    let fetchCount = 0;
    const { url, runGraph } = await startServer({ graph: buildResearchGraph(() => fetchCount++) });
    await runGraph("t", {});
    const { steps, getButton, getRegion, stepNames } = await openPage(`${url}/?thread=t`);
    await steps.nth(1).click();
    await getButton("Run again").click();
    await pollText(getRegion("Timeline")).toContain("Branch 2 of 2");
    await pollText(stepNames).toMatch(/^Input Fork cache.* rank merge$/);
    expect(fetchCount).toBe(2);
  });
});
