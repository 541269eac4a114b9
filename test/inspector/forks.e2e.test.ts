import { Annotation, END, START, StateGraph } from "edgewise";
import { describe, expect, test } from "vitest";
import { isBrowserMissing } from "../support/browser.ts";
import { createListField } from "./graphs.ts";
import {
  openInspector,
  openPage,
  pollText,
  pollTexts,
  pollValue,
  startServer,
} from "./inspector-page.ts";

const State = Annotation.Root({ amount: Annotation(), log: createListField() });
const createLogNode = (name) => () => ({ log: [name] });

/** Pays a large amount and files a small one. */
function buildPaymentGraph(options = {}) {
  return new StateGraph(State)
    .addNode("price", createLogNode("price"))
    .addNode("check", createLogNode("check"))
    .addNode("pay", createLogNode("pay"))
    .addNode("file", createLogNode("file"))
    .addEdge(START, "price")
    .addEdge("price", "check")
    .addConditionalEdges("check", ({ amount }) => (amount > 100 ? "large" : "small"), {
      large: "pay",
      small: "file",
    })
    .addEdge("pay", END)
    .addEdge("file", END)
    .compile(options);
}

function buildParentGraph(subgraph) {
  return new StateGraph(State)
    .addNode("open", createLogNode("open"))
    .addNode("settle", subgraph)
    .addNode("close", createLogNode("close"))
    .addEdge(START, "open")
    .addEdge("open", "settle")
    .addEdge("settle", "close")
    .addEdge("close", END)
    .compile();
}

/** Runs `graph` with `amount`, and opens the resulting thread. */
async function runAndOpenThread(graph, amount) {
  const { url, runGraph, client } = await startServer({ graph });
  await runGraph("t", { amount });
  const getLog = async () => (await client.threads.getState("t")).values.log.join(" ");
  const inspector = await openPage(`${url}/?thread=t`);
  const selectStep = (name) => inspector.steps.filter({ hasText: name }).first().click();
  const enterSubgraph = () =>
    selectStep("settle").then(() => inspector.getButton("Show subgraph steps").click());
  return { ...inspector, getLog, selectStep, enterSubgraph };
}

const BREAK_BEFORE_PAY = { interruptBefore: ["pay"] };

describe.skipIf(isBrowserMissing)("a static breakpoint", () => {
  test.each([
    ["the graph", () => buildPaymentGraph(BREAK_BEFORE_PAY), "check", /pay/],
    ["its config", () => buildPaymentGraph().withConfig(BREAK_BEFORE_PAY), "check", /pay/],
    [
      "a subgraph",
      () => buildParentGraph(buildPaymentGraph(BREAK_BEFORE_PAY)),
      "settle:check",
      /settle/,
    ],
  ])(
    "in %s still applies when the user sets another",
    async (_location, buildGraph, nodePath, expectedStatus) => {
      const { getButton, getField, threadStatus, getNode } = await openInspector({
        graph: buildGraph(),
      });
      if (nodePath.includes(":")) await getButton("Expand settle").click();
      await getButton("Pause before check").click();
      await getField("amount").fill("500");
      await getButton("Run").last().click();
      await pollValue(() => getNode(nodePath).getAttribute("data-status")).toBe("paused");
      await getButton("Continue").click();
      const payNode = getNode(nodePath.replace("check", "pay"));
      await pollValue(() => payNode.getAttribute("data-status")).toBe("paused");
      await pollText(threadStatus).toMatch(expectedStatus);
    },
  );

  test("applies when an edit routes to it, and the fork button warns that it skips it", async () => {
    const { selectStep, editState, getButton, threadStatus, getLog } = await runAndOpenThread(
      buildPaymentGraph(BREAK_BEFORE_PAY),
      5,
    );
    await selectStep("check");
    await editState((state) => ({ ...state, amount: 500 }));
    await getButton("Fork").click();
    await pollText(threadStatus).toBe("Paused before pay");
    await selectStep("Edited state");
    await getButton("Run pay without pausing").waitFor();
    expect(await getLog()).toBe("price check");

    await selectStep("pay");
    await editState((state) => ({ ...state, amount: 400 }));
    await getButton("Save").click();
    await pollValue(getLog).toBe("price check pay");
  });

  test("in a subgraph is skipped by an edit only after confirmation", async () => {
    const { page, enterSubgraph, selectStep, editState, getButton, getLog } =
      await runAndOpenThread(buildParentGraph(buildPaymentGraph(BREAK_BEFORE_PAY)), 5);
    await enterSubgraph();
    await selectStep("check");
    await editState((state) => ({ ...state, amount: 500 }));
    await getButton("Fork").click();
    await pollText(page.getByRole("alert")).toContain("This edit routes to pay");
    expect(await getLog()).toBe("open price check file close");
    await getButton("Fork").click();
    await pollValue(getLog).toBe("open price check pay close");
  });
});

describe.skipIf(isBrowserMissing)("a fork inside a subgraph", () => {
  test("continues from an edit, and each branch lists its own steps of the call", async () => {
    const inspector = await runAndOpenThread(buildParentGraph(buildPaymentGraph()), 5);
    const {
      page,
      enterSubgraph,
      selectStep,
      editState,
      getButton,
      getLog,
      stepNames,
      getRegion,
      expectNoOverflow,
    } = inspector;
    await enterSubgraph();
    await selectStep("check");
    await expectNoOverflow("subgraph-steps");
    await editState((state) => ({ ...state, amount: 500 }));
    await getButton("Fork").click();
    await pollValue(getLog).toBe("open price check pay close");
    await pollText(getRegion("Timeline")).toContain("Branch 2 of 2");
    await getButton("Expand settle").click();
    await pollTexts(page.locator(".edge-labels .taken")).toEqual(["large"]);
    await enterSubgraph();
    await pollText(stepNames).toBe("Input price check Edited state pay");

    await getButton("Older branch").click();
    await pollTexts(page.locator(".edge-labels .taken")).toEqual(["small"]);
    await enterSubgraph();
    await pollText(stepNames).toBe("Input price check file");
  });

  test("continues from an edit of a call that is still paused", async () => {
    const { enterSubgraph, selectStep, editState, getButton, getLog } = await runAndOpenThread(
      buildParentGraph(buildPaymentGraph(BREAK_BEFORE_PAY)),
      500,
    );
    await enterSubgraph();
    await selectStep("price");
    await editState((state) => ({ ...state, amount: 5 }));
    await getButton("Fork").click();
    await pollValue(getLog).toBe("open price check file close");
  });

  test("reruns a step without the preceding steps", async () => {
    const { enterSubgraph, selectStep, getButton, getLog, stepNames, getRegion } =
      await runAndOpenThread(buildParentGraph(buildPaymentGraph()), 5);
    await enterSubgraph();
    await selectStep("check");
    await getButton("Run again").click();
    await pollText(getRegion("Timeline")).toContain("Branch 2 of 2");
    await pollValue(getLog).toBe("open price check file close");
    await enterSubgraph();
    await pollText(stepNames).toBe("Input price Fork check file");
  });
});
