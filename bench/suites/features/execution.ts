// Benchmarks of graph topologies and of the ways to call a graph.
import assert from "node:assert/strict";
import { measureTime } from "../../harness/measure.ts";
import type { Library } from "../../harness/suite.ts";
import { buildChain } from "../engine/graphs.ts";
import {
  buildLoopGraph,
  concat,
  createOrders,
  timeLoopStep,
  UNLIMITED,
  type Work,
} from "./loop-graph.ts";

function wrapInGraph({ Annotation, StateGraph, START, END }: Library, node: unknown) {
  return new StateGraph(Annotation.Root({ count: Annotation<number> }))
    .addNode("inner", node)
    .addEdge(START, "inner")
    .addEdge("inner", END)
    .compile();
}

/** Times one level of `depth` nested graphs. */
export const timeNestedGraphs =
  (depth: number, mode: "as nodes" | "invoked"): Work =>
  (library) => {
    let graph = buildChain(library, 1);
    for (let level = 1; level < depth; level++) {
      const inner = graph;
      graph = wrapInGraph(
        library,
        mode === "as nodes" ? inner : (state: object) => inner.invoke(state),
      );
    }
    return measureTime({
      units: depth,
      run: () => graph.invoke({ count: 0 }),
      check: (result) => assert.equal(result.count, 1),
    });
  };

export const timeParallelBranches =
  (width: number): Work =>
  ({ Annotation, StateGraph, START, END }) => {
    const builder = new StateGraph(
      Annotation.Root({ done: Annotation({ reducer: concat, default: () => [] }) }),
    );
    const names = Array.from({ length: width }, (_, index) => `branch${index}`);
    for (const name of names)
      builder.addNode(name, async () => ({ done: [name] })).addEdge(START, name);
    const graph = builder
      .addNode("merge", async () => ({ done: ["merge"] }))
      .addEdge(names, "merge")
      .addEdge("merge", END)
      .compile();
    return measureTime({
      units: width,
      run: () => graph.invoke({}),
      check: ({ done }) => assert.equal(done.length, width + 1),
    });
  };

export const timeMapReduce =
  (width: number): Work =>
  ({ Annotation, StateGraph, Send, START, END }) => {
    const totals = Annotation({ reducer: concat, default: () => [] });
    const graph = new StateGraph(Annotation.Root({ orders: Annotation(), totals }))
      .addNode("total", async ({ order }) => ({
        totals: [{ id: order.id, items: order.lines.length }],
      }))
      .addConditionalEdges(
        START,
        (state) => state.orders.map((order) => new Send("total", { order })),
        ["total"],
      )
      .addEdge("total", END)
      .compile();
    const input = { orders: createOrders(width) };
    return measureTime({
      units: width,
      run: () => graph.invoke(input),
      check: (result) => assert.equal(result.totals.length, width),
    });
  };

export const timeBatch =
  (size: number): Work =>
  (library) => {
    const graph = buildChain(library, 3);
    const inputs = Array.from({ length: size }, (_, count) => ({ count }));
    return measureTime({
      units: size,
      run: () => graph.batch(inputs),
      check: (results) => assert.equal(results.at(-1)?.count, size + 2),
    });
  };

export const timeStepWithPolicies = timeLoopStep(50, () => ({
  node: { retryPolicy: {}, timeout: 60_000 },
}));

export const timeConfigSpread = timeLoopStep(
  50,
  () => ({ work: (_: never, config: object) => assert.ok({ ...config }) }),
  {},
  { configurable: { user: "ada" }, metadata: { tenant: "north" }, tags: ["bench"] },
);

/** Times one step of a stream or, if `writes` is positive, one custom chunk. */
export const timeStream =
  (steps: number, streamMode: string, writes = 0): Work =>
  (library) => {
    const work = (_: never, { writer }: { writer(chunk: unknown): void }) => {
      for (let done = 0; done < writes; done++) writer({ done });
      return undefined;
    };
    const graph = buildLoopGraph(library, steps, writes > 0 ? { work } : {});
    return measureTime({
      units: steps * (writes || 1),
      async run() {
        let chunks = 0;
        for await (const _ of await graph.stream({ count: 0 }, { ...UNLIMITED, streamMode }))
          chunks++;
        return chunks;
      },
      check: (chunks) => assert.equal(chunks, steps * (writes || (streamMode === "debug" ? 2 : 1))),
    });
  };

export const timeCompilation =
  (nodes: number): Work =>
  (library) =>
    measureTime({
      run: () => buildChain(library, nodes),
      check: (graph) => assert.ok(graph.invoke),
    });
