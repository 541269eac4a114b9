// A graph to serve: `npx edgewise serve examples/server/graph.ts`. The Dockerfile serves it too.
import { Annotation, END, START, StateGraph } from "edgewise";

const State = Annotation.Root({ name: Annotation<string>(), greeting: Annotation<string>() });

export const graph = new StateGraph(State)
  .addNode("greet", ({ name }) => ({ greeting: `Hello, ${name}.` }))
  .addEdge(START, "greet")
  .addEdge("greet", END)
  .compile();
