import { Annotation, END, START, StateGraph } from "edgewise";

export const THREAD_CONFIG = { configurable: { thread_id: "t" } };
export const ROOT_LOG = { threadId: "t", namespace: "" };

export const LogState = Annotation.Root({
  log: Annotation({ reducer: (current, update) => [...current, ...update], default: () => [] }),
  value: Annotation(),
});

/** Compiles a graph with one node, `a`. Its input is appended to `log`. */
export function compileLogGraph(checkpointer, node = () => ({})) {
  return new StateGraph(LogState)
    .addNode("a", node)
    .addEdge(START, "a")
    .addEdge("a", END)
    .compile({ checkpointer });
}

export const readLog = async (checkpointer) =>
  (await compileLogGraph(checkpointer).getState(THREAD_CONFIG)).values.log;

/** Runs `stepCount` steps, each of which returns the whole list with one more item. */
export function runGrowingList(checkpointer, stepCount) {
  return new StateGraph(Annotation.Root({ list: Annotation() }))
    .addNode("add", ({ list }) => ({ list: [...list, { id: list.length }] }))
    .addEdge(START, "add")
    .addConditionalEdges("add", ({ list }) => (list.length < stepCount ? "add" : END), ["add", END])
    .compile({ checkpointer })
    .invoke({ list: [] }, { ...THREAD_CONFIG, recursionLimit: stepCount });
}
