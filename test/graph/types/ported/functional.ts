import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { tool } from "@langchain/core/tools";
import {
  Annotation,
  Command,
  DeltaValue,
  END,
  entrypoint,
  getPreviousState,
  MemorySaver,
  MessagesAnnotation,
  MessagesDeltaValue,
  type ProtocolEvent,
  pushMessage,
  RunControl,
  START,
  StateGraph,
  StateSchema,
  StreamChannel,
  type StreamTransformer,
  task,
} from "@langchain/langgraph";
import { createReactAgent, ToolNode } from "@langchain/langgraph/prebuilt";
import { InMemoryCache } from "@langchain/langgraph-checkpoint";
import { z } from "zod";

declare const llm: BaseChatModel;

const double = task({ name: "double", cachePolicy: { ttl: 5 } }, async (n: number) => n * 2);
const sum = entrypoint(
  { name: "sum", checkpointer: new MemorySaver(), cache: new InMemoryCache() },
  async (n: number) => {
    const before = getPreviousState<number | undefined>() ?? 0;
    return entrypoint.final({ value: { before }, save: before + (await double(n)) });
  },
);
(await sum.invoke(1)).before.toFixed();
await sum.invoke(new Command({ resume: true }));
for await (const chunk of await sum.stream(1, { streamMode: "updates" })) console.log(chunk);
// @ts-expect-error: the input is a number.
await sum.invoke("1");

const search = tool(({ query }) => query, { name: "s", schema: z.object({ query: z.string() }) });
const agent = createReactAgent({
  llm,
  tools: [search],
  stateSchema: Annotation.Root({ ...MessagesAnnotation.spec, user: Annotation<string> }),
  prompt: (state) => [{ role: "system", content: "Be brief." }, ...state.messages],
  preModelHook: (state) => ({ llmInputMessages: state.messages.slice(state.user.length) }),
  responseFormat: z.object({ ok: z.boolean() }),
  interruptBefore: ["tools"],
});
const answer = await agent.invoke({ messages: [{ role: "user", content: "Hi" }], user: "Ada" });
console.log(answer.structuredResponse.ok.valueOf(), answer.user.length, answer.messages[0]?.text);
createReactAgent({
  llm: () => llm,
  tools: new ToolNode([search]),
  checkpointSaver: new MemorySaver(),
});

const State = new StateSchema({
  messages: MessagesDeltaValue,
  log: new DeltaValue(z.array(z.string()).default([]), {
    inputSchema: z.string(),
    reducer: (all, writes) => [...all, ...writes],
  }),
});
const graph = new StateGraph(State)
  .setNodeDefaults({ retryPolicy: { maxAttempts: 2 }, cachePolicy: { ttl: 1 } })
  .addNode(
    "note",
    (state, config) => {
      pushMessage({ role: "ai", content: "Noted.", id: "1" }, config);
      return { log: state.log.join() };
    },
    { cachePolicy: { keyFunc: (args) => JSON.stringify(args) } },
  )
  .addEdge(START, "note")
  .addEdge("note", END)
  .compile({ cache: new InMemoryCache() });
await graph.clearCache();

function methods(): StreamTransformer<{ methods: StreamChannel<string> }> {
  const channel = StreamChannel.local<string>();
  return {
    init: () => ({ methods: channel }),
    process(event: ProtocolEvent) {
      channel.push(event.method);
      return true;
    },
  };
}
const control = new RunControl();
const run = await graph.streamEvents(
  { log: "a" },
  { version: "v3", transformers: [methods], control },
);
for await (const method of run.extensions.methods) method.toUpperCase();
for await (const message of run.messages) for await (const text of message.text) text.trim();
for await (const subgraph of run.subgraphs) console.log(subgraph.name, await subgraph.output);
(await run.output).log.join();
new Response(await graph.streamEvents({}, { version: "v3", encoding: "text/event-stream" }));
for await (const { event } of graph.streamEvents({}, { version: "v2" })) event.trim();
