import {
  Annotation,
  Command,
  END,
  InMemoryCache,
  Send,
  START,
  StateGraph,
  task,
} from "edgewise/langchain";
import { expect, onTestFinished, test, vi } from "vitest";

const State = Annotation.Root({
  n: Annotation,
  log: Annotation({ reducer: (current, update) => [...current, ...update], default: () => [] }),
});

const buildGraph = (action, options = {}) =>
  new StateGraph(State)
    .addNode("work", action, { cachePolicy: true, ...options })
    .addEdge(START, "work")
    .addEdge("work", END);

const compileWithCache = (action, options) =>
  buildGraph(action, options).compile({ cache: new InMemoryCache() });

test("a cached result round-trips exactly, and each caller gets a copy", async () => {
  const createValue = () => ({ at: new Date(0), tags: new Set(["a"]), big: 1n });
  const action = vi.fn(() => ({ n: createValue() }));
  const graph = compileWithCache(action);
  (await graph.invoke({})).n.tags.clear();
  expect((await graph.invoke({})).n).toEqual(createValue());
  expect(action).toHaveBeenCalledOnce();
});

test("a hit replays the node's goto and Sends, and follows its static edges", async () => {
  const action = vi.fn(() => new Command({ goto: ["chosen", new Send("sent", { n: 7 })] }));
  const graph = buildGraph(action, { ends: ["chosen", "sent"] })
    .addNode("chosen", () => ({ log: ["chosen"] }))
    .addNode("fixed", () => ({ log: ["fixed"] }))
    .addNode("sent", ({ n }) => ({ log: [n] }))
    .addEdge("work", "fixed")
    .compile({ cache: new InMemoryCache(), strict: false });
  for (const _ of [1, 2]) expect((await graph.invoke({})).log).toEqual(["chosen", "fixed", 7]);
  expect(action).toHaveBeenCalledOnce();
});

test("an entry expires after its ttl, or when the cache is cleared", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(vi.useRealTimers);
  let runCount = 0;
  const graph = compileWithCache(() => ({ n: ++runCount }), { cachePolicy: { ttl: 10 } });
  const invokeAfter = async (seconds) => {
    vi.setSystemTime(Date.now() + seconds * 1000);
    return (await graph.invoke({})).n;
  };
  expect([await invokeAfter(0), await invokeAfter(9), await invokeAfter(2)]).toEqual([1, 1, 2]);
  await graph.clearCache();
  expect(await invokeAfter(0)).toBe(3);
});

test("neither a failure nor its handler's result is cached", async () => {
  let runCount = 0;
  const action = () => (++runCount === 1 ? Promise.reject(new Error("Down.")) : { n: "real" });
  const graph = compileWithCache(action, { errorHandler: () => ({ n: "fallback" }) });
  expect([(await graph.invoke({})).n, (await graph.invoke({})).n]).toEqual(["fallback", "real"]);
});

test("a subgraph uses its parent's cache, and a graph with none runs its node", async () => {
  const action = vi.fn(() => ({ n: 1 }));
  const child = buildGraph(action).compile();
  const parent = compileWithCache(child, { cachePolicy: false });
  await parent.invoke({});
  await parent.invoke({});
  expect(action).toHaveBeenCalledTimes(1);
  await child.invoke({});
  expect(action).toHaveBeenCalledTimes(2);
});

test("an unserializable input is rejected, and the error suggests keyFunc", async () => {
  const input = { n: new (class Client {})() };
  await expect(compileWithCache(() => ({})).invoke(input)).rejects.toThrow(/"work".*keyFunc/);
  await compileWithCache(() => ({}), { cachePolicy: { keyFunc: () => "one" } }).invoke(input);
});

test("clear deletes only the specified namespaces", async () => {
  const cache = new InMemoryCache();
  const keys = [
    [["a", "b"], "k"],
    [["a,b"], "k"],
  ];
  await cache.set(keys.map((key) => ({ key, value: 1 })));
  await cache.clear([["a", "b"]]);
  expect(await cache.get(keys)).toEqual([{ key: keys[1], value: 1 }]);
});

test("a task's undefined result is a cache hit", async () => {
  const action = vi.fn();
  const cachedTask = task({ name: "notify", cachePolicy: {} }, action);
  const graph = compileWithCache(() => cachedTask(), { cachePolicy: false });
  await graph.invoke({});
  await graph.invoke({});
  expect(action).toHaveBeenCalledOnce();
});

test.each([
  [{ cachePolicy: { ttl: "1h" } }, /cachePolicy.ttl of task "lookUp"/],
  [{ cachePolicy: { keyFn: () => "" } }, /"keyFn"/],
  [{ cachePolicy: {}, retries: 2 }, /"retries"/],
])("task() rejects the invalid options %j", (options, message) => {
  expect(() => task({ name: "lookUp", ...options }, () => {})).toThrow(message);
});
