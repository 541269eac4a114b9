import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  captureError,
  createLogNode,
  strictFixture,
  yieldEventLoop,
} from "../support/graph-fixtures.ts";
import { allFixtures } from "../support/langgraph-fixture.ts";

describe.each(allFixtures)("steps and state in %s", (_name, fixture) => {
  const {
    Annotation,
    Command,
    END,
    Overwrite,
    Send,
    START,
    StateGraph,
    compileSingleNode,
    buildGraph,
  } = fixture;

  test("a step's writes apply in the order of the nodes' names, whatever their completion order", async () => {
    const slowNode = async () => yieldEventLoop(3).then(createLogNode("B"));
    const graph = buildGraph("START > b > END, START > a > END, START > B > END", {
      B: slowNode,
    }).compile();
    expect((await graph.invoke({})).log).toEqual(["B", "a", "b"]);
  });

  test("Sends apply after named nodes, in creation order", async () => {
    const graph = buildGraph("a > END, z > END", {
      a: async (n) => yieldEventLoop(n).then(createLogNode(n)),
    })
      .addConditionalEdges(START, () => [new Send("a", 3), "z", new Send("a", 1)], ["a", "z"])
      .compile();
    expect((await graph.invoke({})).log).toEqual(["z", 3, 1]);
  });

  test("a node does not see the writes of a sibling that has finished", async () => {
    const graph = buildGraph("START > a > END, START > b > END", {
      a: () => ({ value: "new" }),
      b: async (state) => yieldEventLoop(2).then(() => ({ other: state.value })),
    }).compile();
    expect(await graph.invoke({ value: "old" })).toMatchObject({ value: "new", other: "old" });
  });

  test.each([undefined, null, {}])(
    "a node that returns %j changes nothing",
    async (emptyResult) => {
      expect(await compileSingleNode(() => emptyResult).invoke({ value: 1 })).toEqual({
        log: [],
        value: 1,
      });
    },
  );

  test("a node may return an array that mixes Commands and updates", async () => {
    const a = () => [{ log: [1] }, new Command({ update: { log: [2] }, goto: "b" }), { log: [3] }];
    const graph = buildGraph("START > a, b > END", { a: [a, { ends: ["b"] }] }).compile();
    expect((await graph.invoke({})).log).toEqual([1, 2, 3, "b"]);
  });

  test("a node may return a Send", async () => {
    const graph = buildGraph("START > a, b > END", {
      a: [() => new Send("b", { word: "sent" }), { ends: ["b"] }],
      b: ({ word }) => ({ log: [word] }),
    }).compile();
    expect((await graph.invoke({})).log).toEqual(["sent"]);
  });

  test("a key set to undefined is written", async () => {
    const result = await compileSingleNode(() => ({ value: undefined })).invoke({ value: 1 });
    expect(result.value).toBeUndefined();
  });

  test("two writes in a step to a key with no reducer are rejected, even when equal", async () => {
    const write = () => ({ value: 1 });
    const graph = buildGraph("START > a > END, START > b > END", { a: write, b: write }).compile();
    await expect(graph.invoke({})).rejects.toBeInstanceOf(fixture.InvalidUpdateError);
  });

  test("with no default, a reduced key's first write is stored as it is", async () => {
    const schema = Annotation.Root({ value: Annotation({ reducer: (a, b) => `${a}+${b}` }) });
    const graph = compileSingleNode(() => ({ value: "second" }), {}, schema);
    expect(await graph.invoke({ value: "first" })).toEqual({ value: "first+second" });
  });

  test("an Overwrite takes precedence over earlier and later writes in its step", async () => {
    const graph = buildGraph("START > a > END, START > b > END, START > c > d > END", {
      b: () => ({ log: new Overwrite(["only"]) }),
    }).compile();
    expect((await graph.invoke({ log: ["input"] })).log).toEqual(["only", "d"]);
  });

  test("two Overwrites of one key in a step are rejected", async () => {
    const write = () => ({ log: new Overwrite([]) });
    const graph = buildGraph("START > a > END, START > b > END", { a: write, b: write }).compile();
    await expect(graph.invoke({})).rejects.toBeInstanceOf(fixture.InvalidUpdateError);
  });

  test("a reducer may mutate the array that it receives", async () => {
    const reducer = (current, update) => {
      current.push(...update);
      return current;
    };
    const schema = Annotation.Root({ log: Annotation({ reducer, default: () => [] }) });
    const graph = buildGraph("START > a > b > END", {}, schema).compile();
    expect(await graph.invoke({ log: [0] })).toEqual({ log: [0, "a", "b"] });
  });

  describe("with input and output schemas", () => {
    const createSchema = (...names) =>
      Annotation.Root(Object.fromEntries(names.map((name) => [name, Annotation()])));
    const compileGraph = () =>
      new StateGraph({
        stateSchema: createSchema("question", "notes", "answer"),
        input: createSchema("question"),
        output: createSchema("answer"),
      })
        .addNode("a", (state) => ({ answer: state.notes ?? "no notes", notes: "written" }))
        .addEdge(START, "a")
        .addEdge("a", END)
        .compile();

    test("the input and the result are filtered", async () => {
      // A strict graph rejects the extra key instead: see state-integrity.test.ts.
      const notes = fixture === strictFixture ? undefined : "x";
      expect(await compileGraph().invoke({ question: "?", notes })).toEqual({
        answer: "no notes",
      });
    });

    test("the values stream is not", async () => {
      const chunks = await Array.fromAsync(
        await compileGraph().stream({ question: "?" }, { streamMode: "values" }),
      );
      expect(chunks.at(-1)).toEqual({ question: "?", notes: "written", answer: "no notes" });
    });

    test("a node's input narrows what it reads, and may declare private keys", async () => {
      const result = await buildGraph("START > a > b > END", {
        a: () => ({ secret: 7 }),
        b: [(state) => ({ other: { ...state } }), { input: createSchema("secret") }],
      })
        .compile()
        .invoke({ value: 1 });
      expect(result).toEqual({ log: [], value: 1, other: { secret: 7 } });
    });
  });

  test("a schema validates the input and each update", async () => {
    const schema = new fixture.StateSchema({ count: z.number(), name: z.string() });
    const valid = compileSingleNode(() => ({ count: 2 }), {}, schema);
    expect(await valid.invoke({ count: 1 })).toEqual({ count: 2 });
    expect((await captureError(() => valid.invoke({ count: "one" }))).message).toContain("count");
    const invalid = compileSingleNode(() => ({ count: "two" }), {}, schema);
    expect((await captureError(() => invalid.invoke({ count: 1 }))).message).toContain("count");
  });

  test("concurrent calls share no state", async () => {
    const graph = buildGraph("START > a > b > END", {
      a: async ({ value }) => yieldEventLoop(value).then(createLogNode(value)),
    }).compile();
    const results = await Promise.all([3, 1, 2].map((value) => graph.invoke({ value })));
    expect(results.map(({ log }) => log.join())).toEqual(["3,b", "1,b", "2,b"]);
  });
});
