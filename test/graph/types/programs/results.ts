import {
  Annotation,
  Command,
  END,
  type Interrupt,
  isInterrupted,
  START,
  StateGraph,
} from "edgewise";
import { expectType } from "./expect-type.ts";

const State = Annotation.Root({
  count: Annotation<number>,
  log: Annotation<string[]>({ reducer: (a, b) => a.concat(b), default: () => [] }),
});

const graph = new StateGraph(State)
  .addNode("add", (state) => ({ count: state.count + 1 }))
  .addNode("note", (state) =>
    state.count ? new Command({ update: { log: ["a"] } }) : { count: 1 },
  )
  .addEdge(START, "add")
  .addEdge("add", "note")
  .addEdge("note", END)
  .compile();

const result = await graph.invoke({ count: 1 });
expectType(result.log).is<string[]>();
expectType(result.__interrupt__).is<Interrupt[] | undefined>();
if (isInterrupted<string>(result)) result.__interrupt__[0]?.value.length;

expectType((await graph.withConfig({ tags: [] }).invoke(null)).count).is<number>();
expectType(await graph.batch([{}])).is<(typeof result)[]>();
expectType(await graph.batch([{}], {}, { returnExceptions: true })).is<(typeof result | Error)[]>();
expectType((await graph.getState({})).values.count).is<number>();
for await (const pastSnapshot of graph.getStateHistory({})) {
  expectType(pastSnapshot.values.log).is<string[]>();
  await graph.invoke(null, await graph.updateState(pastSnapshot.config, { count: 2 }, "add"));
}

for await (const chunk of await graph.stream({})) {
  expectType(chunk.add?.count).is<number | undefined>();
  expectType(chunk.note?.log).is<string[] | undefined>();
  expectType(chunk.__interrupt__?.[0]).is<Interrupt | undefined>();
}
for await (const chunk of await graph.stream({}, { streamMode: "values" })) {
  expectType(chunk.count).is<number>();
}
for await (const chunk of await graph.stream({}, { streamMode: "custom" })) {
  expectType(chunk).is<unknown>();
}
for await (const chunk of await graph.stream({}, { streamMode: "tasks" })) {
  expectType(chunk.name).is<string>();
}
for await (const chunk of await graph.stream({}, { streamMode: "checkpoints" })) {
  expectType(chunk.values.count).is<number>();
}
for await (const chunk of await graph.stream({}, { streamMode: "debug" })) {
  if (chunk.type === "checkpoint") expectType(chunk.payload.next).is<string[]>();
}
for await (const [, metadata] of await graph.stream({}, { streamMode: "messages" })) {
  expectType(metadata).is<Record<string, unknown>>();
}
for await (const [mode, chunk] of await graph.stream({}, { streamMode: ["values", "updates"] })) {
  expectType(mode).is<"values" | "updates">();
  if (mode === "values") expectType(chunk.count).is<number>();
  else expectType(chunk.add?.count).is<number | undefined>();
}
for await (const [namespace, chunk] of await graph.stream({}, { subgraphs: true })) {
  expectType(namespace).is<string[]>();
  expectType(chunk.add?.count).is<number | undefined>();
  expectType(chunk.inner).is<unknown>();
}
for await (const [namespace, mode, chunk] of await graph.stream(
  {},
  { streamMode: ["values", "tasks"], subgraphs: true },
)) {
  expectType(namespace).is<string[]>();
  if (mode === "tasks") expectType(chunk.id).is<string>();
}

const statementBuilder = new StateGraph(State);
statementBuilder.addNode("add", () => ({ count: 1 }));
for await (const chunk of await statementBuilder.compile().stream({})) {
  expectType(chunk.add?.count).is<number | undefined>();
  expectType(chunk.__interrupt__?.[0]).is<Interrupt | undefined>();
}
