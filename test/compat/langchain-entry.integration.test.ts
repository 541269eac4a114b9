import { createReactAgent, pushMessage } from "edgewise/langchain";
import { expect, test } from "vitest";
import {
  buildSingleNodeGraph,
  getTexts,
  startScriptedModel,
  weather,
} from "../integrations/langchain/fixtures.ts";
import { createToolCall } from "../integrations/model-server.ts";

test("createReactAgent from edgewise/langchain is strict, and runs with its hooks", async () => {
  const { model, requests } = await startScriptedModel(
    "anthropic",
    { calls: [createToolCall("weather", { city: "Oslo" })] },
    "Sunny.",
  );
  const agent = createReactAgent({
    llm: model,
    tools: [weather],
    preModelHook: ({ messages }) => ({ llmInputMessages: ["Be brief.", ...messages] }),
    postModelHook: () => {},
    version: "v2",
  });
  const { messages } = await agent.invoke({ messages: "Weather?" });
  expect(getTexts(messages)).toEqual(["Weather?", "", "Sunny in Oslo", "Sunny."]);
  expect(requests[0].turns[0].text).toContain("Be brief.");
  await expect(agent.invoke({ mesages: "Hi" })).rejects.toMatchObject({ code: "UNKNOWN_KEY" });
});

test("createReactAgent rejects invalid options", async () => {
  expect(() => createReactAgent({ llm: {}, tools: [], prompt: "a", stateModifier: "b" })).toThrow(
    /only one of prompt/,
  );
  const agent = createReactAgent({ llm: Promise.resolve(), tools: [weather] });
  await expect(agent.invoke({ messages: "Hi" })).rejects.toMatchObject({ code: "INVALID_MODEL" });
});

test("pushMessage writes to a strict graph, and rejects an unknown stateKey", async () => {
  const pushAndInvoke = (options) =>
    buildSingleNodeGraph(
      () => void pushMessage({ role: "ai", content: "Soon.", id: "1" }, options),
    ).invoke({});
  expect(getTexts((await pushAndInvoke()).messages)).toEqual(["Soon."]);
  await expect(pushAndInvoke({ stateKey: "notes" })).rejects.toMatchObject({ code: "UNKNOWN_KEY" });
});
