import { expect } from "vitest";
import { z } from "zod";
import { createLogNode, yieldEventLoop } from "../../support/graph-fixtures.ts";
import { captureOutcome, matchError, testDifference } from "./test-difference.ts";

const invokeAndGetLog = async (builder, input = {}, config = {}) =>
  (await builder.compile().invoke(input, config)).log.join(" ");

testDifference(
  "a node has no outgoing edge",
  ({ buildGraph }) => invokeAndGetLog(buildGraph("START > a")),
  {
    langGraph: "a",
    edgewise: matchError("InvalidEdgeError", /"a"/),
    isStrictOnly: true,
  },
);

testDifference(
  "START has no outgoing edge",
  ({ buildGraph }) => invokeAndGetLog(buildGraph("a > b > a"), { log: ["input"] }),
  {
    langGraph: "input",
    edgewise: matchError("InvalidEdgeError", /START/),
  },
);

testDifference(
  "a cycle is unreachable from START",
  ({ buildGraph }) => invokeAndGetLog(buildGraph("START > a > END, x > y > x")),
  {
    langGraph: "a",
    edgewise: matchError("InvalidEdgeError", /"x"/),
  },
);

const createRouterProgram = (label, pathMap) => (fixture) =>
  invokeAndGetLog(
    fixture.buildGraph("START > sort, pay > END").addConditionalEdges("sort", () => label, pathMap),
  );

testDifference(
  "a router returns a label that is not in its path map",
  createRouterProgram("refund", { bill: "pay" }),
  {
    langGraph: { errorName: "Error", message: expect.not.stringMatching(/sort|refund|bill/) },
    edgewise: matchError("InvalidEdgeError", /(?=.*"sort")(?=.*"refund")(?=.*"bill")/),
  },
);

testDifference("a router names an unknown node", createRouterProgram("pya"), {
  langGraph: "sort",
  edgewise: matchError("InvalidEdgeError", /"pya"/),
});

testDifference(
  "a goto names an unknown node",
  ({ Command, buildGraph }) => {
    const a = [() => new Command({ update: { log: ["a"] }, goto: "pya" }), { ends: ["pay"] }];
    return invokeAndGetLog(buildGraph("START > a, pay > END", { a }));
  },
  { langGraph: "a", edgewise: matchError("InvalidEdgeError", /"pya"/) },
);

testDifference(
  "a router returns END, which is not in its path map",
  createRouterProgram("__end__", { bill: "pay" }),
  {
    langGraph: matchError("Error"),
    edgewise: "sort",
  },
);

testDifference(
  "an update has an unknown key",
  ({ compileSingleNode }) => compileSingleNode(() => ({ valeu: 1 })).invoke({ log: [] }),
  {
    langGraph: { log: [] },
    edgewise: matchError("InvalidUpdateError", /"valeu".*"value"/),
    isStrictOnly: true,
  },
);

testDifference(
  "the input has an unknown key",
  ({ compileSingleNode }) => compileSingleNode(createLogNode("a")).invoke({ valeu: 1 }),
  {
    langGraph: { log: ["a"] },
    edgewise: matchError("InvalidUpdateError", /"valeu".*"value"/),
    isStrictOnly: true,
  },
);

testDifference(
  "branches of unequal length converge",
  ({ buildGraph }) => invokeAndGetLog(buildGraph("START > a > j > END, START > b > c > j")),
  { langGraph: "a b c j j", edgewise: "a b c j", isStrictOnly: true },
);

testDifference(
  "a deferred node is scheduled while a Send is pending",
  ({ buildGraph, Send }) => {
    const nodes = { d: [createLogNode("d"), { defer: true }] };
    const builder = buildGraph("START > a > d > END, w > END", nodes);
    return invokeAndGetLog(builder.addConditionalEdges("a", () => new Send("w", {}), ["w"]));
  },
  { langGraph: "a d w", edgewise: "a w d" },
);

testDifference(
  "a list join completes as another route reaches its target, then completes again",
  ({ buildGraph }) => {
    const createOneTimeRouter = (targets) => (state) => (state.log.length < 2 ? targets : []);
    const builder = buildGraph("START > a, START > b, a + b > j > END", {
      j: [createLogNode("j"), { join: "any" }],
    });
    builder.addConditionalEdges("a", createOneTimeRouter(["a", "j"]), ["a", "j"]);
    return invokeAndGetLog(builder.addConditionalEdges("b", createOneTimeRouter(["b"]), ["b"]));
  },
  { langGraph: "a b a b j", edgewise: "a b a b j j" },
);

testDifference(
  "one deferred node is upstream of another",
  ({ buildGraph }) => {
    const createDeferredNode = (name) => [createLogNode(name), { defer: true }];
    return invokeAndGetLog(
      buildGraph("START > a > x > y > END, a > y", {
        x: createDeferredNode("x"),
        y: createDeferredNode("y"),
      }),
    );
  },
  { langGraph: "a x y y", edgewise: "a x y" },
);

const createNodeProgram = (a) => (fixture) =>
  invokeAndGetLog(fixture.buildGraph("START > a > END", { a }), { log: ["input"] });
const DUPLICATED_ENTRY = { langGraph: "input input", edgewise: "input", isStrictOnly: true };

