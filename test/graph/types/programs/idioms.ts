/** Common patterns in correct programs. Each must compile without errors. */
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { type RunnableConfig, RunnableLambda } from "@langchain/core/runnables";
import {
  Annotation,
  Command,
  type CompiledStateGraph,
  type ConditionalEdgeRouter,
  END,
  type GraphNode,
  type LangGraphRunnableConfig,
  Overwrite,
  Send,
  START,
  StateGraph,
} from "edgewise";
import { expectType } from "./expect-type.ts";

const State = Annotation.Root({
  topic: Annotation<string>,
  status: Annotation<"open" | "done">,
  range: Annotation<[number, number]>,
  owner: Annotation<{ name: string; role: "admin" | "guest" }>,
  notes: Annotation<string[], string>({
    reducer: (items, item) => [...items, item],
    default: () => [],
  }),
});
type S = typeof State.State;

declare const model: BaseChatModel;

// Nodes declared outside the builder call.
const plain = (state: S) => ({ topic: state.topic.trim() });
const partial = async (_: S): Promise<typeof State.Update> => ({});
const typed: typeof State.Node = (state) => ({ notes: state.topic });
const recordNode = (): Record<string, unknown> => ({});
const untyped = () => JSON.parse("{}");
const ask = async (state: S, config: RunnableConfig) => ({
  topic: (await model.invoke(state.topic, config)).text,
});
const report = (_: S, config: LangGraphRunnableConfig) => {
  config.writer?.(config.configurable?.user.name);
  void model.invoke("hello", config);
};
const node: GraphNode<typeof State> = async (state, config) => {
  await config.store?.get(["users"], state.topic);
  return { status: "done" };
};
const commandNode: GraphNode<typeof State, Record<string, unknown>, "plain" | "ask"> = (state) =>
  new Command({ update: { status: "open" }, goto: state.topic ? "plain" : END });
const nodeWithNamedTypes: GraphNode<{ InputSchema: typeof State; OutputSchema: typeof State }> = (
  state,
) => ({
  topic: state.topic,
});
const stringRouter = (state: S): string => state.topic;
const router: ConditionalEdgeRouter<typeof State, Record<string, unknown>, "plain"> = (state) =>
  state.topic ? "plain" : END;
declare const state: S;
await node(state, {});

export const graphWithDeclaredNodes = new StateGraph(State)
  .addNode("plain", plain)
  .addNode("partial", partial)
  .addNode("typed", typed)
  .addNode("recordNode", recordNode)
  .addNode("untyped", untyped)
  .addNode("commandNode", commandNode, { ends: ["plain", "ask", END] })
  .addNode("ask", ask)
  .addNode("report", report)
  .addNode("node", node)
  .addNode("nodeWithNamedTypes", nodeWithNamedTypes)
  .addNode(
    "runnable",
    RunnableLambda.from((state: S) => ({ topic: state.topic })),
  )
  .addConditionalEdges(START, stringRouter)
  .addConditionalEdges("plain", stringRouter, { a: "ask", b: END })
  .addConditionalEdges("ask", router, ["plain", END])
  .addEdge(["plain", "ask"], "report")
  .compile({ interruptBefore: ["ask"] });

// Nodes written inline keep their literal types, with and without parameters.
new StateGraph(State)
  .addNode("a", () => ({ status: "done", range: [1, 2], owner: { name: "x", role: "admin" } }))
  .addNode("b", async () => ({ status: "done" }))
  .addNode("c", async (state, config) => {
    expectType(state.notes).is<string[]>();
    await model.invoke(state.topic, config);
    if (state.topic) return { status: "open" };
    if (state.notes.length) return {};
    return { notes: new Overwrite([]) };
  })
  .addNode("d", (state) => {
    state.topic = "changed";
    return state;
  })
  .addNode("e", (state) => ({ ...state, status: "done" }))
  .addNode("f", () => {})
  .addNode("g", async () => {
    throw new Error("always");
  })
  .addNode("h", () => null)
  .addNode("i", () => new Command({ update: { status: "done" }, goto: "j" }), { ends: ["j"] })
  .addNode(
    "j",
    async (state) => {
      if (state.topic) return new Command({ update: { status: "open" } });
      if (state.notes.length) return { status: "done" };
      return [new Command({ goto: ["a", new Send("b", {})] }), { status: "open" }];
    },
    { ends: ["a", "b"] },
  )
  .addNode("k", () => new Command({ graph: Command.PARENT, goto: "up", update: { other: 1 } }), {
    ends: [Command.PARENT],
  })
  .addNode("l", (): Command => new Command({ update: [["notes", "a"]] }))
  .addNode("m", (state) => new Command({ goto: state.topic }), { ends: ["a"] })
  .addNode("n", plain, {
    retryPolicy: { maxAttempts: 2, retryOn: (error) => error.status === 429 },
    timeout: 100,
    errorHandler: (state, failure) =>
      new Command({ update: { status: "done", notes: state.topic + failure.node }, goto: "a" }),
  })
  .setNodeDefaults({ errorHandler: (_, { error }) => ({ notes: error.message }) })
  .addConditionalEdges("a", (state) => state.status, { open: "b", done: END })
  .addConditionalEdges("b", async (state) => state.topic === "", { true: "c", false: "d" })
  .addConditionalEdges("c", () => ["d", "e"])
  .addConditionalEdges("d", () => END, { more: "a" })
  .addConditionalEdges({
    source: "e",
    path: (state) => state.status,
    pathMap: { open: "f", done: "g" },
  })
  .compile();

// Edges before their nodes.
new StateGraph(State)
  .addEdge(START, "step1")
  .addNode("step1", plain)
  .addEdge("step1", "step12")
  .addConditionalEdges("step12", () => "last")
  .addNode("step12", plain)
  .addNode("last", plain)
  .compile();

