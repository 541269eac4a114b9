import assert from "node:assert/strict";
import { type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { z } from "zod";
import { computeMedian, fromSeconds, readClock } from "../../harness/measure.ts";
import { runWithProfiler } from "../../harness/profile.ts";
import type { Measurement } from "../../harness/suite.ts";
import { InstantModel, type LibraryName, loadLibrary } from "./langchain.ts";

const ROUNDS = 10;
const MESSAGE_COUNT = ROUNDS * 2 + 2;
const TOKENS = ["The ", "sum ", "is ", "ready."];

const model = new InstantModel(TOKENS, ({ length }) =>
  length < MESSAGE_COUNT - 1
    ? [{ id: `call-${length}`, name: "add", args: { a: length, b: 1 } }]
    : [],
);
const add = tool(({ a, b }) => String(a + b), {
  name: "add",
  schema: z.object({ a: z.number(), b: z.number() }),
});

/** The same model and tool calls with no graph. If `isStreamed`, a callback receives each token. */
async function runBareLoop(isStreamed: boolean): Promise<void> {
  const handler = {
    name: "tokens",
    awaitHandlers: true,
    lc_prefer_streaming: true,
    handleLLMNewToken() {},
  };
  const messages: BaseMessage[] = [new HumanMessage("Add")];
  for (;;) {
    const reply = await model.invoke(messages, isStreamed ? { callbacks: [handler] } : undefined);
    messages.push(reply);
    const [call] = reply.tool_calls ?? [];
    if (!call) return assert.equal(messages.length, MESSAGE_COUNT);
    messages.push(await add.invoke({ ...call, type: "tool_call" }));
  }
}

async function createGraphLoop(
  side: LibraryName,
  isStreamed: boolean,
): Promise<() => Promise<void>> {
  const { StateGraph, MessagesAnnotation, ToolNode, toolsCondition, START, END } =
    await loadLibrary(side);
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addNode("tools", new ToolNode([add]))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition, ["tools", END])
    .addEdge("tools", "model")
    .compile();
  return async () => {
    const input = { messages: [new HumanMessage("Add")] };
    if (!isStreamed)
      return assert.equal((await graph.invoke(input)).messages.length, MESSAGE_COUNT);
    let chunks = 0;
    for await (const _ of await graph.stream(input, { streamMode: "messages" })) chunks++;
    assert.equal(chunks, (ROUNDS + 1) * TOKENS.length + ROUNDS);
  };
}

async function timeOnce(work: () => Promise<void>): Promise<number> {
  const start = readClock();
  await work();
  return readClock() - start;
}

/** Measures a graph's overhead per round. The two loops alternate, so noise affects both equally. */
export async function measureLoopOverhead(
  side: LibraryName,
  isStreamed: boolean,
): Promise<Measurement> {
  const graph = await createGraphLoop(side, isStreamed);
  const sampleOverhead = async (count: number) => {
    const differences: number[] = [];
    while (differences.length < count) {
      differences.push((await timeOnce(graph)) - (await timeOnce(() => runBareLoop(isStreamed))));
    }
    return computeMedian(differences);
  };
  await sampleOverhead(500);
  let overhead = 0;
  await runWithProfiler(async () => {
    overhead = await sampleOverhead(500);
  });
  return fromSeconds(overhead / ROUNDS);
}
