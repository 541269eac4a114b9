// The bytes that a turn stores must not depend on the chat's length, wherever its history is passed.
import assert from "node:assert/strict";
import { AIMessage, HumanMessage } from "@langchain/core/messages";
import {
  Annotation,
  Checkpointer,
  Command,
  END,
  interrupt,
  MemorySaver,
  Send,
  START,
  StateGraph,
  task,
} from "edgewise";
import { MessagesAnnotation } from "edgewise/langchain";
import { SqliteSaver } from "edgewise/sqlite";
import { describe, expect, test } from "vitest";
import { yieldEventLoop } from "../../support/graph-fixtures.ts";
import { describeEachDatabase } from "../database-fixtures.ts";
import { ROOT_LOG, THREAD_CONFIG } from "../log-graph.ts";

const concat = (current, update) => [...current, ...update];
const ChatState = Annotation.Root({
  plan: Annotation(),
  messages: Annotation({ reducer: concat, default: () => [] }),
  files: Annotation({
    reducer: (current, update) => ({ ...current, ...update }),
    default: () => ({}),
  }),
});
const createMessage = (text) => ({ text: `${text} `.padEnd(300, "lorem ") });
const replyNode = ({ messages }) => ({ messages: [createMessage(`reply ${messages.length}`)] });

function buildChain(State, ...nodes) {
  const builder = new StateGraph(State);
  for (const [index, node] of nodes.entries()) {
    builder.addNode(`n${index}`, node).addEdge(index ? `n${index - 1}` : START, `n${index}`);
  }
  return builder.addEdge(`n${nodes.length - 1}`, END);
}
const compileAgent = (...nodes) => buildChain(ChatState, ...nodes, replyNode).compile();
const HistoryState = Annotation.Root({ history: Annotation(), size: Annotation() });
const sizeGraph = buildChain(HistoryState, ({ history }) => ({ size: history.length })).compile();
const dropFirstMessage = task("digest", (messages) => messages.slice(1));

const PLAIN_GRAPHS = {
  "a subgraph": () => buildChain(ChatState, compileAgent()),
  "a subgraph in a subgraph": () => buildChain(ChatState, compileAgent(compileAgent())),
  "a subgraph that writes a key for the first time": () =>
    buildChain(
      ChatState,
      compileAgent(() => ({ plan: 1 })),
    ),
  "a subgraph that starts with a router": () =>
    buildChain(
      ChatState,
      new StateGraph(ChatState)
        .addNode("reply", replyNode)
        .addConditionalEdges(START, async () => "reply", ["reply"])
        .addEdge("reply", END)
        .compile(),
    ),
  "a subgraph that adds to a dictionary": () =>
    buildChain(
      ChatState,
      compileAgent(({ messages }) => ({
        files: { [`f${messages.length}`]: createMessage("file") },
      })),
    ),
  "a subgraph that receives a filtered and extended copy under another key": () =>
    buildChain(ChatState, async ({ messages }) => {
      const history = [
        createMessage("system"),
        ...messages.filter((_, index) => index !== 2),
        createMessage("hint"),
      ];
      return { messages: [createMessage((await sizeGraph.invoke({ history })).size)] };
    }),
  Sends: () =>
    new StateGraph(ChatState)
      .addNode("each", compileAgent())
      .addConditionalEdges(
        START,
        (state) =>
          [1, 2].map((plan) => new Send("each", { messages: state.messages, files: { plan } })),
        ["each"],
      )
      .addEdge("each", END),
  "a task() and an interrupt": () =>
    buildChain(ChatState, async ({ messages }) => ({
      messages: [createMessage(interrupt({ about: await dropFirstMessage(messages) }))],
    })),
};

const LANGCHAIN_GRAPHS = {
  "two parallel subgraphs": () => {
    const compileWorker = (delay) =>
      buildChain(MessagesAnnotation, async () => {
        await yieldEventLoop(delay);
        return { messages: [new AIMessage(createMessage(delay).text)] };
      }).compile();
    return buildChain(MessagesAnnotation, compileWorker(0))
      .addNode("slow", compileWorker(20))
      .addEdge(START, "slow")
      .addEdge("slow", END);
  },
  "a handoff": () => {
    const handoffNode = ({ messages }) =>
      new Command({
        graph: Command.PARENT,
        goto: "next",
        update: { messages: [...messages, new AIMessage(createMessage("over").text)] },
      });
    return new StateGraph(MessagesAnnotation)
      .addNode("first", buildChain(MessagesAnnotation, handoffNode).compile(), { ends: ["next"] })
      .addNode("next", () => ({}))
      .addEdge(START, "first")
      .addEdge("next", END);
  },
};

const CASES = [
  ...Object.entries(PLAIN_GRAPHS).map(([name, buildGraph]) => [name, buildGraph, createMessage]),
  ...Object.entries(LANGCHAIN_GRAPHS).map(([name, buildGraph]) => [
    name,
    buildGraph,
    (turn) => new HumanMessage(createMessage(turn).text),
  ]),
];

async function runTurns(graph, turnCount, createInput, config = THREAD_CONFIG) {
  for (let turn = 0; turn < turnCount; turn++) {
    const result = await graph.invoke({ messages: [createInput(turn)] }, config);
    if (result.__interrupt__) await graph.invoke(new Command({ resume: "yes" }), config);
  }
}

async function getStoredBytes({ database }) {
  const query =
    "select sum(length(coalesce(changes, '')) + length(detail)) as bytes from edgewise_log";
  return (await database.query(query))[0].bytes;
}

