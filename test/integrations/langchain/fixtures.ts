import { ChatAnthropic } from "@langchain/anthropic";
import { tool } from "@langchain/core/tools";
import { ChatOpenAI } from "@langchain/openai";
import { END, MessagesAnnotation, START, StateGraph } from "edgewise/langchain";
import { z } from "zod";
import { startModelServer } from "../model-server.ts";

/** By provider, a function that creates its real client for the server at `url`. */
export const modelFactories = {
  openai: (url) =>
    new ChatOpenAI({
      model: "scripted",
      apiKey: "none",
      maxRetries: 0,
      configuration: { baseURL: `${url}/v1` },
    }),
  anthropic: (url) =>
    new ChatAnthropic({
      model: "claude-sonnet-4-5",
      apiKey: "none",
      maxRetries: 0,
      anthropicApiUrl: url,
    }),
};

/** Returns the real client of `provider`, connected to a local server that sends `replies`. */
export async function startScriptedModel(provider, ...replies) {
  const { url, requests } = await startModelServer(...replies);
  return { model: modelFactories[provider](url), requests };
}

export const weather = tool(({ city }) => `Sunny in ${city}`, {
  name: "weather",
  description: "The weather in a city.",
  schema: z.object({ city: z.string() }),
});

/** Creates a tool that accepts any arguments. */
export const createTool = (name, action, options = {}) =>
  tool(action, { name, schema: z.looseObject({}), ...options });

export const buildSingleNodeGraph = (action, options = {}) =>
  new StateGraph(MessagesAnnotation)
    .addNode("node", action)
    .addEdge(START, "node")
    .addEdge("node", END)
    .compile(options);

export const buildChatGraph = (model, options = {}) =>
  buildSingleNodeGraph(
    async ({ messages }) => ({ messages: [await model.invoke(messages)] }),
    options,
  );

export const getTexts = (messages) => messages.map((message) => message.text);
