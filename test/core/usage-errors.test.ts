import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import {
  captureError,
  createLogNode,
  nonStrictFixture,
  strictFixture,
} from "../support/graph-fixtures.ts";

const { Command, EdgewiseError, END, Send, START, StateSchema, compileSingleNode, buildGraph } =
  strictFixture;
const SECRET = "s3cret-value";

/** Asserts the error's class, and that its message contains `expectedTexts` and no state value. */
async function expectUsageError(action, name, ...expectedTexts) {
  const error = await captureError(action);
  expect(error).toBeInstanceOf(EdgewiseError);
  expect(error).toBeInstanceOf(strictFixture[name]);
  expect(error.code).toMatch(/^[A-Z_]+$/);
  for (const expectedText of expectedTexts) expect(error.message).toContain(expectedText);
  expect(error.message).not.toContain(SECRET);
  return error;
}

describe("compile()", () => {
  async function getDiagnostics(builder, ...expectedTexts) {
    const error = await expectUsageError(
      () => builder.compile(),
      "InvalidEdgeError",
      ...expectedTexts,
    );
    for (const { message } of error.faults) expect(error.message).toContain(message);
    return error.faults.map(({ code, node }) => `${code} ${node}`);
  }

  test.each([
    ["an edge", (builder) => builder.addEdge("draft", "reveiw")],
    ["an edge's source", (builder) => builder.addEdge("reveiw", END)],
    ["a list join", (builder) => builder.addEdge(["draft", "reveiw"], "review")],
    [
      "a path map",
      (builder) => builder.addConditionalEdges("draft", createLogNode, { ok: "reveiw" }),
    ],
    [
      "a list of targets",
      (builder) => builder.addConditionalEdges("draft", createLogNode, ["reveiw"]),
    ],
    [
      "ends",
      (builder) => builder.addNode("x", createLogNode, { ends: ["reveiw"] }).addEdge(START, "x"),
    ],
  ])(
    "finds an unknown node in %s, and suggests the closest name",
    async (_description, addReference) => {
      const builder = addReference(buildGraph("START > draft > review > END"));
      const diagnostics = await getDiagnostics(builder, '"reveiw"', 'Did you mean "review"?');
      expect(diagnostics).toEqual([expect.stringMatching(/^UNKNOWN_NODE/)]);
    },
  );

  test("finds that no edge leaves START", async () => {
    expect(await getDiagnostics(buildGraph("a > END"), "START")).toContain(
      `NO_START_EDGE ${START}`,
    );
  });

  test("finds an unreachable node", async () => {
    const diagnostics = await getDiagnostics(
      buildGraph("START > a > END, orphan > END"),
      '"orphan"',
    );
    expect(diagnostics).toEqual(["UNREACHABLE_NODE orphan"]);
  });

  test("finds an unreachable cycle", async () => {
    expect(await getDiagnostics(buildGraph("START > a > END, x > y > x"))).toContain(
      "UNREACHABLE_NODE x",
    );
  });

  test("finds a dead end, and says how to end it", async () => {
    expect(await getDiagnostics(buildGraph("START > a > b"), '"b"', "END")).toEqual(["DEAD_END b"]);
  });

  test("reports all of a graph's diagnostics at once", async () => {
    const builder = buildGraph("START > a > b, orphan > END").addEdge("a", "missing");
    const codes = (await getDiagnostics(builder)).map((diagnostic) => diagnostic.split(" ")[0]);
    expect(codes.sort()).toEqual(["DEAD_END", "UNKNOWN_NODE", "UNREACHABLE_NODE"]);
  });

  test("finds an unknown node among the breakpoints", async () => {
    const builder = buildGraph("START > review > END");
    const error = await captureError(() => builder.compile({ interruptBefore: ["reveiw"] }));
    expect(error.message).toContain('Did you mean "review"?');
  });

  test("returns a graph that later changes to the builder do not affect", async () => {
    const builder = buildGraph("START > a > END");
    const graph = builder.compile();
    builder.addNode("b", createLogNode("b")).addEdge("a", "b").addEdge("b", END);
    expect((await graph.invoke({})).log).toEqual(["a"]);
  });
});