describe.for(["sync", "exit"])(
  "with %s durability, storage grows linearly when the history is passed to",
  (durability) => {
    test.for(CASES)("%s", async ([, buildGraph, createInput]) => {
      await using checkpointer = SqliteSaver.fromConnString(":memory:");
      const graph = buildGraph().compile({ checkpointer });
      await runTurns(graph, 20, createInput, { ...THREAD_CONFIG, durability });
      const bytesAfter20Turns = await getStoredBytes(checkpointer);
      await runTurns(graph, 60, createInput, { ...THREAD_CONFIG, durability });
      // With four times the turns, quadratic growth would store over ten times the bytes.
      expect((await getStoredBytes(checkpointer)) / bytesAfter20Turns).toBeLessThan(5);
    });
  },
);

/** Records every staged checkpoint and task record, for comparison with what is loaded. */
class RecordingCheckpointer extends Checkpointer {
  staged = new Map();

  thread(threadId) {
    const access = super.thread(threadId);
    const open = async (options) => {
      const writer = await access.open(options);
      const [put, record] = [writer.put.bind(writer), writer.record.bind(writer)];
      writer.put = (checkpoint) => {
        this.staged.set(checkpoint.id, { checkpoint, records: new Map() });
        put(checkpoint);
      };
      writer.record = (checkpoint, taskRecord) => {
        this.staged.get(checkpoint.id).records.set(taskRecord.key, taskRecord);
        record(checkpoint, taskRecord);
      };
      return writer;
    };
    return { ...access, open };
  }
}

const getStoredValues = ({ checkpoint, records }) => ({
  state: Object.entries(checkpoint.values),
  sends: checkpoint.tasks.map(({ send }) => send?.args),
  records: [...records.values()].map(({ output, result, questions }) => ({
    writes: output?.writes.map(({ key, value }) => [key, value]),
    sends: output?.sends.map(({ send }) => send?.args),
    interrupts: questions?.map(({ value }) => value),
    result,
  })),
});

/** Loads each checkpoint without a cache, by id and through the history. Returns their count. */
async function assertReadsMatchStaged({ backend, staged }, threadId = "t") {
  const openUncached = () => new Checkpointer(backend).thread(threadId);
  let count = 0;
  for (const namespace of await backend.namespaces(threadId)) {
    for await (const saved of openUncached().history(namespace)) {
      const { id } = saved.checkpoint;
      assert.deepEqual(getStoredValues(saved), getStoredValues(staged.get(id)));
      assert.deepEqual(
        getStoredValues(await openUncached().read(namespace, id)),
        getStoredValues(saved),
      );
      count++;
    }
  }
  return count;
}

function defineReadTests(createSaver) {
  test.for(CASES)(
    "every value is loaded as staged, also after copying and pruning, with %s",
    async ([, buildGraph, createInput]) => {
      const checkpointer = new RecordingCheckpointer((await createSaver()).backend);
      await runTurns(buildGraph().compile({ checkpointer }), 3, createInput);
      await checkpointer.copyThread("t", "copy");
      for (const keepLast of [4, 2]) {
        await checkpointer.pruneThread("t", { keepLast });
        expect(await assertReadsMatchStaged(checkpointer)).toBeGreaterThanOrEqual(keepLast);
      }
      await checkpointer.deleteThread("t");
      expect(await assertReadsMatchStaged(checkpointer, "copy")).toBe(checkpointer.staged.size);
    },
  );

  test("pruning keeps an interrupted subgraph's base checkpoint, and no older one", async () => {
    const { backend } = await createSaver();
    const interruptNode = ({ messages }) => ({ plan: [interrupt("sure?"), messages] });
    const createUncachedSaver = () => new Checkpointer(backend);
    const compileGraph = () =>
      buildChain(ChatState, compileAgent(compileAgent(interruptNode))).compile({
        checkpointer: createUncachedSaver(),
      });
    const messages = [1, 2, 3].map(createMessage);
    await compileGraph().invoke({ messages }, THREAD_CONFIG);
    const { config } = await compileGraph().getState(THREAD_CONFIG);
    await compileGraph().invoke(new Command({ update: { files: { a: 1 } } }), THREAD_CONFIG);
    await createUncachedSaver().pruneThread("t");
    const [oldestRow] = await backend.rows(ROOT_LOG, 99, 99);
    expect(oldestRow.checkpointId).toBe(config.configurable.checkpoint_id);
    await createUncachedSaver().pruneThread("t");
    const { version } = await createUncachedSaver().getThread("t");
    for (const resume of ["yes", "no"]) {
      expect((await compileGraph().invoke(new Command({ resume }), THREAD_CONFIG)).plan).toEqual([
        resume,
        messages,
      ]);
      await createUncachedSaver().rollbackThread("t", version);
    }
  });

  test("pruning loses no write of an interrupted subgraph with checkpointer: true", async () => {
    const checkpointer = await createSaver();
    const createWriteNode = (text) => () => ({ messages: [text] });
    const interruptNode = () => ({ messages: [interrupt("sure?")] });
    const subgraph = buildChain(
      ChatState,
      createWriteNode("a"),
      createWriteNode("b"),
      interruptNode,
    ).compile({ checkpointer: true });
    const graph = buildChain(ChatState, subgraph).compile({ checkpointer });
    await graph.invoke({}, THREAD_CONFIG);
    await checkpointer.pruneThread("t");
    const { messages } = await graph.invoke(new Command({ resume: "c" }), THREAD_CONFIG);
    expect(messages).toEqual(["a", "b", "c"]);
    await checkpointer.pruneThread("t");
    expect(
      await checkpointer.backend.rows({ threadId: "t", namespace: "n0" }, 99, 99),
    ).toHaveLength(1);
  });
}

describe("in memory", () => defineReadTests(() => new MemorySaver()));
describeEachDatabase((createFixture) =>
  defineReadTests(async () => (await createFixture()).createSaver()),
);
