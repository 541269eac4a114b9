import { describe, expect, test } from "vitest";
import { toImmutable } from "../../src/core/values/immutable.ts";
import { nonStrictFixture, strictFixture, yieldEventLoop } from "../support/graph-fixtures.ts";

describe.each([
  ["strict", strictFixture],
  ["non-strict", nonStrictFixture],
])("state in a %s graph", (_mode, { Annotation, Send, START, compileSingleNode, buildGraph }) => {
  test("never freezes or changes the user's own objects", async () => {
    const [input, update] = [{ list: [1] }, { list: [2] }];
    await compileSingleNode(() => ({ other: update })).invoke({ value: input });
    input.list.push(0);
    update.list.push(0);
    expect([input, update]).toEqual([{ list: [1, 0] }, { list: [2, 0] }]);
  });

  test("is unaffected when a node mutates an object after writing it", async () => {
    const writtenObject = { count: 1 };
    const graph = buildGraph("START > a > b > END", {
      a: () => ({ value: writtenObject }),
      b: () => void writtenObject.count++,
    }).compile();
    expect((await graph.invoke({})).value).toEqual({ count: 1 });
  });

  test("is unaffected when the caller mutates the input after the call starts", async () => {
    const value = { count: 1 };
    const resultPromise = compileSingleNode(() => yieldEventLoop()).invoke({ value });
    value.count++;
    expect((await resultPromise).value).toEqual({ count: 1 });
  });

  test("returns a result that the caller may mutate", async () => {
    const graph = compileSingleNode(() => ({ value: { list: [{ n: 1 }] } }));
    const result = await graph.invoke({});
    result.value.list[0].n++;
    result.log.push("mine");
    expect(await graph.invoke({})).toEqual({ log: [], value: { list: [{ n: 1 }] } });
  });

  test("is not changed by a stream's consumer", async () => {
    const graph = buildGraph("START > a > b > END", {
      a: () => ({ value: { list: [1], map: new Map() } }),
      b: ({ value }) =>
        yieldEventLoop(3).then(() => ({ other: [value.list.length, value.map.size] })),
    }).compile();
    let lastChunk: { other: unknown };
    for await (lastChunk of await graph.stream({}, { streamMode: "values" })) {
      if (!lastChunk.value) continue;
      Reflect.set(lastChunk.value.list, 1, "theirs");
      lastChunk.value.map.set("theirs", 1);
    }
    expect(lastChunk.other).toEqual([1, 0]);
  });

  test("does not show a reducer's changes in earlier chunks", async () => {
    const reducer = (current, update) => {
      current.push(...update);
      return current;
    };
    const schema = Annotation.Root({ log: Annotation({ reducer, default: () => [] }) });
    const graph = buildGraph("START > a > b > END", {}, schema).compile();
    const chunks = await Array.fromAsync(await graph.stream({ log: [] }, { streamMode: "values" }));
    expect(chunks.map(({ log }) => log)).toEqual([[], ["a"], ["a", "b"]]);
  });

  test("hides a node's assignments and its copy of a Map from a sibling", async () => {
    const graph = buildGraph("START > a > END, START > b > END", {
      a: (state) => {
        state.other = "a's";
        return { value: state.value.set("a", 1) };
      },
      b: (state) => yieldEventLoop().then(() => ({ log: [state.other, state.value.size] })),
    }).compile();
    const result = await graph.invoke({ value: new Map(), other: "input" });
    expect(result).toMatchObject({ log: ["input", 0], value: new Map([["a", 1]]) });
  });

  test("gives each attempt the state as it was at the start of the step", async () => {
    const node = (state, { executionInfo }) => {
      state.other++;
      state.value.add(executionInfo.nodeAttempt);
      if (executionInfo.nodeAttempt < 3) throw new Error("again");
      return { value: state.value, other: state.other };
    };
    const graph = compileSingleNode(node, { retryPolicy: { initialInterval: 0 } });
    const result = await graph.invoke({ value: new Set(), other: 0 });
    expect(result).toMatchObject({ value: new Set([3]), other: 1 });
  });

  test("gives each Send its own top level of a shared argument", async () => {
    const shared = { count: 0 };
    const graph = buildGraph("a > END", { a: (argument) => ({ log: [++argument.count] }) })
      .addConditionalEdges(START, () => [new Send("a", shared), new Send("a", shared)], ["a"])
      .compile();
    expect([(await graph.invoke({})).log, shared]).toEqual([[1, 1], { count: 0 }]);
  });

  test("passes an instance of an unknown class by reference", async () => {
    const client = new (class Client {
      calls = 0;
    })();
    const graph = compileSingleNode(({ value }) => void value.client.calls++);
    expect((await graph.invoke({ value: { client } })).value.client).toBe(client);
    expect(client.calls).toBe(1);
  });
});

