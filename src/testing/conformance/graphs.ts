/** The graphs and helpers that the checkpointer conformance cases share. */
import { Command } from "../../core/plan/command.ts";
import { END, START } from "../../core/plan/reserved-names.ts";
import { Send } from "../../core/plan/send.ts";
import { Annotation } from "../../core/schema/annotation.ts";
import { StateGraph } from "../../graph/state-graph.ts";
import { Checkpointer } from "../../persistence/checkpointer.ts";
import { interrupt } from "../../runtime/task/node-api.ts";
import { task } from "../../runtime/task/task-call.ts";

/** Test cases by title. Each receives an empty checkpointer. */
export type CheckpointerCases = Record<string, (saver: Checkpointer) => Promise<void>>;

const State = Annotation.Root({
  log: Annotation<unknown[]>({
    reducer: (log, entries) => [...log, ...entries],
    default: () => [],
  }),
  value: Annotation<unknown>(),
});

type Values = typeof State.State;
type Update = typeof State.Update;
type Node = (state: Values) => Update | Promise<Update>;
type Builder = StateGraph<typeof State, Values, Update, string>;
type Graph = ReturnType<Builder["compile"]>;

export function createThreadConfig(threadId: string): { configurable: { thread_id: string } } {
  return { configurable: { thread_id: threadId } };
}

/** The config of the thread `"t"`. */
export const THREAD = createThreadConfig("t");

export function resumeWith(resume: unknown): Command<unknown, never, never> {
  return new Command({ resume });
}

/** Simulates another process: the same backend as `saver`, with its own cache and lock queue. */
export function reopenSaver(saver: Checkpointer): Checkpointer {
  return new Checkpointer(saver.backend);
}

/** Builds a graph that runs `nodes` in sequence. They are named `n0`, `n1` and so on. */
export function buildSequence(checkpointer: Checkpointer | undefined, ...nodes: Node[]): Graph {
  const builder = new StateGraph(State) as unknown as Builder;
  let previousNode: string = START;
  for (const [index, node] of nodes.entries()) {
    builder.addNode(`n${index}`, node).addEdge(previousNode, `n${index}`);
    previousNode = `n${index}`;
  }
  return builder.addEdge(previousNode, END).compile({ checkpointer });
}

export const noopNode: Node = () => ({});
export const interruptNode: Node = () => ({ log: [interrupt("sure?")] });

export function createLogNode(entry: unknown): Node {
  return () => ({ log: [entry] });
}

/** The final `log` of `buildWorkflow`, when its interrupt is resumed with "yes". */
export const WORKFLOW_LOG = ["plan", "left", "inner", "send 1", "send 2", "charge", "yes", "end"];

/**
 * Builds a graph that uses everything a checkpoint holds: branches, a join, Sends, a subgraph, a task
 * and an interrupt. `onExecute` receives the log entry of each node or task when it executes.
 */
export function buildWorkflow(
  checkpointer: Checkpointer,
  onExecute?: (entry: string) => void,
): Graph {
  const createAction = (entry: string) => async () => {
    onExecute?.(entry);
    return { log: [entry] };
  };
  const charge = task("charge", createAction("charge"));
  return (new StateGraph(State) as unknown as Builder)
    .addNode("plan", createAction("plan"))
    .addNode("left", createAction("left"))
    .addNode("right", buildSequence(undefined, noopNode, createAction("inner")))
    .addNode("split", noopNode)
    .addNode("each", ({ value }) => createAction(`send ${value}`)())
    .addNode("approve", async () => ({ log: [...(await charge()).log, interrupt("sure?")] }))
    .addNode("end", createAction("end"))
    .addEdge(START, "plan")
    .addEdge("plan", "left")
    .addEdge("plan", "right")
    .addEdge(["left", "right"], "split")
    .addConditionalEdges("split", () => [1, 2].map((value) => new Send("each", { value })), [
      "each",
    ])
    .addEdge("each", "approve")
    .addEdge("approve", "end")
    .addEdge("end", END)
    .compile({ checkpointer });
}

/** Starts or continues a thread of `buildWorkflow` until it is done, and returns its final values. */
export async function runToCompletion(graph: Graph, threadId: string): Promise<Values> {
  const config = createThreadConfig(threadId);
  for (;;) {
    const { status, values, interrupts } = await graph.getState(config);
    if (status === "done") return values;
    if (status === "empty") await graph.invoke({ log: [] }, config);
    else await graph.invoke(interrupts.length > 0 ? resumeWith("yes") : null, config);
  }
}

/** Creates a node that resolves `started` when it starts, and then blocks until `unblock` is called. */
export function createBlockingNode(): { node: Node; started: Promise<void>; unblock(): void } {
  const start = Promise.withResolvers<void>();
  const release = Promise.withResolvers<void>();
  const node: Node = async () => {
    start.resolve();
    await release.promise;
    return { log: ["unblocked"] };
  };
  return { node, started: start.promise, unblock: release.resolve };
}
