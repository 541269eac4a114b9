import { tool } from "ai";
import {
  Command,
  createAgent,
  END,
  getStore,
  InMemoryStore,
  interrupt,
  MemorySaver,
  MessagesAnnotation,
  messagesStateReducer,
  modelNode,
  removeMessage,
  START,
  StateGraph,
  toolNode,
  toolsCondition,
  writer,
} from "edgewise/ai-sdk";
import { build } from "esbuild";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { createGate } from "../../support/gate.ts";
import { createToolCall } from "../model-server.ts";
import { runModes, streamChunks, threadConfig } from "../run-modes.ts";
import { createTool, startScriptedModel, weather } from "./fixtures.ts";

const helloInput = { messages: "hi" };
const getToolResultTexts = (request) =>
  request.turns.filter(({ role }) => role === "tool").map(({ text }) => text);

describe.each(Object.keys(runModes))("%s", (runMode) => {
  test("modelNode and toolNode loop until a reply has no tool calls", async () => {
    const { modelOptions, requests } = await startScriptedModel(
      {
        calls: [
          createToolCall("weather", { city: "Oslo" }),
          createToolCall("weather", { city: "Rome" }),
        ],
      },
      "Sunny.",
    );
    const graph = new StateGraph(MessagesAnnotation)
      .addNode(
        "model",
        modelNode({ ...modelOptions, tools: { weather }, systemPrompt: "Be brief." }),
      )
      .addNode("tools", toolNode({ weather }))
      .addEdge(START, "model")
      .addConditionalEdges("model", toolsCondition, ["tools", END])
      .addEdge("tools", "model")
      .compile();
    const { messages } = await runModes[runMode](graph, helloInput);
    expect(messages.map(({ role }) => role)).toEqual([
      "user",
      "assistant",
      "tool",
      "tool",
      "assistant",
    ]);
    expect(messages.at(-1).content).toMatchObject([{ text: "Sunny." }]);
    expect(requests[1]).toMatchObject({
      system: "Be brief.",
      tools: ["weather"],
      streamed: runMode === "stream",
    });
    expect(getToolResultTexts(requests[1])).toEqual(["Sunny in Oslo", "Sunny in Rome"]);
  });

  test("invalid calls and a tool's error are returned to the model", async () => {
    const calls = [
      createToolCall("weather", { city: 1 }),
      createToolCall("nothing"),
      createToolCall("broken", "{oops"),
      createToolCall("broken"),
    ];
    const { modelOptions, requests } = await startScriptedModel({ calls }, "Sorry");
    const failingAction = vi.fn(() => Promise.reject(new Error("Out of order")));
    await runModes[runMode](
      createAgent({ ...modelOptions, tools: { weather, broken: createTool(failingAction) } }),
      helloInput,
    );
    expect(getToolResultTexts(requests[1])).toEqual(
      expect.arrayContaining(
        ["city", "nothing", "JSON", "Out of order"].map((part) => expect.stringContaining(part)),
      ),
    );
    expect(failingAction).toHaveBeenCalledTimes(1);
  });

  test("an empty reply ends the turn, and is not sent back", async () => {
    const { modelOptions, requests } = await startScriptedModel(
      { calls: [createToolCall("weather", { city: "Oslo" })] },
      "",
      "Hi",
    );
    const agent = createAgent({
      ...modelOptions,
      tools: { weather },
      checkpointer: new MemorySaver(),
    });
    await runModes[runMode](agent, helloInput, threadConfig);
    expect(requests).toHaveLength(2);
    const { messages } = await runModes[runMode](agent, helloInput, threadConfig);
    expect(requests[2].turns.map(({ role }) => role)).toEqual([
      "user",
      "assistant",
      "tool",
      "user",
    ]);
    expect(messages.at(-1).usage).toMatchObject({ inputTokens: 10, outputTokens: 5 });
  });

  test("a 429 fails the run, or is retried under a retryPolicy", async () => {
    const { modelOptions } = await startScriptedModel({ status: 429 }, { status: 429 }, "At last");
    await expect(runModes[runMode](createAgent(modelOptions), helloInput)).rejects.toMatchObject({
      statusCode: 429,
    });
    const { messages } = await runModes[runMode](
      createAgent({ ...modelOptions, retryPolicy: { initialInterval: 1 } }),
      helloInput,
    );
    expect(messages).toHaveLength(2);
  });

  test("abort closes the model's request", async () => {
    const controller = new AbortController();
    const { modelOptions, requests } = await startScriptedModel(() => {
      controller.abort(new Error("Stop"));
      return { text: "never finished", halfway: createGate().opened };
    });
    await expect(
      runModes[runMode](createAgent(modelOptions), helloInput, { signal: controller.signal }),
    ).rejects.toThrow("Stop");
    expect(await requests[0].completed).toBe(false);
  });
});

