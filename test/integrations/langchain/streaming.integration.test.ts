import { AIMessage } from "@langchain/core/messages";
import { RunnableLambda } from "@langchain/core/runnables";
import * as langGraph from "@langchain/langgraph";
import { ToolNode as LangGraphToolNode } from "@langchain/langgraph/prebuilt";
import * as edgewise from "edgewise/langchain";
import { describe, expect, test } from "vitest";
import { createGate } from "../../support/gate.ts";
import { createToolCall } from "../model-server.ts";
import { streamChunks, threadConfig } from "../run-modes.ts";
import {
  buildChatGraph,
  buildSingleNodeGraph,
  createTool,
  getTexts,
  modelFactories,
  startScriptedModel,
  weather,
} from "./fixtures.ts";

const helloInput = { messages: "hi" };
const messagesMode = { streamMode: "messages" };
const getNonEmptyTexts = (chunks) => getTexts(chunks.map(([message]) => message)).filter(Boolean);

async function buildToolLoop({ StateGraph, MessagesAnnotation, ToolNode = LangGraphToolNode }) {
  const { model } = await startScriptedModel(
    "openai",
    { calls: [createToolCall("weather", { city: "Oslo" }, "c")] },
    "It is sunny.",
  );
  return new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addNode("tools", new ToolNode([weather]))
    .addEdge(edgewise.START, "model")
    .addConditionalEdges("model", edgewise.toolsCondition, ["tools", edgewise.END])
    .addEdge("tools", "model")
    .compile();
}

describe("the messages stream", () => {
  test.each(Object.keys(modelFactories))(
    "has the tokens of an invoke without a config on %s, under the saved message's id",
    async (provider) => {
      const { model } = await startScriptedModel(provider, "one two three");
      const chunks = await streamChunks(buildChatGraph(model), helloInput, {
        streamMode: ["messages", "updates"],
      });
      const [, update] = chunks.pop();
      const streamedChunks = chunks.map(([, chunk]) => chunk);
      expect(getNonEmptyTexts(streamedChunks)).toEqual(["one ", "two ", "three"]);
      expect(new Set(streamedChunks.map(([{ id }]) => id))).toEqual(
        new Set([update.node.messages[0].id]),
      );
      expect(streamedChunks[0][1]).toMatchObject({
        langgraph_node: "node",
        langgraph_step: 1,
        ls_provider: provider,
      });
    },
  );

  test("yields a token before the reply is complete, and cancelling closes the request", async () => {
    const { model, requests } = await startScriptedModel("openai", {
      text: "a b c d e f g h",
      halfway: createGate().opened,
    });
    for await (const [message] of await buildChatGraph(model).stream(helloInput, messagesMode))
      if (message.text) break;
    expect(await requests[0].completed).toBe(false);
  });

  test("has a node's new messages once, and not its input messages", async () => {
    const graph = buildSingleNodeGraph(({ messages }) => ({
      messages: [...messages, new AIMessage("new")],
    }));
    expect(getNonEmptyTexts(await streamChunks(graph, helloInput, messagesMode))).toEqual(["new"]);
  });

  test("gives the consumer its own copy of a message", async () => {
    const graph = buildSingleNodeGraph(() => ({ messages: new AIMessage("new") }), {
      checkpointer: new edgewise.MemorySaver(),
    });
    for await (const [message] of await graph.stream(helloInput, {
      ...threadConfig,
      ...messagesMode,
    })) {
      message.content = "edited";
    }
    expect(getTexts((await graph.getState(threadConfig)).values.messages)).toEqual(["hi", "new"]);
  });

  test("omits a model that is tagged nostream", async () => {
    const { model } = await startScriptedModel("openai", "secret plan", "public answer");
    const graph = buildSingleNodeGraph(async ({ messages }) => {
      await model.invoke(messages, { tags: ["nostream"] });
      return { messages: await model.invoke(messages) };
    });
    expect(getNonEmptyTexts(await streamChunks(graph, helloInput, messagesMode))).toEqual([
      "public ",
      "answer",
    ]);
  });

  test("has a subgraph's tokens once with subgraphs: true, and otherwise its complete message", async () => {
    const { model } = await startScriptedModel("openai", () => "one two");
    const graph = buildSingleNodeGraph(buildChatGraph(model));
    const nestedChunks = await streamChunks(graph, helloInput, {
      ...messagesMode,
      subgraphs: true,
    });
    expect(getNonEmptyTexts(nestedChunks.map(([, chunk]) => chunk))).toEqual(["one ", "two"]);
    expect(nestedChunks[0][0][0]).toMatch(/^node:/);
    expect(getNonEmptyTexts(await streamChunks(graph, helloInput, messagesMode))).toEqual([
      "one two",
    ]);
  });

  test("separates the tokens of concurrent runs", async () => {
    const { model } = await startScriptedModel("openai", ({ last }) => `${last.text} ${last.text}`);
    const graph = buildChatGraph(model);
    const runs = await Promise.all(
      ["a", "b"].map((messages) => streamChunks(graph, { messages }, messagesMode)),
    );
    expect(runs.map(getNonEmptyTexts)).toEqual([
      ["a ", "a"],
      ["b ", "b"],
    ]);
  });
});

