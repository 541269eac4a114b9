import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import { captureError, nonStrictFixture, strictFixture } from "../support/graph-fixtures.ts";

const { Annotation, Command, ReducedValue, Send, START, StateSchema } = strictFixture;
const { buildGraph, compileSingleNode } = strictFixture;
const add = (a, b) => a + b;
const run = (node, schema, input) => compileSingleNode(node, {}, schema).invoke(input);

describe("a spread of the state", () => {
  const State = Annotation.Root({
    cost: Annotation({ reducer: add, default: () => 0 }),
    peak: Annotation({ reducer: (a, b) => Math.max(a, b) }),
    done: Annotation(),
  });
  const child = compileSingleNode(() => ({ cost: 1 }), {}, State);
  const toParent = (getUpdate) =>
    compileSingleNode(
      (state) => new Command({ graph: Command.PARENT, update: getUpdate(state) }),
      {},
      State,
    );

  test.each([
    ["an update", (state) => ({ ...state, done: true })],
    ["a Command", (state) => new Command({ update: { ...state } })],
    ["a rest pattern", ({ done, ...rest }) => rest],
    ["a subgraph's result", async (state) => ({ ...(await child.invoke(state)) })],
    ["a Command to the parent", toParent((state) => ({ ...state }))],
  ])("in %s is rejected if it would add a sum again", async (_description, node) => {
    const error = await captureError(() => run(node, State, { cost: 5 }));
    expect(error).toMatchObject({ code: "REPEATED_VALUE", node: "a", key: "cost" });
  });

  test.each([
    ["an explicit write of an equal value", () => ({ cost: 5 }), 10],
    ["a spread that overrides the key", (state) => ({ ...state, cost: 2 }), 7],
    ["the state object itself", (state) => state, 5],
    ["a subgraph's result object", (state) => child.invoke(state), 6],
    ["the result of a subgraph with its own sum", async () => ({ ...(await child.invoke({})) }), 6],
    ["the state object in a Command to the parent", toParent((state) => state), 5],
  ])("is distinguished from %s", async (_description, node, expectedCost) => {
    expect(await run(node, State, { cost: 5, peak: 3 })).toEqual({ cost: expectedCost, peak: 3 });
  });

  test("is accepted if reducing again changes nothing", async () => {
    const result = await run((state) => ({ ...state, done: true }), State, { peak: 3 });
    expect(result).toStrictEqual({ cost: 0, peak: 3, done: true });
  });

  test("adds the sum again in a non-strict graph, as in LangGraph", async () => {
    const graph = nonStrictFixture.compileSingleNode((state) => ({ ...state }), {}, State);
    expect(await graph.invoke({ cost: 5 })).toEqual({ cost: 10 });
  });
});

describe.each([
  ["Zod 4", () => z.object({ cents: z.number().transform((x) => x * 100), done: z.any() })],
  [
    "Zod 3",
    () =>
      z3.object({
        cents: z3
          .number()
          .transform((x) => x * 100)
          .optional(),
        done: z3.any(),
      }),
  ],
  [
    "Zod Mini",
    () =>
      mini.object({
        cents: mini.pipe(
          mini.number(),
          mini.transform((x) => x * 100),
        ),
        done: mini.any(),
      }),
  ],
])("a transform in %s", (_name, createSchema) => {
  const State = createSchema();
  const compileChild = (node, schema = State) => compileSingleNode(node, {}, schema);
  const reader = compileChild(({ cents }) => ({ done: cents }));
  const writer = compileChild(() => ({ cents: 3, done: 300 }));

  test.each([
    ["a spread", (state) => ({ ...state, done: 200 }), 200],
    ["a subgraph that reads it", reader, 200],
    [
      "a subgraph with its own schema",
      compileChild(({ cents }) => ({ done: cents }), createSchema()),
      200,
    ],
    ["nested subgraphs that write it", compileChild(writer), 300],
    ["an invoked subgraph that reads it", (state) => reader.invoke(state), 200],
    ["an invoked subgraph that writes it", (state) => writer.invoke(state), 300],
    [
      "a spread of a subgraph's result",
      async (state) => ({ ...(await writer.invoke(state)) }),
      300,
    ],
    ["an explicit write of an equal value", () => ({ cents: 200, done: 20_000 }), 20_000],
  ])("applies once with %s", async (_description, node, expectedCents) => {
    expect(await run(node, State, { cents: 2 })).toEqual({
      cents: expectedCents,
      done: expectedCents,
    });
  });

  test("applies to the write of a subgraph that has no validator", async () => {
    const child = compileChild(() => ({ cents: 3 }), Annotation.Root({ cents: Annotation() }));
    expect(await run(child, State, { cents: 2 })).toEqual({ cents: 300 });
  });
});

