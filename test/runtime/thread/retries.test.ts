import { describe, expect, test, vi } from "vitest";
import { createGate } from "../../support/gate.ts";
import { createLogNode, nonStrictFixture, yieldEventLoop } from "../../support/graph-fixtures.ts";
import { langGraphFixture } from "../../support/langgraph-fixture.ts";
import {
  createThreadFixture,
  getInterruptValues,
  saverFixtures,
} from "../../support/thread-fixtures.ts";

const nonStrictThreadFixture = createThreadFixture(nonStrictFixture);
const retryPolicy = { initialInterval: 0, jitter: false, logWarning: false };
const mockFailingOnce = (implementation) =>
  vi.fn(implementation).mockRejectedValueOnce(new Error("once"));

/** Compiles a graph that writes its run count to `value`. */
function compileCounterGraph({ compileSingleNode }) {
  let runCount = 0;
  return compileSingleNode(() => ({ value: ++runCount }));
}

describe.each([
  ["Edgewise", nonStrictThreadFixture],
  ["LangGraph", createThreadFixture(langGraphFixture)],
])("a non-strict retry on %s", (_name, fixture) => {
  const { task, createThread, buildGraph } = fixture;
  const createRetryThread = (a) =>
    createThread(buildGraph("START > a > END", { a: [a, { retryPolicy }] }));
  const createNodeRejectingFirstResult = (child) => async () => {
    const { value } = await child.invoke({ value: 0 });
    if (value === 1) throw new Error("not good enough");
    return { value };
  };

  test("reruns a subgraph whose result its node rejected", async () => {
    expect(
      (
        await createRetryThread(
          createNodeRejectingFirstResult(compileCounterGraph(fixture)),
        ).invoke({})
      ).value,
    ).toBe(2);
  });

  test("does the same inside a task()", async () => {
    const a = task(
      { name: "draft", retry: retryPolicy },
      createNodeRejectingFirstResult(compileCounterGraph(fixture)),
    );
    const { invoke } = createThread(buildGraph("START > a > END", { a: () => a() }));
    expect((await invoke({})).value).toBe(2);
  });

  test("restarts a failed subgraph from START, and applies its writes once", async () => {
    const first = vi.fn(createLogNode("first"));
    const child = buildGraph("START > first > second > END", {
      first,
      second: mockFailingOnce(createLogNode("second")),
    });
    expect((await createRetryThread(child.compile()).invoke({})).log).toEqual(["first", "second"]);
    expect(first).toHaveBeenCalledTimes(2);
  });
});

describe.each(saverFixtures)("a retry on %s", (_name, fixture) => {
  const { createInterruptNode, interrupt, task, createThread, buildGraph } = fixture;
  const createRetryThread = (a, options) =>
    createThread(buildGraph("START > a > END", { a: [a, { retryPolicy, ...options }] }));

  test("that is interrupted applies its subgraph's writes once", async () => {
    const nodes = {
      second: mockFailingOnce(createLogNode("second")),
      ask: createInterruptNode("?"),
    };
    const { invoke, resume } = createRetryThread(
      buildGraph("START > first > second > ask > END", nodes).compile(),
    );
    await invoke({});
    expect((await resume("yes")).log).toEqual(["first", "second", "yes"]);
  });

  test("does not repeat the work that preceded a resumed interrupt", async () => {
    const draft = compileCounterGraph(fixture);
    const publish = mockFailingOnce(async (value) => ({ value }));
    const { invoke, resume } = createRetryThread(async () => {
      const { value } = await draft.invoke({});
      return interrupt(value) && publish(value);
    });
    expect(getInterruptValues(await invoke({}))).toEqual([1]);
    expect((await resume(true)).value).toBe(1);
  });

  test("keeps the task() result that it used, if a timed-out attempt's result arrives later", async () => {
    const lateResult = createGate();
    const work = vi.fn(async () => "second").mockReturnValueOnce(lateResult.opened);
    const draft = task("draft", work);
    const node = async () => {
      const value = await draft();
      lateResult.open("first");
      await yieldEventLoop(2);
      return interrupt(value) && { value };
    };
    const { invoke, resume } = createRetryThread(node, {
      timeout: 200,
      retryPolicy: { ...retryPolicy, maxAttempts: 50 },
    });
    expect(getInterruptValues(await invoke({}))).toEqual(["second"]);
    expect((await resume(true)).value).toBe("second");
  });
});

test("a non-strict retry that is interrupted resumes its own subgraphs, not those of the failed attempt", async () => {
  const { interrupt, compileSingleNode, createThread, buildGraph } = nonStrictThreadFixture;
  let runCount = 0;
  const draft = compileSingleNode(() => ({
    value: ++runCount === 1 ? "poor" : interrupt("Topic?"),
  }));
  const polish = compileSingleNode(({ value }) => ({ value: `${value}!` }));
  const a = async () => {
    const { value } = await polish.invoke(await draft.invoke({}));
    if (value === "poor!") throw new Error("not good enough");
    return { value };
  };
  const { invoke, resume } = createThread(
    buildGraph("START > a > END", { a: [a, { retryPolicy }] }),
  );
  expect(getInterruptValues(await invoke({}))).toEqual(["Topic?"]);
  expect((await resume("bees")).value).toBe("bees!");
});
