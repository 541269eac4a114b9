import { describe, expect, onTestFinished, test } from "vitest";
import { interceptRuns } from "../../src/runtime/hooks.ts";
import { createLogNode, strictFixture } from "../support/graph-fixtures.ts";

const { buildGraph, compileSingleNode, task } = strictFixture;

function createRecordingInterceptor(label, events) {
  return {
    async wrapRun(run, _input, next) {
      events.push(`${label} starts depth ${run.path.length}`);
      const result = await next();
      events.push(`${label} ends depth ${run.path.length}`);
      return result;
    },
  };
}

describe("an interceptor", () => {
  test("wraps a run and its subgraphs, with the first in the list outermost", async () => {
    const events = [];
    const interceptors = ["a", "b"].map((label) => createRecordingInterceptor(label, events));
    await compileSingleNode(compileSingleNode(() => {})).invoke({}, { interceptors });
    expect(events).toEqual([
      "a starts depth 0",
      "b starts depth 0",
      "a starts depth 1",
      "b starts depth 1",
      "b ends depth 1",
      "a ends depth 1",
      "b ends depth 0",
      "a ends depth 0",
    ]);
  });

  test("wraps each node and task() call, and can replace the result", async () => {
    const invocations = [];
    const wrapInvocation = ({ kind, name }, _input, next) => {
      invocations.push(`${kind} ${name}`);
      return kind === "call" ? next().toUpperCase() : next();
    };
    const greet = task("greet", () => "hello");
    const graph = buildGraph("START > a > END", { a: async () => ({ log: [await greet()] }) });
    const result = await graph.compile().invoke({}, { interceptors: [{ wrapInvocation }] });
    expect(result.log).toEqual(["HELLO"]);
    expect(invocations).toEqual(["node a", "call greet"]);
  });

  test("can supply a cached output, so that the node does not run", async () => {
    const outputs = new Map();
    const cache = {
      getCachedOutput: async ({ node }) => outputs.get(node),
      setCachedOutput: async ({ node }, output) => outputs.set(node, output),
    };
    let callCount = 0;
    const graph = compileSingleNode(() => ({ log: [`call ${++callCount}`] }));
    await graph.invoke({}, { interceptors: [cache] });
    expect((await graph.invoke({}, { interceptors: [cache] })).log).toEqual(["call 1"]);
    expect((await graph.invoke({})).log).toEqual(["call 2"]);
  });

  test("is installed with the observer that carries it, once for each run", async () => {
    const events = [];
    const interceptor = createRecordingInterceptor("a", events);
    const config = { observers: [{ interceptor }] };
    await compileSingleNode(compileSingleNode(() => {})).invoke({}, config);
    expect(events).toEqual([
      "a starts depth 0",
      "a starts depth 1",
      "a ends depth 1",
      "a ends depth 0",
    ]);
  });

  test("from interceptRuns() applies to every run until it is removed", async () => {
    const events = [];
    const interceptor = createRecordingInterceptor("a", events);
    const removeInterceptor = interceptRuns(() => interceptor);
    onTestFinished(removeInterceptor);
    const graph = compileSingleNode(createLogNode("a"));
    await graph.invoke({});
    removeInterceptor();
    await graph.invoke({});
    expect(events).toEqual(["a starts depth 0", "a ends depth 0"]);
  });
});
