// Benchmarks of thread operations. They use memory, so that no database masks the engine's time.
import assert from "node:assert/strict";
import { measureTime } from "../../harness/measure.ts";
import type { Library } from "../../harness/suite.ts";
import {
  buildLoopGraph,
  concat,
  createOrder,
  createOrders,
  UNLIMITED,
  type Work,
} from "./loop-graph.ts";

const createThreadConfig = (thread_id: string) => ({ ...UNLIMITED, configurable: { thread_id } });

/** Times an interrupt and its resumption, `depth` subgraphs deep, with `records` orders in state. */
export const timeInterrupt =
  (depth: number, records: number): Work =>
  ({ Annotation, Command, END, interrupt, MemorySaver, START, StateGraph }) => {
    const State = Annotation.Root({ orders: Annotation(), approved: Annotation() });
    const buildSingleNode = (node: unknown) =>
      new StateGraph(State).addNode("step", node).addEdge(START, "step").addEdge("step", END);
    let builder = buildSingleNode(async () => ({ approved: interrupt("Ship them?") }));
    for (let level = 0; level < depth; level++) builder = buildSingleNode(builder.compile());
    const checkpointer = new MemorySaver();
    const graph = builder.compile({ checkpointer });
    const input = { orders: createOrders(records) };
    let threadCount = 0;
    return measureTime({
      async run() {
        const config = createThreadConfig(`thread-${threadCount++}`);
        await graph.invoke(input, config);
        return { config, result: await graph.invoke(new Command({ resume: true }), config) };
      },
      check({ config, result }) {
        assert.equal(result.approved, true);
        return checkpointer.deleteThread(config.configurable.thread_id);
      },
    });
  };

async function createLongThread(library: Library, steps: number) {
  const graph = buildLoopGraph(library, steps, {
    fields: { orders: library.Annotation({ reducer: concat, default: () => [] }) },
    work: ({ count }: { count: number }) => ({ orders: [createOrder(count)] }),
    compile: { checkpointer: new library.MemorySaver() },
  });
  await graph.invoke({ count: 0 }, createThreadConfig("long"));
  return graph;
}

export const timeHistory =
  (steps: number): Work =>
  async (library) => {
    const graph = await createLongThread(library, steps);
    return measureTime({
      async run() {
        let snapshots = 0;
        for await (const _ of graph.getStateHistory(createThreadConfig("long"))) snapshots++;
        return snapshots;
      },
      check: (snapshots) => assert.equal(snapshots, steps + 2),
    });
  };

export const timeGetState =
  (steps: number): Work =>
  async (library) => {
    const graph = await createLongThread(library, steps);
    return measureTime({
      run: () => graph.getState(createThreadConfig("long")),
      check: ({ values }) => assert.equal(values.orders.length, steps),
    });
  };

/** Always updates the same checkpoint, so that the state does not grow. */
export const timeUpdateState: Work = async (library) => {
  const graph = await createLongThread(library, 20);
  const { config } = await graph.getState(createThreadConfig("long"));
  return measureTime({
    prepare: () => config,
    run: (from) => graph.updateState(from, { count: 99 }),
    check: async (updatedConfig) =>
      assert.equal((await graph.getState(updatedConfig)).values.count, 99),
  });
};

export const timeTasks =
  (calls: number): Work =>
  (library) => {
    const lookUp = library.task("look", async (id: number) => createOrder(id));
    const checkpointer = new library.MemorySaver();
    const graph = buildLoopGraph(library, 1, {
      fields: { found: library.Annotation() },
      async work() {
        const found = await Promise.all(Array.from({ length: calls }, (_, id) => lookUp(id)));
        return { found: found.length };
      },
      compile: { checkpointer },
    });
    return measureTime({
      units: calls,
      prepare: () => checkpointer.deleteThread("tasks"),
      run: () => graph.invoke({ count: 0 }, createThreadConfig("tasks")),
      check: ({ found }) => assert.equal(found, calls),
    });
  };

export const timeStoreAccess: Work = (library) => {
  const graph = buildLoopGraph(library, 20, {
    async work({ count }: { count: number }, { store }) {
      await store.put(["users", "ada"], "order", createOrder(count));
      assert.equal((await store.get(["users", "ada"], "order")).value.id, count);
    },
    compile: { store: new library.InMemoryStore() },
  });
  return measureTime({
    units: 20,
    run: () => graph.invoke({ count: 0 }),
    check: ({ count }) => assert.equal(count, 20),
  });
};
