import { quote } from "../../core/errors/format.ts";
import type { Checkpointer } from "../../persistence/checkpointer.ts";
import type { ExecutableGraph } from "../../runtime/executable-graph.ts";
import type { ThreadAccess } from "../../runtime/persistence-port.ts";
import { findMissingNode } from "../../runtime/thread/pending-tasks.ts";
import { migrateCheckpoint } from "../../runtime/thread/renames.ts";
import { findGraphByNamespace } from "../../runtime/thread/thread-address.ts";
import { listAllThreads } from "../database.ts";
import type { SourceDiagnostic } from "../diagnostics.ts";
import { formatCount } from "../terminal/text.ts";

type Graphs = Readonly<Record<string, ExecutableGraph>>;

/** Returns one error for each node that unfinished threads need and that `graphs` do not have. */
export async function findUnresumableThreads(
  saver: Checkpointer,
  graphs: Graphs,
): Promise<{ errors: SourceDiagnostic[]; unfinishedCount: number }> {
  const threadIdsByNode = new Map<string, string[]>();
  let unfinishedCount = 0;
  for (const status of ["interrupted", "pending", "failed", "running"] as const) {
    for (const { threadId } of await listAllThreads(saver, { status })) {
      unfinishedCount++;
      const node = await findRemovedNode(saver.thread(threadId), graphs);
      if (node !== undefined) threadIdsByNode.getOrInsert(node, []).push(threadId);
    }
  }
  const errors = [...threadIdsByNode].map(([node, threadIds]): SourceDiagnostic => {
    const message =
      `${formatCount(threadIds.length, "thread")} cannot resume at ${quote(node)}, which is not a node. ` +
      `If it was renamed, compile its graph with { renamed: { ${quote(node)}: "newName" } }.`;
    return { severity: "error", code: "STRANDED_THREAD", message, details: threadIds };
  });
  return { errors, unfinishedCount };
}

/** A server records the thread's `graph_id`. Without one, it suffices that any graph can resume it. */
async function findRemovedNode(thread: ThreadAccess, graphs: Graphs): Promise<string | undefined> {
  const graphId = String((await thread.read(""))?.checkpoint.origin.metadata.graph_id);
  const candidates = Object.hasOwn(graphs, graphId)
    ? [graphs[graphId] as ExecutableGraph]
    : Object.values(graphs);
  const nodes = await Promise.all(candidates.map((graph) => searchNamespace(thread, graph, "")));
  return nodes.includes(undefined) ? undefined : nodes[0];
}

/** Returns a pending node, in `namespace` or in its unfinished subgraphs, that the graph lacks. */
async function searchNamespace(
  thread: ThreadAccess,
  rootGraph: ExecutableGraph,
  namespace: string,
): Promise<string | undefined> {
  const graph = findGraphByNamespace(rootGraph, namespace);
  const savedCheckpoint = graph && (await thread.read(namespace));
  if (!graph || !savedCheckpoint) return undefined;
  const { checkpoint, records } = migrateCheckpoint(graph, savedCheckpoint);
  let node = findMissingNode(graph.plan, checkpoint, records);
  for (const { status, namespaces = [] } of records.values()) {
    if (status === "completed") continue;
    for (const childNamespace of namespaces)
      node ??= await searchNamespace(thread, rootGraph, childNamespace);
  }
  return node;
}
