import { AIMessage, ToolMessage } from "@langchain/core/messages";
import * as langGraph from "@langchain/langgraph";
import { ToolNode as LangGraphToolNode } from "@langchain/langgraph/prebuilt";
import {
  Annotation,
  Command,
  END,
  InMemoryStore,
  interrupt,
  MemorySaver,
  MessagesAnnotation,
  Send,
  START,
  StateGraph,
  ToolNode,
  toolsCondition,
} from "edgewise/langchain";
import { expect, test, vi } from "vitest";
import { createGate } from "../../support/gate.ts";
import { streamChunks, threadConfig } from "../run-modes.ts";
import { buildSingleNodeGraph, createTool, getTexts, weather } from "./fixtures.ts";

const createToolCallInput = (...calls) => ({
  messages: [
    new AIMessage({
      content: "",
      tool_calls: calls.map(([name, args = {}], index) => ({ id: `c${index}`, name, args })),
    }),
  ],
});
const getToolMessages = ({ messages }) => messages.filter(({ type }) => type === "tool");

test("calls run in parallel, and their results keep the calls' order", async () => {
  const { open, opened } = createGate();
  const tools = [
    createTool("slow", () => opened.then(() => "slow")),
    createTool("fast", () => {
      open();
      return "fast";
    }),
  ];
  const state = await buildSingleNodeGraph(new ToolNode(tools)).invoke(
    createToolCallInput(["slow"], ["fast"]),
  );
  expect(getToolMessages(state)).toMatchObject([
    { content: "slow", tool_call_id: "c0" },
    { content: "fast", tool_call_id: "c1" },
  ]);
});

test("bad arguments, an unknown tool and a tool's error are returned to the model", async () => {
  const failingTool = createTool("broken", () => Promise.reject(new Error("Out of order")));
  const state = await buildSingleNodeGraph(new ToolNode([weather, failingTool])).invoke(
    createToolCallInput(["weather", { city: 1 }], ["wether"], ["broken"]),
  );
  expect(getToolMessages(state).map(({ status }) => status)).toEqual(["error", "error", "error"]);
  expect(getTexts(getToolMessages(state))).toEqual([
    expect.stringContaining("city"),
    'Error: Unknown tool "wether". Did you mean "weather"?',
    "Error: Out of order",
  ]);
});

test("with handleToolErrors off, an error fails the run, and a retry repeats only that tool", async () => {
  const pay = vi.fn(() => "paid");
  const mail = vi.fn().mockRejectedValueOnce(new Error("Down")).mockResolvedValue("sent");
  const node = new ToolNode(
    [
      createTool("pay", pay),
      createTool("mail", async () => {
        await new Promise(setImmediate);
        return mail();
      }),
    ],
    { handleToolErrors: false },
  );
  const graph = buildSingleNodeGraph(node, { checkpointer: new MemorySaver() });
  await expect(graph.invoke(createToolCallInput(["pay"], ["mail"]), threadConfig)).rejects.toThrow(
    "Down",
  );
  expect(getTexts(getToolMessages(await graph.invoke(null, threadConfig)))).toEqual([
    "paid",
    "sent",
  ]);
  expect(pay).toHaveBeenCalledTimes(1);
});

test("parallel tools each raise their own interrupt, and a finished one does not run again", async () => {
  const done = vi.fn(() => "done");
  const ask = createTool("ask", async ({ about }) => {
    await Promise.resolve();
    return `${about}: ${interrupt(about)}`;
  });
  const graph = buildSingleNodeGraph(new ToolNode([ask, createTool("done", done)]), {
    checkpointer: new MemorySaver(),
  });
  const pausedResult = await graph.invoke(
    createToolCallInput(["ask", { about: "a" }], ["done"], ["ask", { about: "b" }]),
    threadConfig,
  );
  const interruptIds = Object.fromEntries(
    pausedResult.__interrupt__.map(({ id, value }) => [value, id]),
  );
  expect(Object.keys(interruptIds).sort()).toEqual(["a", "b"]);

  const partialResult = await graph.invoke(
    new Command({ resume: { [interruptIds.b]: "B" } }),
    threadConfig,
  );
  expect(partialResult.__interrupt__).toMatchObject([{ id: interruptIds.a }]);
  const state = await graph.invoke(
    new Command({ resume: { [interruptIds.a]: "A" } }),
    threadConfig,
  );
  expect(getTexts(getToolMessages(state))).toEqual(["a: A", "done", "b: B"]);
  expect(done).toHaveBeenCalledTimes(1);
});

test("a tool reads the state, context and store, and writes to the stream", async () => {
  const store = new InMemoryStore();
  await store.put(["users"], "ada", { city: "London" });
  const locationTool = createTool("where", async (_args, runtime) => {
    runtime.writer(`${runtime.toolCallId} of ${runtime.state.messages.length}`);
    return (await runtime.store.get(["users"], runtime.context.user)).value;
  });
  const chunks = await streamChunks(
    buildSingleNodeGraph(new ToolNode([locationTool]), { store }),
    createToolCallInput(["where"]),
    {
      context: { user: "ada" },
      streamMode: ["custom", "updates"],
    },
  );
  expect(chunks).toMatchObject([
    ["custom", "c0 of 1"],
    ["updates", { node: { messages: [{ content: '{"city":"London"}' }] } }],
  ]);
});