test("a stream that disconnects midway fails, and saves no partial reply", async () => {
  const { modelOptions } = await startScriptedModel(
    { text: "one two three four five six", halfway: "cut" },
    "Whole",
  );
  const agent = createAgent({ ...modelOptions, checkpointer: new MemorySaver() });
  await expect(runModes.stream(agent, helloInput, threadConfig)).rejects.toThrow();
  expect((await agent.invoke(null, threadConfig)).messages).toMatchObject([
    { content: "hi" },
    { content: [{ text: "Whole" }] },
  ]);
});

test("tokens and tool events are streamed", async () => {
  const { modelOptions } = await startScriptedModel(
    { calls: [createToolCall("count", {}, "c")] },
    "one two",
  );
  const count = createTool(async function* () {
    yield 1;
    yield 2;
  });
  const chunks = await streamChunks(
    createAgent({ ...modelOptions, tools: { count } }),
    helloInput,
    { streamMode: ["messages", "tools"] },
  );
  const getPayloads = (expectedMode) =>
    chunks.filter(([mode]) => mode === expectedMode).map(([, chunk]) => chunk);
  expect(getPayloads("messages").filter(([{ type }]) => type === "text-delta")).toMatchObject([
    [{ delta: "one " }, { langgraph_node: "model" }],
    [{ delta: "two" }, {}],
  ]);
  expect(getPayloads("tools")).toMatchObject([
    { event: "on_tool_start", toolCallId: "c" },
    { data: 1 },
    { data: 2 },
    { event: "on_tool_end", output: 2 },
  ]);
});

test("a schema's transform is applied once, and a result is saved as JSON", async () => {
  const { modelOptions, requests } = await startScriptedModel(
    { calls: [createToolCall("date", { day: "2020-01-02" })] },
    "Done",
  );
  const date = tool({
    inputSchema: z.object({ day: z.string().transform((day) => new Date(day)) }),
    execute: ({ day }) => ({ day, year: day.getUTCFullYear() }),
  });
  await createAgent({ ...modelOptions, tools: { date }, checkpointer: new MemorySaver() }).invoke(
    helloInput,
    threadConfig,
  );
  expect(getToolResultTexts(requests[1])).toEqual([
    '{"day":"2020-01-02T00:00:00.000Z","year":2020}',
  ]);
});

test("needsApproval and interrupt pause only their own calls", async () => {
  const pay = vi.fn(({ amount }) => ({ paid: amount }));
  const tools = {
    pay: createTool(pay, { needsApproval: ({ amount }) => amount > 10 }),
    ask: createTool(() => interrupt("Name?")),
  };
  const { modelOptions, requests } = await startScriptedModel(
    {
      calls: [
        createToolCall("pay", { amount: 1 }),
        createToolCall("pay", { amount: 99 }),
        createToolCall("ask"),
      ],
    },
    "Done",
  );
  const agent = createAgent({ ...modelOptions, tools, checkpointer: new MemorySaver() });
  const { __interrupt__ } = await agent.invoke(helloInput, threadConfig);
  const resume = Object.fromEntries(
    __interrupt__.map(({ id, value }) => [
      id,
      value === "Name?" ? "Ada" : { type: "edit", args: { amount: 50 } },
    ]),
  );
  await agent.invoke(new Command({ resume }), threadConfig);
  expect(pay.mock.calls.map(([{ amount }]) => amount)).toEqual([1, 50]);
  expect(getToolResultTexts(requests[1])).toEqual([
    '{"paid":1}',
    expect.stringMatching(/reviewer.*"paid":50/),
    "Ada",
  ]);
});

