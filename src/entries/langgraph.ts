/**
 * `edgewise/langgraph`: the module that `@langchain/langgraph` and its subpaths resolve to, under
 * `edgewise/register` or a bundler's alias. It exports every name that they export.
 */
import { NonStrictStateGraph } from "../compat/non-strict-graph.ts";
import { buildReactAgent, type CreateReactAgent } from "../compat/react-agent/react-agent.ts";

// Shadows the root entry's type of the same name.
export { BaseCheckpointSaver } from "../compat/threads/adapter/base-saver.ts";
export * from "../compat/unsupported-exports.ts";
export * from "./langchain.ts";
export { NonStrictStateGraph as StateGraph };

export const createReactAgent: CreateReactAgent = (params) =>
  buildReactAgent(params, NonStrictStateGraph);
