/** A subgraph is saved in its parent's thread. A stateful one has `checkpointer: true`. */
import {
  appendNamespaceLevel,
  appendOrdinal,
  EDIT_RECORD_KEY,
  escapeSeparators,
  formatRecordKey,
  RETRIED_SUFFIX,
} from "../core/address.ts";
import { quote } from "../core/errors/format.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import { START } from "../core/plan/reserved-names.ts";
import type { Write } from "../core/step/execution-state.ts";
import type { SavedCheckpoint } from "./checkpoint.ts";
import type { InvocationFrame, Run } from "./run.ts";
import { hasResumeValues } from "./task/raise-interrupt.ts";
import { getTaskLabel } from "./task-identity.ts";
import { advanceClockPast, createCheckpointId } from "./thread/checkpoint-ids.ts";
import { ThreadJournal } from "./thread/journal.ts";
import { createInstantRecord } from "./thread/pending-tasks.ts";
import type { ThreadSession } from "./thread/thread-session.ts";

/** For each session, the latest run of each stateful subgraph, by namespace. */
const statefulRuns = new WeakMap<ThreadSession, Map<string, Run>>();

/** The invocations for which a retry record has been written. */
const recordedRetries = new WeakSet<InvocationFrame>();

/** Sets `run.journal`. Returns whether an earlier run had started this call of the subgraph. */
export async function openSubgraph(
  run: Run,
  invocation: InvocationFrame,
  parentJournal: ThreadJournal,
): Promise<boolean> {
  const { graph } = run;
  const { task } = invocation;
  const { session } = parentJournal;
  const isStateful = graph.checkpointer === true;
  const namespace = isStateful ? getStatefulNamespace(run) : run.namespace;
  task.namespaces ??= new Set();
  const isNewCall = parentJournal.isNewStep && !task.namespaces.has(namespace);
  task.namespaces.add(namespace);
  // A stateful subgraph is not restarted: its state already has the input of the failed attempt.
  const retryCutoffId = isStateful ? "" : resolveRetryCutoff(parentJournal, invocation);
  if (isStateful) claimNamespace(run, session, namespace);

  const { metadata } = parentJournal.origin;
  const parents = { ...parentJournal.origin.parents, [parentJournal.namespace]: task.checkpointId };
  const origin = isStateful ? { metadata, parents, caller: run.namespace } : { metadata, parents };
  const journal = new ThreadJournal(session, { graph, namespace, origin, isRoot: false });
  run.journal = journal;
  if (run.stopped) journal.markStopped();
  if (isNewCall && !isStateful) return false;

  const isForkPoint = session.forkCheckpointIds.has(namespace);
  let { saved, isHistorical } = await session.readStart(namespace);
  if (saved && saved.checkpoint.id < retryCutoffId) return false;
  if (saved && saved.checkpoint.origin.caller === origin.caller) {
    journal.load(saved, isHistorical);
    run.subgraphWrites?.addWrites(await readEarlierWrites(session, saved));
    return true;
  }
  if (!isForkPoint) saved = await findOnCurrentBranch(session, saved);
  if (saved) journal.load(saved, isHistorical);
  return false;
}

/** Returns a stateful subgraph's latest checkpoint that is not on a branch that a fork has left. */
async function findOnCurrentBranch(
  session: ThreadSession,
  head: SavedCheckpoint | undefined,
): Promise<SavedCheckpoint | undefined> {
  let fork = session.lastFork;
  if (!head || !fork || head.checkpoint.id > fork.untilId) return head;
  for await (const saved of session.address.access.history(head.checkpoint.namespace)) {
    const { id } = saved.checkpoint;
    while (fork && id < fork.fromId) {
      fork = (await session.writer.read("", fork.fromId))?.checkpoint.origin.lastFork;
    }
    if (!fork || id > fork.untilId) return saved;
  }
  return undefined;
}

/** This namespace has no task ids, so each call finds the state that the previous call left. */
function getStatefulNamespace({ subgraphCall }: Run): string {
  if (subgraphCall === undefined) return "";
  return appendOrdinal(getCallerNamespace(subgraphCall.invocation), subgraphCall.ordinal);
}

