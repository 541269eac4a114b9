/** Each `error:` comment gives text that the compiler must print for the line below it. */
import { Annotation, Command, END, type GraphNode, Send, START, StateGraph } from "edgewise";
import { z } from "zod";

const State = Annotation.Root({
  count: Annotation<number>,
  status: Annotation<"open" | "done">,
  owner: Annotation<{ name: string }>,
  notes: Annotation<string[]>({ reducer: (a, b) => a.concat(b) }),
});
const noopNode = () => ({});
const graph = new StateGraph(State).addNode("draft", noopNode).addNode("review", noopNode);

// error: There is no node named 'reveiw'. Did you mean 'review'?
graph.addEdge("draft", "reveiw");
// error: There is no node named 'drft'. Did you mean 'draft'?
graph.addEdge("drft", END);
// error: There is no node named 'Review'. Did you mean 'review'?
graph.addEdge(["draft", "Review"], END);
// error: There is no node named 'drafts'. Did you mean 'draft'?
graph.setEntryPoint("drafts");
// error: An edge, router or goto names 'publish', but this chain of calls adds no such node.
graph.addEdge(START, "publish").compile();

// error: The router of 'draft' returns 'done', which its path map lacks.
graph.addConditionalEdges("draft", (state) => state.status, { open: "review" });
// error: The router of 'draft' returns 'false', which its path map lacks.
graph.addConditionalEdges("draft", async (state) => state.count > 1, { true: "review" });
// error: The router of 'draft' returns 'draft', which its path map lacks.
graph.addConditionalEdges("draft", () => ["draft", "review"], ["review"]);
// error: There is no node named 'revew'. Did you mean 'review'?
graph.addConditionalEdges("draft", () => "next", { next: "revew" });
// error: There is no node named 'revew'. Did you mean 'review'?
graph.addConditionalEdges("draft", (state) => (state.count ? "revew" : END));
// error: There is no node named 'revew'. Did you mean 'review'?
graph.addConditionalEdges("draft", () => [new Send("revew", {})]);
// error: An edge, router or goto names 'publish', but this chain of calls adds no such node.
graph.addConditionalEdges("draft", () => "publish").compile();
// error: The router of 'draft' may return nothing. Return END to end the branch.
graph.addConditionalEdges("draft", (state) => (state.count ? "review" : undefined));
// error: The router of 'draft' returns an object.
graph.addConditionalEdges("draft", () => ({ count: 1 }));
// error: The router of 'draft' returns 'other', which its path map lacks.
graph.addConditionalEdges({ source: "draft", path: () => "other", pathMap: ["review"] });

// error: Node 'a' goes to 'review', which is not in its ends.
graph.addNode("a", () => new Command({ goto: "review" }), { ends: ["draft"] });
// error: Node 'a' goes to 'review', which is not in its ends.
graph.addNode("a", async (s) => (s.count ? s : new Command({ goto: "review" })), { ends: [END] });
// error: There is no node named 'revew'. Did you mean 'review'?
graph.addNode("a", () => new Command({ goto: "revew" }));
// error: An edge, router or goto names 'publish', but this chain of calls adds no such node.
graph.addNode("a", () => new Command({ goto: "publish" })).compile();
// error: An edge, router or goto names 'publish', but this chain of calls adds no such node.
graph.addNode("a", noopNode, { ends: ["publish"] }).compile();

// error: Node 'a' writes 'cuont', which is not a key of the state. Did you mean 'count'?
graph.addNode("a", (state) => ({ status: "done", cuont: state.count }));
// error: Node 'a' writes 'note', which is not a key of the state. Did you mean 'notes'?
graph.addNode("a", async () => new Command({ update: { note: ["x"] } }));
// error: Node 'a' writes 'extra', which is not a key of the state.
graph.addNode("a", () => ({ count: 1, extra: true })).compile();
// error: Node 'a' writes a string to 'count', which expects a number.
graph.addNode("a", () => ({ count: "1" }));
// error: Node 'a' writes a string to 'notes', which expects an array.
graph.addNode("a", async (state) => ({ ...state, notes: "x" }));
// error: Node 'a' writes a value of the wrong type to 'status'.
graph.addNode("a", () => ({ status: "closed" }));
// error: Node 'a' writes a value of the wrong type to 'owner'.
graph.addNode("a", () => new Command({ update: { owner: { name: 1 } } }));
// error: Node 'a' writes a value of the wrong type to 'owner'.
graph.addNode("a", async () => ({ owner: {} }));
// error: Node 'a' writes null to 'count', which expects a number.
graph.addNode("a", async (state) => ({ count: state.count ? 1 : null }));
// error: Node 'a' writes 'cuont', which is not a key of the state. Did you mean 'count'?
graph.addNode("a", (state) => (state.count ? { status: "done" } : { cuont: 1 }));
// error: Node 'a' returns a string. A node returns an update, a Command or nothing.
graph.addNode("a", () => "review");
// error: Node 'b' writes a string to 'count', which expects a number.
graph.addSequence({ a: noopNode, b: () => ({ count: "1" }) });
// error: Node 'a' goes to 'review', which is not in its ends.
graph.addNode([["a", () => new Command({ goto: "review" }), { ends: ["draft"] }]]);

// error: is not assignable to type
export const outside: GraphNode<typeof State, object, "draft"> = () => new Command({ goto: "x" });

// error: 'cuont' does not exist in type
graph.compile().invoke({ cuont: 1 });
// error: Type 'string' is not assignable to type 'number'.
graph.compile().invoke({ count: "1" });
const graphWithContext = new StateGraph(State, z.object({ user: z.string() })).compile();
// error: Type 'number' is not assignable to type 'string'.
graphWithContext.invoke({}, { context: { user: 1 } });
for await (const chunk of await graph.compile().stream({})) {
  // error: Property 'publish' does not exist on type
  chunk.publish;
}
