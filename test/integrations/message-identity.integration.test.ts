import { Document } from "@langchain/core/documents";
import { AIMessage, HumanMessage, RemoveMessage } from "@langchain/core/messages";
import { Annotation, Command, END, interrupt, MemorySaver, START, StateGraph } from "edgewise";
import * as aiSdk from "edgewise/ai-sdk";
import { MessagesAnnotation, REMOVE_ALL_MESSAGES } from "edgewise/langchain";
import { describe, expect, test } from "vitest";
import { describeEachCheckpointer } from "../support/checkpointer-fixtures.ts";
import { threadConfig } from "./run-modes.ts";

/** Builds a graph that runs `nodes` in sequence. */
function buildSequence(schema, nodes, options = {}) {
  const names = nodes.map((_node, index) => `n${index}`);
  return new StateGraph(schema)
    .addSequence(nodes.map((node, index) => [names[index], node]))
    .addEdge(START, "n0")
    .addEdge(names.at(-1), END)
    .compile(options);
}

const getContents = ({ messages }) => messages.map(({ content }) => content);
const replyOk = () => ({ messages: { role: "assistant", content: "ok" } });

describe("mutating a message", () => {
  const run = (getUpdate, options) => {
    const node = ({ messages }) => {
      messages[0].content = "edited";
      return getUpdate(messages);
    };
    return buildSequence(MessagesAnnotation, [node], options).invoke({ messages: ["a", "b"] });
  };

  test.each([
    ["nothing", () => ({})],
    ["a new message", () => ({ messages: new AIMessage("new") })],
    ["another message", (messages) => ({ messages: messages[1] })],
  ])("is an error if the node returns %s", async (_name, getUpdate) => {
    await expect(run(getUpdate)).rejects.toMatchObject({
      name: "StateMutationError",
      node: "n0",
      key: "messages",
    });
  });

  test.each([
    ["that message", (messages) => messages[0], ["edited", "b"]],
    ["the whole array", (messages) => messages, ["edited", "b"]],
    ["its removal", ([{ id }]) => new RemoveMessage({ id }), ["b"]],
    ["a removal of all", () => new RemoveMessage({ id: REMOVE_ALL_MESSAGES }), []],
  ])("is valid if the node returns %s", async (_name, getWrite, expected) => {
    expect(getContents(await run((messages) => ({ messages: getWrite(messages) })))).toEqual(
      expected,
    );
  });

  test("is a write in a non-strict graph", async () => {
    expect(getContents(await run(() => ({}), { strict: false }))).toEqual(["edited", "b"]);
  });

  test("is valid if a Command carries it to the parent", async () => {
    const node = ({ messages }) => {
      messages[0].content = "edited";
      return new Command({ graph: Command.PARENT, update: { messages } });
    };
    const graph = buildSequence(MessagesAnnotation, [buildSequence(MessagesAnnotation, [node])]);
    expect(getContents(await graph.invoke({ messages: "a" }))).toEqual(["edited"]);
  });

  test("or a document is an error in any key", async () => {
    const node = ({ documents }) => {
      documents[0].metadata.score = 1;
    };
    const graph = buildSequence(Annotation.Root({ documents: Annotation() }), [node]);
    await expect(
      graph.invoke({ documents: [new Document({ pageContent: "" })] }),
    ).rejects.toMatchObject({ key: "documents", code: "STATE_MUTATION" });
  });
});

const LIBRARIES = [
  ["LangChain", MessagesAnnotation, (id) => new RemoveMessage({ id })],
  ["the AI SDK", aiSdk.MessagesAnnotation, aiSdk.removeMessage],
];