test("tools receive the node's config overrides, and still interrupt separately", async () => {
  const greet = createTool("greet", (_args, { configurable, tags }) => {
    return `${interrupt("Greeting?")} ${configurable.user} ${tags}`;
  });
  const tools = new ToolNode([greet], { tags: ["node"] });
  const graph = buildSingleNodeGraph(
    (state, config) =>
      tools.invoke(state, { ...config, configurable: { ...config.configurable, user: "Ada" } }),
    { checkpointer: new MemorySaver() },
  );
  const [a, b] = (await graph.invoke(createToolCallInput(["greet"], ["greet"]), threadConfig))
    .__interrupt__;
  const state = await graph.invoke(
    new Command({ resume: { [a.id]: "Hi", [b.id]: "Yo" } }),
    threadConfig,
  );
  expect(getTexts(getToolMessages(state))).toEqual(["Hi Ada node", "Yo Ada node"]);
});

test("a tool's Command updates and routes, even after an interrupt", async () => {
  const move = createTool(
    "move",
    (_args, { toolCallId }) =>
      new Command({
        update: { log: ["moved"], messages: [new ToolMessage("ok", toolCallId)] },
        goto: new Send("next", "sent"),
      }),
  );
  const State = Annotation.Root({
    ...MessagesAnnotation.spec,
    log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }),
  });
  const graph = new StateGraph(State)
    .addNode("tools", new ToolNode([move, createTool("ask", () => interrupt("?"))]), {
      ends: ["next"],
    })
    .addNode("next", (argument) => ({ log: [argument] }))
    .addEdge(START, "tools")
    .addEdge("next", END)
    .compile({ checkpointer: new MemorySaver() });
  await graph.invoke(createToolCallInput(["move"], ["ask"]), threadConfig);
  const state = await graph.invoke(new Command({ resume: "yes" }), threadConfig);
  expect(state.log).toEqual(["moved", "sent"]);
  expect(getTexts(getToolMessages(state))).toEqual(["ok", "yes"]);
});

test("a tool's Command can route in the parent graph", async () => {
  const escalate = createTool(
    "escalate",
    () => new Command({ graph: Command.PARENT, goto: "human" }),
  );
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("bot", buildSingleNodeGraph(new ToolNode([escalate])), { ends: ["human"] })
    .addNode("human", () => ({ messages: "Hello" }))
    .addEdge(START, "bot")
    .addEdge("human", END)
    .compile();
  expect((await graph.invoke(createToolCallInput(["escalate"]))).messages.at(-1).text).toBe(
    "Hello",
  );
});

test("a call runs even if an earlier turn used the same id", async () => {
  const graph = buildSingleNodeGraph(new ToolNode([weather]), { checkpointer: new MemorySaver() });
  await graph.invoke(createToolCallInput(["weather", { city: "Oslo" }]), threadConfig);
  const state = await graph.invoke(
    createToolCallInput(["weather", { city: "Rome" }]),
    threadConfig,
  );
  expect(getTexts(getToolMessages(state))).toEqual(["Sunny in Oslo", "Sunny in Rome"]);
});

test("a ToolNode works outside a graph, on a state or on a list", async () => {
  const input = createToolCallInput(["weather", { city: "Oslo" }]);
  const node = new ToolNode([weather]);
  expect(getTexts((await node.invoke(input)).messages)).toEqual(["Sunny in Oslo"]);
  expect(getTexts(await node.invoke(input.messages))).toEqual(["Sunny in Oslo"]);
  await expect(node.invoke({ text: "hi" })).rejects.toMatchObject({ code: "NO_MESSAGES" });
});

test("toolsCondition routes by the last message", () => {
  expect(toolsCondition(createToolCallInput(["weather"]))).toBe("tools");
  expect(toolsCondition([new AIMessage("Done")])).toBe(END);
  expect(toolsCondition({ messages: [] })).toBe(END);
});

test("two tools with one name are rejected", () => {
  expect(() => new ToolNode([weather, weather])).toThrow('Two tools are named "weather"');
});

test("calls dispatched with one Send each give the same results as on LangGraph", async () => {
  const runOn = async ({ StateGraph, MessagesAnnotation, Send, ToolNode }) => {
    const graph = new StateGraph(MessagesAnnotation)
      .addNode(
        "tools",
        new ToolNode([weather, createTool("data", () => ({ a: 1 })), createTool("none", () => {})]),
      )
      .addConditionalEdges(START, (state) =>
        state.messages[0].tool_calls.map(
          (call) => new Send("tools", { ...state, lg_tool_call: call }),
        ),
      )
      .addEdge("tools", END)
      .compile();
    const state = await graph.invoke(
      createToolCallInput(["weather", { city: "Oslo" }], ["data"], ["none"], ["lost"]),
    );
    return getToolMessages(state).map(({ name, status, tool_call_id, content }) => [
      name,
      tool_call_id,
      status === "error" || content,
    ]);
  };
  expect(await runOn({ StateGraph, MessagesAnnotation, Send, ToolNode })).toEqual(
    await runOn({ ...langGraph, ToolNode: LangGraphToolNode }),
  );
});

test("a safeguard that a ToolNode would ignore is rejected", () => {
  class Guarded extends ToolNode {
    runTool() {}
  }
  expect(() => new Guarded([weather])).toThrow("Override invoke");
  expect(() => new ToolNode([weather], { interuptOn: {} })).toThrow('Did you mean "interruptOn"?');
  expect(() => new ToolNode([weather], { handleToolErrors: () => "Hidden" })).toThrow(
    "true or false",
  );
  expect(() => new ToolNode([{ name: "sdk", execute() {} }])).toThrow("LangChain tools");
});
