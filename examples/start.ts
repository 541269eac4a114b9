// The `npm start` demo. It routes support tickets through a graph, and saves each as a thread in SQLite.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { Annotation, Command, END, interrupt, START, StateGraph } from "edgewise";
import { SqliteSaver } from "edgewise/sqlite";

/** A refund above this amount, in dollars, needs approval. */
const APPROVAL_THRESHOLD = 100;

// The state: every node reads it, and returns the keys that it changes.
const Ticket = Annotation.Root({
  text: Annotation<string>,
  topic: Annotation<"billing" | "bug" | "question">,
  amount: Annotation<number>,
  approved: Annotation<boolean>,
  reply: Annotation<string>,
});

function classifyTicket({ text }: typeof Ticket.State): typeof Ticket.Update {
  if (/refund|charged/i.test(text)) return { topic: "billing" };
  return { topic: /crash|error/i.test(text) ? "bug" : "question" };
}

// Nodes do the work. Edges, fixed or chosen by a router function, decide which node runs next.
const builder = new StateGraph(Ticket)
  .addNode("classify", classifyTicket)
  .addNode("answer", () => ({ reply: "Sent the matching help page." }))
  .addNode("fileBug", () => ({ reply: "Filed a bug for the engineers." }))
  .addNode("findCharge", ({ text }) => ({ amount: Number(text.match(/\$(\d+)/)?.[1] ?? 0) }))
  // interrupt() pauses the run. On resume, the node runs again and the call returns the resume value.
  .addNode("approve", ({ amount }) => ({ approved: interrupt(`Refund $${amount}?`) === "yes" }))
  .addNode("refund", ({ amount }) => ({ reply: `Refunded $${amount}.` }))
  .addNode("decline", () => ({ reply: "Declined the refund." }))
  .addEdge(START, "classify")
  .addConditionalEdges("classify", ({ topic }) => topic, {
    billing: "findCharge",
    bug: "fileBug",
    question: "answer",
  })
  .addConditionalEdges(
    "findCharge",
    ({ amount }) => (amount > APPROVAL_THRESHOLD ? "large" : "small"),
    {
      large: "approve",
      small: "refund",
    },
  )
  .addConditionalEdges("approve", ({ approved }) => approved, { true: "refund", false: "decline" })
  .addEdge("answer", END)
  .addEdge("fileBug", END)
  .addEdge("refund", END)
  .addEdge("decline", END);

const databasePath = process.argv[2] ?? ".edgewise/tickets.db";
mkdirSync(dirname(databasePath), { recursive: true });
// The checkpointer saves the state after every step, which is what lets a paused run resume.
await using checkpointer = SqliteSaver.fromConnString(databasePath);
const graph = builder.compile({ checkpointer });

/** Runs a thread until it ends or pauses, prints the nodes that ran, and returns the thread's status. */
async function runAndPrint(
  input: Parameters<typeof graph.stream>[0],
  threadId: string,
): Promise<string> {
  const config = { configurable: { thread_id: threadId } };
  const path: string[] = [];
  for await (const update of await graph.stream(input, config)) {
    path.push(...Object.keys(update).filter((node) => node !== "__interrupt__"));
  }
  const { status, values, next, interrupts } = await graph.getState(config);
  console.log(`  ${path.join(" → ")}`);
  console.log(
    status === "done" ? `  ${values.reply}` : `  Paused at ${next}: ${interrupts[0]?.value}`,
  );
  return status;
}

for (const text of [
  "How do I export my data?",
  "The app crashes when I upload a photo.",
  "I was charged $12 twice.",
  "Please refund my $480 annual plan.",
]) {
  console.log(`"${text}"`);
  const threadId = crypto.randomUUID();
  if ((await runAndPrint({ text }, threadId)) === "interrupted") {
    // The thread is saved, so another process could resume it days later.
    console.log('  Resuming with "yes".');
    await runAndPrint(new Command({ resume: "yes" }), threadId);
  }
  console.log();
}

console.log(`Each ticket's thread is saved in ${databasePath}.`);
