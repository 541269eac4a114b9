import assert from "node:assert/strict";
import {
  Annotation,
  Command,
  interrupt,
  MemorySaver,
  START,
  StateGraph,
  StreamChannel,
} from "@langchain/langgraph";
import { createAgent } from "langchain";
import {
  callTools,
  createInput,
  readStream,
  startScriptedModel,
  THREAD_CONFIG,
  weather,
} from "./fixtures.ts";

const V3 = { version: "v3" };
const State = Annotation.Root({ n: Annotation });

const compileSingleNode = (action, options) =>
  new StateGraph(State).addNode("only", action).addEdge(START, "only").compile(options);

const compileAdder = () =>
  compileSingleNode(
    ({ n }, { writer }) => {
      writer({ progress: n });
      return { n: n + 1 };
    },
    { name: "adder" },
  );

const compileNestedGraph = (options) =>
  new StateGraph(State)
    .addNode("inner", compileAdder())
    .addNode("last", ({ n }) => ({ n: n * 10 }))
    .addEdge(START, "inner")
    .addEdge("inner", "last")
    .compile(options);

const startAgentRun = async () => {
  const model = await startScriptedModel(callTools(["weather", { city: "Oslo" }]), "It is sunny.");
  return createAgent({ model, tools: [weather] }).streamEvents(createInput(), V3);
};

async function readEventsByMethod(run, ...methods) {
  const events = await readStream(run);
  assert.deepEqual(
    events.map(({ seq }) => seq),
    [...events.keys()],
  );
  return methods.map((expectedMethod) =>
    events
      .filter(({ method }) => method === expectedMethod)
      .map(({ params }) => [params.namespace, params.data]),
  );
}

/** Counts custom events in a named channel, and omits them from the run. */
function createCountingTransformer() {
  const counts = StreamChannel.remote("counts");
  return {
    init: () => ({ counts }),
    process({ method }) {
      if (method === "custom") counts.push(counts.size + 1);
      return method !== "custom";
    },
  };
}

export default {
  "events of a graph and its subgraph": async () => {
    const run = await compileNestedGraph({ checkpointer: new MemorySaver() }).streamEvents(
      { n: 1 },
      { ...V3, ...THREAD_CONFIG },
    );
    return readEventsByMethod(run, "values", "updates", "custom", "lifecycle", "checkpoints");
  },
  "values and output": async () => {
    const run = await compileNestedGraph().streamEvents({ n: 1 }, V3);
    return [await readStream(run.values), await run.values, await run.output, run.interrupted];
  },
  subgraphs: async () => {
    const run = await compileNestedGraph().streamEvents({ n: 1 }, V3);
    const [{ name, index, path, values, output, lifecycle }, ...rest] = await readStream(
      run.subgraphs,
    );
    const statuses = (await readStream(lifecycle)).map(({ event }) => event);
    return [name, index, path, await readStream(values), await output, statuses, rest.length];
  },
  messages: async () => {
    const summaries = [];
    for await (const message of (await startAgentRun()).messages) {
      const { input_tokens, output_tokens } = await message.usage;
      const tools = (await message.toolCalls).map(({ name, args }) => [name, args]);
      summaries.push([
        message.node,
        await readStream(message.text),
        tools,
        input_tokens,
        output_tokens,
        await message.output,
      ]);
    }
    assert.equal(summaries.length, 2);
    return summaries;
  },
  "a message ends before its node does": async () => {
    const model = await startScriptedModel("Hello there");
    const streamedText = Promise.withResolvers();
    const graph = compileSingleNode(async () => {
      await model.invoke("Hi");
      return { n: await streamedText.promise };
    });
    const run = await graph.streamEvents({ n: 1 }, V3);
    for await (const message of run.messagesFrom("only")) streamedText.resolve(await message.text);
    return [await run.output, await readStream(run.messagesFrom("other"))];
  },
  "langchain's toolCalls": async () => {
    const [{ name, input, output, status }] = await readStream((await startAgentRun()).toolCalls);
    return [name, input, await output, await status];
  },
  "tool events": async () => readEventsByMethod(await startAgentRun(), "tools"),
  "an interrupt and its resume": async () => {
    const graph = compileSingleNode(() => ({ n: interrupt("How many?") }), {
      checkpointer: new MemorySaver(),
    });
    const interruptedRun = await graph.streamEvents({ n: 1 }, { ...V3, ...THREAD_CONFIG });
    const events = await readEventsByMethod(interruptedRun, "values", "updates", "lifecycle");
    const resumedRun = await graph.streamEvents(new Command({ resume: 7 }), {
      ...V3,
      ...THREAD_CONFIG,
    });
    const { __interrupt__ } = await interruptedRun.output;
    return [
      events,
      interruptedRun.interrupted,
      interruptedRun.interrupts,
      __interrupt__,
      await resumedRun.output,
      resumedRun.interrupted,
    ];
  },
  "a transformer passed to compile, and to the call": async () => {
    const runs = [
      await compileNestedGraph({ transformers: [createCountingTransformer] }).streamEvents(
        { n: 1 },
        V3,
      ),
      await compileNestedGraph().streamEvents(
        { n: 1 },
        { ...V3, transformers: [createCountingTransformer] },
      ),
    ];
    return Promise.all(
      runs.map(async (run) => [
        await readStream(run.extensions.counts),
        (await readStream(run))
          .map(({ method }) => method)
          .filter((method) => method.startsWith("custom")),
      ]),
    );
  },
  "a failure reaches every view": async () => {
    const run = await compileSingleNode(() => Promise.reject(new Error("Down."))).streamEvents(
      { n: 1 },
      V3,
    );
    await assert.rejects(run.output, /Down/);
    for (const view of [run, run.values, run.messages])
      await assert.rejects(readStream(view), /Down/);
  },
  "server-sent events": async () => {
    const body = await compileNestedGraph().streamEvents(
      { n: 1 },
      { ...V3, encoding: "text/event-stream" },
    );
    return (await new Response(body).text())
      .split("\n\n")
      .filter((event) => event.startsWith("event: values"));
  },
  "stream() as server-sent events": () => {
    const failingGraph = compileSingleNode(() => Promise.reject(new TypeError("Down.")));
    const cases = [
      [compileNestedGraph(), {}],
      [compileNestedGraph(), { streamMode: ["values", "custom"], subgraphs: true }],
      [failingGraph, { streamMode: "values" }],
    ];
    return Promise.all(
      cases.map(async ([graph, config]) =>
        new Response(
          await graph.stream({ n: 1 }, { ...config, encoding: "text/event-stream" }),
        ).text(),
      ),
    );
  },
  "an agent's tokens as server-sent events": async () => {
    const agent = createAgent({ model: await startScriptedModel("One two") });
    const body = await agent.stream(createInput(), {
      streamMode: "messages",
      encoding: "text/event-stream",
    });
    const lines = (await new Response(body).text()).match(/(?<=^data: ).*/gm);
    return lines
      .map((line) => JSON.parse(line))
      .map(([{ type, content }, metadata]) => [type, content, metadata.langgraph_node]);
  },
  "a channel as server-sent events": () => {
    const channel = StreamChannel.remote("news");
    for (const item of [1, { a: 2 }, "x"]) channel.push(item);
    channel.close();
    return new Response(channel.toEventStream({ startAt: 1 })).text();
  },
  "version 2 remains available": async () => {
    const events = await readStream(compileAdder().streamEvents({ n: 1 }, { version: "v2" }));
    return [events.at(-1).event, events.at(-1).data.output];
  },
};