describe.each([
  ["strict", strictFixture],
  ["non-strict", nonStrictFixture],
])("a %s run", (_mode, { buildGraph, compileSingleNode }) => {
  const createRouterRun = (choice, targets) => () =>
    buildGraph("START > sort, billing > END")
      .addConditionalEdges("sort", () => choice, targets)
      .compile()
      .invoke({});
  const createCommandRun = (goto) => () =>
    buildGraph("START > sort, billing > END", {
      sort: [() => new Command({ goto }), { ends: ["billing"] }],
    })
      .compile()
      .invoke({});

  test("names the source, the label and the valid labels when a label is not mapped", async () => {
    const run = createRouterRun("refund", { pay: "billing", spam: END });
    const expectedTexts = ['"sort"', '"refund"', '"pay"', '"spam"'];
    expect((await expectUsageError(run, "InvalidEdgeError", ...expectedTexts)).node).toBe("sort");
  });

  test.each([undefined, null, {}, "constructor"])("rejects %j from a router", async (choice) => {
    await expectUsageError(
      createRouterRun(choice, { pay: "billing" }),
      "InvalidEdgeError",
      '"sort"',
    );
  });

  test.each([
    ["a router", createRouterRun("biling")],
    ["a router's Send", createRouterRun(new Send("biling", SECRET), ["billing"])],
    ["a goto", createCommandRun("biling")],
    ["a goto's Send", createCommandRun(new Send("biling", SECRET))],
  ])("suggests the closest node when %s names an unknown one", async (_description, run) => {
    await expectUsageError(run, "InvalidEdgeError", '"sort"', '"biling"', '"billing"');
  });

  test("names both writers of a key that has no reducer, and the fix", async () => {
    const write = () => ({ value: SECRET });
    const graph = buildGraph("START > a > END, START > b > END", { a: write, b: write }).compile();
    const expectedTexts = ['"a"', '"b"', '"value"', "reducer"];
    const error = await expectUsageError(
      () => graph.invoke({}),
      "InvalidUpdateError",
      ...expectedTexts,
    );
    expect(error.key).toBe("value");
  });

  test("names the cycle at the step limit", async () => {
    const graph = buildGraph("START > intro > draft > score > draft").compile();
    const run = () => graph.invoke({}, { recursionLimit: 9 });
    const expectedTexts = ["9", "draft", "score", "recursionLimit"];
    const error = await expectUsageError(run, "GraphRecursionError", ...expectedTexts);
    expect(error.message).not.toContain("intro");
  });

  test.each([SECRET, 7, true])("rejects %j as a node's result", async (result) => {
    await expectUsageError(
      () => compileSingleNode(() => result).invoke({}),
      "InvalidUpdateError",
      '"a"',
    );
  });

  test("names the node and the key of an update that its schema rejects", async () => {
    const graph = compileSingleNode(
      () => ({ count: SECRET }),
      {},
      new StateSchema({ count: z.number() }),
    );
    const error = await expectUsageError(() => graph.invoke({}), "InvalidUpdateError", "count");
    expect(error).toMatchObject({ node: "a", key: "count" });
  });

  test("rejects Command.PARENT in a graph that has no parent", async () => {
    const graph = compileSingleNode(
      () => new Command({ graph: Command.PARENT, goto: "elsewhere" }),
    );
    await expectUsageError(() => graph.invoke({}), "EdgewiseError", '"a"');
  });

  test("rejects a value that contains itself", async () => {
    const value = { items: [] };
    value.items.push(value);
    const run = () => compileSingleNode(() => ({ value })).invoke({});
    expect((await expectUsageError(run, "InvalidUpdateError")).code).toBe("VALUE_TOO_DEEP");
  });
});

