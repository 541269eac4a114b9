import assert from "node:assert/strict";
import { Command, InMemoryStore, MemorySaver } from "@langchain/langgraph";
import { CompositeBackend, createDeepAgent, StateBackend, StoreBackend } from "deepagents";
import { toolStrategy } from "langchain";
import { z } from "zod";
import {
  callTools,
  createInput,
  createTool,
  readStream,
  startScriptedModel,
  THREAD_CONFIG,
  weather,
} from "./fixtures.ts";
import { expandCallModes } from "./scenarios.ts";

const createWriteCall = (file_path, content) => ["write_file", { file_path, content }];
const createReadCall = (file_path) => ["read_file", { file_path }];
const delegateReply = callTools(["task", { subagent_type: "forecaster", description: "Oslo?" }]);

async function createAgentWithSubagent(options = {}) {
  const model = await startScriptedModel(
    callTools(["weather", { city: "Oslo" }]),
    callTools(createWriteCall("/w.txt", "sun")),
    "Sunny.",
  );
  const forecaster = {
    name: "forecaster",
    description: "Weather.",
    systemPrompt: "Look.",
    tools: [weather],
    model,
  };
  return createDeepAgent({
    model: await startScriptedModel(delegateReply, callTools(createReadCall("/w.txt")), "Done."),
    subagents: [{ ...forecaster, ...options }],
    checkpointer: new MemorySaver(),
  });
}

/** The agent delegates to two subagents in one step, and each of them writes a file. */
async function createAgentWithParallelSubagents(options = {}) {
  const cities = ["Oslo", "Rome"];
  const subagents = await Array.fromAsync(cities, async (city) => ({
    name: city,
    description: `The weather in ${city}.`,
    systemPrompt: "Write a report.",
    model: await startScriptedModel(
      callTools(createWriteCall(`/${city}.txt`, "sun")),
      `${city} is done.`,
    ),
    ...options,
  }));
  const taskCalls = cities.map((city) => ["task", { subagent_type: city, description: "Report." }]);
  const model = await startScriptedModel(callTools(...taskCalls), "Done.");
  return createDeepAgent({ model, subagents, checkpointer: new MemorySaver() });
}

