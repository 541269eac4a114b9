// Three nodes in sequence. Each reads the state and returns only the keys that it changes.
import { Annotation, END, START, StateGraph } from "edgewise";

const State = Annotation.Root({
  text: Annotation<string>,
  words: Annotation<string[]>,
  summary: Annotation<string>,
});

export const graph = new StateGraph(State)
  .addNode("clean", ({ text }) => ({ text: text.trim().toLowerCase() }))
  .addNode("split", ({ text }) => ({ words: text.match(/\p{L}+/gu) ?? [] }))
  .addNode("summarize", ({ words }) => ({
    summary: `${words.length} words, ${new Set(words).size} different`,
  }))
  .addEdge(START, "clean")
  .addEdge("clean", "split")
  .addEdge("split", "summarize")
  .addEdge("summarize", END)
  .compile();

if (import.meta.main) {
  console.log((await graph.invoke({ text: "  To be, or not to be " })).summary);
}
