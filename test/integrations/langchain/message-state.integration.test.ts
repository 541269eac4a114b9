import { createRequire } from "node:module";
import { join } from "node:path";
import { Document } from "@langchain/core/documents";
import {
  AIMessage,
  AIMessageChunk,
  ChatMessage,
  getBufferString,
  HumanMessage,
  RemoveMessage,
  SystemMessage,
  ToolMessage,
  trimMessages,
} from "@langchain/core/messages";
import { ChatPromptTemplate, MessagesPlaceholder } from "@langchain/core/prompts";
import * as langGraph from "@langchain/langgraph";
import * as rootEntry from "edgewise";
import {
  Annotation,
  addMessages,
  END,
  MemorySaver,
  MessagesAnnotation,
  MessagesValue,
  MessagesZodMeta,
  MessagesZodState,
  REMOVE_ALL_MESSAGES,
  registry,
  Send,
  START,
  StateGraph,
  StateSchema,
  withLangGraph,
} from "edgewise/langchain";
import { SqliteSaver } from "edgewise/sqlite";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { createTempDirectory } from "../../support/temp-directory.ts";
import { streamChunks, threadConfig } from "../run-modes.ts";
import { buildChatGraph, buildSingleNodeGraph, getTexts, startScriptedModel } from "./fixtures.ts";

describe("the reducer", () => {
  test("adds, replaces and removes as LangGraph's does", () => {
    const id = fc.constantFrom("a", "b", "c", "d");
    const changeArbitrary = fc.oneof(
      {
        weight: 6,
        arbitrary: fc
          .record({ id, content: fc.string() })
          .map((fields) => new HumanMessage(fields)),
      },
      { weight: 2, arbitrary: id.map((id) => new RemoveMessage({ id })) },
    );
    const getOutcome = (reduce, writes) => {
      try {
        return writes
          .reduce((messageList, write) => reduce(messageList, write), [])
          .map((message) => [message.id, message.text]);
      } catch {
        return "rejected";
      }
    };
    fc.assert(
      fc.property(
        fc.array(fc.array(changeArbitrary, { maxLength: 4 }), { maxLength: 4 }),
        (writes) => {
          expect(getOutcome(addMessages, writes)).toEqual(
            getOutcome(langGraph.addMessages, writes),
          );
        },
      ),
      { seed: 1, numRuns: 500 },
    );
  });

  test("REMOVE_ALL_MESSAGES keeps only what follows it", () => {
    expect(
      getTexts(addMessages(["a"], ["b", new RemoveMessage({ id: REMOVE_ALL_MESSAGES }), "c"])),
    ).toEqual(["c"]);
  });

  test("converts strings, plain objects and chunks to complete messages with ids", () => {
    const chunk = new AIMessageChunk({
      content: "",
      tool_call_chunks: [{ id: "1", name: "f", args: '{"a":1}', index: 0 }],
    });
    const messages = addMessages([], ["hi", { role: "system", content: "be brief" }, chunk]);
    expect(messages.map((message) => message.constructor)).toEqual([
      HumanMessage,
      SystemMessage,
      AIMessage,
    ]);
    expect(new Set(messages.map(({ id }) => id)).size).toBe(3);
    expect(messages[2].tool_calls).toMatchObject([{ name: "f", args: { a: 1 } }]);
  });

  test("one message object can be written on every turn", async () => {
    const greeting = new AIMessage("Hello");
    const graph = buildSingleNodeGraph(() => ({ messages: greeting }), {
      checkpointer: new MemorySaver(),
    });
    await graph.invoke({ messages: "1" }, threadConfig);
    expect(getTexts((await graph.invoke({ messages: "2" }, threadConfig)).messages)).toEqual([
      "1",
      "Hello",
      "2",
      "Hello",
    ]);
    expect(greeting.id).toBeUndefined();
  });

  test("rejects a non-message without quoting it, and the removal of an unknown id", async () => {
    const error = await buildSingleNodeGraph(() => ({ messages: [{ secret: "hunter2" }] }))
      .invoke({})
      .catch((error) => error);
    expect(error.code).toBe("INVALID_MESSAGE");
    expect(error.message).not.toContain("hunter2");
    expect(() => addMessages([], new RemoveMessage({ id: "x" }))).toThrow(
      'No message has the id "x"',
    );
  });
});

test.each([
  ["MessagesAnnotation", Annotation.Root({ ...MessagesAnnotation.spec })],
  ["MessagesValue", new StateSchema({ messages: MessagesValue })],
  ["MessagesZodState", MessagesZodState],
  ["withLangGraph", z.object({ messages: withLangGraph(z.custom(), MessagesZodMeta) })],
  ["registry", z.object({ messages: z.custom().register(registry, MessagesZodMeta) })],
])("%s declares a conversation, for the StateGraph of either entry", async (_name, schema) => {
  const graph = new rootEntry.StateGraph(schema)
    .addNode("node", ({ messages }) => ({
      messages: { role: "assistant", content: `${messages.length}` },
    }))
    .addEdge(START, "node")
    .addEdge("node", END)
    .compile();
  expect(getTexts((await graph.invoke({ messages: "hi" })).messages)).toEqual(["hi", "1"]);
  expect(getTexts((await graph.invoke({})).messages)).toEqual(["0"]);
});

