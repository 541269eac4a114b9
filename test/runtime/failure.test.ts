import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { createGate } from "../support/gate.ts";
import {
  captureError,
  createLogNode,
  createThrowingNode,
  strictFixture,
  waitForAbort,
  yieldEventLoop,
} from "../support/graph-fixtures.ts";
import { allFixtures } from "../support/langgraph-fixture.ts";

const NO_DELAY = { initialInterval: 0, jitter: false, logWarning: false };
const neverSettle = () => new Promise(() => {});

/** Returns a node that throws `failureCount` times, and then writes its attempt count. */
function createFlakyNode(failureCount, error = new Error("flaky")) {
  let attempts = 0;
  return vi.fn(async () => {
    if (++attempts <= failureCount) throw error;
    return { value: attempts };
  });
}

describe.each(allFixtures)(
  "failure in %s",
  (_name, { Command, END, compileSingleNode, buildGraph }) => {
    test("a node's own error is rethrown, and its siblings' signals abort", async () => {
      const error = new Error("mine");
      const [started, stopped] = [createGate(), createGate()];
      const graph = buildGraph("START > a > END, START > b > END", {
        a: () => started.opened.then(createThrowingNode(error)),
        b: async (_state, { signal }) => {
          started.open();
          stopped.open(await waitForAbort(signal));
        },
      }).compile();
      await expect(graph.invoke({})).rejects.toBe(error);
      await stopped.opened;
    });

    test("a router's own error is rethrown", async () => {
      const error = new Error("mine");
      const graph = buildGraph("START > a")
        .addConditionalEdges("a", createThrowingNode(error), [END])
        .compile();
      await expect(graph.invoke({})).rejects.toBe(error);
    });

    test("an abort rejects with the signal's reason, even if the node never ends", async () => {
      const controller = new AbortController();
      const reason = new Error("enough");
      const graph = compileSingleNode(
        () => new Promise(() => setImmediate(() => controller.abort(reason))),
      );
      await expect(graph.invoke({}, { signal: controller.signal })).rejects.toBe(reason);
    });

    test("a call whose signal has aborted runs no node", async () => {
      const node = vi.fn();
      await expect(
        compileSingleNode(node).invoke({}, { signal: AbortSignal.abort() }),
      ).rejects.toThrow();
      expect(node).not.toHaveBeenCalled();
    });

    test.each([
      ["once with no retryPolicy", undefined, 1],
      ["three times by default", NO_DELAY, 3],
      ["up to maxAttempts", { ...NO_DELAY, maxAttempts: 5 }, 5],
      ["once if retryOn returns false", { ...NO_DELAY, retryOn: () => false }, 1],
    ])("a failing node is attempted %s", async (_description, retryPolicy, attempts) => {
      const node = createFlakyNode(9);
      await expect(compileSingleNode(node, { retryPolicy }).invoke({})).rejects.toThrow("flaky");
      expect(node).toHaveBeenCalledTimes(attempts);
    });

    test("a retry that succeeds continues the run", async () => {
      const graph = buildGraph("START > a > b > END", {
        a: [createFlakyNode(2), { retryPolicy: NO_DELAY }],
      });
      expect(await graph.compile().invoke({})).toEqual({ log: ["b"], value: 3 });
    });

    test.each([
      [400, 1],
      [429, 3],
      [503, 3],
    ])("an error with HTTP status %i is attempted %i time(s)", async (status, attempts) => {
      const node = createFlakyNode(9, Object.assign(new Error("http"), { status }));
      await expect(compileSingleNode(node, { retryPolicy: NO_DELAY }).invoke({})).rejects.toThrow(
        "http",
      );
      expect(node).toHaveBeenCalledTimes(attempts);
    });

    test("an errorHandler runs after the retries, and the node's fixed edges do not fire", async () => {
      const node = createFlakyNode(9);
      const errorHandler = (state, { node, error }) => ({
        log: [state.value, node, error.message],
      });
      const graph = buildGraph("START > a > b > END", {
        a: [node, { retryPolicy: NO_DELAY, errorHandler }],
      });
      expect((await graph.compile().invoke({ value: 1 })).log).toEqual([1, "a", "flaky"]);
      expect(node).toHaveBeenCalledTimes(3);
    });

    test("an errorHandler may route with a Command", async () => {
      const errorHandler = () => new Command({ update: { log: ["handled"] }, goto: "undo" });
      const graph = buildGraph("START > a > b > END, undo > END", {
        a: [createFlakyNode(1), { errorHandler, ends: ["undo"] }],
      });
      expect((await graph.compile().invoke({})).log).toEqual(["handled", "undo"]);
    });

    test("an errorHandler's own error ends the run", async () => {
      const graph = compileSingleNode(createFlakyNode(1), {
        errorHandler: createThrowingNode(new Error("handler's")),
      });
      await expect(graph.invoke({})).rejects.toThrow("handler's");
    });

    test("a timeout aborts the attempt's signal, and fails it", async () => {
      let signal: AbortSignal;
      const node = (_state, config) => {
        signal = config.signal;
        return neverSettle();
      };
      const error = await captureError(() => compileSingleNode(node, { timeout: 5 }).invoke({}));
      expect(error).toMatchObject({ name: "NodeTimeoutError", node: "a", kind: "run", timeout: 5 });
      expect(signal.aborted).toBe(true);
    });
  },
);