testDifference(
  "a node returns its input state",
  createNodeProgram((state) => state),
  DUPLICATED_ENTRY,
);
testDifference(
  "an update spreads the state",
  createNodeProgram((state) => ({ ...state, value: 1 })),
  DUPLICATED_ENTRY,
);

testDifference(
  "a node mutates the state and returns nothing",
  async ({ compileSingleNode }) => {
    const graph = compileSingleNode(({ value }) => void value.list.push("a"));
    return (await graph.invoke({ value: { list: [] } })).value;
  },
  {
    langGraph: { list: ["a"] },
    edgewise: matchError("StateMutationError", /"a"/),
    isStrictOnly: true,
  },
);

testDifference(
  "the visibility of a mutation to siblings and the caller",
  async ({ buildGraph }) => {
    const value = { list: [] };
    const { other } = await buildGraph("START > a > END, START > b > END", {
      a: (state) => void Reflect.set(state.value.list, 0, "a"),
      b: (state) => yieldEventLoop().then(() => ({ other: [...state.value.list] })),
    })
      .compile()
      .invoke({ value });
    return { sibling: other, caller: value.list };
  },
  { langGraph: { sibling: ["a"], caller: ["a"] }, edgewise: { sibling: [], caller: [] } },
);

testDifference(
  "a subgraph shares a reduced key",
  ({ compileSingleNode, buildGraph }) =>
    invokeAndGetLog(
      buildGraph("START > a > child > END", { child: compileSingleNode(createLogNode("inner")) }),
    ),
  { langGraph: "a a inner", edgewise: "a inner" },
);

testDifference(
  "the reducer call count for a node with a router",
  async ({ Annotation, END, buildGraph }) => {
    let callCount = 0;
    const schema = Annotation.Root({
      log: Annotation({ reducer: () => ++callCount, default: () => 0 }),
    });
    const builder = buildGraph("START > a", {}, schema).addConditionalEdges("a", () => END, [END]);
    await builder.compile().invoke({});
    return callCount;
  },
  { langGraph: 2, edgewise: 1 },
);

testDifference(
  "two steps under recursionLimit: 2",
  ({ buildGraph }) => invokeAndGetLog(buildGraph("START > a > b > END"), {}, { recursionLimit: 2 }),
  { langGraph: matchError("GraphRecursionError"), edgewise: "a b" },
);

testDifference(
  "parallel tasks under maxConcurrency: 1",
  ({ buildGraph }) =>
    invokeAndGetLog(
      buildGraph("START > a > END, START > b > END"),
      { log: [] },
      { maxConcurrency: 1 },
    ),
  { langGraph: expect.not.stringContaining("b"), edgewise: "a b" },
);

testDifference(
  "a node has the name of a state key",
  ({ buildGraph }) => invokeAndGetLog(buildGraph("START > value > END")),
  {
    langGraph: matchError("Error", /value/),
    edgewise: "value",
  },
);

testDifference(
  "a caller mutates a default value in a result",
  async ({ StateSchema, compileSingleNode }) => {
    const schema = new StateSchema({ flag: z.boolean(), audit: z.any().default({ callers: [] }) });
    const graph = compileSingleNode(() => ({}), {}, schema);
    (await graph.invoke({ flag: true })).audit.callers.push("first caller");
    return (await graph.invoke({ flag: true })).audit.callers;
  },
  { langGraph: ["first caller"], edgewise: [] },
);

testDifference(
  "a run writes nothing",
  ({ Annotation, compileSingleNode }) =>
    compileSingleNode(() => {}, {}, Annotation.Root({ a1: Annotation() })).invoke({}),
  { langGraph: undefined, edgewise: {} },
);

testDifference(
  "a timer aborts a loop that does no I/O",
  async ({ END, buildGraph }) => {
    const controller = new AbortController();
    let stepCount = 0;
    // Each step blocks for 1 ms, so the timer expires long before step 500.
    const a = () => {
      if (++stepCount === 1) setTimeout(() => controller.abort());
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    };
    const builder = buildGraph("START > a", { a });
    builder.addConditionalEdges("a", () => (stepCount < 500 ? "a" : END), ["a", END]);
    await captureOutcome(() =>
      invokeAndGetLog(builder, {}, { signal: controller.signal, recursionLimit: 1000 }),
    );
    return stepCount < 500 ? "aborted" : "completed";
  },
  { langGraph: "completed", edgewise: "aborted" },
);

testDifference(
  "a stream has no consumer",
  async ({ END, buildGraph }) => {
    let stepCount = 0;
    const a = (_state, { writer }) => {
      stepCount++;
      for (let index = 0; index < 100; index++) writer(index);
    };
    const graph = buildGraph("START > a", { a })
      .addConditionalEdges("a", () => (stepCount < 200 ? "a" : END), ["a", END])
      .compile();
    const stream = await graph.stream({}, { streamMode: "custom", recursionLimit: 1000 });
    await yieldEventLoop(1000);
    const outcome = stepCount < 200 ? "blocked by backpressure" : "fully buffered";
    await stream.cancel();
    return outcome;
  },
  { langGraph: "fully buffered", edgewise: "blocked by backpressure" },
);
