// A Command both updates the state and chooses the next node. `ends` lists its possible targets.
import { Annotation, Command, END, START, StateGraph } from "edgewise";

const State = Annotation.Root({
  ticket: Annotation<string>,
  priority: Annotation<number>,
  action: Annotation<string>,
});

function triageTicket({ ticket }: typeof State.State) {
  if (/outage|down/i.test(ticket)) return new Command({ update: { priority: 1 }, goto: "page" });
  if (/lottery/i.test(ticket)) return new Command({ update: { action: "dropped" }, goto: END });
  return new Command({ update: { priority: 3 }, goto: "backlog" });
}

export const graph = new StateGraph(State)
  .addNode("triage", triageTicket, { ends: ["page", "backlog", END] })
  .addNode("page", ({ priority }) => ({ action: `paged the engineer on call (P${priority})` }))
  .addNode("backlog", ({ priority }) => ({ action: `added to the backlog (P${priority})` }))
  .addEdge(START, "triage")
  .addEdge("page", END)
  .addEdge("backlog", END)
  .compile();

if (import.meta.main) {
  console.log((await graph.invoke({ ticket: "Checkout is down" })).action);
}
