// An expected failure is data: the node writes it to the state, and a router branches on it.
import { Annotation, END, START, StateGraph } from "edgewise";

const State = Annotation.Root({
  link: Annotation<string>,
  host: Annotation<string>,
  error: Annotation<string | undefined>,
  reply: Annotation<string>,
});

function parseLink({ link }: typeof State.State) {
  if (!URL.canParse(link)) return { error: "that is not a link" };
  // On a thread, the previous call's `error` would remain unless it is cleared.
  return { host: new URL(link).host, error: undefined };
}

export const graph = new StateGraph(State)
  .addNode("parse", parseLink)
  .addNode("bookmark", ({ host }) => ({ reply: `Saved a page from ${host}.` }))
  .addNode("apologize", ({ error }) => ({ reply: `Sorry, ${error}.` }))
  .addEdge(START, "parse")
  .addConditionalEdges("parse", ({ error }) => (error ? "failed" : "parsed"), {
    parsed: "bookmark",
    failed: "apologize",
  })
  .addEdge("bookmark", END)
  .addEdge("apologize", END)
  .compile();

if (import.meta.main) {
  console.log((await graph.invoke({ link: "example dot com" })).reply);
}
