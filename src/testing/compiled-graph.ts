/** Inspects and recompiles the compiled graph that a test passes in. */
import { quote, suggestName } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import type { Command } from "../core/plan/command.ts";
import { compilePlan } from "../core/plan/compile-plan.ts";
import type { GraphDefinition, NodeDefinition, Subgraph } from "../core/plan/definition.ts";
import { CompiledStateGraph } from "../graph/compiled-state-graph.ts";
import type { ExecutableGraph } from "../runtime/executable-graph.ts";

/** Any compiled graph. */
export interface AnyGraph extends ExecutableGraph {
  readonly builder: object;
  invoke(input: never, config?: never): Promise<unknown>;
}

/** Extracts the node names, state, input and other types of a compiled graph. */
export type GraphTypes<Graph> = Graph extends {
  builder: { Node: (state: infer State, config: never) => unknown; "~nodes": infer Nodes };
  invoke(input: infer Input, config?: infer Config): Promise<infer Output>;
  updateState(config: never, values: infer Update): unknown;
}
  ? {
      name: keyof Nodes & string;
      state: State;
      update: Exclude<Update, Command<unknown, unknown> | null | undefined>;
      input: Input;
      config: Config;
      output: Output;
    }
  : never;

export function assertCompiled(graph: unknown, functionName: string): void {
  if ((graph as Partial<ExecutableGraph> | null | undefined)?.plan) return;
  const message = `${functionName}() takes a compiled graph. Pass the result of compile().`;
  throw new GraphValueError("NOT_COMPILED", message);
}

export function requireNode({ definition }: Subgraph, name: string): NodeDefinition {
  const node = definition.nodes.get(name);
  if (node) return node;
  const hint = suggestName(String(name), definition.nodes.keys(), "nodes");
  const message = `The graph has no node named ${quote(String(name))}. ${hint}`;
  throw new GraphValueError("UNKNOWN_NODE", message, { node: name });
}

/** Compiles `definition` with the settings of `graph`. Route coverage identifies it by `builder`. */
export function recompileGraph(
  graph: ExecutableGraph,
  definition: GraphDefinition,
  builder: object,
): CompiledStateGraph {
  const plan = compilePlan(definition, graph.options);
  return new CompiledStateGraph({ ...graph, definition, plan }, builder);
}
