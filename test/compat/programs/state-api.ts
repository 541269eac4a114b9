import assert from "node:assert/strict";
import {
  Annotation,
  DeltaChannel,
  DeltaValue,
  entrypoint,
  interrupt,
  isGraphDrained,
  isNodeTimeoutError,
  MemorySaver,
  MessagesAnnotation,
  MessagesDeltaValue,
  messagesDeltaReducer,
  pushMessage,
  ReducedValue,
  RunControl,
  START,
  StateGraph,
  StateSchema,
  task,
} from "@langchain/langgraph";
import "@langchain/langgraph/zod";
import { InMemoryCache } from "@langchain/langgraph-checkpoint";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { createInput, readStream, THREAD_CONFIG } from "./fixtures.ts";
import { expandCallModes } from "./scenarios.ts";

const State = Annotation.Root({ n: Annotation });
const appendWrites = (current, writes) => [...current, ...writes.flat()];

const buildSequence = (state, ...actions) =>
  new StateGraph(state)
    .addSequence(actions.map((action, index) => [`step${index}`, action]))
    .addEdge(START, "step0");

/** Defines two calls on one thread, of a two-step graph whose steps both return `update`. */
const defineTwoTurns = (state, update, input) => async (runGraph) => {
  const graph = buildSequence(
    state,
    () => update,
    () => update,
  ).compile({ checkpointer: new MemorySaver() });
  await runGraph(graph, input, THREAD_CONFIG);
  return runGraph(graph, input, THREAD_CONFIG);
};

