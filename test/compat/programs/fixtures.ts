/** Fixtures for the programs, which import only LangGraph and run unchanged on both libraries. */
import { tool } from "@langchain/core/tools";
import { ChatOpenAI } from "@langchain/openai";
import { z } from "zod";
import { inOrder, startScriptedServer } from "../../../examples/agents/scripted/server.ts";

/** The model servers that have been started since the previous scenario ended. */
export const modelServers = [];

/** Returns a real OpenAI client for a loopback server that sends `replies` or calls a script. */
export async function startScriptedModel(...replies) {
  const script = typeof replies[0] === "function" ? replies[0] : inOrder(...replies);
  const server = await startScriptedServer(script);
  modelServers.push(server);
  const configuration = { baseURL: `${server.url}/v1` };
  return new ChatOpenAI({ model: "gpt-4o", apiKey: "none", maxRetries: 0, configuration });
}

/** Returns a scripted reply with one tool call for each `[name, args]`. */
export const callTools = (...calls) => ({
  calls: calls.map(([name, args = {}]) => ({ name, args })),
});

export const weather = tool(({ city }) => `Sunny in ${city}`, {
  name: "weather",
  description: "The weather in a city.",
  schema: z.object({ city: z.string() }),
});

/** Creates a tool that accepts any arguments. */
export const createTool = (name, action, options = {}) =>
  tool(action, { name, description: name, schema: z.looseObject({}), ...options });

export const THREAD_CONFIG = { configurable: { thread_id: "t" } };

export const createInput = (content = "Hello") => ({ messages: [{ role: "user", content }] });

/** Like `Array.fromAsync`, but also accepts a promise of a stream. */
export async function readStream(stream) {
  // Other thenables, such as `run.values`, are iterated and not awaited.
  return Array.fromAsync(stream instanceof Promise ? await stream : stream);
}