describe("with fake timers", () => {
  const { compileSingleNode } = strictFixture;
  const startWithFakeTimers = (graph, config) => {
    vi.useFakeTimers({ now: 0, toFake: ["setTimeout", "clearTimeout", "Date", "performance"] });
    return graph.invoke({}, config).catch((error) => error);
  };
  const advanceUntilSettled = async (resultPromise) => {
    await vi.advanceTimersByTimeAsync(60_000);
    return resultPromise;
  };
  const sleep = (delayMs) => new Promise((resolve) => setTimeout(resolve, delayMs));
  afterEach(() => vi.useRealTimers());

  async function measureRetryDelays(retryPolicy) {
    const times = [];
    const node = () => {
      times.push(Date.now());
      throw new Error("again");
    };
    await advanceUntilSettled(startWithFakeTimers(compileSingleNode(node, { retryPolicy })));
    return times.slice(1).map((time, index) => time - times[index]);
  }

  test("retry delays start at 500 ms and double", async () => {
    expect(await measureRetryDelays({ jitter: false })).toEqual([500, 1000]);
  });

  test("retry delays follow the policy, up to maxInterval", async () => {
    const policy = { maxAttempts: 5, initialInterval: 10, backoffFactor: 3, maxInterval: 100 };
    expect(await measureRetryDelays({ ...policy, jitter: false })).toEqual([10, 30, 90, 100]);
  });

  test("a retry delay above the timer limit is clamped to that limit", async () => {
    const node = createFlakyNode(1);
    const retryPolicy = { initialInterval: 2 ** 32, maxInterval: Infinity };
    const resultPromise = startWithFakeTimers(compileSingleNode(node, { retryPolicy }));
    await vi.advanceTimersByTimeAsync(2 ** 31 - 2);
    expect(node).toHaveBeenCalledTimes(1);
    await advanceUntilSettled(resultPromise);
    expect(node).toHaveBeenCalledTimes(2);
  });

  test("jitter increases the delays by different amounts", async () => {
    const delays = await measureRetryDelays({ maxAttempts: 20, backoffFactor: 1 });
    expect(Math.min(...delays)).toBeGreaterThanOrEqual(500);
    expect(new Set(delays).size).toBeGreaterThan(1);
  });

  test("an abort ends the delay between attempts, and leaves no timer", async () => {
    const controller = new AbortController();
    const node = createFlakyNode(9);
    const resultPromise = startWithFakeTimers(compileSingleNode(node, { retryPolicy: {} }), {
      signal: controller.signal,
    });
    await vi.advanceTimersByTimeAsync(100);
    controller.abort("stop");
    expect(await resultPromise).toBe("stop");
    expect([node.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0]);
  });

  test("a timed-out attempt is retried, and its late result is ignored", async () => {
    const node = async (_state, { executionInfo: { nodeAttempt } }) => {
      await sleep(nodeAttempt === 1 ? 150 : 90);
      return { log: [nodeAttempt] };
    };
    const graph = compileSingleNode(node, { timeout: 100, retryPolicy: NO_DELAY });
    expect(await advanceUntilSettled(startWithFakeTimers(graph))).toEqual({ log: [2] });
  });

  test("a node that ends in time leaves no timer", async () => {
    expect(
      await startWithFakeTimers(compileSingleNode(createLogNode("a"), { timeout: 100 })),
    ).toEqual({ log: ["a"] });
    expect(vi.getTimerCount()).toBe(0);
  });

  test.each([
    ["heartbeat", "auto", { log: ["done"] }],
    ["writer", "auto", { log: ["done"] }],
    ["writer", "heartbeat", { code: "NODE_TIMEOUT", kind: "idle" }],
  ])(
    "%s() under an idleTimeout that refreshes on %s",
    async (method, refreshOn, expectedOutcome) => {
      const node = async (_state, config) => {
        for (let index = 0; index < 5; index++)
          await sleep(60).then(() => config[method]("progress"));
        return { log: ["done"] };
      };
      const graph = compileSingleNode(node, { timeout: { idleTimeout: 100, refreshOn } });
      expect(await advanceUntilSettled(startWithFakeTimers(graph))).toMatchObject(expectedOutcome);
    },
  );
});

