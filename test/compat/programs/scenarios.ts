/** Runs named scenarios, and prints their outcomes in a form that is comparable across libraries. */
import { isBaseMessage } from "@langchain/core/messages";
import { modelServers, readStream } from "./fixtures.ts";

/** Each function runs a graph, and returns what its caller observes. */
const CALL_MODES = {
  invoked: (graph, input, config) => graph.invoke(input, config),
  streamed: async (graph, input, config) => {
    const streamMode = ["updates", "values", "messages"];
    const chunks = await readStream(
      graph.stream(input, { ...config, streamMode, subgraphs: true }),
    );
    const { updates = [], values, messages = [] } = Object.groupBy(chunks, ([, mode]) => mode);
    return {
      updates: updates.map(([namespace, , update]) => [namespace, update]),
      values: values.findLast(([namespace]) => namespace.length === 0)[2],
      tokens: messages
        .map(([, , [message, metadata]]) => [metadata.langgraph_node, message.text])
        // A documented difference: LangGraph does not stream the result of a handoff tool.
        .filter(([, text]) => text && !text.startsWith("Successfully transferred to")),
    };
  },
};

/** Returns a variant of each scenario per call mode. A scenario receives that mode's function. */
export const expandCallModes = (scenarios) =>
  Object.fromEntries(
    Object.entries(scenarios).flatMap(([name, scenario]) =>
      Object.entries(CALL_MODES).map(([mode, runGraph]) => [
        `${name}, ${mode}`,
        () => scenario(runGraph),
      ]),
    ),
  );

/** Masks ids and timestamps, which differ between runs. */
function normalizeValue(value) {
  if (typeof value === "string") {
    return value.replace(/[0-9a-f-]{32,36}/g, "ID").replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "TIME");
  }
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(normalizeValue);
  if (isBaseMessage(value)) {
    const { type, text, name, status, tool_calls = [] } = value;
    const calls = tool_calls.map((call) => [call.name, call.args]);
    return normalizeValue({ type, text, name, status, calls });
  }
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, normalizeValue(member)]),
  );
}

/** Rejects once the event loop is empty, so that a scenario which hangs is reported by name. */
const rejectOnDeadlock = () =>
  new Promise((_, reject) => {
    process.removeAllListeners("beforeExit");
    process.once("beforeExit", () =>
      setImmediate(reject, new Error("The scenario never settled.")),
    );
  });

/** Returns each scenario's result and model requests, or its `failure`. */
export async function runScenarios(scenarios) {
  const outcomes = {};
  for (const [name, scenario] of Object.entries(scenarios)) {
    modelServers.length = 0;
    try {
      const result = await Promise.race([scenario(), rejectOnDeadlock()]);
      const modelRequests = modelServers.map(({ requests }) =>
        requests.map(({ system, turns, tools }) => ({ system, turns, tools })),
      );
      outcomes[name] = normalizeValue({ result, modelRequests });
    } catch (error) {
      outcomes[name] = { failure: error.stack };
    }
    for (const server of modelServers) server.close();
  }
  return outcomes;
}

export async function printOutcomes(scenarios) {
  console.log(JSON.stringify(await runScenarios(scenarios)));
}
