// A router returns a label, and the path map translates each label to a node.
import { Annotation, END, START, StateGraph } from "edgewise";

type Language = "en" | "es" | "unknown";

const State = Annotation.Root({
  message: Annotation<string>,
  language: Annotation<Language>,
  reply: Annotation<string>,
});

function detectLanguage(message: string): Language {
  if (/\b(hola|gracias|pedido)\b/i.test(message)) return "es";
  if (/\b(hello|thanks|order)\b/i.test(message)) return "en";
  return "unknown";
}

export const graph = new StateGraph(State)
  .addNode("detect", ({ message }) => ({ language: detectLanguage(message) }))
  .addNode("english", () => ({ reply: "Hello! How can we help?" }))
  .addNode("spanish", () => ({ reply: "¡Hola! ¿En qué podemos ayudarte?" }))
  .addNode("translator", () => ({ reply: "A translator will be with you shortly." }))
  .addEdge(START, "detect")
  .addConditionalEdges("detect", ({ language }) => language, {
    en: "english",
    es: "spanish",
    unknown: "translator",
  })
  .addEdge("english", END)
  .addEdge("spanish", END)
  .addEdge("translator", END)
  .compile();

if (import.meta.main) {
  console.log((await graph.invoke({ message: "Hola, ¿dónde está mi pedido?" })).reply);
}
