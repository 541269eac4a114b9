import { type ChatModel, initChatModel } from "edgewise/langchain";
import { clearServiceVariables } from "./scripted/environment.ts";
import { type Script, startScriptedServer } from "./scripted/server.ts";

/**
 * Returns the model that EDGEWISE_MODEL names, such as "openai:gpt-4.1-mini". If it is unset, returns
 * OpenAI's real client, connected to a local server that replies according to `script`.
 */
export async function loadModel(script: Script): Promise<ChatModel> {
  if (process.env.EDGEWISE_MODEL) return initChatModel(process.env.EDGEWISE_MODEL);
  console.error("The model is scripted. For a real one, set EDGEWISE_MODEL=openai:gpt-4.1-mini.");
  clearServiceVariables();
  const { url } = await startScriptedServer(script);
  return initChatModel("openai:scripted", { baseUrl: `${url}/v1` });
}