test("a tool loop streams the same messages and tool events as on LangGraph", async () => {
  const summarizeRun = async (library) => {
    const graph = await buildToolLoop(library);
    const chunks = await streamChunks(graph, helloInput, {
      streamMode: ["messages", "tools", "updates"],
    });
    return chunks.map(([mode, chunk]) => {
      if (mode === "messages") return [chunk[1].langgraph_node, chunk[0].type, chunk[0].text];
      return mode === "tools" ? { ...chunk, output: chunk.output?.text } : Object.keys(chunk);
    });
  };
  expect(await summarizeRun(edgewise)).toEqual(await summarizeRun(langGraph));
});

test("the tools stream has a generator's progress, and a failure", async () => {
  const count = createTool("count", async function* () {
    yield 1;
    throw new Error("Lost count");
  });
  const input = {
    messages: new AIMessage({ content: "", tool_calls: [{ id: "c", name: "count", args: {} }] }),
  };
  expect(
    await streamChunks(buildSingleNodeGraph(new edgewise.ToolNode([count])), input, {
      streamMode: "tools",
    }),
  ).toMatchObject([
    { event: "on_tool_start", toolCallId: "c", name: "count" },
    { event: "on_tool_event", data: 1 },
    { event: "on_tool_error", error: { message: "Lost count" } },
  ]);
});

describe("streamEvents", () => {
  test("has LangGraph's events for the graph, its nodes, models and tools", async () => {
    const summarizeRun = async (library) => {
      const events = await Array.fromAsync(
        (await buildToolLoop(library)).streamEvents(helloInput, { version: "v2" }),
      );
      const namedEvents = events.filter(({ name }) =>
        ["LangGraph", "model", "tools", "ChatOpenAI", "weather"].includes(name),
      );
      const formatEvent = ({ event, name, metadata }) =>
        `${event} ${name} ${metadata.langgraph_node}`;
      return {
        order: namedEvents.filter(({ event }) => event !== "on_chain_stream").map(formatEvent),
        chunks: namedEvents
          .filter(({ event, name }) => event === "on_chain_stream" && name === "LangGraph")
          .map(({ data }) => Object.keys(data.chunk)),
        output: getTexts(events.at(-1).data.output.messages),
      };
    };
    expect(await summarizeRun(edgewise)).toEqual(await summarizeRun(langGraph));
  });

  test("rejects with a node's error", async () => {
    const graph = buildSingleNodeGraph(() => Promise.reject(new Error("Broken")));
    await expect(
      Array.fromAsync(graph.streamEvents(helloInput, { version: "v2" })),
    ).rejects.toThrow("Broken");
  });
});

