import { expect, vi } from "vitest";
import { z } from "zod";
import { createLogNode, yieldEventLoop } from "../../support/graph-fixtures.ts";
import { getInterruptValues } from "../../support/thread-fixtures.ts";
import { captureOutcome, matchError, testDifference } from "./test-difference.ts";

testDifference(
  "a run ends with a list join partly satisfied",
  async ({ START, createThread, buildGraph }) => {
    const builder = buildGraph("a + b > j > END");
    const { invoke } = createThread(
      builder.addConditionalEdges(START, ({ value }) => value, ["a", "b"]),
    );
    await invoke({ value: "a" });
    return (await invoke({ value: "b" })).log;
  },
  { langGraph: ["a", "b", "j"], edgewise: ["a", "b"] },
);

testDifference(
  "a Zod default on a thread's second call",
  async ({ createThread, buildGraph }) => {
    const schema = z.object({ count: z.number().default(0) });
    const { invoke } = createThread(
      buildGraph("START > a > END", { a: ({ count }) => ({ count: count + 1 }) }, schema),
    );
    await invoke({});
    return invoke({});
  },
  { langGraph: { count: 1 }, edgewise: { count: 2 } },
);

testDifference(
  "two concurrent calls on one thread",
  async ({ createThread, buildGraph }) => {
    const { invoke, getState } = createThread(
      buildGraph("START > a > END", { a: () => yieldEventLoop() }),
    );
    await Promise.all([invoke({ log: ["input"] }), invoke({ log: ["input"] })]);
    return (await getState()).values.log;
  },
  { langGraph: ["input"], edgewise: ["input", "input"] },
);

testDifference(
  "two concurrent calls resume one interrupt",
  async ({ createInterruptNode, createThread, buildGraph }) => {
    const pay = vi.fn();
    const { invoke, resume } = createThread(
      buildGraph("START > confirm > pay > END", { confirm: createInterruptNode("Pay?"), pay }),
    );
    await invoke({});
    const outcomes = await Promise.allSettled([resume("yes"), resume("yes")]);
    return { paymentCount: pay.mock.calls.length, secondStatus: outcomes[1].status };
  },
  {
    langGraph: { paymentCount: 2, secondStatus: "fulfilled" },
    edgewise: { paymentCount: 1, secondStatus: "rejected" },
  },
);

async function pauseAtTwoInterrupts({ createInterruptNode, createThread, buildGraph }) {
  const [a, b] = [vi.fn(createInterruptNode("a?")), vi.fn(createInterruptNode("b?"))];
  const { invoke, resume } = createThread(buildGraph("START > a > END, START > b > END", { a, b }));
  return { b, resume, interrupts: (await invoke({})).__interrupt__ };
}

testDifference(
  "a resume value has no id, and two interrupts are pending",
  async (fixture) => (await pauseAtTwoInterrupts(fixture)).resume("yes"),
  {
    langGraph: { log: ["yes", "yes"] },
    edgewise: matchError("InvalidResumeError", /[\da-f]{32}.*[\da-f]{32}/),
  },
);

testDifference(
  "a resume with no pending interrupt",
  async ({ createThread, buildGraph }) => {
    const { invoke, resume } = createThread(buildGraph("START > a > END"));
    await invoke({});
    return resume("yes");
  },
  { langGraph: { log: ["a"] }, edgewise: matchError("InvalidResumeError") },
);

testDifference(
  "the run count of an interrupted node when only its sibling is resumed",
  async (fixture) => {
    const { b, resume, interrupts } = await pauseAtTwoInterrupts(fixture);
    await resume({ [interrupts[0].id]: "yes" });
    return b.mock.calls.length;
  },
  { langGraph: 2, edgewise: 1 },
);

testDifference(
  "interrupt() inside try and catch",
  async ({ interrupt, createThread, buildGraph }) => {
    const confirm = () => void captureOutcome(() => interrupt("Pay?"));
    const result = await createThread(
      buildGraph("START > confirm > pay > END", { confirm }),
    ).invoke({});
    return { log: result.log, interruptValues: getInterruptValues(result) };
  },
  { langGraph: { log: ["pay"] }, edgewise: { log: [], interruptValues: ["Pay?"] } },
);

async function pauseAtOneInterrupt({ createInterruptNode, createThread, buildGraph }) {
  const pausedThread = createThread(
    buildGraph("START > confirm > END", { confirm: createInterruptNode("?") }),
  );
  await pausedThread.invoke({});
  return pausedThread;
}

testDifference(
  "resume: null",
  async (fixture) => (await pauseAtOneInterrupt(fixture)).resume(null),
  {
    langGraph: matchError("EmptyInputError"),
    edgewise: { log: [null] },
  },
);

testDifference(
  "a past checkpoint is resumed with another value",
  async (fixture) => {
    const { resume, getState } = await pauseAtOneInterrupt(fixture);
    const { config } = await getState();
    await resume("old");
    return resume("new", config);
  },
  { langGraph: { log: ["old"] }, edgewise: { log: ["new"] } },
);