test("the transform of a reduced key's writes applies once across a subgraph", async () => {
  const inputSchema = z.number().transform((x) => x * 100);
  const State = new StateSchema({
    cents: new ReducedValue(z.number().default(0), { inputSchema, reducer: add }),
  });
  const child = compileSingleNode(() => ({ cents: 3 }), {}, State);
  expect(await run(child, State, { cents: 2 })).toEqual({ cents: 500 });
});

describe("sloppy-mode code", () => {
  const compileSloppy = (nodeSource) =>
    new Function(
      "{ StateGraph, START, END }, State",
      `return new StateGraph(State).addNode("a", ${nodeSource}).addEdge(START, "a").addEdge("a", END).compile();`,
    )(strictFixture, strictFixture.State);
  const input = { value: { paid: false }, log: [{ paid: false }] };

  test.each([
    [
      "an arrow function",
      compileSloppy("(state) => { state.value.paid = true; return { value: state.value }; }"),
    ],
    [
      "an async function",
      compileSloppy("async (state) => { state.value.paid = true; return state; }"),
    ],
    [
      "a function in a strict file's graph",
      compileSingleNode(new Function("{ value }", "value.paid = true; return { value };")),
    ],
  ])("keeps the returned mutation of %s", async (_description, graph) => {
    expect(await graph.invoke(input)).toEqual({ ...input, value: { paid: true } });
  });

  test.each([
    ["is not returned", "value", "({ value }) => { value.paid = true; }"],
    ["a reducer would duplicate", "log", "({ log }) => { log[0].paid = true; return { log }; }"],
  ])("is rejected for a mutation that %s", async (_description, key, source) => {
    await expect(compileSloppy(source).invoke(input)).rejects.toMatchObject({
      code: "STATE_MUTATION",
      key,
    });
  });

  test("does not write the objects that it only reads", async () => {
    expect(await compileSloppy("(state) => ({ ...state })").invoke(input)).toEqual(input);
  });

  test("can mutate a Send's argument and a reducer's update", async () => {
    const reducer = new Function(
      "current, update",
      "update[0].id = 1; return current.concat(update);",
    );
    const schema = Annotation.Root({ log: Annotation({ reducer, default: () => [] }) });
    const a = new Function("{ order }", "order.paid = true; return { log: [order] };");
    const builder = buildGraph("a > END", { a }, schema).addConditionalEdges(
      START,
      () => new Send("a", { order: {} }),
      ["a"],
    );
    expect(await builder.compile().invoke({})).toEqual({ log: [{ paid: true, id: 1 }] });
  });

  test("is not inferred for a strict-mode file, and its detection restores stack traces", () => {
    const { prepareStackTrace, stackTraceLimit } = Error;
    expect(buildGraph("START > a > END", { a: function node() {} }).definition.isSloppy).toBe(
      false,
    );
    expect([Error.prepareStackTrace, Error.stackTraceLimit]).toEqual([
      prepareStackTrace,
      stackTraceLimit,
    ]);
  });
});

