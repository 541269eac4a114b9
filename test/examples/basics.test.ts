import { END, MemorySaver, Send, START } from "edgewise";
import { routeCoverage, runNode, runRouter, traceRun } from "edgewise/testing";
import { expect, onTestFinished, test } from "vitest";
import { graph as commandTriage } from "../../examples/basics/command-triage.ts";
import { graph as draftLoop } from "../../examples/basics/draft-loop.ts";
import { graph as failureInState } from "../../examples/basics/failure-in-state.ts";
import { graph as languageRouting } from "../../examples/basics/language-routing.ts";
import { graph as mapReduce } from "../../examples/basics/map-reduce.ts";
import { graph as orderFlow } from "../../examples/basics/order-flow.ts";
import { graph as textPipeline } from "../../examples/basics/text-pipeline.ts";
import { graph as unevenSearches } from "../../examples/basics/uneven-searches.ts";

/** Each case is an input, the path that it takes, and part of its result. */
const EXAMPLES = {
  "text-pipeline": [
    textPipeline,
    [
      { text: " To be, or not to BE " },
      "clean split summarize",
      { summary: "6 words, 4 different" },
    ],
    [{ text: "…" }, "clean split summarize", { words: [] }],
  ],
  "language-routing": [
    languageRouting,
    [{ message: "Hello there" }, "detect english", { reply: "Hello! How can we help?" }],
    [{ message: "Gracias" }, "detect spanish", { reply: "¡Hola! ¿En qué podemos ayudarte?" }],
    [{ message: "Guten Tag" }, "detect translator", { language: "unknown" }],
  ],
  "draft-loop": [
    draftLoop,
    [{ headline: "A very short one" }, "draft grade", { headline: "A short one", attempts: 1 }],
    [
      { headline: "A very small change gives a really big win today" },
      "draft grade draft grade",
      { score: 1, attempts: 2 },
    ],
    [{ headline: "x".repeat(80) }, "draft grade draft grade draft grade", { score: 0.5 }],
  ],
  "order-flow": [
    orderFlow,
    [{ hour: 9, prices: [4, 8] }, "price prepare", { total: 12, prices: [4, 8] }],
    [{ hour: 17, prices: [4] }, "price queue", { status: "queued until 9:00" }],
  ],
  "command-triage": [
    commandTriage,
    [{ ticket: "Checkout is down" }, "triage page", { priority: 1 }],
    [{ ticket: "A typo" }, "triage backlog", { action: "added to the backlog (P3)" }],
    [{ ticket: "You won the lottery" }, "triage", { action: "dropped" }],
  ],
  "uneven-searches": [
    unevenSearches,
    [
      { query: "otters" },
      "searchNotes searchWeb fetchPages merge",
      { answer: "Found a note on otters and the page at example.com/otters" },
    ],
  ],
  "map-reduce": [
    mapReduce,
    [{ documents: ["a b c", "d"] }, "count count sum", { counts: [3, 1], total: 4 }],
    [{ documents: [] }, "sum", { total: 0 }],
  ],
  "failure-in-state": [
    failureInState,
    [{ link: "https://example.com/a" }, "parse bookmark", { host: "example.com" }],
    [{ link: "example dot com" }, "parse apologize", { reply: "Sorry, that is not a link." }],
  ],
};

test.each(Object.entries(EXAMPLES))("%s takes every route", async (_name, [graph, ...cases]) => {
  const coverage = routeCoverage(graph);
  onTestFinished(coverage.stop);
  for (const [input, expectedPath, expected] of cases) {
    const { path, result } = await traceRun(graph, input);
    expect(path).toEqual(expectedPath.split(" "));
    expect(result).toMatchObject(expected);
  }
  coverage.assertComplete();
});

test("draft-loop gives up at the third attempt, unless that one is good", async () => {
  const getLabels = async (state) => (await runRouter(draftLoop, "grade", state)).labels;
  expect(await getLabels({ score: 0.5, attempts: 2 })).toEqual(["revise"]);
  expect(await getLabels({ score: 0.5, attempts: 3 })).toEqual(["give up"]);
  expect(await getLabels({ score: 1, attempts: 3 })).toEqual(["accept"]);
});

test("order-flow writes only the key that a node assigned", async () => {
  const { update } = await runNode(orderFlow, "price", { hour: 9, prices: [4, 8] });
  expect(update).toEqual({ total: 12 });
});

test("command-triage drops spam with one Command", async () => {
  const { update, goto } = await runNode(commandTriage, "triage", { ticket: "lottery" });
  expect({ update, goto }).toEqual({ update: { action: "dropped" }, goto: [END] });
});

test("map-reduce creates one Send for each document", async () => {
  const { sends } = await runRouter(mapReduce, START, { documents: ["a b", "c"] });
  expect(sends).toEqual([new Send("count", { text: "a b" }), new Send("count", { text: "c" })]);
  expect((await runNode(mapReduce, sends[0])).update).toEqual({ counts: [2] });
});

test("failure-in-state clears the previous call's error on a thread", async () => {
  const graph = failureInState.builder.compile({ checkpointer: new MemorySaver() });
  const threadConfig = { configurable: { thread_id: "1" } };
  await graph.invoke({ link: "no" }, threadConfig);
  const { path } = await traceRun(graph, { link: "https://example.com" }, threadConfig);
  expect(path).toEqual(["parse", "bookmark"]);
});
