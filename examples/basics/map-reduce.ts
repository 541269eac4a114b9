// Each Send runs a node with its own input. A reducer collects the results in the order of the Sends.
import { Annotation, END, Send, START, StateGraph } from "edgewise";

const State = Annotation.Root({
  documents: Annotation<string[]>,
  counts: Annotation<number[]>({
    reducer: (current, update) => [...current, ...update],
    default: () => [],
  }),
  total: Annotation<number>,
});

function sendEachDocument({ documents }: typeof State.State) {
  // Without any Send, "count" would not run, so nothing would trigger "sum".
  if (documents.length === 0) return "sum";
  return documents.map((text) => new Send("count", { text }));
}

export const graph = new StateGraph(State)
  .addNode("count", ({ text }: { text: string }) => ({ counts: [text.split(" ").length] }))
  .addNode("sum", ({ counts }) => ({ total: counts.reduce((sum, count) => sum + count, 0) }))
  .addConditionalEdges(START, sendEachDocument, ["count", "sum"])
  .addEdge("count", "sum")
  .addEdge("sum", END)
  .compile();

if (import.meta.main) {
  const { counts, total } = await graph.invoke({
    documents: ["one two three", "four", "five six"],
  });
  console.log(`${counts.join(" + ")} = ${total} words`);
}
