// One branch has one node and the other has two. `merge` waits for both branches, and runs once.
import { Annotation, END, START, StateGraph } from "edgewise";

const State = Annotation.Root({
  query: Annotation<string>,
  links: Annotation<string[]>,
  hits: Annotation<string[]>({
    reducer: (current, update) => [...current, ...update],
    default: () => [],
  }),
  answer: Annotation<string>,
});

export const graph = new StateGraph(State)
  .addNode("searchNotes", ({ query }) => ({ hits: [`a note on ${query}`] }))
  .addNode("searchWeb", ({ query }) => ({ links: [`example.com/${query}`] }))
  .addNode("fetchPages", ({ links }) => ({ hits: links.map((link) => `the page at ${link}`) }))
  .addNode("merge", ({ hits }) => ({ answer: `Found ${hits.join(" and ")}` }))
  .addEdge(START, "searchNotes")
  .addEdge(START, "searchWeb")
  .addEdge("searchWeb", "fetchPages")
  .addEdge("searchNotes", "merge")
  .addEdge("fetchPages", "merge")
  .addEdge("merge", END)
  .compile();

if (import.meta.main) {
  console.log((await graph.invoke({ query: "otters" })).answer);
}
