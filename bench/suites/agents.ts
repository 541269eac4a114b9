import { clearServiceVariables } from "../../examples/agents/scripted/environment.ts";
import { fromBytes } from "../harness/measure.ts";
import type { Row, Suite } from "../harness/suite.ts";
import { MESSAGE_BYTES, measureLongChat, TURNS } from "./agents/long-chat.ts";

function createToolLoopRow(name: string, isStreamed: boolean): Row {
  const createSide = (side: "edgewise" | "peer") => async () =>
    (await import("./agents/tool-loop.ts")).measureLoopOverhead(side, isStreamed);
  return {
    name,
    edgewise: createSide("edgewise"),
    peer: createSide("peer"),
    target: { timesLess: 10 },
  };
}

function createTokenRow(name: string, via: "messages" | "events"): Row {
  const createSide = (side: "edgewise" | "peer") => async () =>
    (await import("./agents/langchain-tokens.ts")).timeToken(side, via);
  return { name, edgewise: createSide("edgewise"), peer: createSide("peer") };
}

function createAiSdkRow(
  name: string,
  job: "timeToolRound" | "timeStreamedToken" | "timeChatResponseToken",
): Row {
  const createSide = (runner: "edgewise" | "sdk") => async () =>
    (await import("./agents/ai-sdk.ts"))[job](runner);
  return {
    name,
    edgewise: createSide("edgewise"),
    baseline: { name: "the SDK alone", side: createSide("sdk") },
  };
}

export default {
  title: "Agents",
  async setup() {
    clearServiceVariables();
    return { shared: undefined };
  },
  rows: [
    {
      name: "turn 1,000 of a chat of 1 kB messages, on SQLite",
      edgewise: async () => (await measureLongChat("edgewise")).turn,
      peer: async () => (await measureLongChat("peer")).turn,
      target: { timesLess: 30 },
    },
    {
      name: "that chat's file, with all its history",
      edgewise: async () => (await measureLongChat("edgewise")).file,
      baseline: { name: "its text", side: async () => fromBytes(TURNS * 2 * MESSAGE_BYTES) },
      target: { atMostTimes: 2 },
    },
    createToolLoopRow("a round of a tool loop, above the bare calls", false),
    createToolLoopRow("a round of a tool loop, above the bare calls, streamed", true),
    createTokenRow("a LangChain token in the messages stream", "messages"),
    createTokenRow("a LangChain token in streamEvents", "events"),
    createAiSdkRow("an AI SDK round of model and tool", "timeToolRound"),
    createAiSdkRow("an AI SDK token in the messages stream", "timeStreamedToken"),
    createAiSdkRow("an AI SDK token in the response for useChat", "timeChatResponseToken"),
  ],
} satisfies Suite;