describe("a node's own error", () => {
  const { errorOrigin, compileSingleNode, buildGraph } = strictFixture;

  test("is not modified, and errorOrigin() returns its node and step", async () => {
    const error = Object.freeze(new TypeError("mine"));
    const graph = buildGraph("START > a > b > END", { b: createThrowingNode(error) }).compile();
    await expect(graph.invoke({})).rejects.toBe(error);
    expect(errorOrigin(error)).toMatchObject({ node: "b", step: 2 });
  });

  test("has the subgraph's node as its origin", async () => {
    const child = buildGraph("START > inner > END", {
      inner: createThrowingNode(new Error("deep")),
    }).compile();
    expect(errorOrigin(await captureError(() => compileSingleNode(child).invoke({})))?.node).toBe(
      "inner",
    );
  });

  test("may be any value, and one that no node threw has no origin", async () => {
    await expect(compileSingleNode(createThrowingNode("text")).invoke({})).rejects.toBe("text");
    await expect(
      compileSingleNode(createThrowingNode(undefined)).invoke({}),
    ).rejects.toBeUndefined();
    expect(errorOrigin(new Error("elsewhere"))).toBeUndefined();
  });

  test("is the first one, when a sibling then fails on its aborted signal", async () => {
    const error = new Error("first");
    const graph = buildGraph("START > a > END, START > b > END", {
      a: async (_state, { signal }) => Promise.reject(await waitForAbort(signal)),
      b: createThrowingNode(error),
    }).compile();
    await expect(graph.invoke({})).rejects.toBe(error);
  });
});

test.each(allFixtures)(
  "an update that its schema refuses goes to the errorHandler in %s",
  async (_name, fixture) => {
    const schema = new fixture.StateSchema({ n: z.number() });
    const graph = fixture.compileSingleNode(
      () => ({ n: "one" }),
      { errorHandler: () => ({ n: 0 }) },
      schema,
    );
    expect(await graph.invoke({ n: 1 })).toEqual({ n: 0 });
  },
);

test("all of 1,000 Sends start, even if the first fails immediately", async () => {
  const work = vi.fn(createLogNode("w")).mockImplementationOnce(() => {
    throw new RangeError("first");
  });
  const sends = () => Array.from({ length: 1000 }, () => new strictFixture.Send("w", {}));
  const builder = strictFixture
    .buildGraph("w > END", { w: work })
    .addConditionalEdges(strictFixture.START, sends, ["w"]);
  await expect(builder.compile().invoke({})).rejects.toThrow("first");
  expect(work).toHaveBeenCalledTimes(1000);
});

test("a Send's timeout replaces its node's", async () => {
  const { Send, START, buildGraph } = strictFixture;
  const w = [(_job, { signal }) => waitForAbort(signal), { timeout: 600_000 }];
  const send = () => new Send("w", {}, { timeout: 5 });
  const graph = buildGraph("w > END", { w }).addConditionalEdges(START, send, ["w"]).compile();
  await expect(graph.invoke({})).rejects.toMatchObject({ code: "NODE_TIMEOUT", timeout: 5 });
});

test("the steps of a subgraph are progress, for its node's idleTimeout", async () => {
  const { END, compileSingleNode, buildGraph } = strictFixture;
  const a = ({ value }) => new Promise((resolve) => setTimeout(resolve, 60, { value: value + 1 }));
  const child = buildGraph("START > a", { a })
    .addConditionalEdges("a", ({ value }) => (value < 5 ? "a" : END))
    .compile();
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const result = compileSingleNode(child, { timeout: { idleTimeout: 100 } }).invoke({ value: 0 });
  const [{ value }] = await Promise.all([result, vi.advanceTimersByTimeAsync(1000)]);
  expect(value).toBe(5);
});

test("an observer's error ends the run, even as a queued task starts", async () => {
  const taskStarted = ({ node }) => {
    if (node === "b") throw new Error("observer");
  };
  const graph = strictFixture.buildGraph("START > a > END, START > b > END").compile();
  const config = { maxConcurrency: 1, observers: [{ taskStarted }] };
  await expect(graph.invoke({}, config)).rejects.toThrow("observer");
});

describe("a call's timeout", () => {
  test("fires when combined with a signal, even after a garbage collection", async () => {
    setFlagsFromString("--expose-gc");
    const collectGarbage = runInNewContext("gc");
    const graph = strictFixture.compileSingleNode(() =>
      yieldEventLoop(2).then(collectGarbage).then(neverSettle),
    );
    const config = { timeout: 100, signal: new AbortController().signal };
    await expect(graph.invoke({}, config)).rejects.toMatchObject({ name: "TimeoutError" });
  });

  test.each([Number.POSITIVE_INFINITY, 2 ** 31, 600_000.5])("may be %d", async (timeout) => {
    const graph = strictFixture.compileSingleNode(
      () => new Promise((resolve) => setTimeout(resolve, 5)),
    );
    expect(await graph.invoke({}, { timeout })).toEqual({ log: [] });
  });

  test("is rejected if it is negative", async () => {
    const call = strictFixture.compileSingleNode(neverSettle).invoke({}, { timeout: -1 });
    await expect(call).rejects.toMatchObject({ code: "INVALID_CONFIG" });
  });
});
