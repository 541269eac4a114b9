import { once } from "node:events";
import { Annotation, END, START, StateGraph } from "edgewise/langchain";
import { expect, test } from "vitest";
import { createGate } from "../support/gate.ts";

const V3 = { version: "v3" };

const compileSingleNode = (action) =>
  new StateGraph(Annotation.Root({ list: Annotation }))
    .addNode("only", action)
    .addEdge(START, "only")
    .addEdge("only", END)
    .compile();

function createAbortableGraph() {
  const [started, stopped] = [createGate(), createGate()];
  const graph = compileSingleNode(async (_, { signal }) => {
    started.open();
    await once(signal, "abort");
    stopped.open();
  });
  return { graph, started: started.opened, stopped: stopped.opened };
}

test("abort stops the node, and rejects with its reason", async () => {
  const { graph, started, stopped } = createAbortableGraph();
  const run = await graph.streamEvents({}, V3);
  await started;
  run.abort(new Error("Enough."));
  await expect(run.output).rejects.toThrow("Enough.");
  expect(run.signal.aborted).toBe(true);
  await stopped;
});

test("cancelling the SSE stream aborts the run", async () => {
  const { graph, started, stopped } = createAbortableGraph();
  const body = await graph.streamEvents({}, { ...V3, encoding: "text/event-stream" });
  await started;
  await body.cancel();
  await expect(stopped).resolves.toBeUndefined();
});

test("a transformer's error ends the run", async () => {
  const createThrowingTransformer = () => ({
    init: () => ({}),
    process({ method }) {
      if (method === "updates") throw new Error("Bad transformer.");
      return true;
    },
  });
  const run = await compileSingleNode(() => ({})).streamEvents(
    {},
    { ...V3, transformers: [createThrowingTransformer] },
  );
  await expect(Array.fromAsync(run)).rejects.toThrow("Bad transformer.");
});

test("a transformer that mutates an event does not change the state", async () => {
  const createMutatingTransformer = () => ({
    init: () => ({}),
    process({ method, params }) {
      if (method === "values") params.data.list.push("mutated");
      return true;
    },
  });
  const graph = compileSingleNode(({ list }) => ({ list: [...list, 2] }));
  const run = await graph.streamEvents(
    { list: [1] },
    { ...V3, transformers: [createMutatingTransformer] },
  );
  expect(await run.output).toEqual({ list: [1, 2] });
});

test("each graph that a node invokes is a subgraph, with its own result", async () => {
  const child = compileSingleNode(({ list }) =>
    list ? { list: [...list, 0] } : Promise.reject(new Error("No.")),
  );
  const parent = compileSingleNode(async () => {
    await child.invoke({ list: [1] });
    await child.invoke({ list: [2] });
    await child.invoke({}).catch(() => {});
  });
  const subgraphs = await Array.fromAsync((await parent.streamEvents({}, V3)).subgraphs);
  const summaries = subgraphs.map(async ({ name, index, output }) => [
    name,
    index,
    await output.catch(({ message }) => message),
  ]);
  expect(await Promise.all(summaries)).toEqual([
    ["only", 0, { list: [1, 0] }],
    ["only", 1, { list: [2, 0] }],
    ["only", 2, "No."],
  ]);
});
