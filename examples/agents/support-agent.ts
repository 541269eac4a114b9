// A support agent: it routes each message, looks an order up in a subgraph, and pauses for a
// person to approve a refund. Run this file, or open it with `edgewise dev` and ask:
//   My order A-1001 arrived broken. I want a refund.
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  Command,
  END,
  interrupt,
  MessagesValue,
  START,
  StateGraph,
  StateSchema,
} from "edgewise/langchain";
import { SqliteSaver } from "edgewise/sqlite";
import { z } from "zod";
import { loadModel } from "./load-model.ts";

// The callback scripts the replies of the offline model. It is unused if EDGEWISE_MODEL is set.
const model = await loadModel(({ outputFields, system, turns, last }) => {
  if (!outputFields) return system.slice(system.indexOf("Facts: ") + "Facts: ".length);
  const orderId = turns.flatMap(({ text }) => text.match(/A-\d+/g) ?? []).at(-1) ?? null;
  if (/refund|money back/i.test(last.text)) return { json: { intent: "refund", orderId } };
  return { json: { intent: /order|parcel|A-\d+/i.test(last.text) ? "status" : "other", orderId } };
});

// Sample data that replaces the shop's services.
const ORDERS = new Map([
  ["A-1001", { item: "teapot", price: 42 }],
  ["A-1002", { item: "kettle", price: 65 }],
]);
const PARCELS = new Map([
  ["A-1001", "delivered"],
  ["A-1002", "on its way"],
]);
/** The refunded amounts, by order id. */
export const refunds = new Map<string, number>();

const CustomerRequest = z.object({
  intent: z.enum(["status", "refund", "other"]),
  orderId: z.string().nullable().describe("Such as A-1001, if the customer has given one"),
});

const OrderState = new StateSchema({
  orderId: CustomerRequest.shape.orderId,
  order: z.object({ item: z.string(), price: z.number() }).nullable(),
  parcel: z.string().nullable(),
  refunded: z.boolean(),
  /** The facts that the reply may state. */
  facts: z.string(),
});

const State = new StateSchema({
  messages: MessagesValue,
  intent: CustomerRequest.shape.intent,
  ...OrderState.fields,
});

const orderLookup = new StateGraph(OrderState)
  .addNode("orders", ({ orderId }) => ({ order: ORDERS.get(orderId ?? "") ?? null }))
  .addNode("carrier", ({ orderId }) => ({ parcel: PARCELS.get(orderId ?? "") ?? null }))
  .addNode("payments", ({ orderId }) => ({ refunded: refunds.has(orderId ?? "") }))
  .addNode("summarize", ({ orderId, order, parcel, refunded }) => ({
    facts: order
      ? `Your ${order.item} (${orderId}) is ${parcel}${refunded ? ", and has been refunded" : ""}.`
      : "I cannot find that order. What is its number?",
  }))
  .addEdge(START, "orders")
  .addEdge(START, "carrier")
  .addEdge(START, "payments")
  .addEdge(["orders", "carrier", "payments"], "summarize")
  .addEdge("summarize", END)
  .compile();

const builder = new StateGraph(State)
  .addNode("triage", async ({ messages }) => {
    // The tag keeps this call's JSON out of the tokens that the customer sees.
    const request = await model
      .withStructuredOutput(CustomerRequest)
      .invoke(messages, { tags: ["nostream"] });
    return { ...request, facts: "I can tell you where an order is, or refund it." };
  })
  .addNode("lookUp", orderLookup)
  .addNode(
    "approve",
    ({ orderId, order }) => {
      const question = { question: `Refund $${order?.price} for the ${order?.item}?`, orderId };
      const approved = interrupt(question, { responseSchema: z.boolean() });
      if (approved) return new Command({ goto: "refund" });
      return new Command({
        goto: "reply",
        update: { facts: `We cannot refund order ${orderId}.` },
      });
    },
    { ends: ["refund", "reply"] },
  )
  // A separate node, because "approve" runs again from its first line when the run resumes.
  .addNode("refund", ({ orderId, order }) => {
    if (orderId && order) refunds.set(orderId, order.price);
    return { refunded: true, facts: `We have refunded $${order?.price} for your ${order?.item}.` };
  })
  .addNode("reply", async ({ messages, facts }) => {
    const content = `You are a shop's support agent. Say only what the facts say. Facts: ${facts}`;
    return { messages: await model.invoke([{ role: "system", content }, ...messages]) };
  })
  .addEdge(START, "triage")
  .addConditionalEdges("triage", ({ intent }) => intent, {
    status: "lookUp",
    refund: "lookUp",
    other: "reply",
  })
  .addConditionalEdges(
    "lookUp",
    ({ intent, order, refunded }) =>
      intent === "refund" && order && !refunded ? "refundable" : "answer",
    { refundable: "approve", answer: "reply" },
  )
  .addEdge("refund", "reply")
  .addEdge("reply", END);

/** For `edgewise dev` and `edgewise serve`, which supply their own checkpointer. */
export const graph = builder.compile({ name: "support" });

/** Opens the database for a single call, to show that a thread survives a process restart. */
export async function invokeThread(
  databasePath: string,
  threadId: string,
  input: Parameters<typeof graph.invoke>[0],
) {
  await using checkpointer = SqliteSaver.fromConnString(databasePath);
  const config = { configurable: { thread_id: threadId } };
  return await builder.compile({ checkpointer }).invoke(input, config);
}

if (import.meta.main) {
  using directory = mkdtempDisposableSync(join(tmpdir(), "support-"));
  const databasePath = join(directory.path, "threads.db");
  for (const messages of ["Where is order A-1001?", "It arrived broken. I want a refund."]) {
    console.log(`Customer: ${messages}`);
    let state = await invokeThread(databasePath, "ada", { messages });
    if (state.__interrupt__) {
      console.log(`Manager:  ${state.__interrupt__[0]?.value.question} Yes.`);
      state = await invokeThread(databasePath, "ada", new Command({ resume: true }));
    }
    console.log(`Agent:    ${state.messages.at(-1)?.text}`);
  }
}
