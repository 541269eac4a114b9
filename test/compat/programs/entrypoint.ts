import assert from "node:assert/strict";
import {
  Annotation,
  Command,
  entrypoint,
  getPreviousState,
  InMemoryStore,
  interrupt,
  MemorySaver,
  START,
  StateGraph,
  task,
} from "@langchain/langgraph";
import { readStream, startScriptedModel, THREAD_CONFIG } from "./fixtures.ts";

const double = task("double", (n) => n * 2);
const createSavedWorkflow = (action) =>
  entrypoint({ name: "flow", checkpointer: new MemorySaver() }, action);
const echo = entrypoint("echo", (input) => input);

const createSumWorkflow = () =>
  createSavedWorkflow(async (n, { writer }) => {
    writer("adding");
    const previousSum = getPreviousState() ?? 0;
    return entrypoint.final({ value: { previousSum }, save: previousSum + (await double(n)) });
  });

export default {
  "any value is accepted as input and output": () =>
    Promise.all([0, "", false, [1], { a: 1 }].map((input) => echo.invoke(input))),
  "batch and pipe": async () => [await echo.batch([1, 2]), await echo.pipe((n) => n + 1).invoke(1)],
  "a null input is rejected": () => assert.rejects(echo.invoke(null), { name: "EmptyInputError" }),
  "a generator is rejected": () =>
    assert.throws(() => entrypoint("g", function* () {}), /[gG]enerator/),
  "the input is mutable": () => entrypoint("push", (list) => list.push(2)).invoke([1]),
  "parallel tasks": () =>
    entrypoint("all", (list) => Promise.all(list.map((n) => double(n)))).invoke([1, 2, 3]),
  "the previous result": async () => {
    const workflow = createSavedWorkflow((word) => [...(getPreviousState() ?? []), word]);
    await workflow.invoke("a", THREAD_CONFIG);
    return [await workflow.invoke("b", THREAD_CONFIG), await workflow.invoke(null, THREAD_CONFIG)];
  },
  "final saves one value and returns another": async () => {
    const workflow = createSumWorkflow();
    const initialValues = (await workflow.getState(THREAD_CONFIG)).values;
    const results = [
      await workflow.invoke(1, THREAD_CONFIG),
      await workflow.invoke(2, THREAD_CONFIG),
    ];
    return [initialValues, results, (await workflow.getState(THREAD_CONFIG)).values];
  },
  "updateState sets the previous value": async () => {
    const workflow = createSumWorkflow();
    await workflow.invoke(1, THREAD_CONFIG);
    await workflow.updateState(THREAD_CONFIG, 10);
    return workflow.invoke(1, THREAD_CONFIG);
  },
  streams: async () => {
    const workflow = createSumWorkflow();
    const chunks = [];
    for (const streamMode of [undefined, "values", ["values", "updates", "custom"]]) {
      chunks.push(await readStream(workflow.stream(1, { ...THREAD_CONFIG, streamMode })));
    }
    return chunks;
  },
  "an interrupt, after which a task does not run again": async () => {
    let runs = 0;
    const draft = task("draft", () => `draft ${++runs}`);
    const workflow = createSavedWorkflow(async () => ({
      text: await draft(),
      approval: interrupt("Send?"),
    }));
    const interruptedResult = await workflow.invoke("go", THREAD_CONFIG);
    const { next, tasks } = await workflow.getState(THREAD_CONFIG);
    const result = await workflow.invoke(new Command({ resume: "yes" }), THREAD_CONFIG);
    assert.equal(runs, 1);
    return [interruptedResult, next, tasks[0].interrupts, result];
  },
  "a failure, resumed with null": async () => {
    const runs = [];
    const step = task("step", (name) => {
      if (runs.push(name) === 2) throw new Error("Down.");
      return name;
    });
    const workflow = createSavedWorkflow(async (first) => [await step(first), await step("b")]);
    await assert.rejects(workflow.invoke("a", THREAD_CONFIG), /Down/);
    return [await workflow.invoke(null, THREAD_CONFIG), runs];
  },
  "the store and withConfig": () =>
    entrypoint(
      { name: "storeValue", store: new InMemoryStore() },
      async (value, { store, configurable }) => {
        await store.put([configurable.user], "k", { value });
        return (await store.get(["ada"], "k")).value;
      },
    )
      .withConfig({ configurable: { user: "ada" } })
      .invoke(1),
  "nested in another entrypoint": () =>
    readStream(
      entrypoint("outer", (n) => echo.invoke(n)).stream(1, {
        subgraphs: true,
        streamMode: ["values", "updates"],
      }),
    ),
  "as a node": () =>
    new StateGraph(Annotation.Root({ n: Annotation }))
      .addNode(
        "twice",
        entrypoint("twice", async ({ n }) => ({ n: await double(n) })),
      )
      .addEdge(START, "twice")
      .compile()
      .invoke({ n: 2 }),
  "a model's tokens, from a task": async () => {
    const model = await startScriptedModel("One two three");
    const reply = task("reply", (text) => model.invoke(text));
    const workflow = entrypoint("chat", async (text) => (await reply(text)).text);
    const chunks = await readStream(workflow.stream("Count.", { streamMode: "messages" }));
    return chunks.map(([{ text }]) => text).filter(Boolean);
  },
  "streamEvents v3": async () => {
    const run = await echo.streamEvents(5, { version: "v3" });
    return [await readStream(run.values), await run.output];
  },
};
