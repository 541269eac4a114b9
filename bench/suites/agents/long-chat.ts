import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { computeMedian, fromBytes, fromSeconds, readClock } from "../../harness/measure.ts";
import { runWithProfiler } from "../../harness/profile.ts";
import type { Measurement } from "../../harness/suite.ts";

export const TURNS = 1000;
export const MESSAGE_BYTES = 1000;
/** The measurement is the median of this many final turns. */
const SAMPLED_TURNS = 21;

type Side = "edgewise" | "peer";
type Library = typeof import("edgewise/langchain");

async function openSaver(side: Side, file: string) {
  if (side === "edgewise") {
    const library = await import("edgewise/langchain");
    const checkpointer = (await import("edgewise/sqlite")).SqliteSaver.fromConnString(file);
    return {
      library,
      messages: library.MessagesValue,
      checkpointer,
      close: () => checkpointer.end(),
    };
  }
  const library = await import("@langchain/langgraph");
  const saver = (await import("@langchain/langgraph-checkpoint-sqlite")).SqliteSaver.fromConnString(
    file,
  );
  return {
    library: library as unknown as Library,
    // LangGraph's fastest option. Its default stores the whole conversation at each step.
    messages: library.MessagesDeltaValue as unknown as Library["MessagesValue"],
    checkpointer: saver as never,
    close: () => saver.db.close(),
  };
}

const createText = (turn: number) => `${turn} `.padEnd(MESSAGE_BYTES, "lorem ipsum ");

/** Runs a chat of `TURNS` turns against a node that reads the messages and replies immediately. */
export async function measureLongChat(
  side: Side,
): Promise<{ turn: Measurement; file: Measurement }> {
  const directory = mkdtempSync(join(tmpdir(), "edgewise-chat-"));
  const { library, messages, checkpointer, close } = await openSaver(
    side,
    join(directory, "chat.db"),
  );
  const { StateGraph, StateSchema, START, END } = library;
  const { AIMessage, HumanMessage } = await import("@langchain/core/messages");
  const graph = new StateGraph(new StateSchema({ messages }))
    .addNode("reply", async (state) => ({
      messages: [new AIMessage(createText(state.messages.length))],
    }))
    .addEdge(START, "reply")
    .addEdge("reply", END)
    .compile({ checkpointer });

  const turnDurations: number[] = [];
  const runTurns = async (turnCount: number) => {
    while (turnDurations.length < turnCount) {
      const input = { messages: [new HumanMessage(createText(turnDurations.length))] };
      const start = readClock();
      const result = await graph.invoke(input, { configurable: { thread_id: "chat" } });
      turnDurations.push(readClock() - start);
      assert.equal(result.messages.length, turnDurations.length * 2);
    }
  };
  try {
    await runTurns(TURNS / 2);
    await runWithProfiler(() => runTurns(TURNS));
    await close();
    const size = readdirSync(directory).reduce(
      (sum, name) => sum + statSync(join(directory, name)).size,
      0,
    );
    return {
      turn: fromSeconds(computeMedian(turnDurations.slice(-SAMPLED_TURNS))),
      file: fromBytes(size),
    };
  } finally {
    rmSync(directory, { recursive: true });
  }
}