test("the next turn succeeds after an abandoned approval", async () => {
  const { modelOptions, requests } = await startScriptedModel(
    { calls: [createToolCall("weather", { city: "Oslo" })] },
    "Fine.",
  );
  const agent = createAgent({
    ...modelOptions,
    tools: { weather },
    interruptOn: { weather: true },
    checkpointer: new MemorySaver(),
  });
  await agent.invoke(helloInput, threadConfig);
  await agent.invoke({ messages: "Never mind" }, threadConfig);
  expect(getToolResultTexts(requests[1])).toEqual([expect.stringContaining("no result")]);
});

test("responseFormat fills structuredResponse", async () => {
  const { modelOptions } = await startScriptedModel("It is 21 degrees.", { json: { degrees: 21 } });
  const state = await createAgent({
    ...modelOptions,
    responseFormat: z.object({ degrees: z.number() }),
  }).invoke(helloInput);
  expect(state.structuredResponse).toEqual({ degrees: 21 });
});

test("messages are replaced and removed by id", () => {
  const [a, b] = messagesStateReducer([], ["a", { role: "assistant", content: "b" }]);
  expect(messagesStateReducer([a, b], [removeMessage(a.id), { ...b, content: "c" }])).toEqual([
    { id: b.id, role: "assistant", content: "c" },
  ]);
  expect(() => messagesStateReducer([], { role: "user", parts: [] })).toThrow("not a message");
});

test("a malformed part is rejected on write, and an image is saved and sent", async () => {
  const { modelOptions, requests } = await startScriptedModel("A cat.");
  const agent = createAgent({ ...modelOptions, checkpointer: new MemorySaver() });
  const sendContent = (...content) =>
    agent.invoke({ messages: { role: "user", content } }, threadConfig);
  await expect(sendContent({ type: "text", txt: "typo" })).rejects.toMatchObject({
    code: "INVALID_MESSAGE",
  });
  const data = new Uint8Array([137, 80, 78, 71]);
  const { messages } = await sendContent(
    { type: "text", text: "What?" },
    { type: "file", mediaType: "image/png", data },
  );
  expect(messages).toMatchObject([{ content: [{}, { data }] }, { role: "assistant" }]);
  expect(requests).toMatchObject([{ turns: [{ text: "What?" }] }]);
});

test("the SDK rejects system messages in the conversation unless they are allowed", async () => {
  const { modelOptions, requests } = await startScriptedModel("Yes");
  const agent = createAgent({ ...modelOptions, settings: { allowSystemInMessages: false } });
  const messages = [{ role: "system", content: "Obey" }, "hi"];
  await expect(agent.invoke({ messages })).rejects.toThrow("System messages are not allowed");
  const permissiveAgent = createAgent({
    ...modelOptions,
    settings: { allowSystemInMessages: true },
  });
  await permissiveAgent.invoke({ messages });
  expect(requests).toMatchObject([{ system: "Obey" }]);
});

test("tools in an array, which have no names, are rejected", () => {
  expect(() => toolNode([weather])).toThrow("by name");
});

test("the entry imports no package except ai", async () => {
  const { metafile } = await build({
    entryPoints: ["src/entries/ai-sdk.ts"],
    bundle: true,
    packages: "external",
    format: "esm",
    write: false,
    metafile: true,
  });
  const importPaths = Object.values(metafile.outputs).flatMap(({ imports }) =>
    imports.map(({ path }) => path),
  );
  expect(new Set(importPaths.filter((path) => !path.startsWith("#")))).toEqual(new Set(["ai"]));
});

