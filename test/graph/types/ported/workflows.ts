import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { RunnableConfig } from "@langchain/core/runnables";
import {
  Annotation,
  Command,
  type ConditionalEdgeRouter,
  END,
  type GraphNode,
  GraphRecursionError,
  type LangGraphRunnableConfig,
  Overwrite,
  ReducedValue,
  type RetryPolicy,
  type Runtime,
  Send,
  START,
  StateGraph,
  StateSchema,
} from "@langchain/langgraph";
import * as z from "zod";

declare const llm: BaseChatModel;

// A chain with a gate, and the reserved names as strings.
const Poem = new StateSchema({
  subject: z.string(),
  poem: z.string(),
  verdict: z.enum(["keep", "redo"]).optional(),
  verses: new ReducedValue(
    z.array(z.string()).default(() => []),
    { reducer: (all, more) => all.concat(more) },
  ),
});
const write: GraphNode<typeof Poem> = async (state) => {
  const reply = await llm.invoke(`A poem on ${state.subject}`);
  return { poem: reply.text };
};
const judge: GraphNode<typeof Poem> = async (state) => {
  const grader = llm.withStructuredOutput(z.object({ verdict: z.enum(["keep", "redo"]) }));
  return await grader.invoke(state.poem);
};
const gate: ConditionalEdgeRouter<typeof Poem> = (state) => (state.poem ? "Good" : "Bad");
const again: ConditionalEdgeRouter<typeof Poem, Record<string, unknown>, "write"> = (state) =>
  state.verdict === "redo" ? "write" : END;
const poet = new StateGraph(Poem)
  .addNode("write", write)
  .addNode("judge", judge)
  .addEdge("__start__", "write")
  .addConditionalEdges("write", gate, { Good: "judge", Bad: "__end__" })
  .addConditionalEdges("judge", again, ["write", END])
  .compile();
(await poet.invoke({ subject: "rain" })).poem.toUpperCase();

// A router whose branches cover an enum, with no final `else`.
const Ticket = Annotation.Root({
  text: Annotation<string>(),
  desk: Annotation<string>,
  kind: Annotation<"bug" | "bill" | null>,
  files: Annotation<string[]>({ reducer: (_, next) => next, default: () => [] }),
  seen: Annotation<Record<string, number>>({
    reducer: (all, more) => ({ ...all, ...more }),
    default: () => ({}),
  }),
  extra: Annotation<unknown>,
  problem: Annotation<string | undefined>,
});
type TicketState = typeof Ticket.State;
function byKind(state: TicketState): "bugs" | "bills" | typeof END {
  switch (state.kind) {
    case "bug":
      return "bugs";
    case "bill":
      return "bills";
    default:
      return END;
  }
}
const retryPolicy: RetryPolicy = { maxAttempts: 2, retryOn: (error) => error instanceof Error };
const desk = new StateGraph(Ticket)
  .addNode(
    "sort",
    async (state: TicketState): Promise<Partial<TicketState>> => ({
      kind: state.text ? "bug" : null,
    }),
  )
  .addNode("bugs", async ({ text }) => ({ seen: { [text]: 1 }, files: [], extra: null }), {
    retryPolicy,
  })
  .addNode("bills", async (_state, config?: RunnableConfig) => {
    try {
      return { desk: String(config?.configurable?.desk), problem: undefined };
    } catch (error) {
      return { problem: (error as Error).message, files: new Overwrite([]) };
    }
  })
  .addEdge(START, "sort")
  .addConditionalEdges("sort", byKind)
  .addEdge("bugs", END)
  .addEdge("bills", END)
  .compile({ name: "desk" });
try {
  const input = { text: "hello" };
  const result: TicketState = await desk.invoke(input, { recursionLimit: 5 });
  await desk.invoke(result);
} catch (error) {
  if (!(error instanceof GraphRecursionError)) throw error;
}

// Nodes declared outside the builder call, whose literals have widened.
const Job = Annotation.Root({
  stage: Annotation<"new" | "done">,
  level: Annotation<1 | 2>,
  span: Annotation<[number, number]>,
  steps: Annotation<{ by: "user" | "bot"; at?: Date }[]>,
});
async function finish() {
  return { stage: "done", level: 2, span: [0, 1], steps: [{ by: "bot", at: new Date() }] };
}
new StateGraph(Job).addNode("finish", finish).addEdge(START, "finish").compile();

// Workers with a state of their own.
const Verse = new StateSchema({ line: z.string(), verses: Poem.fields.verses });
const worker: GraphNode<typeof Verse> = (state) => ({ verses: [state.line] });
const assign = (state: typeof Poem.State) =>
  state.poem.split("\n").map((line) => new Send("worker", { line }));
new StateGraph(Poem)
  .addNode("write", write)
  .addNode("worker", worker)
  .addNode("gather", (state) => ({ poem: state.verses.join("\n") }), { defer: true })
  .addEdge(START, "write")
  .addConditionalEdges("write", assign, ["worker"])
  .addEdge("worker", "gather")
  .compile();

// Commands, with each way of typing them.
const toss: GraphNode<typeof Poem, Record<string, unknown>, "heads" | "tails"> = () =>
  new Command({ update: { poem: "" }, goto: Math.random() > 0.5 ? "heads" : "tails" });
