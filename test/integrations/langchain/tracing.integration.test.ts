import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import { LangChainTracer } from "@langchain/core/tracers/tracer_langchain";
import { createAgent, MemorySaver } from "edgewise/langchain";
import { traceable } from "langsmith/traceable";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { createToolCall } from "../model-server.ts";
import { streamChunks, threadConfig } from "../run-modes.ts";
import {
  buildChatGraph,
  buildSingleNodeGraph,
  createTool,
  startScriptedModel,
} from "./fixtures.ts";

/** The runs that the mock LangSmith server has received, by id. */
const runs = new Map();
const collector = createServer(async (request, response) => {
  if (request.method !== "GET") {
    const { post = [], patch = [] } = await json(request);
    for (const run of [...post, ...patch]) runs.set(run.id, { ...runs.get(run.id), ...run });
  }
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ batch_ingest_config: { use_multipart_endpoint: false } }));
});
await once(collector.listen(0, "127.0.0.1"), "listening");
afterAll(() => collector.close().closeAllConnections());

// LangSmith's shared clients read the endpoint once, so it is set before any client is created.
vi.stubEnv("LANGSMITH_ENDPOINT", `http://127.0.0.1:${collector.address().port}`);
vi.stubEnv("LANGSMITH_API_KEY", "none");

beforeEach(() => {
  runs.clear();
  vi.stubEnv("LANGSMITH_TRACING", undefined);
});

const getRunPath = (run) =>
  run?.parent_run_id ? `${getRunPath(runs.get(run.parent_run_id))} > ${run.name}` : run?.name;

async function expectRuns(expected, predicate = (run) => run.end_time) {
  await awaitAllCallbacks();
  await expect
    .poll(() => [...runs.values()].filter(predicate).map(getRunPath).sort(), { timeout: 10_000 })
    .toEqual(expected);
}

test("LangChain's tracer receives runs nested like the calls", async () => {
  const { model } = await startScriptedModel(
    "openai",
    { calls: [createToolCall("research")] },
    "Done",
  );
  const subgraph = buildSingleNodeGraph(() => traceable(() => ({}), { name: "helper" })(), {
    name: "inner",
  });
  const research = createTool("research", () => subgraph.invoke({}).then(() => "ok"));
  const agent = createAgent({ name: "agent", model, tools: [research] });
  const config = { streamMode: "messages", callbacks: [new LangChainTracer()] };
  await streamChunks(agent, { messages: "hi" }, config);
  await expectRuns([
    "agent",
    "agent > model",
    "agent > model",
    "agent > model > ChatOpenAI",
    "agent > model > ChatOpenAI",
    "agent > model > model:router",
    "agent > model > model:router",
    "agent > tools",
    "agent > tools > research",
    "agent > tools > research > inner",
    "agent > tools > research > inner > node",
    "agent > tools > research > inner > node > helper",
  ]);
});

test("LANGSMITH_TRACING alone traces a graph, with its error", async () => {
  vi.stubEnv("LANGSMITH_TRACING", "true");
  const graph = buildSingleNodeGraph(() => Promise.reject(new Error("Broken")), { name: "graph" });
  await expect(graph.invoke({})).rejects.toThrow("Broken");
  await expectRuns(["graph", "graph > node"], (run) => run.error);
});

test("a graph's traced runs carry its thread_id and tags", async () => {
  const graph = buildSingleNodeGraph(() => ({}), {
    name: "graph",
    checkpointer: new MemorySaver(),
  });
  await graph.invoke({}, { ...threadConfig, tags: ["a"], callbacks: [new LangChainTracer()] });
  await expectRuns(["graph", "graph > node"]);
  for (const run of runs.values()) {
    expect(run.extra.metadata.thread_id).toBe("t");
    expect(run.tags).toContain("a");
  }
});

test("a graph nests under the traceable that calls it, and one that opts out sends nothing", async () => {
  vi.stubEnv("LANGSMITH_TRACING", "true");
  const { model } = await startScriptedModel("openai", () => "Hello");
  const chat = () => buildChatGraph(model, { name: "chat" }).invoke({ messages: "hi" });
  await traceable(chat, { name: "private", tracingEnabled: false })();
  await traceable(chat, { name: "request" })();
  await expectRuns([
    "request",
    "request > chat",
    "request > chat > node",
    "request > chat > node > ChatOpenAI",
  ]);
});