describeEachCheckpointer("messages", ({ createStorage }) => {
  describe.each(LIBRARIES)("of %s", (_name, schema, remove) => {
    const input = { messages: ["a", "b", "c"] };
    const removeSecond = ({ messages }) => ({ messages: remove(messages[1].id) });
    const summarize = ({ messages }) => ({
      messages: [remove(REMOVE_ALL_MESSAGES), "summary", messages.at(-1)],
    });
    const returnToParent = ({ messages }) =>
      new Command({ graph: Command.PARENT, update: { messages: [...messages, "bye"] } });

    test.each([
      ["a removal", [removeSecond, replyOk], ["a", "c", "ok"]],
      ["a summary", [summarize], ["summary", "c"]],
      ["a summary before a handoff", [summarize, returnToParent], ["summary", "c", "bye"]],
    ])(
      "%s in a subgraph reaches the parent, across an interrupt",
      async (_name, nodes, expected) => {
        const pause = () => void interrupt("Continue?");
        const child = buildSequence(schema, nodes.toSpliced(1, 0, pause));
        const openSaver = createStorage();
        const openGraph = () => buildSequence(schema, [child], { checkpointer: openSaver() });
        await openGraph().invoke(input, threadConfig);
        await openGraph().invoke(new Command({ resume: true }), threadConfig);
        expect(getContents((await openGraph().getState(threadConfig)).values)).toEqual(expected);
      },
    );

    test("a history of plain objects can be resent on each turn", async () => {
      const graph = buildSequence(schema, [replyOk], { checkpointer: createStorage()() });
      const contents = await resendHistory(graph, (content) => ({ role: "user", content }));
      expect(contents).toEqual(["one", "ok", "two", "ok", "three", "ok"]);
    });
  });
});

async function resendHistory(graph, createMessage) {
  const history = [];
  let state = { messages: [] };
  for (const text of ["one", "two", "three"]) {
    history.push(createMessage(text));
    state = await graph.invoke({ messages: history }, threadConfig);
    history.push(state.messages.at(-1));
  }
  return getContents(state);
}

test.each([true, false])("message instances can be resent, with strict: %s", async (strict) => {
  const graph = buildSequence(MessagesAnnotation, [replyOk], {
    strict,
    checkpointer: new MemorySaver(),
  });
  const contents = await resendHistory(graph, (text) => new HumanMessage(text));
  expect(contents).toEqual(["one", "ok", "two", "ok", "three", "ok"]);
});

test("a constant plain message is a new turn each time that it ends the input", async () => {
  const graph = buildSequence(MessagesAnnotation, [replyOk], { checkpointer: new MemorySaver() });
  const input = { messages: [{ role: "user", content: "more" }] };
  await graph.invoke(input, threadConfig);
  expect(getContents(await graph.invoke(input, threadConfig))).toEqual([
    "more",
    "ok",
    "more",
    "ok",
  ]);
});

describe("a subgraph's removal", () => {
  const removeFirst = ({ messages }) => ({ messages: new RemoveMessage({ id: messages[0].id }) });
  const child = buildSequence(MessagesAnnotation, [removeFirst]);
  const run = async (node, options) =>
    getContents(
      await buildSequence(MessagesAnnotation, [node], options).invoke({ messages: ["a", "b"] }),
    );

  test("applies if a node returns the result of invoking it", async () => {
    expect(await run((state) => child.invoke(state))).toEqual(["b"]);
  });

  test("does not apply if it got other messages as input", async () => {
    expect(await run(() => child.invoke({ messages: ["x", "y"] }))).toEqual(["a", "b", "y"]);
  });

  test("does not apply to a non-strict parent", async () => {
    expect(await run(child, { strict: false })).toEqual(["a", "b"]);
  });

  test.each([
    ["before", "a"],
    ["after", "z"],
  ])("is not undone by a parallel subgraph that is applied %s it", async (_order, name) => {
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("m", child, { ends: [END] })
      .addNode(name, buildSequence(MessagesAnnotation, [replyOk]), { ends: [END] })
      .addEdge(START, "m")
      .addEdge(START, name)
      .compile();
    expect(getContents(await graph.invoke({ messages: ["a", "b"] }))).toEqual(["b", "ok"]);
  });
});
