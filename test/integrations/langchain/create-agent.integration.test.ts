import { AIMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import {
  Command,
  createAgent,
  END,
  MemorySaver,
  MessagesAnnotation,
  START,
  StateGraph,
} from "edgewise/langchain";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { createGate } from "../../support/gate.ts";
import { createToolCall, startModelServer } from "../model-server.ts";
import { runModes, threadConfig } from "../run-modes.ts";
import {
  buildChatGraph,
  createTool,
  getTexts,
  modelFactories,
  startScriptedModel,
  weather,
} from "./fixtures.ts";

const helloInput = { messages: "hi" };

describe.each(Object.keys(modelFactories))("on %s", (provider) => {
  test.each(Object.keys(runModes))(
    "the agent runs tools until a reply has no tool calls, %s",
    async (runMode) => {
      const calls = [
        createToolCall("weather", { city: "São Paulo" }),
        createToolCall("weather", { city: "Oslo" }),
      ];
      const { model, requests } = await startScriptedModel(
        provider,
        { text: "Looking.", calls },
        "Both are sunny.",
      );
      const { messages } = await runModes[runMode](
        createAgent({ model, tools: [weather], systemPrompt: "Be brief." }),
        helloInput,
      );
      expect(getTexts(messages)).toEqual([
        "hi",
        "Looking.",
        "Sunny in São Paulo",
        "Sunny in Oslo",
        "Both are sunny.",
      ]);
      expect(messages[1].constructor).toBe(AIMessage);
      expect(requests[1]).toMatchObject({
        system: "Be brief.",
        tools: ["weather"],
        streamed: runMode === "stream",
      });
    },
  );

  test("the provider rejects a tool call without a result, so the agent never sends one", async () => {
    const { model, requests } = await startScriptedModel(
      provider,
      { calls: [createToolCall("weather", { city: "Oslo" })] },
      "Fine.",
    );
    const agent = createAgent({
      model,
      tools: [weather],
      interruptOn: { weather: true },
      checkpointer: new MemorySaver(),
    });
    const pausedResult = await agent.invoke(helloInput, threadConfig);
    await expect(model.invoke([...pausedResult.messages, "Never mind"])).rejects.toThrow(
      "have no result",
    );

    expect(
      (await agent.invoke({ messages: "Never mind" }, threadConfig)).messages.at(-1).text,
    ).toBe("Fine.");
    expect(requests.at(-1).turns.map(({ role }) => role)).toEqual([
      "user",
      "assistant",
      "tool",
      "user",
    ]);
  });

  test.each(Object.keys(runModes))("an empty reply is not sent back, %s", async (runMode) => {
    const { model, requests } = await startScriptedModel(provider, "", "Hello");
    const agent = createAgent({ model, checkpointer: new MemorySaver() });
    await runModes[runMode](agent, helloInput, threadConfig);
    expect((await runModes[runMode](agent, helloInput, threadConfig)).messages).toHaveLength(4);
    expect(requests[1].turns.map(({ role }) => role)).not.toContain("assistant");
  });

  test("a 429 is retried under a retryPolicy", async () => {
    const { model } = await startScriptedModel(
      provider,
      { status: 429 },
      { status: 429 },
      "At last",
    );
    await expect(createAgent({ model }).invoke(helloInput)).rejects.toMatchObject({ status: 429 });
    const { messages } = await createAgent({ model, retryPolicy: { initialInterval: 1 } }).invoke(
      helloInput,
    );
    expect(getTexts(messages)).toEqual(["hi", "At last"]);
  });

  test("a stream that disconnects midway fails, saves no partial reply, and can be resumed", async () => {
    const { model } = await startScriptedModel(
      provider,
      { text: "one two three four five six", halfway: "cut" },
      "Whole",
    );
    const agent = createAgent({ model, checkpointer: new MemorySaver() });
    await expect(runModes.stream(agent, helloInput, threadConfig)).rejects.toThrow();
    expect(getTexts((await agent.invoke(null, threadConfig)).messages)).toEqual(["hi", "Whole"]);
  });

  test("a call that is truncated at the token limit does not run", async () => {
    const remove = vi.fn();
    const { model } = await startScriptedModel(
      provider,
      { calls: [createToolCall("remove", '{"path":"/tmp')], truncated: true },
      "Sorry",
    );
    const { messages } = await runModes.stream(
      createAgent({ model, tools: [createTool("remove", remove)] }),
      helloInput,
    );
    expect(remove).not.toHaveBeenCalled();
    expect(messages.slice(2)).toMatchObject([{ status: "error" }, { text: "Sorry" }]);
  });

  test("the last call of an unstreamed reply that reached the token limit does not run", async () => {
    const remove = vi.fn(() => "Removed");
    const calls = [
      createToolCall("remove", { path: "/a" }),
      createToolCall("remove", { path: "/" }),
    ];
    const { model } = await startScriptedModel(provider, { calls, truncated: true }, "Sorry");
    await createAgent({ model, tools: [createTool("remove", remove)] }).invoke(helloInput);
    expect(remove.mock.calls.map(([{ path }]) => path)).toEqual(["/a"]);
  });

  test("abort closes the model's request", async () => {
    const controller = new AbortController();
    const { url, requests } = await startModelServer(() => {
      controller.abort(new Error("Stop"));
      return { text: "never finished", halfway: createGate().opened };
    });
    await expect(
      buildChatGraph(modelFactories[provider](url)).invoke(helloInput, {
        signal: controller.signal,
      }),
    ).rejects.toThrow("Stop");
    expect(await requests[0].completed).toBe(false);
  });

  test("responseFormat fills structuredResponse", async () => {
    const { model } = await startScriptedModel(provider, ({ outputFields, tools, turns }) => {
      if (turns.length === 1) return "It is 21 degrees.";
      return outputFields
        ? { json: { degrees: 21 } }
        : { calls: [createToolCall(tools[0], { degrees: 21 })] };
    });
    const state = await createAgent({
      model,
      responseFormat: z.object({ degrees: z.number() }),
    }).invoke(helloInput);
    expect(state.structuredResponse).toEqual({ degrees: 21 });
    expect(getTexts(state.messages)).toEqual(["hi", "It is 21 degrees."]);
  });
});

test.each(Object.keys(runModes))(
  "a call with malformed arguments gets an error result, while valid calls run, %s",
  async (runMode) => {
    const { model, requests } = await startScriptedModel(
      "openai",
      {
        calls: [
          createToolCall("weather", { city: "Oslo" }),
          createToolCall("weather", "city=Rome"),
        ],
      },
      "Done",
    );
    await runModes[runMode](createAgent({ model, tools: [weather] }), helloInput);
    expect(requests[1].turns.slice(2)).toMatchObject([
      { text: "Sunny in Oslo" },
      { text: expect.stringContaining("not valid JSON") },
    ]);
  },
);

test("the next turn succeeds after a run is aborted during a tool call", async () => {
  const controller = new AbortController();
  const hang = createTool("hang", () => {
    controller.abort();
    return createGate().opened;
  });
  const { model, requests } = await startScriptedModel(
    "openai",
    { calls: [createToolCall("hang")] },
    "Fine.",
  );
  const agent = createAgent({ model, tools: [hang], checkpointer: new MemorySaver() });
  await expect(
    agent.invoke(helloInput, { ...threadConfig, signal: controller.signal }),
  ).rejects.toThrow();
  await agent.invoke({ messages: "Again" }, threadConfig);
  expect(requests[1].turns[2].text).toContain("no result");
});

test("a result whose call was trimmed is not sent", async () => {
  const { model, requests } = await startScriptedModel("openai", "Fine.");
  await createAgent({ model }).invoke({ messages: [new ToolMessage("old", "gone"), "hi"] });
  expect(requests[0].turns).toMatchObject([{ role: "user" }]);
});

test("a message that is written during an interrupt is sent after the call's result", async () => {
  const { model, requests } = await startScriptedModel(
    "openai",
    { calls: [createToolCall("weather", { city: "Oslo" })] },
    "Fine.",
  );
  const options = { interruptOn: { weather: true }, checkpointer: new MemorySaver() };
  const agent = createAgent({ model, tools: [weather], ...options });
  await agent.invoke(helloInput, threadConfig);
  await agent.invoke(
    new Command({ resume: true, update: { messages: "In Celsius" } }),
    threadConfig,
  );
  expect(getTexts(requests[1].turns)).toEqual(["hi", "", "Sunny in Oslo", "In Celsius"]);
});

test("the system prompt may be a message, built from a validated context", async () => {
  const { model, requests } = await startScriptedModel("anthropic", "Hello");
  const agent = createAgent({
    model,
    contextSchema: z.object({ user: z.string() }),
    systemPrompt: (_state, { context }) => new SystemMessage(`Talk to ${context.user}.`),
  });
  await expect(agent.invoke(helloInput, { context: { user: 1 } })).rejects.toThrow("user");
  await agent.invoke(helloInput, { context: { user: "Ada" } });
  expect(requests).toMatchObject([{ system: "Talk to Ada." }]);
});

describe("approval", () => {
  async function runUntilApproval(rule = true) {
    const pay = vi.fn(({ amount }) => `Paid ${amount}`);
    const { model, requests } = await startScriptedModel(
      "openai",
      { calls: [createToolCall("pay", { amount: 100 }, "c")] },
      "Done",
    );
    const agent = createAgent({
      model,
      tools: [createTool("pay", pay)],
      interruptOn: { pay: rule },
      checkpointer: new MemorySaver(),
    });
    const state = await agent.invoke(helloInput, threadConfig);
    return {
      pay,
      requests,
      state,
      resumeWith: (resume) => agent.invoke(new Command({ resume }), threadConfig),
    };
  }

  test.each([
    [{ type: "accept" }, "Paid 100", 1],
    [true, "Paid 100", 1],
    [
      { type: "edit", args: { amount: 5 } },
      'A reviewer changed the arguments to {"amount":5}.\nPaid 5',
      1,
    ],
    [
      { type: "reject", message: "Too much." },
      "A reviewer rejected this call, so it did not run. Too much.",
      0,
    ],
    [false, "A reviewer rejected this call, so it did not run.", 0],
  ])("%j", async (decision, expectedText, expectedCallCount) => {
    const { pay, requests, state, resumeWith } = await runUntilApproval();
    expect(state.__interrupt__[0].value).toEqual({
      type: "tool_approval",
      tool_call_id: "c",
      name: "pay",
      args: { amount: 100 },
    });
    expect(pay).not.toHaveBeenCalled();
    await resumeWith(decision);
    expect(requests[1].last.text).toBe(expectedText);
    expect(pay).toHaveBeenCalledTimes(expectedCallCount);
  });

  test("an invalid resume value is rejected, and the interrupt stays pending", async () => {
    const { pay, resumeWith } = await runUntilApproval();
    for (const invalidDecision of [
      "no",
      { type: "edit" },
      { type: "accept", args: { amount: 5 } },
    ]) {
      await expect(resumeWith(invalidDecision)).rejects.toMatchObject({
        name: "InvalidResumeError",
      });
    }
    expect(pay).not.toHaveBeenCalled();
    expect((await resumeWith(true)).messages.at(-1).text).toBe("Done");
  });

  test("a rejection applies even if the rule would allow the call on resume", async () => {
    const { pay, resumeWith } = await runUntilApproval(
      vi.fn().mockReturnValueOnce(true).mockReturnValue(false),
    );
    expect((await resumeWith(false)).messages[2].text).toContain("rejected");
    expect(pay).not.toHaveBeenCalled();
  });

  test("an error result reports the edit that caused it", async () => {
    const { pay, requests, resumeWith } = await runUntilApproval();
    pay.mockRejectedValue(new Error("Too little"));
    await resumeWith({ type: "edit", args: { amount: 0 } });
    expect(requests[1].last.text).toBe(
      'A reviewer changed the arguments to {"amount":0}.\nError: Too little',
    );
  });

  test("a predicate selects the calls that need approval", async () => {
    expect(
      (await runUntilApproval(async ({ args }) => args.amount > 500)).state.__interrupt__,
    ).toBeUndefined();
    expect(
      (await runUntilApproval(({ args }) => args.amount > 50)).state.__interrupt__,
    ).toHaveLength(1);
  });
});

test("options that would leave a tool unguarded are rejected", () => {
  const options = { model: "openai:gpt-4.1-mini", tools: [weather] };
  expect(() => createAgent({ ...options, interruptOn: { wether: true } })).toThrow(
    'Did you mean "weather"?',
  );
  expect(() => createAgent({ ...options, interruptOn: { weather: undefined } })).toThrow(
    "must be true, false",
  );
  expect(() => createAgent({ ...options, interruptOn: true })).toThrow("{ pay: true }");
  expect(() => createAgent({ ...options, tools: [() => "plain"] })).toThrow("Wrap a function");
  expect(() => createAgent({ ...options, middleware: [] })).toThrow("use interruptOn");
  expect(() => createAgent({ ...options, interuptOn: {} })).toThrow('Did you mean "interruptOn"?');
  expect(() => createAgent({ ...options, prompt: "Be careful." })).toThrow("Use systemPrompt");
});

test("a returnDirect tool ends the run, unless it failed", async () => {
  const final = createTool(
    "final",
    ({ ok }) => (ok ? "The answer" : Promise.reject(new Error("No"))),
    {
      returnDirect: true,
    },
  );
  const { model } = await startScriptedModel(
    "openai",
    { calls: [createToolCall("final")] },
    { calls: [createToolCall("final", { ok: true })] },
  );
  expect(
    (await createAgent({ model, tools: [final] }).invoke(helloInput)).messages.at(-1).text,
  ).toBe("The answer");
});

test("a provider-executed tool is declared to the model along with local tools", async () => {
  const { model, requests } = await startScriptedModel("anthropic", "Nothing new.");
  const search = { type: "web_search_20250305", name: "web_search" };
  await createAgent({ model, tools: [search, weather] }).invoke(helloInput);
  expect(requests[0].tools).toEqual(["web_search", "weather"]);
});

test("tools write the agent's own state keys, and the system prompt reads them", async () => {
  const rename = createTool(
    "rename",
    ({ user }, { toolCallId }) =>
      new Command({ update: { user, messages: [new ToolMessage("ok", toolCallId)] } }),
  );
  const { model, requests } = await startScriptedModel(
    "openai",
    { calls: [createToolCall("rename", { user: "Ada" })] },
    "Done",
  );
  const agent = createAgent({
    model,
    tools: [rename],
    stateSchema: z.object({ user: z.string().default("nobody") }),
    systemPrompt: ({ user }) => `Talk to ${user}.`,
  });
  expect((await agent.invoke(helloInput)).user).toBe("Ada");
  expect(requests.map(({ system }) => system)).toEqual(["Talk to nobody.", "Talk to Ada."]);
});

test("an agent nests in a graph, where it can interrupt and be drawn", async () => {
  const { model } = await startScriptedModel(
    "openai",
    { calls: [createToolCall("weather", { city: "Oslo" })] },
    "Sunny",
  );
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("agent", createAgent({ model, tools: [weather], interruptOn: { weather: true } }))
    .addEdge(START, "agent")
    .addEdge("agent", END)
    .compile({ checkpointer: new MemorySaver() });
  await graph.invoke(helloInput, threadConfig);
  expect(
    getTexts((await graph.invoke(new Command({ resume: true }), threadConfig)).messages),
  ).toEqual(["hi", "", "Sunny in Oslo", "Sunny"]);
  expect(graph.getGraph({ xray: true }).drawMermaid()).toContain("tools");
});

test("approval with no checkpointer is an error for the caller, not for the model", async () => {
  const { model } = await startScriptedModel(
    "openai",
    { calls: [createToolCall("weather", { city: "Oslo" })] },
    "No",
  );
  const agent = createAgent({ model, tools: [weather], interruptOn: { weather: true } });
  await expect(agent.invoke(helloInput)).rejects.toMatchObject({ code: "MISSING_CHECKPOINTER" });
});

test("an approval does not carry over to a call that was changed during the interrupt", async () => {
  const { model } = await startScriptedModel(
    "openai",
    { calls: [createToolCall("pay", { amount: 1 })] },
    "Done",
  );
  const pay = vi.fn(() => "Paid");
  const agent = createAgent({
    model,
    tools: [createTool("pay", pay)],
    interruptOn: { pay: true },
    checkpointer: new MemorySaver(),
  });
  const [, assistantMessage] = (await agent.invoke(helloInput, threadConfig)).messages;
  assistantMessage.tool_calls[0].args = { amount: 999 };
  await agent.updateState(threadConfig, { messages: assistantMessage });
  const { __interrupt__ } = await agent.invoke(new Command({ resume: true }), threadConfig);
  expect(pay).not.toHaveBeenCalled();
  expect(__interrupt__).toMatchObject([{ value: { args: { amount: 999 } } }]);
  await agent.invoke(new Command({ resume: true }), threadConfig);
  expect(pay.mock.calls).toMatchObject([[{ amount: 999 }, {}]]);
});

test("a Command without messages gets a default result, and a thrown object's message is reported", async () => {
  const { model, requests } = await startScriptedModel(
    "openai",
    { calls: [createToolCall("quiet"), createToolCall("odd")] },
    "Done",
  );
  const tools = [
    createTool("quiet", () => new Command({ update: { paid: true } })),
    createTool("odd", () => Promise.reject({ status: 404, message: "Not found" })),
  ];
  const agent = createAgent({
    model,
    tools,
    stateSchema: z.object({ paid: z.boolean().optional() }),
  });
  expect((await agent.invoke(helloInput)).paid).toBe(true);
  expect(getTexts(requests[1].turns.slice(2))).toEqual(["Done.", "Error: Not found"]);
});

test("calls that share an id each have their result sent", async () => {
  const model = fakeModel()
    .respondWithTools(["Oslo", "Rome"].map((city) => createToolCall("weather", { city }, "same")))
    .respond((messages) => new AIMessage(getTexts(messages.slice(2)).join(", ")));
  const { messages } = await createAgent({ model, tools: [weather] }).invoke(helloInput);
  expect(messages.at(-1).text).toBe("Sunny in Oslo, Sunny in Rome");
});

test("an interrupted turn does not return the previous turn's structuredResponse", async () => {
  const { model } = await startScriptedModel(
    "openai",
    "One",
    { json: { n: 1 } },
    { calls: [createToolCall("weather")] },
  );
  const agent = createAgent({
    model,
    tools: [weather],
    interruptOn: { weather: true },
    responseFormat: z.object({ n: z.number() }),
    checkpointer: new MemorySaver(),
  });
  expect((await agent.invoke(helloInput, threadConfig)).structuredResponse).toEqual({ n: 1 });
  const pausedResult = await agent.invoke(helloInput, threadConfig);
  expect(pausedResult.__interrupt__).toHaveLength(1);
  expect(pausedResult.structuredResponse).toBeUndefined();
});
