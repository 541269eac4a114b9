import { vi } from "vitest";
import { createLogNode } from "../../support/graph-fixtures.ts";
import { getInterruptValues } from "../../support/thread-fixtures.ts";
import { testDifference } from "./test-difference.ts";

const createTaskCall = ({ task }) => task("pay", async (orderId) => `paid ${orderId}`);

const createGraphCall = ({ compileSingleNode }) => {
  const child = compileSingleNode(({ value }) => ({ other: `paid ${value}` }));
  return async (orderId) => (await child.invoke({ value: orderId })).other;
};

/** Returns a program whose node pays for `orderIds`, interrupts, and pays for `replayOrderIds`. */
const createReplayProgram = (createCall, orderIds, replayOrderIds) => async (fixture) => {
  const payOrder = createCall(fixture);
  const orderIdsByAttempt = [orderIds, replayOrderIds];
  const a = async () => {
    const log = [];
    for (const orderId of orderIdsByAttempt.shift()) {
      log.push(`${orderId}: ${await payOrder(orderId)}`);
    }
    fixture.interrupt("Continue?");
    return { log };
  };
  const { invoke, resume } = fixture.createThread(fixture.buildGraph("START > a > END", { a }));
  await invoke({});
  return resume("yes").then(
    ({ log }) => log,
    ({ code }) => code,
  );
};

for (const [callee, createCall] of [
  ["a task", createTaskCall],
  ["a graph", createGraphCall],
]) {
  testDifference(
    `a replay calls ${callee} in another order`,
    createReplayProgram(createCall, ["x", "y"], ["y", "x"]),
    { langGraph: ["y: paid x", "x: paid y"], edgewise: ["y: paid y", "x: paid x"] },
  );

  testDifference(
    `a replay calls ${callee} with other arguments`,
    createReplayProgram(createCall, ["x"], ["y"]),
    { langGraph: ["y: paid x"], edgewise: "TASK_ARGUMENTS_CHANGED", isStrictOnly: true },
  );
}

testDifference(
  "an interrupt's value changes before it is resumed",
  async ({ buildGraph, createThread, interrupt }) => {
    const amounts = [40, 4000];
    const a = () => {
      const amount = amounts.shift();
      return { log: [`${amount}: ${interrupt(`Refund ${amount}?`)}`] };
    };
    const { invoke, resume, getState } = createThread(buildGraph("START > a > END", { a }));
    await invoke({});
    const { code } = await resume("yes").catch((error) => error);
    const { values, tasks } = await getState();
    return { code, log: values.log, pendingValue: tasks[0]?.interrupts[0].value };
  },
  {
    langGraph: { log: ["4000: yes"] },
    edgewise: { code: "INTERRUPT_CHANGED", log: [], pendingValue: "Refund 4000?" },
    isStrictOnly: true,
  },
);

testDifference(
  "a node is retried after its subgraph failed",
  async ({ buildGraph, createThread }) => {
    const charge = vi.fn(createLogNode("charge"));
    const ship = vi.fn(createLogNode("ship")).mockRejectedValueOnce(new Error("Transient failure"));
    const child = buildGraph("START > charge > ship > END", { charge, ship }).compile();
    const retryPolicy = { initialInterval: 1, jitter: false, logWarning: false };
    const builder = buildGraph("START > order > END", { order: [child, { retryPolicy }] });
    const { log } = await createThread(builder).invoke({});
    return { log, chargeCount: charge.mock.calls.length };
  },
  {
    langGraph: { log: ["charge", "ship"], chargeCount: 2 },
    edgewise: { log: ["charge", "ship"], chargeCount: 1 },
    isStrictOnly: true,
  },
);

testDifference(
  "new input arrives after one node finished and its sibling interrupted",
  async ({ END, START, buildGraph, createInterruptNode, createThread }) => {
    const builder = buildGraph("a > END, b > END", { b: createInterruptNode("?") });
    builder.addConditionalEdges(START, ({ value }) => value, ["a", "b", END]);
    const { invoke } = createThread(builder);
    await invoke({ value: ["a", "b"] });
    return (await invoke({ value: END, log: ["input"] })).log;
  },
  { langGraph: ["input"], edgewise: ["a", "input"], isStrictOnly: true },
);

testDifference(
  "a resumed node reads a context key that only the first call passed",
  async ({ buildGraph, createThread, interrupt }) => {
    const a = (_state, config) => {
      interrupt("Continue?");
      return { log: [config.context?.tenant ?? "default"] };
    };
    const { invoke, resume } = createThread(buildGraph("START > a > END", { a }));
    await invoke({}, { context: { tenant: "acme" } });
    return resume("yes").then(
      ({ log }) => log,
      ({ code }) => code,
    );
  },
  { langGraph: ["default"], edgewise: "MISSING_CONTEXT", isStrictOnly: true },
);

testDifference(
  "a call with new input is concurrent with one that interrupts",
  async ({ buildGraph, createInterruptNode, createThread }) => {
    const { invoke } = createThread(buildGraph("START > a > END", { a: createInterruptNode("?") }));
    const calls = [invoke({}), invoke({})];
    return Promise.all(calls.map((call) => call.then(getInterruptValues, ({ code }) => code)));
  },
  { langGraph: [["?"], ["?"]], edgewise: [["?"], "THREAD_INTERRUPTED"] },
);