testDifference(
  "a resume after a router threw",
  async ({ createThread, buildGraph }) => {
    const a = vi.fn(createLogNode("a"));
    const router = vi.fn(async () => "b").mockRejectedValueOnce(new Error("Transient failure"));
    const { invoke } = createThread(
      buildGraph("START > a, b > END", { a }).addConditionalEdges("a", router, ["b"]),
    );
    await captureOutcome(() => invoke({}));
    return { ...(await invoke(null)), nodeRunCount: a.mock.calls.length };
  },
  { langGraph: { log: ["a"], nodeRunCount: 1 }, edgewise: { log: ["a", "b"], nodeRunCount: 1 } },
);

testDifference(
  "updateState while a goto is pending",
  async ({ Command, createThread, buildGraph }) => {
    const a = [() => new Command({ update: { log: ["a"] }, goto: "b" }), { ends: ["b"] }];
    const { invoke, updateState } = createThread(buildGraph("START > a, b > END", { a }), {
      interruptBefore: ["b"],
    });
    await invoke({});
    await updateState({ value: 1 });
    return (await invoke(null)).log;
  },
  { langGraph: ["a"], edgewise: ["a", "b"] },
);

testDifference(
  "the pending node has been renamed",
  async (fixture) => {
    const { checkpointer } = await pauseAtOneInterrupt(fixture);
    const builder = fixture.buildGraph("START > review > END", {
      review: fixture.createInterruptNode("?"),
    });
    return fixture.createThread(builder, { checkpointer }).resume("yes");
  },
  { langGraph: { log: [] }, edgewise: matchError(expect.any(String), /"confirm".*renamed/) },
);

testDifference(
  "getState().next at a node's second interrupt",
  async ({ interrupt, createThread, buildGraph }) => {
    const confirm = () => ({ log: [interrupt("First?"), interrupt("Second?")] });
    const { invoke, resume, getState } = createThread(
      buildGraph("START > confirm > END", { confirm }),
    );
    await invoke({});
    await resume(1);
    return (await getState()).next;
  },
  { langGraph: [], edgewise: ["confirm"] },
);

testDifference(
  "a checkpointer and no thread_id",
  async ({ createThread, buildGraph }) => {
    const a = vi.fn();
    const { message } = await captureOutcome(() =>
      createThread(buildGraph("START > a > END", { a })).graph.invoke({}),
    );
    return { message, nodeRunCount: a.mock.calls.length };
  },
  {
    langGraph: { message: expect.stringContaining("thread_id"), nodeRunCount: 1 },
    edgewise: { message: expect.stringContaining("thread_id"), nodeRunCount: 0 },
  },
);

const saveAndReload = (value) => async (fixture) => {
  const { invoke, getState } = fixture.createThread(
    fixture.buildGraph("START > a > END", { a: () => ({ value }) }),
  );
  await invoke({ other: "unchanged" });
  const { values } = await getState();
  return [values.value, values.other];
};

testDifference("a saved Date and NaN", saveAndReload([new Date(0), Number.NaN]), {
  langGraph: [["1970-01-01T00:00:00.000Z", null], "unchanged"],
  edgewise: [[new Date(0), Number.NaN], "unchanged"],
});

testDifference("a saved Buffer", saveAndReload({ bytes: Buffer.from([1]) }), {
  langGraph: [{ bytes: { type: "Buffer", data: [1] } }, "unchanged"],
  edgewise: [{ bytes: Buffer.from([1]) }, "unchanged"],
});

testDifference(
  "the call after one that saved a BigInt",
  async ({ createThread, buildGraph }) => {
    const { invoke } = createThread(buildGraph("START > a > END", { a: () => ({ value: 1n }) }));
    await invoke({ other: "unchanged" });
    return invoke({});
  },
  { langGraph: { log: [], value: 1n }, edgewise: { log: [], value: 1n, other: "unchanged" } },
);

class Money {
  cents = 5;
}

testDifference(
  "a saved instance of an unregistered class",
  async (fixture) =>
    (await saveAndReload({ price: new Money() })(fixture))[0].price.constructor.name,
  { langGraph: "Object", edgewise: matchError(expect.any(String), /value\.price/) },
);

testDifference(
  "the updates of a step that pauses and resumes",
  async ({ buildGraph, createThread, createInterruptNode, Command }) => {
    const { collectStream } = createThread(
      buildGraph("START > a > END, START > b > END", { a: createInterruptNode("?") }),
    );
    const calls = [await collectStream({}), await collectStream(new Command({ resume: "yes" }))];
    return calls.map((chunks) => chunks.map((chunk) => Object.keys(chunk)[0]).join(" "));
  },
  { langGraph: ["__interrupt__ b", "b a"], edgewise: ["b __interrupt__", "a"] },
);