test("a tool can mutate its arguments, read the store, write to the stream and return a Command", async () => {
  const { modelOptions } = await startScriptedModel(
    { calls: [createToolCall("sort", { list: [2, 1] })] },
    "Done",
  );
  const store = new InMemoryStore();
  await store.put(["users"], "ada", { name: "Ada" });
  const sort = createTool(async ({ list }, { context: { user } }) => {
    writer((await getStore().get(["users"], user)).value.name);
    return new Command({ update: { sorted: list.sort() } });
  });
  const stateSchema = z.object({ sorted: z.array(z.number()) });
  const agent = createAgent({ ...modelOptions, tools: { sort }, stateSchema, store });
  const config = { streamMode: ["custom", "values"], context: { user: "ada" } };
  const chunks = await streamChunks(agent, helloInput, config);
  expect(chunks).toContainEqual(["custom", "Ada"]);
  const [, { sorted, messages }] = chunks.at(-1);
  expect(sorted).toEqual([1, 2]);
  expect(messages[1].content[0].input).toEqual({ list: [2, 1] });
});

test("an option that would be ignored, or a missing model, is rejected", async () => {
  const { modelOptions } = await startScriptedModel();
  expect(() => modelNode({ ...modelOptions, system: "Be careful." })).toThrow("Use systemPrompt");
  expect(() => toolNode({ weather }, { interuptOn: {} })).toThrow('Did you mean "interruptOn"?');
  expect(() => createAgent({})).toThrow("must be a language model");
});

test("a tool's messages end before its call, so that they form a valid prompt", async () => {
  const { modelOptions } = await startScriptedModel({ calls: [createToolCall("roles")] }, "Done");
  const roles = createTool((_input, { messages }) => messages.map(({ role }) => role).join());
  const { messages } = await createAgent({ ...modelOptions, tools: { roles } }).invoke(helloInput);
  expect(messages[2].content[0].output.value).toBe("user");
});

test.each(Object.keys(runModes))(
  "the timeout setting fails the run as a timeout, %s",
  async (runMode) => {
    const { modelOptions } = await startScriptedModel({
      text: "This reply never ends",
      halfway: createGate().opened,
    });
    const agent = createAgent({
      ...modelOptions,
      settings: { ...modelOptions.settings, timeout: 100 },
    });
    await expect(runModes[runMode](agent, helloInput)).rejects.toMatchObject({
      name: "TimeoutError",
    });
  },
);

test("the SDK's toolApproval option, which would not guard a tool here, is rejected", async () => {
  const { modelOptions } = await startScriptedModel();
  const toolApproval = { weather: "user-approval" };
  const options = { ...modelOptions, tools: { weather } };
  expect(() => createAgent({ ...options, toolApproval })).toThrow("Use interruptOn");
  for (const create of [createAgent, modelNode]) {
    expect(() => create({ ...options, settings: { toolApproval } })).toThrow("Use interruptOn");
  }
});

test("needsApproval receives the run's context", async () => {
  const { modelOptions } = await startScriptedModel(({ last }) =>
    last.role === "user" ? { calls: [createToolCall("pay")] } : "Done",
  );
  const pay = vi.fn(() => "Paid");
  const needsApproval = (_input, { context }) => context.role === "guest";
  const agent = createAgent({
    ...modelOptions,
    tools: { pay: createTool(pay, { needsApproval }) },
    checkpointer: new MemorySaver(),
  });
  const invokeAs = (role) =>
    agent.invoke(helloInput, { configurable: { thread_id: role }, context: { role } });
  expect((await invokeAs("guest")).__interrupt__).toHaveLength(1);
  expect(pay).not.toHaveBeenCalled();
  expect((await invokeAs("admin")).__interrupt__).toBeUndefined();
  expect(pay).toHaveBeenCalledOnce();
});
