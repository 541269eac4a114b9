// A child process that the tests kill, suspend or run concurrently. Its argument is JSON: { address, job, … }.
import { once } from "node:events";
import { writeSync } from "node:fs";
import { Annotation, END, Send, START, StateGraph, task } from "edgewise";

const { address, job, name, turnCount, blockIn, leaseDuration } = JSON.parse(process.argv[2]);
const Saver = address.schema
  ? (await import("edgewise/postgres")).PostgresSaver
  : (await import("edgewise/sqlite")).SqliteSaver;
const { source, ...options } = address;
await using checkpointer = Saver.fromConnString(source, { ...options, leaseDuration });
const config = { configurable: { thread_id: "t" } };

const State = Annotation.Root({
  log: Annotation({ reducer: (current, update) => [...current, ...update], default: () => [] }),
});
/** Unbuffered, so that the parent receives the line even if the process is then killed. */
const printLine = (line) => writeSync(1, `${line}\n`);
const waitForParent = () => once(process.stdin, "data");

const compileSingleNode = (node) =>
  new StateGraph(State)
    .addNode("a", node)
    .addEdge(START, "a")
    .addEdge("a", END)
    .compile({ checkpointer });

/** Returns a node that prints `label`. If that is `blockIn`, it blocks until the parent acts. */
const createWork = (label) => async () => {
  printLine(label);
  if (label === blockIn) await waitForParent();
  return { log: [label] };
};

function compileWorkflow() {
  const charge = task("charge", createWork("charge"));
  const subgraph = new StateGraph(State)
    .addNode("first", createWork("inner first"))
    .addNode("second", async () => ({
      log: [...(await charge()).log, ...(await createWork("inner second")()).log],
    }))
    .addEdge(START, "first")
    .addEdge("first", "second")
    .addEdge("second", END)
    .compile();
  return new StateGraph(State)
    .addNode("plan", createWork("plan"))
    .addNode("branch", createWork("branch"))
    .addNode("inner", subgraph)
    .addNode("each", ({ item }) => createWork(`send ${item}`)())
    .addNode("end", createWork("end"))
    .addEdge(START, "plan")
    .addEdge("plan", "branch")
    .addEdge("plan", "inner")
    .addConditionalEdges("plan", () => [1, 2].map((item) => new Send("each", { item })), ["each"])
    .addEdge(["branch", "inner", "each"], "end")
    .addEdge("end", END)
    .compile({ checkpointer });
}

const jobs = {
  async workflow() {
    const graph = compileWorkflow();
    const { status } = await graph.getState(config);
    printLine(JSON.stringify(await graph.invoke(status === "empty" ? { log: [] } : null, config)));
  },

  async append() {
    const graph = compileSingleNode(() => ({}));
    printLine("ready");
    await waitForParent();
    for (let turn = 0; turn < turnCount; turn++) {
      await graph.invoke({ log: [`${name}.${turn}`] }, config);
      printLine(`${name}.${turn}`);
    }
  },

  async hold() {
    const invocation = compileSingleNode(createWork("held")).invoke({ log: ["holder"] }, config);
    printLine(
      await invocation.then(
        () => "finished",
        (error) => error.code,
      ),
    );
  },
};

await jobs[job]();
process.stdin.destroy();
