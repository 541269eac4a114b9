// Two model calls run in parallel, and a third writes a reply from their results.
import { END, START, StateGraph, StateSchema } from "edgewise/langchain";
import { z } from "zod";
import { loadModel } from "./load-model.ts";

// The callback scripts the replies of the offline model. It is unused if EDGEWISE_MODEL is set.
const model = await loadModel(({ outputFields, system, last }) => {
  if (outputFields?.includes("language")) {
    return { json: { language: /[¿¡ñ]|\bpedido\b/i.test(last.text) ? "Spanish" : "English" } };
  }
  if (outputFields) return { json: { tone: last.text.includes("!") ? "angry" : "neutral" } };
  const [apology, answer] = system.includes("Spanish")
    ? ["Lo sentimos mucho. ", "Revisamos su pedido ahora mismo."]
    : ["We are very sorry. ", "We are looking into your order now."];
  return system.includes("angry") ? apology + answer : answer;
});

const Language = z.object({ language: z.string().describe("Its name in English") });
const Tone = z.object({ tone: z.enum(["friendly", "neutral", "angry"]) });

const State = new StateSchema({
  text: z.string(),
  ...Language.shape,
  ...Tone.shape,
  reply: z.string(),
});

export const graph = new StateGraph(State)
  .addNode("detectLanguage", ({ text }) =>
    model.withStructuredOutput(Language).invoke(`Which language is this in?\n\n${text}`),
  )
  .addNode("detectTone", ({ text }) =>
    model.withStructuredOutput(Tone).invoke(`What is the tone of this?\n\n${text}`),
  )
  .addNode("write", async ({ text, language, tone }) => {
    const reply = await model.invoke([
      { role: "system", content: `Reply briefly in ${language}. The customer sounds ${tone}.` },
      { role: "user", content: text },
    ]);
    return { reply: reply.text };
  })
  .addEdge(START, "detectLanguage")
  .addEdge(START, "detectTone")
  .addEdge(["detectLanguage", "detectTone"], "write")
  .addEdge("write", END)
  .compile();

if (import.meta.main) {
  for (const text of ["Where is my order?", "¡Mi pedido lleva un mes de retraso!"]) {
    const { language, tone, reply } = await graph.invoke({ text });
    console.log(`${text}\n  ${language}, ${tone}: ${reply}`);
  }
}
