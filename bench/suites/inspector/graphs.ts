import { Annotation, END, START, StateGraph } from "edgewise";

const State = Annotation.Root({ count: Annotation<number>() });

/** Builds a graph with one node that runs `steps` times. */
export function buildCounter(steps: number) {
  return new StateGraph(State)
    .addNode("tick", ({ count }) => ({ count: count + 1 }))
    .addEdge(START, "tick")
    .addConditionalEdges("tick", ({ count }) => (count < steps ? "again" : "done"), {
      again: "tick",
      done: END,
    })
    .compile();
}

/** Builds groups of four nodes: a router, its two branches, and a join that may loop back. */
export function buildLadder(nodes: number) {
  const getNodeName = (index: number) => (index < nodes ? `step_${index}` : END);
  const builder = new StateGraph(State).addNode(
    Object.fromEntries(
      Array.from({ length: nodes }, (_, index) => [getNodeName(index), () => ({})]),
    ),
  );
  builder.addEdge(START, getNodeName(0));
  for (let first = 0; first < nodes; first += 4) {
    builder
      .addConditionalEdges(getNodeName(first), () => "fast", {
        fast: getNodeName(first + 1),
        slow: getNodeName(first + 2),
      })
      .addEdge(getNodeName(first + 1), getNodeName(first + 3))
      .addEdge(getNodeName(first + 2), getNodeName(first + 3))
      .addConditionalEdges(getNodeName(first + 3), () => "pass", {
        pass: getNodeName(first + 4),
        retry: getNodeName(first),
      });
  }
  return builder.compile();
}
