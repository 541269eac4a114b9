import type { RunnableConfig } from "@langchain/core/runnables";
import {
  Annotation,
  type BaseCheckpointSaver,
  type BaseStore,
  Command,
  END,
  getConfig,
  getCurrentTaskInput,
  getStore,
  getWriter,
  INTERRUPT,
  InMemoryStore,
  type Interrupt,
  interrupt,
  isInterrupted,
  type LangGraphRunnableConfig,
  MemorySaver,
  START,
  StateGraph,
  type StateSnapshot,
  task,
} from "@langchain/langgraph";

const State = Annotation.Root({ draft: Annotation<string>, approved: Annotation<boolean> });

const fetchPage = task("fetchPage", async (url: string) => url.length);
const retried = task({ name: "retried", retry: { maxAttempts: 2 } }, (n: number) => n + 1);

const builder = new StateGraph(State)
  .addNode("edit", (state) => ({ draft: interrupt({ draft: state.draft }) }))
  .addNode(
    "review",
    (state) => {
      const { action } = interrupt<{ draft: string }, { action: "send" | "edit" }>({
        draft: state.draft,
      });
      if (action === "edit") return new Command({ goto: "edit" });
      return new Command({ goto: "send", update: { approved: true } });
    },
    { ends: ["edit", "send"] },
  )
  .addNode("send", async (_state, config: LangGraphRunnableConfig) => {
    const user = config.configurable?.user_id;
    const notes = await config.store?.search([user, "notes"], { query: "tone", limit: 3 });
    await config.store?.put([user, "notes"], "last", { at: Date.now() });
    await getStore()?.get([user], "name");
    getWriter()?.({ sending: getCurrentTaskInput<typeof State.State>().draft });
    const sizes: number[] = await Promise.all([fetchPage("a"), retried(1)]);
    const step = getConfig().metadata?.langgraph_step;
    return { draft: `${notes?.map((note) => note.value.text).join()} ${sizes} ${step}` };
  })
  .addEdge(START, "edit")
  .addEdge("edit", "review")
  .addEdge("send", END);

export function make(checkpointer?: BaseCheckpointSaver, store?: BaseStore) {
  return builder.compile({ checkpointer, store, interruptBefore: ["send"] });
}
const graph = make(new MemorySaver(), new InMemoryStore());
const config = { configurable: { thread_id: "1" } };

const paused = await graph.invoke({ draft: "hi" }, config);
if (isInterrupted<{ draft: string }>(paused)) paused[INTERRUPT][0]?.value?.draft.trim();
if (graph.isInterrupted(paused)) console.log(paused.__interrupt__.length);
await graph.invoke(new Command({ resume: { action: "send" } }), config);
await graph.invoke(new Command({ resume: "ok", update: { approved: true } }), config);
await graph.invoke(null, { ...config, durability: "sync", interruptAfter: ["edit"] });

let input: { draft: string } | Command<string, never, never> = { draft: "hi" };
for await (const chunk of await graph.stream(input, config)) {
  if ("__interrupt__" in chunk) input = new Command({ resume: "ok" });
}

const snapshot: StateSnapshot = await graph.getState(config, { subgraphs: true });
snapshot.values.draft.trim();
snapshot.next.includes("send");
snapshot.config.configurable?.checkpoint_id;
snapshot.metadata?.step;
snapshot.createdAt?.trim();
const open: Interrupt[] = snapshot.tasks.flatMap((pending) => pending.interrupts);
open[0]?.value.draft;
snapshot.tasks[0]?.interrupts[0]?.value.draft;
for (const { state } of snapshot.tasks) (state as StateSnapshot).values;

const history: StateSnapshot[] = [];
for await (const pastSnapshot of graph.getStateHistory(config, { limit: 5 }))
  history.push(pastSnapshot);
const before = history.find((pastSnapshot) => pastSnapshot.next.includes("review"));
if (before) {
  const fork: RunnableConfig = await graph.updateState(before.config, { draft: "x" }, "edit");
  await graph.invoke(null, fork);
  await graph.updateState(before.config, before.values);
  if (before.parentConfig) await graph.getState(before.parentConfig);
}
await new MemorySaver().deleteThread("1");