// Separate statements, loops and reassignment.
const builder = new StateGraph(State);
builder.addNode("a", plain);
builder.addNode("b", () => new Command({ goto: "a" }), { ends: ["a"] });
builder.addEdge(START, "a").addEdge("a", "b");
builder.addConditionalEdges("b", (state) => (state.topic ? "a" : END));
for (const name of ["x", "y"]) builder.addNode(name, plain).addEdge(name, END);
export const statementBuilder = builder.compile();

let reassignedBuilder = new StateGraph(State);
reassignedBuilder = reassignedBuilder.addNode("a", plain).addEdge(START, "a");
for (const name of ["x", "y"]) reassignedBuilder = reassignedBuilder.addNode(name, plain);
reassignedBuilder.compile();

const half = new StateGraph(State).addNode("a", plain);
half.addNode("b", plain);
half.addEdge("a", "b");
half.compile();

new StateGraph(State, { nodes: ["a", "b"] }).addEdge("a", "b").compile();

// Several nodes at once.
new StateGraph(State)
  .addNode({ a: plain, b: (state) => ({ status: "done", topic: state.topic }) })
  .addNode([
    ["c", plain],
    ["d", () => new Command({ goto: "e" }), { ends: ["e"] }],
  ])
  .addSequence({ e: async () => ({ status: "open" }), f: () => {} })
  .addSequence([
    ["g", (state) => ({ notes: state.topic })],
    ["h", ask],
  ])
  .setEntryPoint("a")
  .addEdge(["b", "c", "d", "f"], "g")
  .setFinishPoint("h")
  .compile();

// A Send's node has its own input type.
new StateGraph(State)
  .addNode("work", (job: { id: number }) => ({ notes: `${job.id}` }))
  .addConditionalEdges(START, (state) => state.notes.map((_, id) => new Send("work", { id })))
  .addConditionalEdges("work", () => [new Send("work", { id: 1 }), "done"], { done: END })
  .compile();

// A private key is written before the node that declares it.
const Private = Annotation.Root({ query: Annotation<string> });
new StateGraph(State)
  .addNode("write", (state) => ({ query: state.topic }))
  .addNode("read", (state) => ({ topic: state.query, query: "" }), { input: Private })
  .addNode("again", (state: typeof Private.State) => ({ topic: state.query }), { input: Private })
  .compile();

// A subgraph's own keys are filtered out, whether it is a node or is invoked in one.
const child = new StateGraph(
  Annotation.Root({ ...State.spec, topics: Annotation<number> }),
).compile();
new StateGraph(State)
  .addNode("child", child)
  .addNode("call", (state, config) => child.invoke({ topic: state.topic }, config), {
    subgraphs: [child],
  })
  .compile();

new StateGraph(State).addNode("a", () => ({ dropped: true })).compile({ strict: false });

// Graphs are assignable to wider types.
// biome-ignore lint/suspicious/noExplicitAny: this is how programs say "any graph".
export const anyGraphs: CompiledStateGraph<any, any, any>[] = [
  graphWithDeclaredNodes,
  statementBuilder,
  child,
];
export const named: CompiledStateGraph<S, typeof State.Update, string>[] = [
  graphWithDeclaredNodes,
  statementBuilder,
];
export function buildGraph(graph: StateGraph<typeof State, S, typeof State.Update, string>) {
  return graph.addEdge("a", "b").compile();
}
buildGraph(half);
buildGraph(builder);

declare const langChainConfig: RunnableConfig;
declare const langGraphConfig: LangGraphRunnableConfig;
await graphWithDeclaredNodes.invoke({ topic: "x" }, langChainConfig);
await graphWithDeclaredNodes.stream(new Command({ resume: true }), langGraphConfig);
await graphWithDeclaredNodes.getState(langChainConfig);
graphWithDeclaredNodes.builder.compile({ checkpointer: true });

// Names from an enum, and graphs made by functions.
enum Step {
  First = "first",
  Second = "second",
}
new StateGraph(State)
  .addNode(Step.First, () => new Command({ goto: Step.Second }), { ends: [Step.Second] })
  .addNode(Step.Second, plain)
  .addEdge(START, Step.First)
  .addConditionalEdges(Step.Second, () => Step.First, [Step.First, END])
  .addConditionalEdges(Step.Second, (): Step => Step.First, {
    [Step.First]: Step.First,
    [Step.Second]: Step.Second,
  })
  .compile();

export function single(name: string) {
  return new StateGraph(State)
    .addNode(name, plain)
    .addEdge(START, name)
    .addEdge(name, END)
    .compile();
}

export function around<Schema extends typeof State>(schema: Schema) {
  return new StateGraph(schema)
    .addNode("a", () => {})
    .addEdge(START, "a")
    .compile();
}

// Path maps built elsewhere, and Commands whose targets are computed.
const members = ["a", "b"] as const;
const paths: Record<string, "a" | "b"> = { x: "a" };
const widened = { x: "a", y: END };
new StateGraph(State)
  .addNode("a", async (state): Promise<Command> => new Command({ goto: state.topic }), {
    ends: members,
  })
  .addNode(
    "b",
    (state) => {
      const goto = state.topic ? "a" : END;
      return new Command({ goto, update: { owner: { name: "x", role: "guest" } } });
    },
    { ends: [...members] },
  )
  .addConditionalEdges("a", stringRouter, paths)
  .addConditionalEdges("a", () => "x", widened)
  .addConditionalEdges(
    "b",
    (state) => {
      if (state.topic) return state.notes.map((note) => new Send("a", { note }));
      return END;
    },
    members,
  )
  .compile();
