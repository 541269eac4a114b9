import { onTestFinished } from "vitest";
import { inOrder, startScriptedServer } from "../../examples/agents/scripted/server.ts";

/** Starts a scripted provider for the current test. Takes one script function, or replies in order. */
export async function startModelServer(...replies) {
  const script = typeof replies[0] === "function" ? replies[0] : inOrder(...replies);
  const server = await startScriptedServer(script);
  onTestFinished(server.close);
  return server;
}

export const createToolCall = (name, args = {}, id = undefined) => ({ name, args, id });
