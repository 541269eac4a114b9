import { describe, expect, test } from "vitest";
import { createLogNode, createThrowingNode, strictFixture } from "../support/graph-fixtures.ts";
import { allFixtures } from "../support/langgraph-fixture.ts";

describe.each(allFixtures)("a subgraph in %s", (_name, fixture) => {
  const { Annotation, Command, Send, START, createListField, compileSingleNode, buildGraph } =
    fixture;

  test("receives and returns only the keys that it shares with its parent", async () => {
    const schema = Annotation.Root({ value: Annotation(), scratch: Annotation() });
    const child = compileSingleNode(
      (state) => ({ value: Object.keys(state), scratch: 1 }),
      {},
      schema,
    );
    const result = await compileSingleNode(child).invoke({ value: 0, other: "kept" });
    expect(result).toEqual({ log: [], value: ["value"], other: "kept" });
  });

  test.each([
    [
      "replaces, and the child appends",
      (_, b) => b,
      (a, b) => [...a, ...b],
      ["i"],
      ["c"],
      ["i", "c"],
    ],
    ["takes the maximum, and the child sums", Math.max, (a, b) => a + b, 5, 2, 7],
  ])(
    "returns its final value where the parent %s",
    async (_description, parentReducer, childReducer, inputValue, childWrite, expectedValue) => {
      const createSchema = (reducer) => Annotation.Root({ key: Annotation({ reducer }) });
      const child = compileSingleNode(() => ({ key: childWrite }), {}, createSchema(childReducer));
      expect(
        await compileSingleNode(child, {}, createSchema(parentReducer)).invoke({ key: inputValue }),
      ).toEqual({
        key: expectedValue,
      });
    },
  );

  test("streams values by default when a node streams it", async () => {
    const child = compileSingleNode(createLogNode("child"));
    const graph = compileSingleNode(async () => ({
      value: await Array.fromAsync(await child.stream({ log: [] })),
    }));
    expect((await graph.invoke({})).value).toEqual([{ log: [] }, { log: ["child"] }]);
  });

  test("keeps its private keys out of a parent Command", async () => {
    const schema = Annotation.Root({ value: Annotation(), scratch: Annotation() });
    const exitNode = () => new Command({ graph: Command.PARENT, update: { value: 1, scratch: 2 } });
    expect(await compileSingleNode(compileSingleNode(exitNode, {}, schema)).invoke({})).toEqual({
      log: [],
      value: 1,
    });
  });

  test("streams only the keys of its output schema", async () => {
    const output = Annotation.Root({ value: Annotation() });
    const child = compileSingleNode(
      () => ({ value: 1, other: "private" }),
      {},
      { state: fixture.State, output },
    );
    const config = { subgraphs: true, streamMode: ["values", "updates"] };
    const chunks = await Array.fromAsync(
      await compileSingleNode(child).stream({ value: 0 }, config),
    );
    expect(chunks.filter(([namespace]) => namespace.length > 0).map((chunk) => chunk[2])).toEqual([
      { value: 0 },
      { a: { value: 1 } },
      { value: 1 },
    ]);
  });

  test("may be invoked inside a node, with keys that it lacks", async () => {
    const schema = Annotation.Root({ value: Annotation() });
    const child = compileSingleNode(({ value }) => ({ value: value + 1 }), {}, schema);
    const result = await compileSingleNode((state) => child.invoke(state)).invoke({
      value: 1,
      other: 2,
    });
    expect(result).toEqual({ log: [], value: 2, other: 2 });
  });

  test("inherits the call's config", async () => {
    const child = compileSingleNode((_state, config) => ({ value: config.configurable.user }));
    const graph = compileSingleNode(() => child.invoke({}));
    expect((await graph.invoke({}, { configurable: { user: "ada" } })).value).toBe("ada");
  });

  test("may be the target of Sends", async () => {
    const schema = Annotation.Root({ log: createListField(), item: Annotation() });
    const child = compileSingleNode(({ item }) => ({ log: [item * 2] }), {}, schema);
    const graph = buildGraph("child > END", { child })
      .addConditionalEdges(START, () => [1, 2].map((item) => new Send("child", { item })), [
        "child",
      ])
      .compile();
    expect((await graph.invoke({})).log).toEqual([2, 4]);
  });

  test("stops at Command.PARENT, whose update and goto are the parent node's", async () => {
    const exitNode = () =>
      new Command({ graph: Command.PARENT, update: { value: 1 }, goto: "next" });
    const child = buildGraph("START > exitNode > never > END", {
      exitNode,
      never: createThrowingNode(new Error("The child continued after Command.PARENT.")),
    }).compile();
    const graph = buildGraph("START > child, next > END", { child: [child, { ends: ["next"] }] });
    expect(await graph.compile().invoke({})).toEqual({ log: ["next"], value: 1 });
  });

  test("propagates its node's error unchanged", async () => {
    const error = new Error("deep");
    await expect(
      compileSingleNode(compileSingleNode(compileSingleNode(createThrowingNode(error)))).invoke({}),
    ).rejects.toBe(error);
  });

  test("streams only when asked to, under its namespace", async () => {
    const graph = buildGraph("START > child > END", {
      child: compileSingleNode(() => ({ value: 1 })),
    }).compile();
    expect(await Array.fromAsync(await graph.stream({}))).toMatchObject([{ child: { value: 1 } }]);
    expect(await Array.fromAsync(await graph.stream({}, { subgraphs: true }))).toMatchObject([
      [[expect.stringMatching(/^child:[\da-f-]+$/)], { a: { value: 1 } }],
      [[], { child: { value: 1 } }],
    ]);
  });

  test("streams its namespace before the mode", async () => {
    const graph = compileSingleNode(
      compileSingleNode(compileSingleNode((_state, config) => config.writer("deep"))),
    );
    expect(
      await Array.fromAsync(await graph.stream({}, { subgraphs: true, streamMode: ["custom"] })),
    ).toEqual([[[expect.stringMatching(/^a:/), expect.stringMatching(/^a:/)], "custom", "deep"]]);
  });
});

