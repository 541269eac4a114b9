// The scripted provider rejects a conversation in which a tool call has no result, as real ones do.
import { ToolMessage } from "@langchain/core/messages";
import { Annotation, Command, END, interrupt, MemorySaver, START, StateGraph } from "edgewise";
import * as aiSdk from "edgewise/ai-sdk";
import * as langChain from "edgewise/langchain";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { describeEachCheckpointer } from "../support/checkpointer-fixtures.ts";
import * as aiSdkFixtures from "./ai-sdk/fixtures.ts";
import { createTool, startScriptedModel } from "./langchain/fixtures.ts";
import { createToolCall } from "./model-server.ts";
import { threadConfig } from "./run-modes.ts";

const toLangChainTools = (actions) =>
  Object.entries(actions).map(([name, action]) => createTool(name, action));

const createLangChainLibrary = (build) => ({
  MessagesAnnotation: langChain.MessagesAnnotation,
  async start(actions, ...replies) {
    const { model, requests } = await startScriptedModel("openai", ...replies);
    return { requests, createAgent: (options) => build(model, toLangChainTools(actions), options) };
  },
});

/** Each `start` takes tool functions by name and the model's replies. */
const LIBRARIES = {
  "LangChain createAgent": createLangChainLibrary((model, tools, options) =>
    langChain.createAgent({ model, tools, ...options }),
  ),
  "createReactAgent v1": createLangChainLibrary((llm, tools, options) =>
    langChain.createReactAgent({ llm, tools, ...options }),
  ),
  "createReactAgent v2": createLangChainLibrary((llm, tools, options) =>
    langChain.createReactAgent({ llm, tools, version: "v2", ...options }),
  ),
  ToolNode: createLangChainLibrary((model, tools, options) =>
    new StateGraph(langChain.MessagesAnnotation)
      .addNode("model", async ({ messages }) => ({ messages: await model.invoke(messages) }))
      .addNode("tools", new langChain.ToolNode(tools))
      .addEdge(START, "model")
      .addConditionalEdges("model", langChain.toolsCondition, ["tools", END])
      .addEdge("tools", "model")
      .compile(options),
  ),
  "AI SDK createAgent": {
    MessagesAnnotation: aiSdk.MessagesAnnotation,
    async start(actions, ...replies) {
      const { modelOptions, requests } = await aiSdkFixtures.startScriptedModel(...replies);
      const tools = Object.fromEntries(
        Object.entries(actions).map(([name, action]) => [name, aiSdkFixtures.createTool(action)]),
      );
      return {
        requests,
        createAgent: (options) => aiSdk.createAgent({ ...modelOptions, tools, ...options }),
      };
    },
  },
};

const callTools = (...names) => ({ calls: names.map((name) => createToolCall(name, {}, name)) });
const getLastPrompt = (requests) =>
  requests.at(-1).turns.map(({ role, text }) => `${role}: ${text}`);
const NO_RESULT = expect.stringMatching(/^tool: .*This call has no result/);
const ABANDONED_PROMPT = ["user: pay", "assistant: ", "tool: Paid", NO_RESULT, "user: next"];

const wrapInParent = ({ MessagesAnnotation }, node, options = {}) =>
  new StateGraph(MessagesAnnotation)
    .addNode("agent", node)
    .addEdge(START, "agent")
    .addEdge("agent", END)
    .compile(options);

/** Each builds the root graph around an agent. */
const NESTINGS = {
  "the root graph": (_library, createAgent, checkpointer) => createAgent({ checkpointer }),
  "a subgraph": (library, createAgent, checkpointer) =>
    wrapInParent(library, createAgent({}), { checkpointer }),
  "a stateful subgraph": (library, createAgent, checkpointer) =>
    wrapInParent(library, createAgent({ checkpointer: true }), { checkpointer }),
  "a subgraph of a subgraph": (library, createAgent, checkpointer) =>
    wrapInParent(library, wrapInParent(library, createAgent({})), { checkpointer }),
};

describeEachCheckpointer("new input after an interrupt", ({ createStorage }) => {
  describe.each(Object.entries(LIBRARIES))("with %s", (_name, library) => {
    test.each(Object.keys(NESTINGS))("as %s keeps the finished result", async (nesting) => {
      const pay = vi.fn(() => "Paid");
      const actions = { pay, ask: () => interrupt("Sure?") };
      const { requests, createAgent } = await library.start(actions, callTools("pay", "ask"), "OK");
      const openSaver = createStorage();
      const openGraph = () => NESTINGS[nesting](library, createAgent, openSaver());
      await openGraph().invoke({ messages: "pay" }, threadConfig);
      await openGraph().invoke({ messages: "next" }, threadConfig);
      expect(getLastPrompt(requests)).toEqual(ABANDONED_PROMPT);
      expect((await openGraph().getState(threadConfig)).values.messages).toHaveLength(6);
      expect(pay).toHaveBeenCalledOnce();
    });
  });
});

