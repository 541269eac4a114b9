import { Annotation, END, START, StateGraph } from "edgewise";
import { expect, test, vi } from "vitest";
import { createGate } from "../support/gate.ts";
import { startServer } from "./test-server.ts";

test("a run that forks inside an open subgraph call repeats no finished step after a restart", async () => {
  const executedNodes = [];
  const gate = createGate();
  const State = Annotation.Root({ note: Annotation() });
  const inner = new StateGraph(State)
    .addNode("first", () => void executedNodes.push("first"))
    .addNode("second", async () => void (executedNodes.push("second") === 3 && (await gate.opened)))
    .addEdge(START, "first")
    .addEdge("first", "second")
    .addEdge("second", END)
    .compile();
  const graph = new StateGraph(State)
    .addNode("inner", inner)
    .addEdge(START, "inner")
    .addEdge("inner", END)
    .compile();
  const { client, post, server, database } = await startServer({ graph });
  const paused = { input: {}, ifNotExists: "create", interruptBefore: ["inner:second"] };
  await client.runs.wait("t", "graph", paused);
  const { checkpoint_ns } = (await client.threads.getState("t")).tasks[0].checkpoint;
  const history = await client.threads.getHistory("t", { checkpoint: { checkpoint_ns } });
  const { checkpoint } = history.find(({ next }) => next[0] === "first");

  const requestWithoutId = { assistant_id: "graph", checkpoint: { checkpoint_ns } };
  expect(await (await post("/threads/t/runs", requestWithoutId)).text()).toContain("checkpoint_id");

  const { run_id } = await client.runs.create("t", "graph", { checkpoint });
  await vi.waitUntil(() => executedNodes.length === 3, { timeout: 20_000 });
  await server.close();
  const next = await startServer({ graph }, { database });
  await next.client.runs.join("t", run_id);
  gate.open();
  expect(executedNodes).toEqual(["first", "first", "second", "second"]);
});
