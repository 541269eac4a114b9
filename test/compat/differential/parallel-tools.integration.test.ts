import { AIMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import * as edgewise from "edgewise/langchain";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { createFixture, yieldEventLoop } from "../../support/graph-fixtures.ts";
import { langGraphFixture } from "../../support/langgraph-fixture.ts";
import { createThreadFixture, getInterruptValues } from "../../support/thread-fixtures.ts";

/**
 * Runs three tools in parallel and resumes the interrupt of "pay". Both "pay" and "erase" call
 * `interrupt`, in the opposite order on replay.
 */
async function approvePayment(fixture) {
  const { MessagesAnnotation, interrupt, createThread, buildGraph } = createThreadFixture(fixture);
  const delaysByTool = { pay: [0, 5], erase: [5, 0], read: [0, 0] };
  const events = [];
  const tools = Object.entries(delaysByTool).map(([name, delays]) => {
    const runTool = async () => {
      await yieldEventLoop(delays.shift());
      events.push(name === "read" ? "read" : `${name}: ${interrupt(`${name}?`)}`);
      return "done";
    };
    return tool(runTool, { name, schema: z.object({}) });
  });
  const nodes = { tools: new fixture.ToolNode(tools) };
  const { invoke, resume } = createThread(
    buildGraph("START > tools > END", nodes, MessagesAnnotation),
  );

  const tool_calls = tools.map(({ name }) => ({ name, id: name, args: {} }));
  const result = await invoke({ messages: [new AIMessage({ content: "", tool_calls })] });
  await yieldEventLoop(10);
  await resume({ [result.__interrupt__.find(({ value }) => value === "pay?").id]: "yes" });
  return { interruptValues: getInterruptValues(result).sort(), events: events.sort() };
}

describe("when parallel tools interrupt", () => {
  test("LangGraph gives the resume value to another tool, and reruns a finished one", async () => {
    expect(await approvePayment({ ...langGraphFixture, ToolNode })).toEqual({
      interruptValues: ["pay?"],
      events: ["erase: yes", "read", "read"],
    });
  });

  test("Edgewise reports each interrupt, and resumes only the addressed tool", async () => {
    expect(await approvePayment(createFixture(edgewise))).toEqual({
      interruptValues: ["erase?", "pay?"],
      events: ["pay: yes", "read"],
    });
  });
});
