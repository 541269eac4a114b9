import {
  Annotation,
  Command,
  END,
  entrypoint,
  interrupt,
  MemorySaver,
  Send,
  START,
  StateGraph,
  task,
  writer,
} from "@langchain/langgraph";
import { createReactAgent, ToolNode } from "@langchain/langgraph/prebuilt";
import { InMemoryCache } from "@langchain/langgraph-checkpoint";
import { createHandoffTool, createSwarm } from "@langchain/langgraph-swarm";
import {
  callTools,
  createInput,
  createTool,
  readStream,
  startScriptedModel,
  THREAD_CONFIG,
} from "./fixtures.ts";

const State = Annotation.Root({ n: Annotation, branch: Annotation });

const buildCachedGraph = (action, cachePolicy = {}) =>
  new StateGraph(State).addNode("work", action, { cachePolicy }).addEdge(START, "work");

const startV3Run = async () =>
  createReactAgent({ llm: await startScriptedModel("Hi."), tools: [] }).streamEvents(
    createInput(),
    {
      version: "v3",
    },
  );

const buildSingleNodeGraph = (action = () => ({})) =>
  new StateGraph(State).addNode("work", action).addEdge(START, "work");
const compileWithSaver = (builder) => builder.compile({ checkpointer: new MemorySaver() });
/** Returns a scenario whose result is the code of the error that `action` throws, or "accepted". */
const captureErrorCode = (action) => () =>
  Promise.try(action).then(
    () => "accepted",
    (error) => error.code ?? error.name,
  );