/** Names the node and its `task()` calls but not tool calls, as imported LangGraph threads do. */
function getCallerNamespace({ parent, hidden, name, task }: InvocationFrame): string {
  if (!parent) return appendNamespaceLevel(getStatefulNamespace(task.run), getTaskLabel(task.spec));
  const parentNamespace = getCallerNamespace(parent);
  return hidden ? parentNamespace : appendNamespaceLevel(parentNamespace, escapeSeparators(name));
}

/** Throws if another run is using `namespace`. */
function claimNamespace(run: Run, session: ThreadSession, namespace: string): void {
  const runsByNamespace = statefulRuns.getOrInsert(session, new Map());
  const previousRun = runsByNamespace.get(namespace);
  const isInUse = previousRun && !previousRun.stopped && !previousRun.journal?.isFinished;
  if (isInUse && previousRun.namespace !== run.namespace) {
    const { node } = (run.parent as InvocationFrame).task;
    throw new GraphValueError(
      "SUBGRAPH_IN_USE",
      `Two concurrent calls from ${quote(node)} ran one subgraph with \`checkpointer: true\`, ` +
        "which has a single state. Run them sequentially, or compile it without that option.",
      { node },
    );
  }
  runsByNamespace.set(namespace, run);
}

/**
 * In a non-strict graph, a retry restarts its subgraphs in the namespaces of the failed attempt. So it
 * records a new checkpoint id, and subgraph checkpoints with a lower id are ignored. Returns the highest such
 * id of `invocation` and its ancestors, or `""`.
 */
function resolveRetryCutoff(
  journal: ThreadJournal,
  invocation: InvocationFrame | undefined,
): string {
  if (invocation === undefined) return "";
  const key = formatRecordKey(invocation.task.index, invocation.path + RETRIED_SUFFIX);
  if (restartsSubgraphs(invocation) && !recordedRetries.has(invocation)) {
    recordedRetries.add(invocation);
    journal.record({
      ...createInstantRecord(key, "completed"),
      result: createCheckpointId(Date.now()),
    });
  }
  const cutoffId = (journal.records.get(key)?.result ?? "") as string;
  advanceClockPast(cutoffId);
  const parentCutoffId = resolveRetryCutoff(journal, invocation.parent);
  return [cutoffId, parentCutoffId].sort()[1] as string;
}

/**
 * A resume value applies to the work as it was when it paused, so resumed work is not restarted.
 */
function restartsSubgraphs(invocation: InvocationFrame): boolean {
  const { attempts, kind, task } = invocation;
  if (task.run.plan.strict) return false;
  return attempts > 1 && (kind === "node" || kind === "call") && !hasResumeValues(invocation);
}

/** Reads the writes that this call of a subgraph made before `head`, oldest first. */
async function readEarlierWrites(session: ThreadSession, head: SavedCheckpoint): Promise<Write[]> {
  await session.writer.flush();
  const lineage = [head];
  // The checkpoints from which `updateState` forked. Their tasks' writes are on another branch.
  const forkPointIds = new Set<string>();
  const { namespace, id, origin } = head.checkpoint;
  for await (const saved of session.address.access.history(namespace, { before: id })) {
    const { parentId, source } = (lineage.at(-1) as SavedCheckpoint).checkpoint;
    if (parentId === undefined) break;
    if (saved.checkpoint.id !== parentId) {
      if (source === "update") forkPointIds.add(parentId);
      continue;
    }
    if (saved.checkpoint.origin.caller !== origin.caller) break;
    lineage.push(saved);
  }
  lineage.reverse();
  return lineage.flatMap(({ checkpoint, records }, index) => {
    const child = lineage[index + 1]?.checkpoint;
    const isStepApplied = child && child.source !== "fork" && !forkPointIds.has(checkpoint.id);
    const taskKeys = (isStepApplied ? checkpoint.tasks : []).flatMap(({ node }, taskIndex) =>
      node === START ? [] : formatRecordKey(taskIndex),
    );
    return [EDIT_RECORD_KEY, ...taskKeys].flatMap((key) => records.get(key)?.output?.writes ?? []);
  });
}
