import { StreamOrchestrator } from "@langchain/langgraph-sdk/ui";
import { expect, onTestFinished, test } from "vitest";
import { createWorkspace, getFixturePath } from "./processes.ts";
import { waitUntil } from "./test-server.ts";

function createOrchestrator(client, options) {
  const orchestrator = new StreamOrchestrator(options, {
    getClient: () => client,
    getAssistantId: () => "chat",
    getMessagesKey: () => "messages",
  });
  orchestrator.activate();
  onTestFinished(() => orchestrator.dispose());
  return orchestrator;
}

const getTexts = (orchestrator) => orchestrator.messages.map(({ content }) => content);

async function submitRequest(orchestrator) {
  await orchestrator.submit({ messages: [{ type: "human", content: "Refund me." }] });
  await waitUntil(() => orchestrator.error || (orchestrator.interrupt && !orchestrator.isLoading));
  expect(orchestrator.error).toBeUndefined();
  expect(orchestrator.interrupt.value).toEqual({ amount: 40 });
  expect(getTexts(orchestrator)).toEqual(["Refund me.", "I can refund 40."]);
}

async function expectReply(orchestrator, reply) {
  await waitUntil(
    () => orchestrator.error || (orchestrator.messages.length === 3 && !orchestrator.isLoading),
  );
  expect(orchestrator.error).toBeUndefined();
  expect(orchestrator.interrupts).toEqual([]);
  expect(getTexts(orchestrator)).toEqual(["Refund me.", "I can refund 40.", reply]);
}

test("the SDK's StreamOrchestrator submits, is interrupted and resumes against edgewise serve", async () => {
  const { client } = await createWorkspace().serve([], { file: getFixturePath("approval.ts") });

  for (const options of [{}, { fetchStateHistory: true }, { durableRuns: false }]) {
    const orchestrator = createOrchestrator(client, options);
    await submitRequest(orchestrator);
    await orchestrator.respond("approved");
    await expectReply(orchestrator, "Refund approved.");
    expect((await client.threads.get(orchestrator.threadId)).status).toBe("idle");
  }

  // A second orchestrator stands for a reloaded page, and resumes with a Command.
  const original = createOrchestrator(client, {});
  await submitRequest(original);
  original.dispose();
  const reloaded = createOrchestrator(client, {});
  await reloaded.hydrate(original.threadId);
  expect(reloaded.interrupt.value).toEqual({ amount: 40 });
  await reloaded.submit(null, { command: { resume: "denied" } });
  await expectReply(reloaded, "Refund denied.");
}, 60_000);
