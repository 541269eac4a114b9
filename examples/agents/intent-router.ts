// A classifier sends each question to one of four specialists, which one factory function creates.
import { END, START, StateGraph, StateSchema } from "edgewise/langchain";
import { z } from "zod";
import { loadModel } from "./load-model.ts";

// The callback scripts the replies of the offline model. It is unused if EDGEWISE_MODEL is set.
const model = await loadModel(({ outputFields, system, last }) => {
  if (outputFields)
    return {
      json: { intent: /twice|money/.test(last.text) ? "billing" : classifyByKeywords(last.text) },
    };
  return `I handle ${/You handle (.*?)\./.exec(system)?.[1]}, and I am on it.`;
});

const Intent = z.enum(["billing", "technical", "shipping", "general"]);
type Intent = z.infer<typeof Intent>;

const State = new StateSchema({ question: z.string(), intent: Intent, answer: z.string() });

export function classifyByKeywords(question: string): Intent {
  if (/invoice|charge|refund/i.test(question)) return "billing";
  if (/error|crash|password/i.test(question)) return "technical";
  if (/deliver|parcel|tracking/i.test(question)) return "shipping";
  return "general";
}

export async function classifyByModel(question: string): Promise<Intent> {
  const classifier = model.withStructuredOutput(z.object({ intent: Intent }));
  const { intent } = await classifier.invoke(`Which team should answer this?\n\n${question}`);
  return intent;
}

function createSpecialistNode(specialty: string) {
  return async ({ question }: typeof State.State) => {
    const answer = await model.invoke([
      { role: "system", content: `You handle ${specialty}. Answer in one sentence.` },
      { role: "user", content: question },
    ]);
    return { answer: answer.text };
  };
}

export function buildRouter(classify: (question: string) => Intent | Promise<Intent>) {
  return new StateGraph(State)
    .addNode("classify", async ({ question }) => ({ intent: await classify(question) }))
    .addNode("billing", createSpecialistNode("invoices and payments"))
    .addNode("technical", createSpecialistNode("faults and sign-in"))
    .addNode("shipping", createSpecialistNode("deliveries"))
    .addNode("general", createSpecialistNode("everything else"))
    .addEdge(START, "classify")
    .addConditionalEdges("classify", ({ intent }) => intent, Intent.options)
    .addEdge("billing", END)
    .addEdge("technical", END)
    .addEdge("shipping", END)
    .addEdge("general", END)
    .compile();
}

export const graph = buildRouter(classifyByModel);

if (import.meta.main) {
  for (const question of ["The app crashes when it starts.", "You took my money twice."]) {
    console.log(question);
    for (const classify of [classifyByKeywords, classifyByModel]) {
      const { intent, answer } = await buildRouter(classify).invoke({ question });
      console.log(`  ${classify.name} chose ${intent}: ${answer}`);
    }
  }
}
