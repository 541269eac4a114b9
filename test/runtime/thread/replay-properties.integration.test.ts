import * as fc from "fast-check";
import { expect, test } from "vitest";
import { describeEachCheckpointer } from "../../support/checkpointer-fixtures.ts";
import { yieldEventLoop } from "../../support/graph-fixtures.ts";

/** A node's code as a tree. Its leaves are effects and interrupts. */
const programs = fc.letrec((tie) => ({
  node: fc.oneof(
    { maxDepth: 3, depthSize: "large" },
    fc.record({ kind: fc.constantFrom("effect", "effect", "effect", "interrupt") }),
    { weight: 3, arbitrary: tie("group") },
  ),
  group: fc.record({
    kind: fc.constantFrom("parallel", "parallel", "sequence", "task", "graph"),
    children: fc.array(tie("node"), { minLength: 2, maxLength: 3 }),
  }),
})).group;
const choiceStreams = fc.iterator(fc.nat(59), { minLength: Number.POSITIVE_INFINITY });

class InjectedFailure extends Error {}

/** Returns the result that each leaf must get, in the shape of the tree. */
function getExpectedResult({ kind, children }, id) {
  if (children) return children.map((child, index) => getExpectedResult(child, `${id}.${index}`));
  return `${kind} ${id}`;
}

describeEachCheckpointer("in a random node of tasks, subgraphs and interrupts", (fixture) => {
  const { task, interrupt, getConfig, buildGraph, compileSingleNode, createThread } = fixture;

  /** Runs `program` to its end through random delays, failures, retries and lost processes. */
  async function runWithFaults(program, choices, checkpointer, threadId) {
    const choose = (count) => choices.next().value % count;
    const effectRuns = [];
    let remainingFaults = 5;
    let liveProcess: AbortController;

    // Every call has the same name, so only its arguments and its caller tell it apart.
    const runEffect = task("call", async (id) => {
      const ownProcess = liveProcess;
      const { taskId } = getConfig().executionInfo;
      const effectRun = { id, taskId, hasFinished: false };
      effectRuns.push(effectRun);
      await yieldEventLoop(choose(4));
      const fault = choose(8);
      if (fault < 2 && !ownProcess.signal.aborted && remainingFaults-- > 0) {
        if (fault === 0) throw new InjectedFailure();
        // A crash comes between two turns of the event loop, not while a result is being returned.
        await yieldEventLoop();
        ownProcess.abort(new InjectedFailure());
      }
      // A crashed process never finishes its work.
      if (ownProcess.signal.aborted) await new Promise(() => {});
      effectRun.hasFinished = true;
      return `effect ${id}`;
    });
    const runAll = ({ children }, id) =>
      Promise.all(children.map((child, index) => runNode(child, `${id}.${index}`)));
    const runInTask = task("call", runAll);
    const subgraph = compileSingleNode(async ({ other }) => ({ value: await runAll(...other) }));

    async function runNode(node, id) {
      if (node.kind === "effect") return runEffect(id);
      if (node.kind === "interrupt") return interrupt(id, { key: id });
      if (node.kind === "parallel") return runAll(node, id);
      if (node.kind === "task") return runInTask(node, id);
      if (node.kind === "graph") return (await subgraph.invoke({ other: [node, id] })).value;
      const results = [];
      for (const [index, child] of node.children.entries()) {
        results.push(await runNode(child, `${id}.${index}`));
      }
      return results;
    }

    const retryPolicy = { initialInterval: 0, maxAttempts: 1 + choose(2) };
    const a = [async () => ({ value: await runNode(program, "0") }), { retryPolicy }];
    const { graph } = createThread(buildGraph("START > a > END", { a }), { checkpointer });
    const config = { configurable: { thread_id: threadId } };
    for (let input = {}; ;) {
      liveProcess = new AbortController();
      await graph.invoke(input, { ...config, signal: liveProcess.signal }).catch((error) => {
        if (!(error instanceof InjectedFailure)) throw error;
      });
      const { status, values, interrupts } = await graph.getState(config);
      if (status === "done") return { result: values.value, effectRuns };
      const pending = interrupts[choose(interrupts.length)];
      input = pending
        ? new fixture.Command({ resume: { [pending.id]: `interrupt ${pending.value}` } })
        : null;
    }
  }

  test("every call gets its own result, and every effect finishes once", async () => {
    const checkpointer = fixture.createStorage()();
    const property = fc.asyncProperty(programs, choiceStreams, async (program, choices) => {
      const { result, effectRuns } = await runWithFaults(
        program,
        choices,
        checkpointer,
        crypto.randomUUID(),
      );
      const expectedResult = getExpectedResult(program, "0");
      expect(result).toEqual(expectedResult);

      const finishedEffects = effectRuns.filter(({ hasFinished }) => hasFinished);
      const expectedEffects = expectedResult
        .flat(Number.POSITIVE_INFINITY)
        .filter((leaf) => leaf.startsWith("effect"));
      expect(finishedEffects.map(({ id }) => `effect ${id}`).sort()).toEqual(
        expectedEffects.sort(),
      );
      // Each effect has one idempotency key, and each key has one effect.
      const countDistinct = (getValue) => new Set(effectRuns.map(getValue)).size;
      expect(countDistinct(({ taskId }) => taskId)).toBe(expectedEffects.length);
      expect(countDistinct(({ id, taskId }) => id + taskId)).toBe(expectedEffects.length);
    });
    await fc.assert(property, {
      seed: 12,
      endOnFailure: true,
      numRuns: 25 * Number(process.env.EDGEWISE_FUZZ ?? 1),
    });
  }, 300_000);
});