export default {
  ...expandCallModes({
    DeltaValue: defineTwoTurns(
      new StateSchema({
        log: new DeltaValue(z.array(z.string()).default([]), { reducer: appendWrites }),
      }),
      { log: ["a"] },
      { log: ["in"] },
    ),
    "DeltaValue with no default": defineTwoTurns(
      new StateSchema({
        log: new DeltaValue(z.array(z.string()), {
          inputSchema: z.string(),
          reducer: appendWrites,
        }),
      }),
      { log: "a" },
      { log: "in" },
    ),
    DeltaChannel: defineTwoTurns(
      Annotation.Root({ log: new DeltaChannel(appendWrites) }),
      { log: "a" },
      {},
    ),
    "Zod 3's langgraph property": defineTwoTurns(
      z3.object({
        log: z3
          .array(z3.string())
          .default(() => [])
          .langgraph.reducer((current, entry) => [...current, entry], z3.string()),
      }),
      { log: "a" },
      { log: "in" },
    ),
    pushMessage: (runGraph) =>
      runGraph(
        buildSequence(MessagesAnnotation, () => {
          assert.throws(() => pushMessage("no id"), /id/i);
          pushMessage({ role: "ai", content: "saved", id: "1" });
          pushMessage({ role: "ai", content: "only streamed", id: "2" }, { stateKey: null });
        }).compile(),
        createInput(),
      ).then(({ updates, ...rest }) => rest),
  }),
  "a DeltaValue exposes its declaration, from which another can be built": async () => {
    const { valueSchema, inputSchema, reducer } = MessagesDeltaValue;
    const messages = new DeltaValue(valueSchema, { inputSchema, reducer, snapshotFrequency: 5 });
    const log = new DeltaValue(z.array(z.string()), { reducer: appendWrites });
    const state = new StateSchema({ messages, log: new DeltaValue(log.valueSchema, log) });
    const graph = buildSequence(state, () => ({
      messages: [["ai", "Hi"]],
      log: ["a", "b"],
    })).compile();
    return {
      brands: [DeltaValue.isInstance(MessagesDeltaValue), ReducedValue.isInstance(messages)],
      snapshotFrequency: messages.snapshotFrequency,
      reducedBatch: messages.reducer([], [["first"], ["second", "third"]]),
      output: await graph.invoke(createInput()),
    };
  },
  "outputKeys selects the streamed keys, except in subgraphs": async () => {
    const state = Annotation.Root({ n: Annotation, internal: Annotation });
    const child = buildSequence(state, ({ n }) => ({ n: n + 1, internal: "private" })).compile();
    const graph = buildSequence({ state, output: State }, child).compile();
    const streamModes = ["values", "updates", ["values", "updates"]];
    const configs = [
      ...streamModes.map((streamMode) => ({ streamMode })),
      { streamMode: "values", subgraphs: true },
    ];
    const streams = await Array.fromAsync(configs, (config) =>
      readStream(graph.stream({ n: 1 }, { ...config, outputKeys: graph.outputChannels })),
    );
    assert.deepEqual(streams[0], [{ n: 1 }, { n: 2 }]);
    return streams;
  },
  "outputKeys does not hide an interrupt": async () => {
    const graph = buildSequence(State, () => ({ n: interrupt("Value?") })).compile({
      checkpointer: new MemorySaver(),
    });
    const config = { ...THREAD_CONFIG, streamMode: ["values", "updates"], outputKeys: ["n"] };
    const chunks = await readStream(graph.stream({ n: 1 }, config));
    return chunks.map(([mode, { __interrupt__ }]) => [mode, __interrupt__?.[0].value]);
  },
  "delta messages": async () => {
    const states = [
      new StateSchema({ messages: MessagesDeltaValue }),
      Annotation.Root({ messages: new DeltaChannel(messagesDeltaReducer) }),
    ];
    const reply = { messages: [{ role: "ai", content: "Hi", id: "same" }] };
    return Promise.all(
      states.map((state) =>
        buildSequence(
          state,
          () => reply,
          () => reply,
        )
          .compile()
          .invoke(createInput()),
      ),
    );
  },
  "a pushed message precedes the node's update, and is discarded with a failed attempt":
    async () => {
      let attempts = 0;
      const node = () => {
        pushMessage({ role: "ai", content: `attempt ${++attempts}`, id: `${attempts}` });
        if (attempts === 1) throw new Error("Again.");
        return { messages: [["ai", "returned"]] };
      };
      const retryPolicy = { initialInterval: 1, jitter: false, logWarning: false };
      return buildSequence(MessagesAnnotation, node)
        .setNodeDefaults({ retryPolicy })
        .compile()
        .invoke(createInput());
    },
  "setNodeDefaults sets a timeout": async () => {
    const hangingGraph = buildSequence(State, () => new Promise(() => {})).setNodeDefaults({
      timeout: 5,
    });
    await assert.rejects(hangingGraph.compile().invoke({ n: 1 }), isNodeTimeoutError);
  },
  "RunControl drains a run, which then resumes": async () => {
    const control = new RunControl();
    const requestDrain = () => void control.requestDrain("deploy");
    const graph = buildSequence(State, requestDrain, () => ({ n: 2 })).compile({
      checkpointer: new MemorySaver(),
    });
    const error = await graph
      .invoke({ n: 1 }, { ...THREAD_CONFIG, control })
      .catch((error) => error);
    const { next } = await graph.getState(THREAD_CONFIG);
    return [isGraphDrained(error), error.reason, next, await graph.invoke(null, THREAD_CONFIG)];
  },
  "a cached node": async () => {
    const inputs = [];
    const graph = new StateGraph(State)
      .addNode("slow", ({ n }) => ({ n: inputs.push(n) }), { cachePolicy: { ttl: 60 } })
      .addEdge(START, "slow")
      .compile({ cache: new InMemoryCache() });
    const chunks = [];
    for (const n of [5, 6, 5]) chunks.push(await readStream(graph.stream({ n })));
    assert.deepEqual(inputs, [5, 6]);
    return chunks;
  },
  "a custom keyFunc in the node defaults": async () => {
    const graph = buildSequence(State, ({ n }) => ({ n: n * 2 }))
      .setNodeDefaults({ cachePolicy: { keyFunc: ([{ n }]) => String(n % 2) } })
      .compile({ cache: new InMemoryCache() });
    const results = [];
    for (const n of [1, 2, 3]) results.push((await graph.invoke({ n })).n);
    assert.deepEqual(results, [2, 4, 2]);
  },
  "a cached task": async () => {
    let runs = 0;
    const slowTask = task({ name: "slow", cachePolicy: {} }, (n) => n + ++runs);
    const workflow = entrypoint({ name: "flow", cache: new InMemoryCache() }, (n) => slowTask(n));
    const results = [await workflow.invoke(10), await workflow.invoke(10)];
    assert.equal(runs, 1);
    return results;
  },
};