describe("the update of a strict node", () => {
  const { Send, START, compileSingleNode, buildGraph } = strictFixture;
  const createInput = () => ({ log: ["input"], value: 1 });
  const getStreamedUpdate = async (node, initialState = createInput()) =>
    (await Array.fromAsync(await compileSingleNode(node).stream(initialState)))[0].a;

  test("is the keys that it changed, when it returns the state object", async () => {
    expect(await getStreamedUpdate((state) => Object.assign(state, { other: 2 }))).toEqual({
      other: 2,
    });
  });

  test("lets two such nodes run concurrently", async () => {
    const graph = buildGraph("START > a > END, START > b > END", {
      a: (state) => Object.assign(state, { value: "a" }),
      b: (state) => Object.assign(state, { other: "b" }),
    }).compile();
    const result = await graph.invoke({ ...createInput(), other: 0 });
    expect(result).toEqual({ log: ["input"], value: "a", other: "b" });
  });

  test("omits an array that a spread of the state repeats", async () => {
    expect(await getStreamedUpdate((state) => ({ ...state, value: 2 }))).toEqual({ value: 2 });
  });

  test("keeps a new array that only equals the state's", async () => {
    expect(
      (await compileSingleNode(() => ({ log: ["input"] })).invoke(createInput())).log,
    ).toHaveLength(2);
  });

  test("keeps a Map that was edited in place, and omits one that was not", async () => {
    const node = (state) => ({ ...state, value: state.value.set("k", 1) });
    const update = await getStreamedUpdate(node, { value: new Map(), other: new Map() });
    expect(update).toEqual({ value: new Map([["k", 1]]) });
  });

  test("keeps everything that came from a Send's argument", async () => {
    const graph = buildGraph("a > END", { a: (argument) => argument })
      .addConditionalEdges(START, ({ log }) => new Send("a", { log }), ["a"])
      .compile();
    expect((await graph.invoke(createInput())).log).toEqual(["input", "input"]);
  });
});

describe("a value", () => {
  const { StateSchema, UntrackedValue, compileSingleNode } = strictFixture;

  test("whose shared references expand to billions of objects is rejected", async () => {
    // An immutable leaf is counted without being traversed, so the limit is reached quickly.
    let value = toImmutable(Array.from({ length: 10_000 }, () => ({})));
    for (let level = 0; level < 40; level++) value = { left: value, right: value };
    await expect(compileSingleNode(() => ({})).invoke({ value })).rejects.toMatchObject({
      code: "VALUE_TOO_LARGE",
      key: "value",
    });
  });

  test("with other keys beside __overwrite__ is ordinary data", async () => {
    const value = { __overwrite__: 1, extra: 2 };
    expect((await compileSingleNode(() => ({})).invoke({ value })).value).toEqual(value);
  });

  test("with methods is passed by reference in an UntrackedValue", async () => {
    const client = {
      calls: 0,
      call() {
        this.calls++;
      },
    };
    const schema = new StateSchema({ client: new UntrackedValue() });
    await compileSingleNode((state) => state.client.call(), {}, schema).invoke({ client });
    expect(client.calls).toBe(1);
  });
});