describe("a key that a subgraph shares with its parent", () => {
  const { Annotation, Command, Overwrite, compileSingleNode, buildGraph } = strictFixture;
  const runParentAndGetLog = async (child) =>
    (await compileSingleNode(child).invoke({ log: ["input"] })).log;

  test("is not written if the child never wrote it", async () => {
    expect(await runParentAndGetLog(compileSingleNode(() => ({ value: 1 })))).toEqual(["input"]);
  });

  test("does not collide with a sibling's write if the child never wrote it", async () => {
    const graph = buildGraph("START > child > END, START > b > END", {
      child: compileSingleNode(() => ({ value: "child's" })),
      b: () => ({ other: "b's" }),
    }).compile();
    const result = await graph.invoke({ value: 0, other: 0 });
    expect(result).toMatchObject({ value: "child's", other: "b's" });
  });

  test("gets each of the child's writes, through any depth, where both reduce it", async () => {
    const child = buildGraph("START > x > y > END").compile();
    expect(await runParentAndGetLog(compileSingleNode(child))).toEqual(["input", "x", "y"]);
  });

  test("adds up once where both sum it", async () => {
    const schema = Annotation.Root({
      n: Annotation({ reducer: (a, b) => a + b, default: () => 0 }),
    });
    const child = compileSingleNode(() => ({ n: 1 }), {}, schema);
    expect(await compileSingleNode(child, {}, schema).invoke({ n: 10 })).toEqual({ n: 11 });
  });

  test("gets the child's Overwrite, and what the child wrote after it", async () => {
    const child = buildGraph("START > w > x > y > END", {
      x: () => ({ log: new Overwrite(["x"]) }),
    });
    expect(await runParentAndGetLog(child.compile())).toEqual(["x", "y"]);
  });

  test("gets the child's final value where the parent has no reducer", async () => {
    const graph = compileSingleNode(
      compileSingleNode(createLogNode("x")),
      {},
      Annotation.Root({ log: Annotation() }),
    );
    expect(await graph.invoke({ log: ["input"] })).toEqual({ log: ["input", "x"] });
  });

  test("is not doubled by a node that returns a nested call's untouched key", async () => {
    const child = compileSingleNode(() => ({ value: 1 }));
    expect(await runParentAndGetLog((state) => child.invoke(state))).toEqual(["input"]);
  });

  test("is not doubled by a parent Command that spreads the child's state", async () => {
    const exitNode = (state) => new Command({ graph: Command.PARENT, update: { ...state } });
    const child = buildGraph("START > x > exitNode", {
      exitNode: [exitNode, { ends: [Command.PARENT] }],
    });
    expect(await runParentAndGetLog(child.compile())).toEqual(["input", "x"]);
  });

  test("receives a parent Command that ends: [Command.PARENT] declares", async () => {
    const exitNode = () => new Command({ graph: Command.PARENT, update: { log: ["left"] } });
    const child = buildGraph("START > exitNode", {
      exitNode: [exitNode, { ends: [Command.PARENT] }],
    });
    expect(await runParentAndGetLog(child.compile())).toEqual(["input", "left"]);
  });
});
