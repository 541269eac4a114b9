import { GraphValueError } from "../core/errors/graph-errors.ts";
import { isObject } from "../core/values/plain-object.ts";
import type { ExecutableGraph } from "./executable-graph.ts";
import type { CheckpointProvider } from "./persistence-port.ts";

/**
 * Returns the same provider for the same `saver` each time, or `undefined` if it is unsupported.
 */
export type CheckpointerAdapter = (saver: object) => CheckpointProvider | undefined;

let checkpointerAdapter: CheckpointerAdapter | undefined;

/** Lets graphs use another library's checkpointers. */
export function setCheckpointerAdapter(adapter: CheckpointerAdapter): void {
  checkpointerAdapter = adapter;
}

/** Resolves `graph.checkpointer`. The result is not cached, because callers may reassign it. */
export function getCheckpointer({ checkpointer }: ExecutableGraph): CheckpointProvider | undefined {
  if (!isObject(checkpointer)) return undefined;
  const provider: Partial<CheckpointProvider> = checkpointerAdapter?.(checkpointer) ?? checkpointer;
  if (typeof provider.thread === "function") return provider as CheckpointProvider;
  throw new GraphValueError(
    "INVALID_CHECKPOINTER",
    "The checkpointer is not one of Edgewise's. Use MemorySaver, SqliteSaver or PostgresSaver, " +
      'or import "edgewise/langchain" to use one that was written for LangGraph.',
  );
}

export function requireCheckpointer(graph: ExecutableGraph): CheckpointProvider {
  return getCheckpointer(graph) ?? throwMissingCheckpointer("The graph keeps no threads");
}

export function throwMissingCheckpointer(problem: string, node?: string): never {
  throw new GraphValueError(
    "MISSING_CHECKPOINTER",
    `${problem}. Compile the graph with a checkpointer, such as new MemorySaver(), and call it with a thread_id.`,
    { node },
  );
}
