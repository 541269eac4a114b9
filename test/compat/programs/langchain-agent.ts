import assert from "node:assert/strict";
import { ToolMessage } from "@langchain/core/messages";
import {
  Command,
  getCurrentTaskInput,
  InMemoryStore,
  interrupt,
  MemorySaver,
  ReducedValue,
  StateSchema,
} from "@langchain/langgraph";
import * as langchain from "langchain";
import { z } from "zod";
import {
  callTools,
  createInput,
  createTool,
  startScriptedModel,
  THREAD_CONFIG,
  weather,
} from "./fixtures.ts";
import { expandCallModes } from "./scenarios.ts";

const { createAgent, createMiddleware } = langchain;
const osloCall = ["weather", { city: "Oslo" }];
const romeCall = ["weather", { city: "Rome" }];
const Forecast = z.object({ sunny: z.boolean() }).meta({ title: "Forecast" });

/** Defines one call of an agent that has the weather tool. `options` may be a factory. */
const defineSingleTurn =
  (replies, options = {}, input = createInput(), config = {}) =>
  async (runGraph) => {
    const extraOptions = typeof options === "function" ? await options() : options;
    const model = await startScriptedModel(...replies);
    return runGraph(createAgent({ model, tools: [weather], ...extraOptions }), input, config);
  };

const withMiddleware = (...middleware) => ({ middleware });

/** Defines one call per input on a single thread, and also returns the final state. */
const defineConversation =
  (replies, options, ...inputs) =>
  async (runGraph) => {
    const model = await startScriptedModel(...replies);
    const checkpointer = new MemorySaver();
    const agent = createAgent({ model, tools: [weather], checkpointer, ...(await options()) });
    const results = [];
    for (const input of inputs) results.push(await runGraph(agent, input, THREAD_CONFIG));
    const { values, next } = await agent.graph.getState(THREAD_CONFIG);
    assert.deepEqual(next, []);
    return { results, values };
  };

const defineApproval = (decision) =>
  defineConversation(
    [callTools(osloCall), "Done."],
    () => withMiddleware(langchain.humanInTheLoopMiddleware({ interruptOn: { weather: true } })),
    createInput(),
    new Command({ resume: { decisions: [decision] } }),
  );

function createFlakyTool() {
  let attempts = 0;
  return createTool("flaky", () => {
    if (++attempts === 1) throw new Error("Try again.");
    return `attempt ${attempts}`;
  });
}

const CounterState = new StateSchema({
  user: z.string().default("nobody"),
  total: new ReducedValue(z.number().default(0), { reducer: (sum, increment) => sum + increment }),
});

