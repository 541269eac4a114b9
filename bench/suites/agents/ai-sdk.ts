/** Edgewise against the AI SDK alone. Both measurements include the SDK's own time. */
import assert from "node:assert/strict";
import { generateText, type LanguageModel, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";
import { measureTime } from "../../harness/measure.ts";
import type { Measurement } from "../../harness/suite.ts";

export type Runner = "edgewise" | "sdk";

const ROUNDS = 10;
/** The SDK's largest functions run once per call, and V8 needs this many calls to optimize them. */
const WARM_UP_CALLS = 400;
const TOKENS = Array.from({ length: 500 }, (_, index) => `word${index} `);

const finishFields = {
  finishReason: { unified: "stop", raw: undefined },
  usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
};

/** `doGenerate` requests a tool for `ROUNDS` rounds. `doStream` streams a long reply. */
const model = {
  specificationVersion: "v3",
  provider: "bench",
  modelId: "instant",
  supportedUrls: {},
  async doGenerate({ prompt: { length } }: { prompt: unknown[] }) {
    const input = JSON.stringify({ a: length, b: 1 });
    const call = { type: "tool-call", toolCallId: `call-${length}`, toolName: "add", input };
    const content = [length > ROUNDS * 2 ? { type: "text", text: "Done" } : call];
    return { ...finishFields, content, warnings: [] };
  },
  async doStream() {
    const parts = [
      { type: "text-start", id: "0" },
      ...TOKENS.map((delta) => ({ type: "text-delta", id: "0", delta })),
      { type: "text-end", id: "0" },
      { type: "finish", ...finishFields },
    ];
    const start = (controller: ReadableStreamDefaultController) => {
      for (const part of parts) controller.enqueue(part);
      controller.close();
    };
    return { stream: new ReadableStream({ start }) };
  },
} as unknown as LanguageModel;

const add = tool({
  inputSchema: z.object({ a: z.number(), b: z.number() }),
  execute: ({ a, b }) => String(a + b),
});

export async function timeToolRound(runner: Runner): Promise<Measurement> {
  const options = { model, tools: { add } };
  const agent = runner === "edgewise" && (await import("edgewise/ai-sdk")).createAgent(options);
  const run = async () => {
    if (agent) return (await agent.invoke({ messages: "Add" })).messages.length - 1;
    const result = await generateText({ ...options, prompt: "Add", stopWhen: stepCountIs(25) });
    return result.responseMessages.length;
  };
  for (let call = 0; call < WARM_UP_CALLS; call++) await run();
  return measureTime({
    run,
    check: (replies) => assert.equal(replies, ROUNDS * 2 + 1),
    units: ROUNDS,
  });
}

export async function timeStreamedToken(runner: Runner): Promise<Measurement> {
  const agent = runner === "edgewise" && (await import("edgewise/ai-sdk")).createAgent({ model });
  const run = async () => {
    const chunks = agent
      ? await agent.stream({ messages: "Talk" }, { streamMode: "messages" })
      : streamText({ model, prompt: "Talk" }).toUIMessageStream();
    let text = "";
    for await (const item of chunks) {
      const chunk = Array.isArray(item) ? item[0] : item;
      if (chunk.type === "text-delta") text += chunk.delta;
    }
    return text;
  };
  return measureTime({
    run,
    check: (text) => assert.equal(text, TOKENS.join("")),
    units: TOKENS.length,
  });
}

export async function timeChatResponseToken(runner: Runner): Promise<Measurement> {
  const { createAgent, chatResponse } = await import("edgewise/ai-sdk");
  const agent = runner === "edgewise" && createAgent({ model });
  const requestMessages = [{ id: "1", role: "user", parts: [{ type: "text", text: "Talk" }] }];
  const run = async () => {
    const response = agent
      ? await chatResponse(agent, requestMessages)
      : streamText({ model, prompt: "Talk" }).toUIMessageStreamResponse();
    return response.text();
  };
  const check = (body: string) => assert.deepEqual(body.match(/word\d+ /g), TOKENS);
  return measureTime({ run, check, units: TOKENS.length });
}
