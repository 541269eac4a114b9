import assert from "node:assert/strict";
import { registerClass } from "../../persistence/codec/register-class.ts";
import { interrupt } from "../../runtime/task/node-api.ts";
import { task } from "../../runtime/task/task-call.ts";
import { createEdgeCaseValues } from "./edge-case-values.ts";
import {
  buildSequence,
  type CheckpointerCases,
  createLogNode,
  createThreadConfig,
  noopNode,
  reopenSaver,
  resumeWith,
  THREAD,
} from "./graphs.ts";

class Money {
  readonly #cents: bigint;

  constructor(cents: bigint) {
    this.#cents = cents;
  }

  get cents(): bigint {
    return this.#cents;
  }
}

export const VALUE_CASES: CheckpointerCases = {
  async "edge-case values round-trip through the state"(saver) {
    const value = createEdgeCaseValues();
    await buildSequence(saver, () => ({ value, log: [value] })).invoke({ log: [] }, THREAD);
    const { values } = await buildSequence(reopenSaver(saver), noopNode).getState(THREAD);
    assert.deepEqual(values, { log: [value], value });
  },

  async "edge-case values round-trip through a task result, an interrupt and a resume value"(
    saver,
  ) {
    const value = createEdgeCaseValues();
    const fetchValue = task("fetch", () => value);
    const buildGraph = () =>
      buildSequence(reopenSaver(saver), async () => ({
        log: [await fetchValue(), interrupt(value), interrupt(2)],
      }));
    await buildGraph().invoke({ log: [] }, THREAD);
    assert.deepEqual((await buildGraph().getState(THREAD)).interrupts[0]?.value, value);
    await buildGraph().invoke(resumeWith(value), THREAD);
    assert.deepEqual((await buildGraph().invoke(resumeWith(null), THREAD)).log, [
      value,
      value,
      null,
    ]);
  },

  async "an instance of a registered class is restored with its class"(saver) {
    registerClass(Money, {
      name: "edgewise.conformance.Money",
      toData: ({ cents }) => cents,
      fromData: (cents) => new Money(cents),
    });
    await buildSequence(saver, noopNode).invoke({ value: new Money(5n) }, THREAD);
    const { value } = (await buildSequence(reopenSaver(saver), noopNode).getState(THREAD)).values;
    assert.ok(value instanceof Money && value.cents === 5n);
  },

  async "an unstorable value is rejected with its path, and the thread can still resume"(saver) {
    const unstorableValues = [
      () => {},
      Symbol(),
      new (class Client {})(),
      new WeakMap(),
      Promise.resolve(),
    ];
    for (const [index, unstorableValue] of unstorableValues.entries()) {
      const config = createThreadConfig(`t${index}`);
      const graph = buildSequence(saver, createLogNode("a"), () => ({
        value: { deep: [0, unstorableValue] },
      }));
      const expectedError = { code: "UNSTORABLE_VALUE", node: "n1", message: /value\.deep\[1\]/ };
      await assert.rejects(graph.invoke({ log: [] }, config), expectedError);
      const fixedGraph = buildSequence(reopenSaver(saver), noopNode, createLogNode("b"));
      assert.deepEqual((await fixedGraph.invoke(null, config)).log, ["a", "b"]);
    }
  },

  async "a value that nests deeper on each run is rejected before it becomes unreadable"(saver) {
    const nestInArrays = (value: unknown, depth: number): unknown =>
      depth ? [nestInArrays(value, depth - 1)] : value;
    const graph = buildSequence(saver, ({ value }) => ({ value: nestInArrays(value, 200) }));
    await graph.invoke({ value: 0 }, THREAD);
    await graph.invoke({ log: [] }, THREAD);
    await assert.rejects(graph.invoke({ log: [] }, THREAD), { code: "VALUE_TOO_DEEP" });
    const { value } = (await buildSequence(reopenSaver(saver), noopNode).getState(THREAD)).values;
    assert.equal(JSON.stringify(value), JSON.stringify(nestInArrays(0, 400)));
  },
};