export default {
  ...expandCallModes({
    "files in the state": async (runGraph) => {
      const model = await startScriptedModel(
        callTools(createWriteCall("/a.txt", "one"), createWriteCall("/b.txt", "two")),
        callTools(["edit_file", { file_path: "/a.txt", old_string: "one", new_string: "three" }]),
        callTools(["ls", { path: "/" }]),
        "Written.",
        callTools(createReadCall("/a.txt")),
        "Read.",
      );
      const agent = createDeepAgent({ model, checkpointer: new MemorySaver() });
      const results = [
        await runGraph(agent, createInput("Write."), THREAD_CONFIG),
        await runGraph(agent, createInput("Read."), THREAD_CONFIG),
      ];
      const { values } = await agent.graph.getState(THREAD_CONFIG);
      assert.match(values.messages.at(-2).text, /three/);
      return results;
    },
    "a tool that reads its own write": async (runGraph) => {
      const noteTool = createTool("note", async () => {
        const backend = new StateBackend();
        await backend.write("/n.txt", "first");
        await backend.edit("/n.txt", "first", "second");
        return (await backend.read("/n.txt")).content;
      });
      const model = await startScriptedModel(callTools(["note"]), "Noted.");
      return runGraph(createDeepAgent({ model, tools: [noteTool] }), createInput());
    },
    "files in the store, across threads": async (runGraph) => {
      const model = await startScriptedModel(
        callTools(createWriteCall("/store/a", "x")),
        "Stored.",
        callTools(createReadCall("/store/a")),
        "Read.",
      );
      const storeBackend = new StoreBackend({ namespace: ["files"] });
      const backend = new CompositeBackend(new StateBackend(), { "/store/": storeBackend });
      const agent = createDeepAgent({ model, backend, store: new InMemoryStore() });
      return [
        await runGraph(agent, createInput("Write.")),
        await runGraph(agent, createInput("Read.")),
      ];
    },
    "a large tool result is evicted to a file": async (runGraph) => {
      const dumpTool = createTool("dump", () => "line of text\n".repeat(10_000));
      const model = await startScriptedModel(
        { calls: [{ name: "dump", args: {}, id: "big" }] },
        "Long.",
      );
      return runGraph(createDeepAgent({ model, tools: [dumpTool] }), createInput());
    },
    "a subagent": async (runGraph) =>
      runGraph(await createAgentWithSubagent(), createInput(), THREAD_CONFIG),
    "approval inside a subagent": async (runGraph) => {
      const agent = await createAgentWithSubagent({ interruptOn: { weather: true } });
      const approve = new Command({ resume: { decisions: [{ type: "approve" }] } });
      return [
        await runGraph(agent, createInput(), THREAD_CONFIG),
        await runGraph(agent, approve, THREAD_CONFIG),
      ];
    },
    "approval of a file write, approved and rejected": async (runGraph) => {
      const model = await startScriptedModel(
        callTools(createWriteCall("/approved.txt", "one")),
        callTools(createWriteCall("/rejected.txt", "two")),
        "Done.",
      );
      const agent = createDeepAgent({
        model,
        interruptOn: { write_file: true },
        checkpointer: new MemorySaver(),
      });
      const results = [await runGraph(agent, createInput(), THREAD_CONFIG)];
      for (const type of ["approve", "reject"]) {
        results.push(
          await runGraph(agent, new Command({ resume: { decisions: [{ type }] } }), THREAD_CONFIG),
        );
      }
      const { values } = await agent.graph.getState(THREAD_CONFIG);
      assert.deepEqual(Object.keys(values.files), ["/approved.txt"]);
      return results;
    },
    "structured output": async (runGraph) => {
      const responseFormat = toolStrategy(z.object({ n: z.number() }).meta({ title: "Count" }));
      const model = await startScriptedModel(callTools(["Count", { n: 3 }]));
      return runGraph(createDeepAgent({ model, responseFormat }), createInput());
    },
  }),
  "parallel subagents": async () => {
    const agent = await createAgentWithParallelSubagents();
    const result = await agent.invoke(createInput(), THREAD_CONFIG);
    assert.deepEqual(Object.keys(result.files).sort(), ["/Oslo.txt", "/Rome.txt"]);
    return result;
  },
  "approval in parallel subagents": async () => {
    const agent = await createAgentWithParallelSubagents({ interruptOn: { write_file: true } });
    const { __interrupt__: interrupts } = await agent.invoke(createInput(), THREAD_CONFIG);
    assert.equal(interrupts.length, 2);
    const decisionsById = interrupts.map(({ id, value }) => {
      const isOslo = value.actionRequests[0].args.file_path === "/Oslo.txt";
      return [id, { decisions: [{ type: isOslo ? "approve" : "reject" }] }];
    });
    const result = await agent.invoke(
      new Command({ resume: Object.fromEntries(decisionsById) }),
      THREAD_CONFIG,
    );
    assert.deepEqual(Object.keys(result.files), ["/Oslo.txt"]);
    return result;
  },
  "a subagent, in streamEvents v3": async () => {
    const run = await (await createAgentWithSubagent()).streamEvents(createInput(), {
      ...THREAD_CONFIG,
      version: "v3",
    });
    const subagentRuns = [];
    for await (const { name, cause, messages, toolCalls, output } of run.subagents) {
      const texts = await Promise.all((await readStream(messages)).map(({ text }) => text));
      const tools = (await readStream(toolCalls)).map((toolCall) => toolCall.name);
      subagentRuns.push({ name, cause, texts, tools, output: await output });
    }
    assert.equal(subagentRuns.length, 1);
    return [subagentRuns, await run.output];
  },
};