describe.each(Object.entries(LIBRARIES))("%s", (_name, library) => {
  test.each(Object.keys(NESTINGS))("as %s keeps a result from before an abort", async (nesting) => {
    const controller = new AbortController();
    const actions = { pay: () => "Paid", hang: () => new Promise(() => {}) };
    const { requests, createAgent } = await library.start(actions, callTools("pay", "hang"), "OK");
    const graph = NESTINGS[nesting](library, createAgent, new MemorySaver());
    const observers = [{ callEnded: () => controller.abort(new Error("Stop")) }];
    const config = { ...threadConfig, observers, signal: controller.signal };
    await expect(graph.invoke({ messages: "pay" }, config)).rejects.toThrow("Stop");
    await graph.invoke({ messages: "next" }, threadConfig);
    expect(getLastPrompt(requests)).toEqual(ABANDONED_PROMPT);
  });

  test("as a subgraph keeps the results of earlier turns", async () => {
    const actions = { pay: () => "Paid", ask: () => interrupt("Sure?") };
    const replies = [callTools("pay"), callTools("ask"), "OK"];
    const { requests, createAgent } = await library.start(actions, ...replies);
    const graph = NESTINGS["a subgraph"](library, createAgent, new MemorySaver());
    await graph.invoke({ messages: "pay" }, threadConfig);
    await graph.invoke({ messages: "next" }, threadConfig);
    expect(getLastPrompt(requests)).toEqual(ABANDONED_PROMPT.toSpliced(3, 0, "assistant: "));
  });

  test("forwards a sibling's result with a handoff that writes no messages", async () => {
    const transfer = () => new Command({ graph: Command.PARENT, goto: "billing" });
    const actions = { pay: () => "Paid", transfer };
    const { requests, createAgent } = await library.start(
      actions,
      callTools("pay", "transfer"),
      "OK",
    );
    await buildHandoffGraph(library, createAgent).invoke({ messages: "pay" });
    expect(getLastPrompt(requests)).toEqual([
      "user: pay",
      "assistant: ",
      "tool: Paid",
      "tool: Done.",
    ]);
  });

  test("forwards nothing with a lone handoff that writes no messages", async () => {
    const transfer = () => new Command({ graph: Command.PARENT, goto: "billing" });
    const { requests, createAgent } = await library.start(
      { transfer },
      callTools("transfer"),
      "OK",
    );
    await buildHandoffGraph(library, createAgent).invoke({ messages: "pay" });
    expect(getLastPrompt(requests)).toEqual(["user: pay"]);
  });
});

function buildHandoffGraph({ MessagesAnnotation }, createAgent, options = {}) {
  return new StateGraph(MessagesAnnotation)
    .addNode("triage", createAgent(options), { ends: ["billing"] })
    .addNode("billing", createAgent(options))
    .addEdge(START, "triage")
    .addEdge("billing", END)
    .compile({ ...options, checkpointer: new MemorySaver() })
    .withConfig(threadConfig);
}

describe.each([
  ["createReactAgent v1", true],
  ["createReactAgent v1", false],
  ["createReactAgent v2", true],
  ["createReactAgent v2", false],
])("%s with strict: %s", (name, strict) => {
  const library = LIBRARIES[name];
  const transfer = (_args, { state, toolCallId }) => {
    const messages = [...state.messages, new ToolMessage("Transferred", toolCallId)];
    return new Command({ graph: Command.PARENT, goto: "billing", update: { messages } });
  };

  test("completes a forwarded conversation, also after an interrupt", async () => {
    const actions = { transfer, pay: () => interrupt("Sure?") && "Paid" };
    const { requests, createAgent } = await library.start(
      actions,
      callTools("transfer", "pay"),
      "OK",
    );
    const graph = buildHandoffGraph(library, createAgent, { strict });
    await graph.invoke({ messages: "pay" });
    await graph.invoke(new Command({ resume: true }));
    expect(getLastPrompt(requests)).toEqual([
      "user: pay",
      "assistant: ",
      "tool: Paid",
      "tool: Transferred",
    ]);
  });

  const startInterruptedAgent = async (...names) => {
    const actions = { pay: () => "Paid", ask: () => interrupt("Sure?") };
    const { requests, createAgent } = await library.start(actions, callTools(...names), "OK");
    const agent = createAgent({ strict, checkpointer: new MemorySaver() }).withConfig(threadConfig);
    const { messages } = await agent.invoke({ messages: "pay" });
    return { agent, requests, messages };
  };

  test("keeps a finished result when new input replaces an interrupt", async () => {
    const { agent, requests } = await startInterruptedAgent("pay", "ask");
    await agent.invoke({ messages: "next" });
    expect(getLastPrompt(requests)).toEqual(ABANDONED_PROMPT);
  });

  test("adds no error result for a call whose result is in the input", async () => {
    const { agent, requests } = await startInterruptedAgent("pay", "ask");
    await agent.invoke({ messages: [new ToolMessage("Declined", "ask"), "next"] });
    expect(getLastPrompt(requests)).toEqual(ABANDONED_PROMPT.with(3, "tool: Declined"));
  });

  test("adds nothing if the input replaces the assistant message", async () => {
    const { agent, requests, messages } = await startInterruptedAgent("ask");
    const replacement = { role: "assistant", content: "Cancelled", id: messages[1].id };
    await agent.invoke({ messages: [replacement, "next"] });
    expect(getLastPrompt(requests)).toEqual(["user: pay", "assistant: Cancelled", "user: next"]);
  });
});

