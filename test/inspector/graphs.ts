import { Annotation, END, interrupt, Send, START, StateGraph, StateSchema } from "edgewise";
import { z } from "zod";

export const createListField = () =>
  Annotation({ reducer: (items, newItems) => items.concat(newItems), default: () => [] });

/** Loops through "write" and "review" until `drafts` reaches `draftLimit`. */
export function buildDraftingGraph(onWrite = (_state, _config) => {}) {
  const State = new StateSchema({
    topic: z.string().describe("What to write about"),
    draftLimit: z.number().int().min(1).default(3),
    tone: z.enum(["plain", "playful"]).default("plain"),
    drafts: z.number().default(0),
    text: z.string().default(""),
  });
  const input = z.object({
    topic: z.string().describe("What to write about"),
    draftLimit: z.number().int().min(1).default(3),
    tone: z.enum(["plain", "playful"]).default("plain"),
  });
  return new StateGraph({ state: State, input })
    .addNode("write", async (state, config) => {
      await onWrite(state, config);
      return { drafts: state.drafts + 1, text: `Draft ${state.drafts + 1} on ${state.topic}` };
    })
    .addNode("review", () => ({}))
    .addNode("publish", () => ({}))
    .addNode("discard", () => ({}))
    .addEdge(START, "write")
    .addEdge("write", "review")
    .addConditionalEdges(
      "review",
      ({ drafts, draftLimit }) => (drafts < draftLimit ? "revise" : "accept"),
      {
        revise: "write",
        accept: "publish",
        reject: "discard",
      },
    )
    .addEdge("publish", END)
    .addEdge("discard", END)
    .compile();
}

/** Two branches of unequal length join at "merge". "fetch" has up to three attempts. */
export function buildResearchGraph(onFetch = () => {}) {
  const createResultNode = (name) => () => ({ results: [name] });
  const retryPolicy = { maxAttempts: 3, initialInterval: 10, jitter: false };
  const fetchNode = async () => {
    await onFetch();
    return { results: ["fetch"] };
  };
  return new StateGraph(Annotation.Root({ query: Annotation(), results: createListField() }))
    .addNode("cache", createResultNode("cache"))
    .addNode("fetch", fetchNode, { retryPolicy })
    .addNode("rank", createResultNode("rank"))
    .addNode("merge", createResultNode("merge"))
    .addEdge(START, "cache")
    .addEdge(START, "fetch")
    .addEdge("fetch", "rank")
    .addEdge("cache", "merge")
    .addEdge("rank", "merge")
    .addEdge("merge", END)
    .compile();
}

/** Raises two interrupts in one step: one with a `responseSchema`, and one without. */
export function buildApprovalsGraph() {
  const responseSchema = z.object({
    verdict: z.enum(["approve", "reject"]),
    limit: z.number().optional().describe("In dollars"),
  });
  return new StateGraph(Annotation.Root({ title: Annotation(), responses: createListField() }))
    .addNode("budget", () => ({
      responses: [interrupt({ question: "Approve the budget?", amount: 1200 }, { responseSchema })],
    }))
    .addNode("legal", () => ({ responses: [interrupt("Who signs the contract?")] }))
    .addEdge(START, "budget")
    .addEdge(START, "legal")
    .addEdge("budget", END)
    .addEdge("legal", END)
    .compile();
}

/** Sends each item to a worker, from a router that declares no targets. */
export function buildFanOutGraph() {
  return new StateGraph(
    Annotation.Root({ items: Annotation(), target: Annotation(), results: createListField() }),
  )
    .addNode("worker", ({ item }) => ({ results: [item] }))
    .addConditionalEdges(START, ({ items, target }) =>
      items.map((item) => new Send(target, { item })),
    )
    .addEdge("worker", END)
    .compile();
}
