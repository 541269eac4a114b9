/** Has no top-level await, so that it also compiles to CommonJS. */
import { AIMessage } from "@langchain/core/messages";
import * as langgraph from "@langchain/langgraph";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { createAgent, humanInTheLoopMiddleware } from "langchain";
import {
  callTools,
  createInput,
  readStream,
  startScriptedModel,
  THREAD_CONFIG,
  weather,
} from "./fixtures.ts";
import { printOutcomes } from "./scenarios.ts";

const { Command, MemorySaver } = langgraph;

printOutcomes({
  async agent() {
    const agent = createAgent({
      model: await startScriptedModel(callTools(["weather", { city: "Oslo" }]), "It is sunny."),
      tools: [weather],
      middleware: [humanInTheLoopMiddleware({ interruptOn: { weather: true } })],
      checkpointer: new MemorySaver(),
    });
    await agent.invoke(createInput(), THREAD_CONFIG);
    const approve = new Command({ resume: { decisions: [{ type: "approve" }] } });
    const chunks = await readStream(
      agent.stream(approve, { ...THREAD_CONFIG, streamMode: "messages" }),
    );
    const { messages } = (await agent.graph.getState(THREAD_CONFIG)).values;
    return {
      tokens: chunks.map(([{ text }]) => text).filter(Boolean),
      isAIMessage: messages.at(-1) instanceof AIMessage,
      // Only Edgewise's graphs have a plan, and this one was built by a dependency.
      strict: agent.graph.plan?.strict,
    };
  },
  async subpath() {
    return createReactAgent({ llm: await startScriptedModel(), tools: [] }).plan?.strict;
  },
});