test("new input keeps a finished Command's update, and a result from beside a failure", async () => {
  const actions = {
    pay: () => new Command({ update: { total: 5 } }),
    fail: () => new Promise(setImmediate).then(() => Promise.reject(new Error("Down"))),
  };
  const library = LIBRARIES["LangChain createAgent"];
  const { requests, createAgent } = await library.start(actions, callTools("pay", "fail"), "OK");
  const total = Annotation({ reducer: (sum, amount) => sum + amount, default: () => 0 });
  const agent = createAgent({
    stateSchema: Annotation.Root({ total }),
    handleToolErrors: false,
    checkpointer: new MemorySaver(),
  });
  await expect(agent.invoke({ messages: "pay" }, threadConfig)).rejects.toThrow("Down");
  expect((await agent.invoke({ messages: "next" }, threadConfig)).total).toBe(5);
  expect(getLastPrompt(requests)).toEqual(ABANDONED_PROMPT.with(2, "tool: Done."));
});

test("a Command from a graph that a tool invokes does not discard a sibling's result", async () => {
  const library = LIBRARIES["LangChain createAgent"];
  const child = wrapInParent(library, () => new Command({ graph: Command.PARENT, update: {} }));
  const actions = { pay: () => "Paid", consult: () => child.invoke({}) };
  const { requests, createAgent } = await library.start(actions, callTools("pay", "consult"), "OK");
  await createAgent({}).invoke({ messages: "pay" });
  expect(getLastPrompt(requests).slice(2)).toEqual(["tool: Paid", "tool: Done."]);
});

test("createReactAgent rejects an unknown option", () => {
  expect(() => langChain.createReactAgent({ tools: [], promt: "" })).toThrow(
    'Did you mean "prompt"?',
  );
});

test("new input applies the Command of a finished Send once", async () => {
  const actions = {
    pay: () => new Command({ update: { total: 5 } }),
    ask: () => interrupt("Sure?"),
  };
  const library = LIBRARIES["createReactAgent v2"];
  const { requests, createAgent } = await library.start(actions, callTools("pay", "ask"), "OK");
  const total = Annotation({ reducer: (sum, amount) => sum + amount, default: () => 0 });
  const stateSchema = Annotation.Root({ ...library.MessagesAnnotation.spec, total });
  const agent = createAgent({ stateSchema, checkpointer: new MemorySaver() });
  await agent.invoke({ messages: "pay" }, threadConfig);
  expect((await agent.invoke({ messages: "next" }, threadConfig)).total).toBe(5);
  expect(getLastPrompt(requests)).toEqual(ABANDONED_PROMPT.with(2, "tool: Done."));
});

test.each([{ unknownKey: 1 }, { messages: [{ invalid: true }] }, { total: "five" }])(
  "a tool's invalid update %j fails its run, but does not block new input",
  async (update) => {
    const library = LIBRARIES["LangChain createAgent"];
    const pay = () => new Command({ update });
    const { requests, createAgent } = await library.start({ pay }, callTools("pay"), "OK");
    const stateSchema = z.object({ total: z.number().default(0) });
    const agent = createAgent({ stateSchema, checkpointer: new MemorySaver() });
    await expect(agent.invoke({ messages: "pay" }, threadConfig)).rejects.toMatchObject({
      name: "InvalidUpdateError",
    });
    expect((await agent.invoke({ messages: "next" }, threadConfig)).total).toBe(0);
    expect(getLastPrompt(requests).slice(2)).toEqual(["tool: Done.", "user: next"]);
  },
);
