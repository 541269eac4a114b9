import assert from "node:assert/strict";
import { AIMessage, HumanMessage } from "@langchain/core/messages";
import { z } from "zod";
import { measureTime } from "../../harness/measure.ts";
import { InstantModel } from "../agents/langchain.ts";

// A dynamic import, so that it runs after `edgewise/register` has installed its hooks.
const { Annotation, END, entrypoint, MemorySaver, START, StateGraph, task } = await import(
  "@langchain/langgraph"
);

const ROUNDS = 10;
const MESSAGE_COUNT = ROUNDS * 2 + 2;
const TOKENS = ["The ", "sum ", "is ", "ready."];
const State = Annotation.Root({ count: Annotation<number> });

class ToolModel extends InstantModel {
  override bindTools(): this {
    return this;
  }
}

let threadCount = 0;
const createThreadConfig = () => ({
  configurable: { thread_id: `${threadCount++}` },
  recursionLimit: 1e6,
});

export async function timeAgentRound(mode: "invoked" | "streamed" | "with middleware") {
  const langchain = await import("langchain");
  const schema = z.object({ a: z.number() });
  const agent = langchain.createAgent({
    model: new ToolModel(TOKENS, ({ length }) =>
      length < MESSAGE_COUNT - 1
        ? [{ id: `call-${length}`, name: "add", args: { a: length } }]
        : [],
    ),
    tools: [langchain.tool(({ a }) => String(a + 1), { name: "add", schema })],
    ...(mode === "with middleware" && {
      checkpointer: new MemorySaver(),
      middleware: [
        langchain.modelCallLimitMiddleware({ runLimit: 100 }),
        langchain.toolCallLimitMiddleware({ runLimit: 100 }),
        langchain.toolRetryMiddleware(),
      ],
    }),
  });
  const input = { messages: [{ role: "user", content: "Add" }] };
  if (mode !== "streamed") {
    return measureTime({
      units: ROUNDS,
      run: () => agent.invoke(input, createThreadConfig()),
      check: ({ messages }) => assert.equal(messages.length, MESSAGE_COUNT),
    });
  }
  return measureTime({
    units: ROUNDS,
    run: async () =>
      countItems(await agent.stream(input, { ...createThreadConfig(), streamMode: "messages" })),
    check: (chunks) => assert.equal(chunks, (ROUNDS + 1) * TOKENS.length + ROUNDS),
  });
}

export async function timeLateTurn(messageCount: number) {
  const { createAgent } = await import("langchain");
  const history = Array.from({ length: messageCount - 1 }, (_, index) =>
    index % 2 ? new AIMessage("word ".repeat(200)) : new HumanMessage("word ".repeat(200)),
  );
  return measureTime({
    async prepare() {
      const agent = createAgent({ model: new ToolModel(TOKENS), checkpointer: new MemorySaver() });
      const thread = createThreadConfig();
      await agent.invoke({ messages: history }, thread);
      return () => agent.invoke({ messages: [{ role: "user", content: "More" }] }, thread);
    },
    run: (turn) => turn(),
    check: ({ messages }) => assert.equal(messages.length, messageCount + 2),
  });
}

export function timeEntrypointCall() {
  const flow = entrypoint("flow", async (n: number) => n + 1);
  return measureTime({ run: () => flow.invoke(1), check: (result) => assert.equal(result, 2) });
}

export function timeEntrypointTask(tasks: number) {
  const increment = task("increment", async (n: number) => n + 1);
  const flow = entrypoint({ name: "flow", checkpointer: new MemorySaver() }, async (n: number) => {
    let total = n;
    while (total < tasks) total = await increment(total);
    return total;
  });
  return measureTime({
    units: tasks,
    samples: 3,
    run: () => flow.invoke(0, createThreadConfig()),
    check: (result) => assert.equal(result, tasks),
  });
}

export function timeProtocolStep() {
  const steps = 100;
  const graph = new StateGraph(State)
    .addNode("step", ({ count }) => ({ count: count + 1 }))
    .addEdge(START, "step")
    .addConditionalEdges("step", ({ count }) => (count < steps ? "step" : END), ["step", END])
    .compile();
  return measureTime({
    units: steps,
    async run() {
      const run = await graph.streamEvents({ count: 0 }, { version: "v3", recursionLimit: 1e6 });
      return countItems(run.values);
    },
    check: (states) => assert.equal(states, steps + 1),
  });
}

export async function timeCachedNode() {
  const { InMemoryCache } = await import("@langchain/langgraph-checkpoint");
  let runs = 0;
  const graph = new StateGraph(State)
    .addNode("slow", () => ({ count: ++runs }), { cachePolicy: {} })
    .addEdge(START, "slow")
    .compile({ cache: new InMemoryCache() });
  return measureTime({
    run: () => graph.invoke({ count: 0 }),
    check: (result) => assert.equal(result.count, 1),
  });
}

async function countItems(items: AsyncIterable<unknown>): Promise<number> {
  let total = 0;
  for await (const _ of items) total++;
  return total;
}
