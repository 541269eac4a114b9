import { join } from "node:path";
import { Command } from "edgewise";
import { routeCoverage } from "edgewise/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { createTempDirectory } from "../support/temp-directory.ts";

vi.stubEnv("EDGEWISE_MODEL", "");
vi.spyOn(console, "error").mockImplementation(() => {});

/** Fails the test unless its runs take every route of the graph. */
function requireFullCoverage(graph) {
  const coverage = routeCoverage(graph);
  onTestFinished(() => {
    coverage.stop();
    coverage.assertComplete();
  });
}

test("language and tone both reach the reply", async () => {
  const { graph } = await import("../../examples/agents/language-and-tone.ts");
  requireFullCoverage(graph);
  expect(await graph.invoke({ text: "¡Mi pedido no llega!" })).toMatchObject({
    language: "Spanish",
    tone: "angry",
    reply: expect.stringMatching(/^Lo sentimos/),
  });
});

test.each(["classifyByKeywords", "classifyByModel"])(
  "%s reaches each of the four specialists",
  async (name) => {
    const example = await import("../../examples/agents/intent-router.ts");
    const graph = example.buildRouter(example[name]);
    requireFullCoverage(graph);
    const questions = ["Send my invoice", "It crashes", "Where is my parcel?", "Who are you?"];
    const results = await graph.batch(questions.map((question) => ({ question })));
    expect(results.map(({ intent, answer }) => `${intent}: ${answer}`)).toEqual([
      "billing: I handle invoices and payments, and I am on it.",
      "technical: I handle faults and sign-in, and I am on it.",
      "shipping: I handle deliveries, and I am on it.",
      "general: I handle everything else, and I am on it.",
    ]);
  },
);

test.each(["manualGraph", "graph"])(
  "the tool loop's %s uses both tools, and then replies",
  async (name) => {
    const graph = (await import("../../examples/agents/tool-loop.ts"))[name];
    requireFullCoverage(graph);
    const { messages } = await graph.invoke({ messages: "Lisbon or Oslo?" });
    expect(messages.map(({ text }) => text).filter(Boolean)).toEqual([
      "Lisbon or Oslo?",
      "21 °C, sunny",
      "4 °C, sleet",
      "17",
      "Lisbon is 17 degrees warmer than Oslo.",
    ]);
  },
);

test("the orchestrator's sections follow its outline", async () => {
  const { graph } = await import("../../examples/agents/orchestrator.ts");
  requireFullCoverage(graph);
  const { report } = await graph.invoke({ topic: "Tea" });
  expect(report.match(/^#.*/gm)).toEqual(["# Tea", "## Costs", "## Risks", "## Next steps"]);
});

test("the support agent refunds only with approval, and only once", async () => {
  const { graph, invokeThread, refunds } = await import("../../examples/agents/support-agent.ts");
  requireFullCoverage(graph);
  const directory = createTempDirectory();
  const sendInput = async (input) => {
    const state = await invokeThread(join(directory, "db"), "t", input);
    return state.__interrupt__?.[0].value.question ?? state.messages.at(-1).text;
  };
  const refund = { messages: "Please refund A-1002." };

  expect(await sendInput({ messages: "Hello" })).toContain("I can tell you");
  expect(await sendInput({ messages: "Refund A-9" })).toContain("cannot find that order");
  expect(await sendInput({ messages: "Where is A-1002?" })).toBe(
    "Your kettle (A-1002) is on its way.",
  );
  expect(await sendInput(refund)).toBe("Refund $65 for the kettle?");
  expect(await sendInput(new Command({ resume: false }))).toContain("cannot refund");
  expect(refunds.size).toBe(0);
  await sendInput(refund);
  expect(await sendInput(new Command({ resume: true }))).toContain("refunded $65");
  expect(await sendInput(refund)).toContain("has been refunded");
  expect([...refunds]).toEqual([["A-1002", 65]]);
});
