/** Runs every suite in one process, because loading the libraries takes longer than most suites. */
import deepAgent from "./deep-agent.ts";
import differences from "./differences.ts";
import entrypoint from "./entrypoint.ts";
import langchainAgent from "./langchain-agent.ts";
import multiAgent from "./multi-agent.ts";
import protocolEvents from "./protocol-events.ts";
import reactAgent from "./react-agent.ts";
import { runScenarios } from "./scenarios.ts";
import stateApi from "./state-api.ts";

const suites = {
  deepAgent,
  differences,
  entrypoint,
  langchainAgent,
  multiAgent,
  protocolEvents,
  reactAgent,
  stateApi,
};

const outcomesBySuite = {};
for (const [name, scenarios] of Object.entries(suites))
  outcomesBySuite[name] = await runScenarios(scenarios);
console.log(JSON.stringify(outcomesBySuite));