const nodeWithNamedTypes: GraphNode<{ InputSchema: typeof Poem; Nodes: "heads" }> = () =>
  new Command({ goto: "heads" });
async function decide(state: typeof Poem.State) {
  let goto: "heads" | "tails" = "heads";
  if (state.poem) goto = "tails";
  return new Command({ update: { verdict: "keep" }, goto });
}
const escalate = () => new Command({ update: { poem: "x" }, goto: "up", graph: Command.PARENT });
new StateGraph(Poem)
  .addNode("toss", toss, { ends: ["heads", "tails"] })
  .addNode("nodeWithNamedTypes", nodeWithNamedTypes, { ends: ["heads"] })
  .addNode("decide", decide, { ends: ["heads", "tails"] })
  .addNode("heads", escalate)
  .addNode("tails", () => ({}))
  .addEdge(START, "toss")
  .compile();

// Context, and the types that read it.
const Context = z.object({ model: z.string().default("small"), user: z.string().optional() });
type ContextType = z.infer<typeof Context>;
const pick: GraphNode<typeof Poem, ContextType> = (_state, config) => ({
  poem: config.context?.model,
});
const anyContext: GraphNode<typeof Poem> = (_state, config) => ({ poem: config.context?.model });
const personal = new StateGraph(Poem, Context)
  .addNode("pick", pick)
  .addNode("anyContext", anyContext)
  .addNode("runtime", (_state, runtime: Runtime<ContextType>) => ({ poem: runtime.context?.user }))
  .addNode("bare", (_state, runtime: Runtime) => ({ poem: String(runtime.context?.user) }))
  .addNode("config", (_state, config: LangGraphRunnableConfig) => {
    config.writer?.({ stage: "config" });
    return {};
  })
  .addEdge(START, "pick")
  .compile();
await personal.invoke({}, { context: { model: "large", user: "ada" } });
await personal.invoke({}, { configurable: { model: "large" } });

const Settings = Annotation.Root({ user: Annotation<string> });
new StateGraph(Ticket, Settings)
  .addNode("a", (_state, config: LangGraphRunnableConfig<typeof Settings.State>) => ({
    desk: config.configurable?.user,
  }))
  .addEdge(START, "a");

// Input, output and private schemas.
const Question = z.object({ question: z.string() });
const Answer = z.object({ answer: z.string() });
const Private = z.object({ notes: z.string() });
const Overall = Question.extend(Answer.shape);
const asked = await new StateGraph({ state: Overall, input: Question, output: Answer })
  .addNode("think", (state: z.infer<typeof Question>) => ({ notes: state.question }))
  .addNode("say", (state: z.infer<typeof Private>) => ({ answer: state.notes }), { input: Private })
  .addEdge(START, "think")
  .addEdge("think", "say")
  .compile()
  .invoke({ question: "?" });
asked.answer.trim();

// Subgraphs, as a node and inside one.
new StateGraph(Poem)
  .addNode("poet", poet)
  .addNode("desk", async (state, config) => {
    const { desk: name } = await desk.invoke({ text: state.poem }, config);
    return { subject: name };
  })
  .addEdge(START, "poet")
  .compile();

// Nodes that are methods, and a graph kept in a field.
export class Pipeline {
  readonly graph = this.build();
  private async step(state: TicketState) {
    return { ...state, text: state.text.trim() };
  }
  private build() {
    const builder = new StateGraph(Ticket).addNode("step", this.step.bind(this));
    builder.addEdge(START, "step");
    builder.addEdge("step", END);
    return builder.compile();
  }
}

// The `channels` form of state.
interface Tally {
  total: number;
  names: string[];
}
new StateGraph<Tally>({
  channels: {
    total: { value: (a: number, b: number) => a + b, default: () => 0 },
    names: { value: (a: string[], b?: string[]) => b ?? a, default: () => [] },
  },
})
  .addNode("add", (state: Tally): Partial<Tally> => ({ total: state.names.length }))
  .addEdge(START, "add")
  .compile();

// Streams.
for await (const chunk of await poet.stream({ subject: "rain" }, { streamMode: "updates" })) {
  for (const [node, update] of Object.entries(chunk)) console.log(node, update);
  if (chunk.write) console.log(chunk.write.poem);
}
for await (const chunk of await poet.stream({ subject: "rain" })) {
  for (const update of Object.values(chunk)) console.log(update?.poem);
}
for await (const chunk of await poet.stream({ subject: "rain" }, { streamMode: "values" })) {
  console.log(chunk.poem.length);
}
for await (const chunk of await poet.stream({}, { streamMode: "custom" })) console.log(chunk);
const streamed = { streamMode: "values" as const, configurable: { thread_id: "1" } };
for await (const { verses } of await poet.stream({}, streamed)) console.log(verses.at(-1));
for await (const [path, chunk] of await poet.stream({}, { subgraphs: true })) {
  console.log(path.join("|"), chunk);
}

const picture = await (await poet.getGraphAsync({ xray: true })).drawMermaidPng();
console.log(new Uint8Array(await picture.arrayBuffer()), poet.getGraph().drawMermaid());
poet.name = "Poet";
