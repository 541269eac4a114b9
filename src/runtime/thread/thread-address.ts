import { parseNamespace } from "../../core/address.ts";
import { describeType, quote } from "../../core/errors/format.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import type { SavedCheckpoint } from "../checkpoint.ts";
import type { ExecutableGraph } from "../executable-graph.ts";
import { requireCheckpointer } from "../get-checkpointer.ts";
import type { CheckpointProvider, ThreadAccess } from "../persistence-port.ts";
import type { RunOptions } from "../run-options.ts";

/** The thread, namespace and checkpoint that a config names. */
export interface ThreadAddress {
  readonly checkpointer: CheckpointProvider;
  readonly threadId: string;
  readonly access: ThreadAccess;
  readonly namespace: string;
  /** `undefined` for the latest checkpoint in `namespace`. */
  readonly checkpointId: string | undefined;
}

export function resolveThreadAddress(graph: ExecutableGraph, config: RunOptions): ThreadAddress {
  const checkpointer = requireCheckpointer(graph);
  const threadId = getThreadId(config);
  if (threadId === undefined) {
    throw new GraphValueError(
      "MISSING_THREAD_ID",
      'The graph has a checkpointer, so each call needs a thread: { configurable: { thread_id: "…" } }.',
    );
  }
  const { checkpoint_ns, checkpoint_id } = config.configurable ?? {};
  return {
    checkpointer,
    threadId,
    access: checkpointer.thread(threadId, graph),
    namespace: String(checkpoint_ns ?? ""),
    checkpointId: checkpoint_id ? String(checkpoint_id) : undefined,
  };
}

/** Returns `config.configurable.thread_id` as a string. Throws if it has an invalid type. */
export function getThreadId(config: RunOptions | undefined): string | undefined {
  const id: unknown = config?.configurable?.thread_id;
  if (id === undefined || id === null) return undefined;
  if ((typeof id === "string" && id !== "") || Number.isFinite(id)) return String(id);
  const actual = id === "" ? "empty" : describeType(id);
  throw new GraphValueError(
    "INVALID_CONFIG",
    `thread_id must be a string or a number, but it is ${actual}.`,
  );
}

/** As `source.read`, but throws if `checkpointId` is given and does not exist. */
export async function readCheckpoint(
  source: Pick<ThreadAccess, "read">,
  namespace: string,
  checkpointId: string | undefined,
): Promise<SavedCheckpoint | undefined> {
  const saved = await source.read(namespace, checkpointId);
  if (saved || checkpointId === undefined) return saved;
  throw new GraphValueError(
    "UNKNOWN_CHECKPOINT",
    `The thread has no checkpoint ${quote(checkpointId)}; it may have been pruned. ` +
      "Use the config of a snapshot from getStateHistory(), or omit checkpoint_id for the latest.",
  );
}

/**
 * Returns the subgraph that is saved in `namespace`, if each level is a node or is declared by one.
 */
export function findGraphByNamespace(
  rootGraph: ExecutableGraph,
  namespace: string,
): ExecutableGraph | undefined {
  let graph = rootGraph;
  for (const { label } of parseNamespace(namespace)) {
    const node = graph.definition.nodes.get(graph.options.renamed?.[label] ?? label);
    const candidates = node?.subgraph ? [node.subgraph] : (node?.subgraphs ?? []);
    if (candidates.length !== 1) return undefined;
    graph = candidates[0] as ExecutableGraph;
  }
  return graph;
}
