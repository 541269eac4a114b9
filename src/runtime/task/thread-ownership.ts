import { quote } from "../../core/errors/format.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import type { ExecutableGraph } from "../executable-graph.ts";
import { getCheckpointer } from "../get-checkpointer.ts";
import type { CheckpointProvider } from "../persistence-port.ts";
import type { InvocationFrame } from "../run.ts";
import type { RunConfig } from "../run-config.ts";
import { getThreadId } from "../thread/thread-address.ts";
import { getConfigInvocation } from "./node-config.ts";

/** Whether `graph`, called by `invocation`, runs on a separate thread instead of as a subgraph. */
export function hasOwnThread(
  graph: ExecutableGraph,
  invocation: InvocationFrame,
  callConfig: RunConfig | undefined,
): boolean {
  const checkpointer = getCheckpointer(graph);
  if (checkpointer === undefined || callConfig === invocation.config) return false;
  const { node, run } = invocation.task;
  const threadId = getThreadId(callConfig) ?? getThreadId(graph.defaults);
  if (threadId === undefined) return false;
  if (threadId !== getThreadId(run.root.config)) return true;
  // A copy of the node's config has the same thread id, and is the usual way to invoke a subgraph.
  if (getConfigInvocation(callConfig)) return false;
  if (checkpointer !== run.session?.address.checkpointer) return true;
  if (graph.plan !== run.root.plan) return false;
  throw new GraphValueError(
    "OWN_THREAD",
    `Node ${quote(node)} invoked its own graph on its own thread, whose lease the current run ` +
      "holds. Return an update instead, or use another thread_id.",
    { node },
  );
}

/** Whether `invocation` is active within a run that holds the lease on this thread. */
export function isThreadHeldBy(
  invocation: InvocationFrame | undefined,
  checkpointer: CheckpointProvider,
  threadId: string,
): boolean {
  if (!invocation?.isActive || invocation.aborted) return false;
  const { session, parent, threadOpener } = invocation.task.run;
  const address = session?.address;
  if (address?.checkpointer === checkpointer && address.threadId === threadId) return true;
  return isThreadHeldBy(parent ?? threadOpener, checkpointer, threadId);
}