export default expandCallModes({
  "a tool loop": defineSingleTurn([callTools(osloCall), "It is sunny."], {
    systemPrompt: "Be brief.",
    name: "forecaster",
  }),
  "parallel tools": defineSingleTurn([callTools(osloCall, romeCall), "Both sunny."]),
  "parallel tools in one task": defineSingleTurn([callTools(osloCall, romeCall), "Both sunny."], {
    version: "v1",
  }),
  "a tool that throws": defineSingleTurn([callTools(["flaky"]), "Sorry."], () => ({
    tools: [createFlakyTool()],
  })),
  returnDirect: defineSingleTurn([callTools(["last"])], {
    tools: [createTool("last", () => "The end.", { returnDirect: true })],
  }),
  "structured output from the provider": defineSingleTurn(
    [callTools(osloCall), { json: { sunny: true } }],
    {
      responseFormat: langchain.providerStrategy(Forecast),
    },
  ),
  "structured output from a tool, after an invalid attempt": defineSingleTurn(
    [callTools(["Forecast", { sunny: 1 }]), callTools(["Forecast", { sunny: true }])],
    { responseFormat: langchain.toolStrategy(Forecast) },
  ),
  "a tool reads the state, context and store, and writes with a Command": defineSingleTurn(
    [callTools(["count"]), callTools(["count"]), "Counted."],
    () => ({
      stateSchema: CounterState,
      contextSchema: z.object({ step: z.number() }),
      store: new InMemoryStore(),
      tools: [
        createTool("count", async (_, { state, context, store, toolCallId }) => {
          const previousItem = await store.get(["users"], "user");
          await store.put(["users"], "user", { name: state.user });
          const content = JSON.stringify([
            previousItem?.value,
            state.total,
            getCurrentTaskInput().user,
          ]);
          const messages = [new ToolMessage({ content, tool_call_id: toolCallId })];
          return new Command({ update: { total: context.step, messages } });
        }),
      ],
    }),
    { ...createInput(), user: "Ada" },
    { context: { step: 2 } },
  ),
  "a conversation on a thread": defineConversation(
    ["One.", "Two."],
    () => ({}),
    createInput("1"),
    createInput("2"),
  ),
  "a checkpointer that is assigned later": async (runGraph) => {
    const agent = createAgent({ model: await startScriptedModel("One.", "Two.") });
    agent.checkpointer = new MemorySaver();
    await runGraph(agent, createInput("1"), THREAD_CONFIG);
    return runGraph(agent, createInput("2"), THREAD_CONFIG);
  },
  "a tool that interrupts": defineConversation(
    [callTools(["confirm"]), "Done."],
    () => ({ tools: [createTool("confirm", () => `They said ${interrupt("Sure?")}`)] }),
    createInput(),
    new Command({ resume: "yes" }),
  ),
  "an agent as another's tool": defineSingleTurn([callTools(["expert"]), "So it is."], async () => {
    const expert = createAgent({
      model: await startScriptedModel(callTools(osloCall), "Sun."),
      tools: [weather],
    });
    return {
      tools: [
        createTool("expert", async () => (await expert.invoke(createInput())).messages.at(-1).text),
      ],
    };
  }),
  "middleware with every hook, and its own state": defineConversation(
    [callTools(osloCall), "Sunny.", "Still."],
    () =>
      withMiddleware(
        createMiddleware({
          name: "log",
          stateSchema: z.object({
            log: z.array(z.string()).default([]),
            _modelCallCount: z.number().default(0),
          }),
          beforeAgent: ({ log }) => ({ log: [...log, "start"] }),
          beforeModel: ({ _modelCallCount }) => ({ _modelCallCount: _modelCallCount + 1 }),
          afterModel: ({ log, _modelCallCount }) => ({ log: [...log, `model ${_modelCallCount}`] }),
          afterAgent: ({ log }) => ({ log: [...log, "end"] }),
          wrapModelCall: (request, next) => next({ ...request, systemPrompt: "Wrapped." }),
          wrapToolCall: (request, next) =>
            next({ ...request, toolCall: { ...request.toolCall, args: { city: "Bern" } } }),
        }),
      ),
    createInput("1"),
    createInput("2"),
  ),
  "middleware that jumps to the end": defineSingleTurn(
    [],
    withMiddleware(
      createMiddleware({
        name: "guard",
        beforeModel: {
          canJumpTo: ["end"],
          hook: () => ({ messages: [new langchain.AIMessage("No.")], jumpTo: "end" }),
        },
      }),
    ),
  ),
  "humanInTheLoop, approved": defineApproval({ type: "approve" }),
  "humanInTheLoop, rejected": defineApproval({ type: "reject", message: "Not now." }),
  "humanInTheLoop, edited": defineApproval({
    type: "edit",
    editedAction: { name: "weather", args: { city: "Rome" } },
  }),
  summarization: defineConversation(
    ["One.", "Two.", "Three."],
    async () =>
      withMiddleware(
        langchain.summarizationMiddleware({
          model: await startScriptedModel(() => "They counted."),
          trigger: { messages: 4 },
          keep: { messages: 1 },
        }),
      ),
    createInput("1"),
    createInput("2"),
    createInput("3"),
  ),
  modelCallLimit: defineSingleTurn(
    [callTools(osloCall), callTools(romeCall)],
    withMiddleware(langchain.modelCallLimitMiddleware({ runLimit: 2, exitBehavior: "end" })),
  ),
  toolCallLimit: defineConversation(
    [callTools(osloCall), "One.", callTools(romeCall), "Two."],
    () => withMiddleware(langchain.toolCallLimitMiddleware({ threadLimit: 1 })),
    createInput("1"),
    createInput("2"),
  ),
  toolRetry: defineSingleTurn([callTools(["flaky"]), "Done."], () => ({
    tools: [createFlakyTool()],
    ...withMiddleware(langchain.toolRetryMiddleware({ initialDelayMs: 0 })),
  })),
  modelRetry: defineSingleTurn(
    [{ status: 500 }, "Done."],
    withMiddleware(langchain.modelRetryMiddleware({ initialDelayMs: 0 })),
  ),
  modelFallback: defineSingleTurn([{ status: 500 }], async () =>
    withMiddleware(
      langchain.modelFallbackMiddleware(await startScriptedModel("From the fallback.")),
    ),
  ),
  pii: defineSingleTurn(
    ["Write to bob@example.com."],
    withMiddleware(langchain.piiMiddleware("email", { strategy: "redact", applyToOutput: true })),
    createInput("I am ada@example.com."),
  ),
  todoList: defineSingleTurn(
    [callTools(["write_todos", { todos: [{ content: "Look", status: "pending" }] }]), "Noted."],
    withMiddleware(langchain.todoListMiddleware()),
  ),
  dynamicSystemPrompt: defineSingleTurn(
    [callTools(osloCall), "Done."],
    withMiddleware(
      langchain.dynamicSystemPromptMiddleware(({ messages }) => `${messages.length} so far.`),
    ),
  ),
  contextEditing: defineSingleTurn(
    [callTools(osloCall), callTools(romeCall), "Done."],
    withMiddleware(
      langchain.contextEditingMiddleware({
        edits: [new langchain.ClearToolUsesEdit({ trigger: { tokens: 1 }, keep: { messages: 1 } })],
      }),
    ),
  ),
  llmToolSelector: defineSingleTurn([callTools(osloCall), "Done."], async () => ({
    tools: [weather, createFlakyTool()],
    ...withMiddleware(
      langchain.llmToolSelectorMiddleware({
        model: await startScriptedModel(() => ({ json: { tools: ["weather"] } })),
      }),
    ),
  })),
  toolEmulator: defineSingleTurn([callTools(osloCall), "Done."], async () =>
    withMiddleware(
      langchain.toolEmulatorMiddleware({ model: await startScriptedModel("Rain, say.") }),
    ),
  ),
});