describe("a key that no schema has", () => {
  test("is rejected in an update, with the node and the closest key", async () => {
    const run = () => compileSingleNode(() => ({ valeu: SECRET })).invoke({});
    const error = await expectUsageError(run, "InvalidUpdateError", '"a"', '"valeu"', '"value"');
    expect(error).toMatchObject({ node: "a", key: "valeu" });
  });

  test("is rejected in a Command's update", async () => {
    const run = () => compileSingleNode(() => new Command({ update: { valeu: 1 } })).invoke({});
    await expectUsageError(run, "InvalidUpdateError", '"valeu"');
  });

  test("is rejected when it is assigned to the state and returned", async () => {
    const run = () => compileSingleNode((state) => Object.assign(state, { valeu: 1 })).invoke({});
    await expectUsageError(run, "InvalidUpdateError", '"valeu"');
  });

  test.each(["valeu", "__proto__", "toString"])("such as %s is rejected as input", async (key) => {
    const node = vi.fn();
    await expectUsageError(
      () => compileSingleNode(node).invoke({ [key]: {} }),
      "InvalidUpdateError",
      `"${key}"`,
    );
    expect(node).not.toHaveBeenCalled();
  });

  test("is not retried", async () => {
    const node = vi.fn(() => ({ valeu: 1 }));
    await captureError(() =>
      compileSingleNode(node, { retryPolicy: { initialInterval: 0 } }).invoke({}),
    );
    expect(node).toHaveBeenCalledOnce();
  });

  test("is ignored when it is __interrupt__, so that a result can be an input", async () => {
    const graph = compileSingleNode(() => ({ __interrupt__: [], value: 1 }));
    expect(await graph.invoke({ __interrupt__: [] })).toEqual({ log: [], value: 1 });
  });
});

describe("a state mutation", () => {
  const createInput = () => ({
    value: { list: [SECRET], map: new Map(), set: new Set(), date: new Date(0) },
  });

  test.each([
    ["a push", ({ value }) => void value.list.push(1)],
    ["an assignment", ({ value }) => void Object.assign(value, { list: [] })],
    ["a deletion", ({ value }) => void delete value.list],
    ["a sort", ({ value }) => void value.list.sort().unshift(1)],
    ["a change after an await", async ({ value }) => void (await value).list.pop()],
    ["a Map's set that is not returned", ({ value }) => void value.map.set(1, 2)],
    ["a Set's add that is not returned", ({ value }) => void value.set.add(1)],
    ["a Date's change that is not returned", ({ value }) => void value.date.setTime(1)],
  ])("such as %s names the node, and says to return a new value", async (_description, node) => {
    const run = () => compileSingleNode(node).invoke(createInput());
    const error = await expectUsageError(run, "StateMutationError", '"a"');
    expect(error.message).toMatch(/return/i);
  });

  test("by a router is rejected, even at the top level", async () => {
    const router = (state) => Object.assign(state, { other: 1 }) && END;
    const graph = buildGraph("START > a").addConditionalEdges("a", router, [END]).compile();
    await expectUsageError(() => graph.invoke({}), "StateMutationError", '"a"');
  });

  test("is not reported for a node's other TypeErrors", async () => {
    const error = await captureError(() =>
      compileSingleNode(({ value }) => value.missing.key).invoke(createInput()),
    );
    expect(error).toBeInstanceOf(TypeError);
  });
});

test("a router that assigns to a key containing a Date is named in the error", async () => {
  const builder = strictFixture.buildGraph("START > a").addConditionalEdges("a", (state) => {
    state.value = 1;
  });
  const call = builder.compile().invoke({ value: new Date(0) });
  await expect(call).rejects.toThrow('The router of "a" changed the state in place');
});

test("a node's write to an unrelated getter is not reported as a state mutation", async () => {
  const graph = strictFixture.compileSingleNode(() => {
    new Map().size = 0;
  });
  await expect(graph.invoke({})).rejects.toBeInstanceOf(TypeError);
});

test("a router's long reply that names no node is truncated in the error", async () => {
  const builder = strictFixture
    .buildGraph("START > a")
    .addConditionalEdges("a", () => "word ".repeat(1000));
  const error = await captureError(() => builder.compile().invoke({}));
  expect(error.code).toBe("UNKNOWN_NODE");
  expect(error.message.length).toBeLessThan(200);
});