describe("a reducer", () => {
  const createSchema = (reducer) =>
    Annotation.Root({ log: Annotation({ reducer, default: () => [] }) });

  test("may set an id on the items of its update", async () => {
    const item = { name: "a" };
    const schema = createSchema((current, update) => {
      for (const entry of update) current.push(Object.assign(entry, { id: current.length }));
      return current;
    });
    const nodes = { a: () => ({ log: [item] }), b: () => ({ log: [{ name: "b" }] }) };
    const { log } = await buildGraph("START > a > END, START > b > END", nodes, schema)
      .compile()
      .invoke({});
    expect([log, item]).toEqual([
      [
        { name: "a", id: 0 },
        { name: "b", id: 1 },
      ],
      { name: "a" },
    ]);
  });

  test("may not mutate the items of the current value", async () => {
    const schema = createSchema((current, update) => {
      for (const entry of current) entry.isOld = true;
      return [...current, ...update];
    });
    await expect(run(() => ({ log: [{}] }), schema, { log: [{}] })).rejects.toMatchObject({
      code: "STATE_MUTATION",
      key: "log",
    });
  });

  test.each([
    ["is async", async (current) => current],
    ["returns a rejected promise", () => Promise.reject(new Error("late"))],
  ])("is rejected if it %s", async (_description, reducer) => {
    await expect(run(() => ({}), createSchema(reducer), { log: [] })).rejects.toMatchObject({
      code: "ASYNC_REDUCER",
      key: "log",
    });
  });

  test("may select a promise that was written as a value", async () => {
    const promise = Promise.resolve();
    expect(
      (
        await run(
          () => ({ log: promise }),
          createSchema((_, update) => update),
          {},
        )
      ).log,
    ).toBe(promise);
  });
});

describe("an input key that the input schema lacks", () => {
  const schemas = { state: strictFixture.State, input: Annotation.Root({ value: Annotation() }) };
  const child = compileSingleNode(() => ({}), {}, schemas);

  test("is rejected before any node runs", async () => {
    const node = vi.fn();
    await expect(run(node, schemas, { value: 1, other: true })).rejects.toMatchObject({
      code: "UNKNOWN_KEY",
      key: "other",
    });
    expect(node).not.toHaveBeenCalled();
  });

  test("is rejected if a node passes it to a subgraph explicitly", async () => {
    const graph = compileSingleNode((state) => child.invoke({ ...state, other: true }));
    await expect(graph.invoke({})).rejects.toMatchObject({ code: "UNKNOWN_KEY", key: "other" });
  });

  test("is omitted if it comes from the parent's state", async () => {
    for (const node of [child, (state) => child.invoke(state)]) {
      expect(await compileSingleNode(node).invoke({ value: 1, other: 2 })).toEqual({
        log: [],
        value: 1,
        other: 2,
      });
    }
  });
});

describe.each([
  ["a regex match", "order 42".match(/(?<id>\d+)/)],
  ["a regex match after 1,000 arrays", [...Array.from({ length: 1000 }, () => []), "a".match(/a/)]],
  ["a nested array", { rows: [Object.assign([1], { total: 1 })] }],
  ["a Map", Object.assign(new Map(), { label: "x" })],
  ["a Date", Object.assign(new Date(0), { zone: "UTC" })],
])("%s with extra properties", (_description, value) => {
  test("is rejected in an update, an input and a Send", async () => {
    const expectedError = { code: "EXTRA_PROPERTIES", key: "value" };
    await expect(compileSingleNode(() => ({ value })).invoke({})).rejects.toMatchObject({
      ...expectedError,
      node: "a",
    });
    await expect(compileSingleNode(() => ({})).invoke({ value })).rejects.toMatchObject(
      expectedError,
    );
    await expect(compileSingleNode(() => new Send("a", value)).invoke({})).rejects.toMatchObject({
      code: "EXTRA_PROPERTIES",
    });
  });

  test("is accepted by a non-strict graph", async () => {
    expect(await nonStrictFixture.compileSingleNode(() => ({ value })).invoke({})).toHaveProperty(
      "value",
    );
  });
});
