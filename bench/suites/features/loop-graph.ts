import assert from "node:assert/strict";
import { measureTime } from "../../harness/measure.ts";
import type { Library, Measurement } from "../../harness/suite.ts";

export type Work = (library: Library) => Promise<Measurement>;

export const UNLIMITED = { recursionLimit: 1e6 };

export const concat = <Item>(current: Item[], update: Item[]) => current.concat(update);

export const createOrder = (id: number) => ({
  id,
  customer: `customer-${id % 97}`,
  lines: [{ sku: `A${id}`, quantity: 1 + (id % 3) }],
  paid: id % 2 === 0,
});

export const createOrders = (count: number) =>
  Array.from({ length: count }, (_, id) => createOrder(id));

interface LoopOptions {
  /** State keys in addition to `count`. */
  fields?: object;
  schema?: object;
  /** Returns the node's writes in addition to `count`. */
  work?(state: never, config: never): object | undefined | Promise<object | undefined>;
  node?: object;
  compile?: object;
}

/** Builds a graph with one node that loops until `count` reaches `steps`. */
export function buildLoopGraph(
  library: Library,
  steps: number,
  { work, ...options }: LoopOptions = {},
) {
  const { Annotation, StateGraph, START, END } = library;
  const schema = options.schema ?? Annotation.Root({ count: Annotation(), ...options.fields });
  const node = async (state: { count: number }, config: unknown) => ({
    count: state.count + 1,
    ...(work && (await work(state as never, config as never))),
  });
  return new StateGraph(schema)
    .addNode("work", node, options.node)
    .addEdge(START, "work")
    .addConditionalEdges("work", ({ count }) => (count < steps ? "work" : END), ["work", END])
    .compile(options.compile);
}

/** Times one step of a loop graph, including its share of input and output handling. */
export function timeLoopStep(
  steps: number,
  createOptions: (library: Library) => LoopOptions,
  input = {},
  config = {},
): Work {
  return (library) => {
    const graph = buildLoopGraph(library, steps, createOptions(library));
    return measureTime({
      units: steps,
      run: () => graph.invoke({ count: 0, ...input }, { ...UNLIMITED, ...config }),
      check: (result) => assert.equal(result.count, steps),
    });
  };
}
