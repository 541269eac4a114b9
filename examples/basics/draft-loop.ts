// A loop with its own attempt limit, so that it returns a result instead of hitting `recursionLimit`.
import { Annotation, END, START, StateGraph } from "edgewise";

const MAX_ATTEMPTS = 3;
const MAX_LENGTH = 40;

const State = Annotation.Root({
  headline: Annotation<string>,
  score: Annotation<number>,
  attempts: Annotation<number>({
    reducer: (total, increment) => total + increment,
    default: () => 0,
  }),
});

function routeAfterGrade({ score, attempts }: typeof State.State) {
  if (score >= 1) return "accept";
  return attempts < MAX_ATTEMPTS ? "revise" : "give up";
}

export const graph = new StateGraph(State)
  .addNode("draft", ({ headline }) => ({
    headline: headline.replace(/\b(very|really|quite) /, ""),
    attempts: 1,
  }))
  .addNode("grade", ({ headline }) => ({ score: Math.min(1, MAX_LENGTH / headline.length) }))
  .addEdge(START, "draft")
  .addEdge("draft", "grade")
  .addConditionalEdges("grade", routeAfterGrade, { accept: END, revise: "draft", "give up": END })
  .compile();

if (import.meta.main) {
  const result = await graph.invoke({
    headline: "A very small change gives a really big win today",
  });
  console.log(`${result.headline} (${result.attempts} attempts)`);
}
