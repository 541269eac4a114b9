const assert = require("node:assert/strict");

/** Routes, pauses and resumes a graph, using the module `edgewise` that the caller loaded. */
module.exports = async function runSmokeTest(edgewise, checkpointer) {
  const { Annotation, Command, END, START, StateGraph, interrupt } = edgewise;
  const graph = new StateGraph(Annotation.Root({ amount: Annotation(), answer: Annotation() }))
    .addNode("ask", async () => {
      await new Promise(setImmediate);
      return { answer: interrupt("Approve?") };
    })
    .addConditionalEdges(START, ({ amount }) => amount > 100, { true: "ask", false: END })
    .addEdge("ask", END)
    .compile({ checkpointer });

  const thread = { configurable: { thread_id: "one" } };
  const paused = await graph.invoke({ amount: 500 }, thread);
  assert.equal(paused.__interrupt__[0].value, "Approve?");
  const resumed = await graph.invoke(new Command({ resume: "yes" }), thread);
  assert.deepEqual(resumed, { amount: 500, answer: "yes" });
  return graph;
};
