/**
 * Agents that are interrupted in one process and resumed in another. The arguments are the phase,
 * the saver kind and its location. Without arguments, the module only exports its graphs.
 */
import { Command, entrypoint, interrupt, task } from "@langchain/langgraph";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { createDeepAgent } from "deepagents";
import { createAgent, humanInTheLoopMiddleware } from "langchain";
import { FileSaver } from "./file-saver.ts";
import { callTools, createInput, createTool, startScriptedModel, weather } from "./fixtures.ts";
import { printOutcomes } from "./scenarios.ts";

const [phase, saverKind, location] = process.argv[1].includes("saved-threads")
  ? process.argv.slice(2)
  : [];

const SAVER_FACTORIES = {
  sqlite: async () =>
    (await import("@langchain/langgraph-checkpoint-sqlite")).SqliteSaver.fromConnString(location),
  async postgres() {
    const saver = (
      await import("@langchain/langgraph-checkpoint-postgres")
    ).PostgresSaver.fromConnString(location);
    saver.pool.options.allowExitOnIdle = true;
    await saver.setup();
    return saver;
  },
  custom: () => new FileSaver(location),
  edgewise: async () =>
    (await import(`${process.cwd()}/dist/entries/sqlite.js`)).SqliteSaver.fromConnString(location),
};
const checkpointer = await SAVER_FACTORIES[saverKind]?.();

/** Replies to a user message with `toolCalls`, and otherwise echoes the whole conversation. */
const startToolCallingModel = (...toolCalls) =>
  startScriptedModel(({ turns, last }) =>
    last.role === "user" ? callTools(...toolCalls) : turns.map(({ text }) => text).join("/"),
  );

const osloCall = ["weather", { city: "Oslo" }];
const approve = { decisions: [{ type: "approve" }] };
const confirm = createTool("confirm", () => `Confirmed: ${interrupt("Sure?")}`);

const approval = createAgent({
  model: await startToolCallingModel(osloCall),
  tools: [weather],
  middleware: [humanInTheLoopMiddleware({ interruptOn: { weather: true } })],
  checkpointer,
});
const askingTool = createAgent({
  model: await startToolCallingModel(osloCall, ["confirm"]),
  tools: [weather, confirm],
  checkpointer,
});
const prebuilt = createReactAgent({
  llm: await startToolCallingModel(osloCall, ["confirm"]),
  tools: [weather, confirm],
  checkpointer,
});
const deep = createDeepAgent({
  model: await startToolCallingModel(
    ["write_file", { file_path: "/a.txt", content: "one" }],
    ["task", { subagent_type: "met", description: "Oslo?" }],
  ),
  subagents: [
    {
      name: "met",
      description: "Weather.",
      systemPrompt: "Look.",
      model: await startToolCallingModel(osloCall),
      tools: [weather],
      interruptOn: { weather: true },
    },
  ],
  checkpointer,
});
const stamp = task("stamp", async () => `stamped in phase ${phase}`);
const workflow = entrypoint({ name: "workflow", checkpointer }, async () => [
  await stamp(),
  interrupt("Sure?"),
]);

export { approval, askingTool, deep, prebuilt, workflow };

const RESUME_CASES = [
  ["approval", approval, approve],
  ["askingTool", askingTool, "yes"],
  ["prebuilt", prebuilt, "yes"],
  ["deep", deep, approve],
  ["workflow", workflow, "yes"],
];

if (phase) {
  const scenarios = RESUME_CASES.map(([thread_id, agent, resume]) => [
    thread_id,
    () =>
      agent.invoke(phase === "pause" ? createInput() : new Command({ resume }), {
        configurable: { thread_id },
      }),
  ]);
  printOutcomes(Object.fromEntries(scenarios));
}