export default {
  async identity() {
    const n = {};
    return (await buildSingleNodeGraph().compile().invoke({ n })).n === n;
  },
  cycle: captureErrorCode(() => {
    const n = {};
    return buildSingleNodeGraph(() => ({ n: Object.assign(n, { n }) }))
      .compile()
      .invoke({});
  }),
  savedFunction: captureErrorCode(() =>
    compileWithSaver(buildSingleNodeGraph(() => ({ n: () => {} }))).invoke({}, THREAD_CONFIG),
  ),
  parallelSharedSubgraph: captureErrorCode(() => {
    const inner = buildSingleNodeGraph().compile({ checkpointer: true });
    const builder = new StateGraph(State)
      .addNode("call", async () => void (await inner.invoke({})))
      .addConditionalEdges(START, () => [new Send("call", 1), new Send("call", 2)]);
    return compileWithSaver(builder).invoke({}, THREAD_CONFIG);
  }),
  unknownCheckpoint: captureErrorCode(() => {
    const checkpoint_id = "1ef00000-0000-6000-8000-000000000000";
    return compileWithSaver(buildSingleNodeGraph()).getState({
      configurable: { thread_id: "t", checkpoint_id },
    });
  }),
  ownThread: captureErrorCode(() => {
    const graph = compileWithSaver(
      buildSingleNodeGraph(async () => void (await graph.updateState(THREAD_CONFIG, { n: 1 }))),
    );
    return graph.invoke({}, THREAD_CONFIG);
  }),
  parallelUpdate: captureErrorCode(async () => {
    const graph = compileWithSaver(
      buildSingleNodeGraph()
        .addNode("other", () => ({}))
        .addEdge(START, "other"),
    );
    await graph.invoke({}, THREAD_CONFIG);
    await graph.updateState(THREAD_CONFIG, { n: 1 });
  }),
  unknownMode: captureErrorCode(() =>
    readStream(buildSingleNodeGraph().compile().stream({}, { streamMode: "update" })),
  ),
  unknownBreakpoint: captureErrorCode(() =>
    compileWithSaver(buildSingleNodeGraph()).invoke(
      {},
      { ...THREAD_CONFIG, interruptBefore: ["x"] },
    ),
  ),
  unknownOption: captureErrorCode(() => new ToolNode([], { handleErrors: false })),
  async router() {
    const graph = buildCachedGraph(() => ({}), { keyFunc: () => "always" })
      .addNode("left", () => ({ branch: "left" }))
      .addConditionalEdges("work", ({ n }) => (n === 1 ? "left" : END))
      .compile({ cache: new InMemoryCache() });
    await graph.invoke({ n: 1 });
    return (await graph.invoke({ n: 2 })).branch ?? "end";
  },
  async sameNodeName() {
    const cache = new InMemoryCache();
    await buildCachedGraph(() => ({ branch: "first" }))
      .compile({ cache })
      .invoke({ n: 1 });
    return (
      await buildCachedGraph(() => ({ branch: "second" }))
        .compile({ cache })
        .invoke({ n: 1 })
    ).branch;
  },
  cachedContext() {
    const graph = buildCachedGraph((_state, { context }) => ({ branch: context.user })).compile({
      cache: new InMemoryCache(),
    });
    return Array.fromAsync(
      ["ann", "bob"],
      async (user) => (await graph.invoke({ n: 1 }, { context: { user } })).branch,
    );
  },
  cachedClosure() {
    const cache = new InMemoryCache();
    return Array.fromAsync(["acme", "globex"], async (tenant) => {
      const graph = buildCachedGraph(() => ({ branch: tenant })).compile({ cache });
      return (await graph.invoke({ n: 1 })).branch;
    });
  },
  async cachedResumeValue() {
    const graph = buildCachedGraph(() => ({ branch: interrupt("Approve?") })).compile({
      cache: new InMemoryCache(),
      checkpointer: new MemorySaver(),
    });
    await graph.invoke({ n: 1 }, THREAD_CONFIG);
    await graph.invoke(new Command({ resume: "yes" }), THREAD_CONFIG);
    const result = await graph.invoke({ n: 1 }, { configurable: { thread_id: "other" } });
    return result.branch ?? result.__interrupt__[0].value;
  },
  async sets() {
    const graph = buildCachedGraph(({ n }) => ({ branch: n.size })).compile({
      cache: new InMemoryCache(),
    });
    await graph.invoke({ n: new Set([1]) });
    return (await graph.invoke({ n: new Set([1, 2]) })).branch;
  },
  async cachedTask() {
    const slowTask = task({ name: "slow", cachePolicy: {} }, (n) => n);
    const workflow = entrypoint({ name: "flow", cache: new InMemoryCache() }, (n) => slowTask(n));
    await workflow.invoke(1);
    return (await readStream(workflow.stream(1)))[0];
  },
  async history() {
    const workflow = entrypoint({ name: "flow", checkpointer: new MemorySaver() }, (n) => n);
    await workflow.invoke(1, THREAD_CONFIG);
    return (await readStream(workflow.getStateHistory(THREAD_CONFIG))).length;
  },
  subgraphs: async () => (await readStream((await startV3Run()).subgraphs)).map(({ name }) => name),
  content: async () => (await (await startV3Run()).output).messages[1].content,
  async handoff() {
    const tools = [createHandoffTool({ agentName: "b" })];
    const agents = [
      createReactAgent({
        name: "a",
        tools,
        llm: await startScriptedModel(callTools(["transfer_to_b"])),
      }),
      createReactAgent({ name: "b", tools: [], llm: await startScriptedModel("Hi.") }),
    ];
    const swarm = createSwarm({ agents, defaultActiveAgent: "a" }).compile();
    const chunks = await readStream(
      swarm.stream(createInput(), { streamMode: "messages", subgraphs: true }),
    );
    return chunks.filter(([, [{ type }]]) => type === "tool").length;
  },
  async toolError() {
    const failingTool = createTool("broken", () => Promise.reject(new Error("No.")), {
      returnDirect: true,
    });
    const agent = createReactAgent({
      llm: await startScriptedModel(callTools(["broken"])),
      tools: [failingTool],
    });
    return (await agent.invoke(createInput())).messages.at(-1).text;
  },
  namespace: () =>
    entrypoint("flow", (_, { configurable, metadata }) => [
      "checkpoint_ns" in configurable,
      "checkpoint_ns" in metadata,
      "checkpoint_id" in configurable,
    ]).invoke(1),
  writer: () =>
    readStream(entrypoint("flow", () => writer("hi")).stream(1, { streamMode: "custom" })),
};
