import { Annotation, END, interrupt, Send, START, StateGraph } from "edgewise";

export const State = Annotation.Root({
  topic: Annotation<string>(),
  turns: Annotation<number>({ reducer: (sum, increment) => sum + increment, default: () => 0 }),
});
export const noop = () => ({});

export const buildTriageGraph = () =>
  new StateGraph(State)
    .addNode("classify", noop)
    .addNode("billing", noop)
    .addNode("technical", noop)
    .addNode("general", noop)
    .addEdge(START, "classify")
    .addConditionalEdges("classify", (state) => state.topic, {
      refund: "billing",
      bug: "technical",
      other: "general",
    })
    .addEdge("billing", END)
    .addEdge("technical", END)
    .addEdge("general", END);

/** Calls its tools twice. The router never returns `stuck`. */
export const buildAgentGraph = () =>
  new StateGraph(State)
    .addNode("agent", () => ({ turns: 1 }))
    .addNode("tools", noop)
    .addEdge(START, "agent")
    .addConditionalEdges("agent", (state): string => (state.turns < 3 ? "call" : "done"), {
      call: "tools",
      done: END,
      stuck: END,
    })
    .addEdge("tools", "agent");

export const buildApprovalGraph = () =>
  new StateGraph(State)
    .addNode("split", noop)
    .addNode("legal", () => ({ topic: interrupt("Sign?") }))
    .addNode("finance", noop)
    .addNode("summarize", noop)
    .addNode("sign", noop)
    .addNode("report", noop, { defer: true })
    .addEdge(START, "split")
    .addEdge("split", "legal")
    .addEdge("split", "finance")
    .addConditionalEdges("split", () => [new Send("summarize", {})], ["summarize"])
    .addEdge(["legal", "finance"], "sign")
    .addEdge("sign", "report")
    .addEdge("summarize", "report")
    .addEdge("report", END);

/** Builds the graph START → `name` → END. */
export const buildSingleNodeGraph = (name, node) =>
  new StateGraph(State).addNode(name, node).addEdge(START, name).addEdge(name, END);

/** Compiles a chain of nodes. Each edge is labelled with the name of its source. */
export function compileChain(names) {
  const builder = new StateGraph(State) as StateGraph<typeof State.spec, never, never, string>;
  names.forEach((name, index) => {
    const map = Object.fromEntries([[name, names[index + 1] ?? END]]);
    builder.addNode(name, noop).addConditionalEdges(name, () => name, map);
  });
  return builder.addEdge(START, names[0]).compile();
}

// biome-ignore format: a list of words
export const SPECIAL_NAMES = [
  "end", "End", "graph", "subgraph", "style", "class", "classDef", "click", "call", "default",
  "linkStyle", "flowchart", "href", "interpolate", "accTitle", "o", "x", "v", "TB", "first", "root",
  "direction", "direction LR", "constructor", "toString", "_self", "1", "1. one",
  "a b", "a_b", "a-b", "a.b", "- item", "# title", "**bold**", "_em_", "`code`",
  'say "hi"', "it's", "<b>bold</b>", "<img src=x onerror=alert(1)>", "</text><script>", "]]>",
  "&amp;", "#35;", "%%{init}%%", "a --> b", "a;b", "(a)[b]{c}", "$$x^2$$", "fa fa-car", "back\\n",
  "www.example.com", "分类", "分類", "한국어", "Привет", "café", "🚀",
];

/** Returns the content of each `<text>` element, only in groups of `className` if it is given. */
export function getSvgTexts(svg, className?) {
  const groups = className
    ? svg.split("\n").filter((line) => line.startsWith(`<g class="${className}`))
    : [svg];
  return [...groups.join("").matchAll(/<text [^>]*>([^<]*)</g)].map(([, text]) => text);
}