test("a callback handler sees a subgraph and its interrupt nested as on LangGraph", async () => {
  const recordEventsOn = async ({ StateGraph, MessagesAnnotation, MemorySaver, interrupt }) => {
    const { model } = await startScriptedModel("openai", "Hello");
    const buildGraph = (name, action, options) =>
      new StateGraph(MessagesAnnotation)
        .addNode(name, action)
        .addEdge(edgewise.START, name)
        .addEdge(name, edgewise.END)
        .compile(options);
    const ask = async ({ messages }) => interrupt((await model.invoke(messages)).text);
    const graph = buildGraph("outer", buildGraph("ask", ask, { name: "child" }), {
      checkpointer: new MemorySaver(),
    });
    const paths = new Map();
    const events = [];
    const recordStart = (id, parent, name) => paths.set(id, `${paths.get(parent) ?? ""}/${name}`);
    const handler = {
      awaitHandlers: true,
      handleChainStart: (_chain, _input, id, parent, _tags, _metadata, _type, name) =>
        recordStart(id, parent, name),
      handleChatModelStart: (_model, _messages, id, parent) => recordStart(id, parent, "model"),
      handleLLMEnd: (_output, id) => events.push(paths.get(id)),
      handleChainEnd: (_output, id) => events.push(paths.get(id)),
      handleChainError: ({ name }, id) => events.push(`${paths.get(id)} ${name}`),
    };
    await graph.invoke(helloInput, { ...threadConfig, callbacks: [handler] });
    return events.filter((path) => !path.includes(edgewise.START));
  };
  const events = await recordEventsOn(edgewise);
  expect(events[0]).toBe("/LangGraph/outer/child/ask/model");
  expect(events).toEqual(await recordEventsOn(langGraph));
});

test("a Runnable works as a node, and a graph anywhere in a pipe", async () => {
  const graph = buildSingleNodeGraph(
    RunnableLambda.from(({ messages }) => ({ messages: `${messages[0].text}!` })),
  );
  const chain = RunnableLambda.from((messages) => ({ messages }))
    .pipe(graph)
    .pipe(({ messages }) => getTexts(messages));
  expect(await chain.invoke("hi")).toEqual(["hi", "hi!"]);
  expect(
    await graph.pipe(({ messages }) => messages.length).batch([helloInput, helloInput]),
  ).toEqual([2, 2]);
  const streamedChunks = await Array.fromAsync(
    await RunnableLambda.from(() => helloInput)
      .pipe(graph)
      .stream(""),
  );
  expect(streamedChunks).toMatchObject([{ node: { messages: { content: "hi!" } } }]);
});

test("a model call's tags and metadata are merged with its node's", async () => {
  const { model } = await startScriptedModel("openai", () => "Hello");
  const graph = buildSingleNodeGraph(
    async () => void (await model.invoke("hi", { tags: ["b"], metadata: { c: 1 } })),
  );
  const [[, metadata]] = await streamChunks(graph, {}, { ...messagesMode, tags: ["a"] });
  expect(metadata).toMatchObject({ tags: ["a", "b"], c: 1, langgraph_node: "node" });
  expect(await streamChunks(graph, {}, { ...messagesMode, tags: ["nostream"] })).toEqual([]);
});

describe("a node's traced run", () => {
  async function recordTraceEvents(action, ...routers) {
    const builder = new edgewise.StateGraph(edgewise.MessagesAnnotation)
      .addNode("n", action)
      .addEdge(edgewise.START, "n");
    for (const router of routers) builder.addConditionalEdges("n", router, [edgewise.END]);
    const names = new Map();
    const events = [];
    const handler = {
      name: "recorder",
      awaitHandlers: true,
      handleChainStart(_chain, _input, id, parent, _tags, _metadata, _type, name) {
        names.set(id, `${names.get(parent) ?? ""}/${name}`);
      },
      handleChainEnd: (_output, id) => events.push(`end ${names.get(id)}`),
      handleChainError: (_error, id) => events.push(`error ${names.get(id)}`),
    };
    await Promise.allSettled([builder.compile({ name: "g" }).invoke({}, { callbacks: [handler] })]);
    return events;
  }
  const noopNode = () => ({});
  const routeToEnd = () => edgewise.END;

  test("is the parent of its routers", async () => {
    expect(await recordTraceEvents(noopNode, routeToEnd, () => routeToEnd())).toEqual([
      "end /g/n/n:router",
      "end /g/n/n:router",
      "end /g/n",
      "end /g",
    ]);
  });

  test("fails if a router fails", async () => {
    expect(await recordTraceEvents(noopNode, () => Promise.reject(new Error("No")))).toEqual([
      "error /g/n/n:router",
      "error /g/n",
      "error /g",
    ]);
  });

  test("ends even if its routers never run", async () => {
    expect(await recordTraceEvents(() => ({ unknown: 1 }), routeToEnd)).toEqual([
      "end /g/n",
      "error /g",
    ]);
  });
});
