import { Annotation, END, getConfig, interrupt, START, StateGraph, task } from "edgewise";

const State = Annotation.Root({ result: Annotation() });

function compileNode(node, checkpointer?) {
  return new StateGraph(State)
    .addNode("work", node)
    .addEdge(START, "work")
    .addEdge("work", END)
    .compile({ checkpointer });
}

/**
 * The graphs of the threads in format-1-paused.json, by thread id. `recordEffect(name, taskId)` is
 * called for each side effect, and `recordAttempt(name, taskId)` before each interrupt.
 */
export function compilePausedGraphs(checkpointer, { recordEffect, recordAttempt }) {
  const ask = (name) => {
    recordAttempt(name, getConfig().executionInfo.taskId);
    return interrupt(name);
  };
  const pay = task("pay", async (name) => {
    recordEffect(name, getConfig().executionInfo.taskId);
    return `paid ${name}`;
  });
  const review = task("review", async (name) => [await pay(name), ask(name)]);
  const subgraph = compileNode(async ({ result: name }) => ({
    result: [await pay(name), ask(name), await pay(`${name} fee`)],
  }));
  const invokeSubgraph = async (name) => (await subgraph.invoke({ result: name })).result;
  const nodes = {
    tasks: () => Promise.all([pay("ann"), review("bob"), pay("cy"), review("dee")]),
    subgraph: async () => [await pay("ann"), await invokeSubgraph("bob")],
    subgraphs: () => Promise.all([invokeSubgraph("ann"), invokeSubgraph("bob")]),
    subgraphInTask: () => task("delegate", invokeSubgraph)("ann"),
    resumed: async () => [ask("ann"), await pay("ann"), ask("bob"), await pay("bob")],
    resumedSubgraphs: async () => [await invokeSubgraph("ann"), await invokeSubgraph("bob")],
  };
  return Object.fromEntries(
    Object.entries(nodes).map(([threadId, run]) => [
      threadId,
      compileNode(async () => ({ result: await run() }), checkpointer),
    ]),
  );
}
