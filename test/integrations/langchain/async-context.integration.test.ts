// These tests pin what src/integrations/langchain/async-context.ts assumes about LangChain's private layout.
import { dispatchCustomEvent } from "@langchain/core/callbacks/dispatch";
import { getContextVariable, setContextVariable } from "@langchain/core/context";
import { ensureConfig, RunnableLambda } from "@langchain/core/runnables";
import { getConfig, interrupt, MemorySaver } from "edgewise/langchain";
import { expect, test } from "vitest";
import { createGate } from "../../support/gate.ts";
import { threadConfig } from "../run-modes.ts";
import { buildSingleNodeGraph } from "./fixtures.ts";

test("LangChain finds a node's config, and the engine finds its task from inside a Runnable", async () => {
  const graph = buildSingleNodeGraph(
    async (_state, config) => {
      await Promise.resolve();
      expect(ensureConfig()).toMatchObject({
        signal: config.signal,
        configurable: { thread_id: "t" },
      });
      await RunnableLambda.from(() => interrupt("Sure?")).invoke("");
    },
    { checkpointer: new MemorySaver() },
  );
  expect((await graph.invoke({}, threadConfig)).__interrupt__).toMatchObject([{ value: "Sure?" }]);
});

test("context variables reach a node, and setting one there preserves the task context", async () => {
  const graph = buildSingleNodeGraph(() => {
    setContextVariable("inner", "b");
    return {
      messages: `${getContextVariable("outer")}${getContextVariable("inner")} ${getConfig().metadata.langgraph_node}`,
    };
  });
  const { messages } = await RunnableLambda.from(() => {
    setContextVariable("outer", "a");
    return graph.invoke({});
  }).invoke("");
  expect(messages[0].text).toBe("ab node");
});

test("a graph inherits the thread and signal of a Runnable that passes it no config", async () => {
  const controller = new AbortController();
  const abortGate = createGate();
  const graph = buildSingleNodeGraph(
    (_state, { signal, configurable }) => {
      signal.addEventListener("abort", () => abortGate.open(configurable.thread_id));
      controller.abort(new Error("Stop"));
    },
    { checkpointer: new MemorySaver() },
  );
  const runnable = RunnableLambda.from(() => graph.invoke({}));
  await expect(runnable.invoke("", { ...threadConfig, signal: controller.signal })).rejects.toThrow(
    "Stop",
  );
  expect(await abortGate.opened).toBe("t");
});

test("a node's custom event reaches streamEvents", async () => {
  const events = await Array.fromAsync(
    buildSingleNodeGraph(() => dispatchCustomEvent("progress", 50)).streamEvents(
      {},
      { version: "v2" },
    ),
  );
  expect(events.filter(({ event }) => event === "on_custom_event")).toMatchObject([
    { name: "progress", data: 50 },
  ]);
});
