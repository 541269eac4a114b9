import { createOpenAI } from "@ai-sdk/openai";
import { tool } from "ai";
import { z } from "zod";
import { startModelServer } from "../model-server.ts";

/** Returns agent options for the real OpenAI provider, connected to a local server that sends `replies`. */
export async function startScriptedModel(...replies) {
  const { url, requests } = await startModelServer(...replies);
  const model = createOpenAI({ baseURL: `${url}/v1`, apiKey: "none" }).chat("scripted");
  return { modelOptions: { model, settings: { maxRetries: 0 } }, requests };
}

export const weather = tool({
  inputSchema: z.object({ city: z.string() }),
  execute: ({ city }) => `Sunny in ${city}`,
});

/** Creates a tool that accepts any arguments. */
export const createTool = (execute, options = {}) =>
  tool({ inputSchema: z.looseObject({}), execute, ...options });