test("messages and documents round-trip through SQLite", async () => {
  const directory = createTempDirectory();
  const documents = [new Document({ id: "d", pageContent: "text", metadata: { page: 1 } })];
  const messages = [
    new HumanMessage({ id: "1", name: "ada", content: [{ type: "text", text: "hi" }] }),
    new AIMessage({
      id: "2",
      content: "",
      tool_calls: [{ id: "c", name: "f", args: { a: [1] } }],
      response_metadata: { model_name: "m" },
      usage_metadata: { input_tokens: 1, output_tokens: 2, total_tokens: 3 },
    }),
    new ToolMessage({
      id: "3",
      content: "ok",
      tool_call_id: "c",
      status: "error",
      artifact: documents,
    }),
    new AIMessage({ id: "4", contentBlocks: [{ type: "text", text: "v1" }] }),
    new ChatMessage({ id: "5", role: "critic", content: "no" }),
  ];
  const openGraph = () => {
    const checkpointer = SqliteSaver.fromConnString(join(directory, "db"));
    onTestFinished(() => checkpointer.end());
    return new StateGraph(Annotation.Root({ ...MessagesAnnotation.spec, documents: Annotation() }))
      .addNode("node", () => ({ messages, documents }))
      .addEdge(START, "node")
      .addEdge("node", END)
      .compile({ checkpointer });
  };
  await openGraph().invoke({}, threadConfig);
  const { values } = await openGraph().getState(threadConfig);

  const omitKwargs = ({ lc_kwargs: _, ...fields }) => fields;
  expect(values.messages.map(omitKwargs)).toEqual(messages.map(omitKwargs));
  expect(values.messages.map((message) => message.constructor)).toEqual(
    messages.map((message) => message.constructor),
  );
  expect(values.messages[1].toJSON()).toEqual(messages[1].toJSON());
  expect(values.documents).toStrictEqual(documents);
});

test("a message from LangChain's CommonJS build can be saved", async () => {
  const commonJsMessages = createRequire(import.meta.url)("@langchain/core/messages");
  const graph = buildSingleNodeGraph(() => ({ messages: new commonJsMessages.AIMessage("hi") }), {
    checkpointer: new MemorySaver(),
  });
  await graph.invoke({}, threadConfig);
  expect((await graph.getState(threadConfig)).values.messages[0].constructor).toBe(AIMessage);
});

describe("a node gets its own copies of the messages", () => {
  const input = {
    messages: [
      new AIMessage({ content: "a", tool_calls: [{ id: "c", name: "f", args: { n: 1 } }] }),
    ],
  };
  const mutateFirstMessage = ([message]) => {
    message.content = "edited";
    message.additional_kwargs.seen = true;
    message.tool_calls[0].args.n = 2;
    return message;
  };

  test("a mutation that is not returned is an error, and changes nothing", async () => {
    const graph = buildSingleNodeGraph((state) => void mutateFirstMessage(state.messages), {
      checkpointer: new MemorySaver(),
    });
    await expect(graph.invoke(input, threadConfig)).rejects.toMatchObject({
      code: "STATE_MUTATION",
    });
    const { messages } = (await graph.getState(threadConfig)).values;
    expect(messages).toMatchObject([{ content: "a", tool_calls: [{ args: { n: 1 } }] }]);
    expect(messages[0].additional_kwargs).toEqual({});
  });

  test("a mutation that is returned replaces the message", async () => {
    const { messages } = await buildSingleNodeGraph((state) => ({
      messages: mutateFirstMessage(state.messages),
    })).invoke(input);
    expect(messages).toMatchObject([
      { content: "edited", additional_kwargs: { seen: true }, tool_calls: [{ args: { n: 2 } }] },
    ]);
  });
});

test("a saved reply prints as its text alone", async () => {
  const { model } = await startScriptedModel("openai", "One.");
  const { messages } = await buildChatGraph(model, { checkpointer: new MemorySaver() }).invoke(
    { messages: "hi" },
    threadConfig,
  );
  expect(getBufferString(messages)).toBe("Human: hi\nAI: One.");
});

test("trimMessages and prompt templates accept messages from the state", async () => {
  const { model, requests } = await startScriptedModel("openai", "Done");
  const prompt = ChatPromptTemplate.fromMessages([
    ["system", "Be {mood}."],
    new MessagesPlaceholder("history"),
  ]);
  const graph = buildSingleNodeGraph(async ({ messages }) => {
    const history = await trimMessages(messages, {
      maxTokens: 2,
      strategy: "last",
      tokenCounter: (messageList) => messageList.length,
    });
    return { messages: await prompt.pipe(model).invoke({ mood: "brief", history }) };
  });
  const { messages } = await graph.invoke({ messages: ["one", new AIMessage("two"), "three"] });
  expect(requests[0]).toMatchObject({
    system: "Be brief.",
    turns: [{ text: "two" }, { text: "three" }],
  });
  expect(getTexts(messages)).toEqual(["one", "two", "three", "Done"]);
});

test("the writes of a fan-out add, replace and remove in order, without mutating earlier states", async () => {
  const createMessage = (id, content) => new AIMessage({ id, content });
  const writes = [
    createMessage("a", "1"),
    createMessage("b", "2"),
    createMessage("c", "3"),
    createMessage("b", "4"),
    new RemoveMessage({ id: "a" }),
    createMessage("c", "5"),
    createMessage("a", "6"),
    createMessage("first", "7"),
  ];
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("write", (messages) => ({ messages }))
    .addConditionalEdges(START, () => writes.map((write) => new Send("write", write)), ["write"])
    .addEdge("write", END)
    .compile();
  const states = await streamChunks(
    graph,
    { messages: createMessage("first", "0") },
    { streamMode: "values" },
  );
  expect(states.map(({ messages }) => getTexts(messages))).toEqual([["0"], ["7", "4", "5", "6"]]);
});
