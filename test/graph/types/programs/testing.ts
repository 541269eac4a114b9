/** `edgewise/testing` knows a graph's node names, state and context. */
import { Annotation, END, Send, START, StateGraph } from "edgewise";
import { replaceNodes, routeCoverage, runNode, runRouter, traceRun } from "edgewise/testing";
import { z } from "zod";
import { expectType } from "./expect-type.ts";

const State = Annotation.Root({ count: Annotation<number>, status: Annotation<"open" | "done"> });
const graph = new StateGraph(State, z.object({ user: z.string() }))
  .addNode("draft", ({ count }) => ({ count: count + 1 }))
  .addEdge(START, "draft")
  .addEdge("draft", END)
  .compile();
const context = { user: "ada" };

expectType((await traceRun(graph, { count: 1 }, { context })).result.count).is<number>();
expectType((await runNode(graph, "draft", { count: 1 }, { answers: [] })).state.count).is<number>();
expectType((await runNode(graph, "draft")).update?.status).is<"open" | "done" | undefined>();
expectType(routeCoverage(graph).include(graph)).is<typeof graph>();
await runNode(graph, new Send("draft", {}));
await runRouter(graph, START, { status: "open" }, { context });
expectType(
  replaceNodes(graph, {
    draft: (state, config) => ({ count: state.count + config.context.user.length, status: "done" }),
    "draft:inner": () => ({ anything: 1 }),
  }),
).is<typeof graph>();

// @ts-expect-error: no such node
await runNode(graph, "drfat");
// @ts-expect-error: not a status
await runRouter(graph, "draft", { status: "shut" });
// @ts-expect-error: no such key
await traceRun(graph, { cuont: 1 });
// @ts-expect-error: no such node
replaceNodes(graph, { drfat: () => ({}) });
// @ts-expect-error: not a number
replaceNodes(graph, { draft: () => ({ count: "1" }) });
