import { AIMessage, HumanMessage } from "@langchain/core/messages";
import { Client } from "@langchain/langgraph-sdk";
import { Annotation, END, START, StateGraph } from "edgewise/langchain";
import { createServer } from "edgewise/server";
import { describe, expect, onTestFinished, test } from "vitest";

/**
 * Stores `value` in a paused thread, applies `mutateJson` to its wire form, and posts that as an
 * edit. Returns the value that the next node receives, or the message of a 422 response.
 */
async function editAndResume(value, mutateJson) {
  let receivedValue: unknown;
  const graph = new StateGraph(Annotation.Root({ data: Annotation() }))
    .addNode("write", () => ({ data: value }))
    .addNode("read", ({ data }) => {
      receivedValue = data;
    })
    .addEdge(START, "write")
    .addEdge("write", "read")
    .addEdge("read", END)
    .compile();
  const server = await createServer({ graphs: { graph }, database: ":memory:" });
  onTestFinished(() => server.close());
  const url = await server.listen({ port: 0 });
  const client = new Client({ apiUrl: url, apiKey: null });
  const runOptions = { input: {}, ifNotExists: "create", interruptBefore: ["read"] };
  await client.runs.wait("t", "graph", runOptions);
  const { values } = await client.threads.getState("t");
  mutateJson(values.data);
  const response = await fetch(`${url}/threads/t/state`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ values, overwrite: true }),
  });
  if (!response.ok) {
    const { code, message } = await response.json();
    expect([response.status, code]).toEqual([422, "INVALID_REQUEST"]);
    return message;
  }
  await client.runs.wait("t", "graph", { input: null });
  return receivedValue;
}

const createDate = (day) => new Date(Date.UTC(2027, 0, day));
const createOrder = () => ({
  note: "old",
  createdAt: createDate(1),
  stock: new Map([["kettle", { since: createDate(2), count: 1 }]]),
  tags: new Set(["a"]),
  cents: 10n ** 20n,
  link: new URL("https://shop.test/a"),
  bytes: new Uint8Array([1, 2]),
  error: new RangeError("late"),
  rest: [Number.NaN, undefined],
  unset: undefined,
});

describe("a state edit in JSON", () => {
  test("preserves the unchanged fields that JSON cannot represent", async () => {
    const result = await editAndResume(createOrder(), (json) => (json.note = "new"));
    expect(result).toStrictEqual({ ...createOrder(), note: "new" });
  });

  test("preserves the type of a changed field, unless its JSON type changed", async () => {
    const result = await editAndResume(createOrder(), (json) => {
      Object.assign(json, { createdAt: "2027-01-05", cents: "7", link: "https://shop.test/b" });
      Object.assign(json, { bytes: "Aw==", error: null, tags: ["a", "b"] });
      json.stock[0][1].count = 2;
    });
    expect(result).toStrictEqual({
      ...createOrder(),
      ...{ createdAt: createDate(5), cents: 7n, link: new URL("https://shop.test/b") },
      ...{ bytes: new Uint8Array([3]), error: null, tags: new Set(["a", "b"]) },
      stock: new Map([["kettle", { since: createDate(2), count: 2 }]]),
    });
  });

  test("matches array items that were removed, reordered and changed together", async () => {
    const items = [
      { id: 1 },
      { id: 2, createdAt: createDate(2) },
      createDate(3),
      { id: 4, tags: new Set([1]) },
    ];
    const result = await editAndResume(items, (json) => {
      json.shift();
      json.reverse();
      json[0].tags.push(2);
      json[2].note = "late";
      json.push("new");
    });
    const editedItem = { id: 2, createdAt: createDate(2), note: "late" };
    expect(result).toStrictEqual([
      { id: 4, tags: new Set([1, 2]) },
      createDate(3),
      editedItem,
      "new",
    ]);
  });

  test("preserves message classes under any key", async () => {
    const messages = [new HumanMessage("a"), new AIMessage({ content: "b", id: "m" })];
    const [humanMessage, aiMessage] = await editAndResume(
      messages,
      (json) => (json[1].content = "c"),
    );
    expect(humanMessage).toBeInstanceOf(HumanMessage);
    expect(aiMessage).toBeInstanceOf(AIMessage);
    expect([aiMessage.id, aiMessage.content]).toEqual(["m", "c"]);
  });

  test.each([
    ["data.createdAt has type Date", (json) => (json.createdAt = "soon")],
    ["data.cents has type BigInt", (json) => (json.cents = "1.5")],
    ["data.link has type URL", (json) => (json.link = "shop")],
    ["data.stock has type Map", (json) => json.stock.push("teapot")],
    ["data.stock has type Map", (json) => json.stock.push(["kettle", 2])],
    ["data.error has type", (json) => (json.error.message = "early")],
  ])("is rejected if it cannot be converted: %s", async (expectedMessage, mutateJson) => {
    expect(await editAndResume(createOrder(), mutateJson)).toContain(expectedMessage);
  });
});
