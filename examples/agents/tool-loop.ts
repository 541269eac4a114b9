// The same agent, built twice: from nodes and edges, and with createAgent.
import { tool } from "@langchain/core/tools";
import {
  createAgent,
  END,
  MessagesAnnotation,
  START,
  StateGraph,
  ToolNode,
  toolsCondition,
} from "edgewise/langchain";
import { z } from "zod";
import { loadModel } from "./load-model.ts";

// The callback scripts the replies of the offline model. It is unused if EDGEWISE_MODEL is set.
const model = await loadModel(({ turns, last }) => {
  const results = turns.filter(({ role }) => role === "tool").map(({ text }) => text);
  if (last.role === "user") {
    return { calls: ["Lisbon", "Oslo"].map((city) => ({ name: "weather", args: { city } })) };
  }
  if (results.length > 2) return `Lisbon is ${last.text} degrees warmer than Oslo.`;
  const [a, b] = results.slice(-2).map((text) => Number.parseFloat(text));
  return { calls: [{ name: "calculator", args: { a, operation: "subtract", b } }] };
});

/** Sample data that replaces a weather service. */
const READINGS = new Map([
  ["lisbon", "21 °C, sunny"],
  ["oslo", "4 °C, sleet"],
]);

const weather = tool(
  ({ city }) => {
    const reading = READINGS.get(city.toLowerCase());
    // The model gets this error as the tool's result, and can try again.
    if (!reading) {
      throw new Error(`There are readings only for ${[...READINGS.keys()].join(", ")}.`);
    }
    return reading;
  },
  {
    name: "weather",
    description: "The weather in a city now.",
    schema: z.object({ city: z.string() }),
  },
);

const calculator = tool(
  ({ a, operation, b }) => {
    if (operation === "divide" && b === 0) throw new Error("Division by zero.");
    return String({ add: a + b, subtract: a - b, multiply: a * b, divide: a / b }[operation]);
  },
  {
    name: "calculator",
    description: "One step of arithmetic.",
    schema: z.object({
      a: z.number(),
      operation: z.enum(["add", "subtract", "multiply", "divide"]),
      b: z.number(),
    }),
  },
);

const tools = [weather, calculator];
const modelWithTools = model.bindTools(tools);

export const manualGraph = new StateGraph(MessagesAnnotation)
  .addNode("model", async ({ messages }) => ({ messages: await modelWithTools.invoke(messages) }))
  .addNode("tools", new ToolNode(tools))
  .addEdge(START, "model")
  .addConditionalEdges("model", toolsCondition, ["tools", END])
  .addEdge("tools", "model")
  .compile();

export const graph = createAgent({ model, tools });

if (import.meta.main) {
  const input = { messages: "How much warmer is Lisbon than Oslo?" };

  console.log("Built from nodes and edges:");
  for (const message of (await manualGraph.invoke(input)).messages) {
    if (message.text) console.log(`  ${message.type}: ${message.text}`);
  }

  process.stdout.write("From createAgent, token by token:\n  ");
  for await (const [message] of await graph.stream(input, { streamMode: "messages" })) {
    if (message.type === "ai") process.stdout.write(message.text);
  }
  console.log();
}
