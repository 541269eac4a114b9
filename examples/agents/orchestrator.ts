// A planner chooses the sections of a report, and parallel workers write one section each.
import { END, ReducedValue, Send, START, StateGraph, StateSchema } from "edgewise/langchain";
import { z } from "zod";
import { loadModel } from "./load-model.ts";

// The callback scripts the replies of the offline model. It is unused if EDGEWISE_MODEL is set.
const model = await loadModel(({ outputFields, last }) =>
  outputFields
    ? { json: { headings: ["Costs", "Risks", "Next steps"] } }
    : `A paragraph on ${/"(.*?)"/.exec(last.text)?.[1]?.toLowerCase()}.`,
);

const Outline = z.object({ headings: z.array(z.string()).min(1).max(5) });

const State = new StateSchema({
  topic: z.string(),
  ...Outline.shape,
  // Writes are applied in the order of the Sends, so the sections follow the outline.
  sections: new ReducedValue(
    z.array(z.string()).default(() => []),
    { reducer: (current, update) => [...current, ...update] },
  ),
  report: z.string(),
});

const SectionInput = new StateSchema({ topic: z.string(), heading: z.string() });

export const graph = new StateGraph(State)
  .addNode("plan", ({ topic }) =>
    model.withStructuredOutput(Outline).invoke(`Outline a short report on: ${topic}`),
  )
  .addNode(
    "write",
    async ({ topic, heading }) => {
      const section = await model.invoke(`Write the section "${heading}" of a report on: ${topic}`);
      return { sections: [`## ${heading}\n${section.text}`] };
    },
    { input: SectionInput, retryPolicy: { maxAttempts: 3 } },
  )
  .addNode("assemble", ({ topic, sections }) => ({
    report: [`# ${topic}`, ...sections].join("\n\n"),
  }))
  .addEdge(START, "plan")
  .addConditionalEdges(
    "plan",
    ({ topic, headings }) => headings.map((heading) => new Send("write", { topic, heading })),
    ["write"],
  )
  .addEdge("write", "assemble")
  .addEdge("assemble", END)
  .compile();

if (import.meta.main) {
  const { report } = await graph.invoke(
    { topic: "Moving to a four-day week" },
    { maxConcurrency: 3 },
  );
  console.log(report);
}
