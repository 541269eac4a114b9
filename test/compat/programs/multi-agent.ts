import { Command, interrupt, MemorySaver } from "@langchain/langgraph";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { createSupervisor } from "@langchain/langgraph-supervisor";
import { createHandoffTool, createSwarm } from "@langchain/langgraph-swarm";
import { createAgent } from "langchain";
import { z } from "zod";
import {
  callTools,
  createInput,
  createTool,
  startScriptedModel,
  THREAD_CONFIG,
  weather,
} from "./fixtures.ts";
import { expandCallModes } from "./scenarios.ts";

const weatherReply = callTools(["weather", { city: "Oslo" }]);
const createHandoffReply = (name) => callTools([`transfer_to_${name}`]);

const createWorker = async (name, tools, ...replies) =>
  createReactAgent({
    name,
    tools,
    llm: await startScriptedModel(...replies),
    prompt: `You are ${name}.`,
  });

const defineSupervisorRun =
  (options, ...lastReplies) =>
  async (runGraph) => {
    const agents = [
      await createWorker("forecaster", [weather], weatherReply, "Sunny."),
      await createWorker("poet", [], "O sun."),
    ];
    const llm = await startScriptedModel(
      createHandoffReply("forecaster"),
      createHandoffReply("poet"),
      "All done.",
      ...lastReplies,
    );
    return runGraph(
      createSupervisor({ agents, llm, prompt: "Delegate.", ...options }).compile(),
      createInput(),
    );
  };

async function compileSwarm(...replies) {
  const agents = [
    await createWorker(
      "alice",
      [createHandoffTool({ agentName: "bob" })],
      createHandoffReply("bob"),
      "Alice again.",
    ),
    await createWorker("bob", [weather, createHandoffTool({ agentName: "alice" })], ...replies),
  ];
  return createSwarm({ agents, defaultActiveAgent: "alice" }).compile({
    checkpointer: new MemorySaver(),
  });
}

export default {
  ...expandCallModes({
    "a supervisor": defineSupervisorRun({}),
    "a supervisor with the full history": defineSupervisorRun({ outputMode: "full_history" }),
    "a supervisor with no handoff messages": defineSupervisorRun({ addHandoffMessages: false }),
    "a supervisor with inline names": defineSupervisorRun({ includeAgentName: "inline" }),
    "a supervisor with structured output": defineSupervisorRun(
      { responseFormat: z.object({ ok: z.boolean() }) },
      { json: { ok: true } },
    ),
    "a supervisor of langchain's agent, which interrupts": async (runGraph) => {
      const { graph } = createAgent({
        name: "clerk",
        model: await startScriptedModel(callTools(["pay"]), "Paid."),
        tools: [createTool("pay", () => interrupt("Pay?"))],
      });
      const llm = await startScriptedModel(createHandoffReply("clerk"), "Settled.");
      const teamGraph = createSupervisor({ agents: [graph], llm }).compile({
        checkpointer: new MemorySaver(),
      });
      return [
        await runGraph(teamGraph, createInput(), THREAD_CONFIG),
        await runGraph(teamGraph, new Command({ resume: "ok" }), THREAD_CONFIG),
      ];
    },
    "a swarm persists its active agent": async (runGraph) => {
      const teamGraph = await compileSwarm(weatherReply, "Bob here.", createHandoffReply("alice"));
      return [
        await runGraph(teamGraph, createInput("1"), THREAD_CONFIG),
        await runGraph(teamGraph, createInput("2"), THREAD_CONFIG),
      ];
    },
  }),
  "a swarm's drawable graph has its handoff edges": async () => {
    const { edges } = (await compileSwarm()).getGraph();
    const handoffEdges = edges.filter(({ target }) => target !== "__end__");
    return handoffEdges.map(({ source, target }) => `${source} ${target}`).sort();
  },
};
