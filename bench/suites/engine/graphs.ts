// The engine suite's graphs. Each is built from either library, and its nodes are async.
import type { Library } from "../../harness/suite.ts";

const add = (a: number, b: number) => a + b;
const increment = async ({ count }: { count: number }) => ({ count: count + 1 });

export function buildLoop({ Annotation, StateGraph, START, END }: Library, steps: number) {
  return new StateGraph(Annotation.Root({ count: Annotation<number>, data: Annotation<unknown> }))
    .addNode("work", increment)
    .addEdge(START, "work")
    .addConditionalEdges("work", ({ count }) => (count < steps ? "again" : "done"), {
      again: "work",
      done: END,
    })
    .compile();
}

export function buildChain({ Annotation, StateGraph, START, END }: Library, nodes: number) {
  const graph = new StateGraph(Annotation.Root({ count: Annotation<number> }));
  let previousNode: string = START;
  for (let index = 0; index < nodes; index++) {
    graph.addNode(`n${index}`, increment).addEdge(previousNode, `n${index}`);
    previousNode = `n${index}`;
  }
  return graph.addEdge(previousNode, END).compile();
}

/** Each rung has three nodes and takes two steps: two parallel branches, then their join. */
export function buildLadder({ Annotation, StateGraph, START, END }: Library, rungs: number) {
  const graph = new StateGraph(
    Annotation.Root({ count: Annotation<number>({ reducer: add, default: () => 0 }) }),
  );
  let previousNode: string = START;
  for (let rung = 0; rung < rungs; rung++) {
    const [left, right, join] = [`left${rung}`, `right${rung}`, `join${rung}`];
    for (const name of [left, right, join]) graph.addNode(name, async () => ({ count: 1 }));
    for (const branch of [left, right]) graph.addEdge(previousNode, branch).addEdge(branch, join);
    previousNode = join;
  }
  return graph.addEdge(previousNode, END).compile();
}

export function buildTriage({ Annotation, StateGraph, START, END }: Library) {
  const State = Annotation.Root({
    text: Annotation<string>,
    topic: Annotation<"billing" | "other">,
    reply: Annotation<string>,
  });
  return new StateGraph(State)
    .addNode("classify", async ({ text }) => ({
      topic: text.includes("refund") ? ("billing" as const) : ("other" as const),
    }))
    .addNode("billing", async () => ({ reply: "refunded" }))
    .addNode("support", async () => ({ reply: "answered" }))
    .addEdge(START, "classify")
    .addConditionalEdges("classify", ({ topic }) => topic, { billing: "billing", other: "support" })
    .addEdge("billing", END)
    .addEdge("support", END)
    .compile();
}

/** Sums the numbers from 1 to `width`, with one Send for each. */
export function buildFanOut(
  { Annotation, StateGraph, Send, START, END }: Library,
  work = async ({ item }: { item: number }) => ({ sum: item }),
) {
  const State = Annotation.Root({
    width: Annotation<number>,
    sum: Annotation<number>({ reducer: add, default: () => 0 }),
  });
  return new StateGraph(State)
    .addNode("work", work)
    .addConditionalEdges(
      START,
      ({ width }) =>
        Array.from({ length: width }, (_, index) => new Send("work", { item: index + 1 })),
      ["work"],
    )
    .addEdge("work", END)
    .compile();
}

/** Builds a graph with one node, which writes the result of `createValue`. */
export function buildWriter(
  { Annotation, StateGraph, START, END }: Library,
  createValue: () => unknown,
) {
  return new StateGraph(Annotation.Root({ go: Annotation<boolean>, data: Annotation<unknown> }))
    .addNode("write", async () => ({ data: createValue() }))
    .addEdge(START, "write")
    .addEdge("write", END)
    .compile();
}
