import { hasTaskId, parseNamespace } from "../../core/address.ts";
import type { CheckpointOrigin } from "../../runtime/checkpoint.ts";
import { type BaseCheckpointRef, type LogAddress, MAX_POSITION, type Row } from "./backend.ts";
import type { LogHead } from "./log-head.ts";
import { decodeLog, type LogReader } from "./log-reader.ts";
import { createSnapshotRow, NO_RECORDS } from "./rows.ts";

export interface PruningPlan {
  /** The namespaces that no retained checkpoint references. */
  readonly unusedNamespaces: string[];
  /** The oldest retained checkpoint of each truncated log, rewritten as a snapshot. */
  readonly firstRows: Row[];
}

/** Plans to delete all but the `keepLast` newest checkpoints, and what they need to resume. */
export async function planPruning(
  reader: LogReader,
  threadId: string,
  keepLast: number,
): Promise<PruningPlan> {
  // A parent's namespace sorts before those of its subgraphs.
  const namespaces = (await reader.backend.namespaces(threadId)).sort();
  const refs = new RetainedRefs();
  const oldestHeads: LogHead[] = [];
  for (const namespace of namespaces.filter((namespace) => !hasTaskId(namespace))) {
    const heads = await findRetainedCheckpoints(reader, { threadId, namespace }, keepLast, refs);
    for (const head of heads) refs.add(head);
    if (heads[0]) oldestHeads.push(heads[0]);
  }
  const plan: PruningPlan = { unusedNamespaces: [], firstRows: [] };
  for (const namespace of namespaces.filter(hasTaskId).reverse()) {
    const isRetained = await retainSubgraphRun(reader, { threadId, namespace }, refs);
    if (!isRetained) plan.unusedNamespaces.push(namespace);
  }
  for (const head of oldestHeads) {
    const log = { threadId, namespace: head.checkpoint.namespace };
    const basePosition = refs.getBasePosition(log.namespace);
    const [firstHead] =
      basePosition < head.position ? await reader.readPage(log, basePosition, 1) : [head];
    if (firstHead === undefined || firstHead.position === 0) continue;
    const { checkpoint, position } = firstHead;
    plan.firstRows.push(createSnapshotRow(reader.backend.format, checkpoint, position, NO_RECORDS));
  }
  return plan;
}

/** Returns whether a subgraph run is still referenced, and if so adds its base checkpoint to `refs`. */
async function retainSubgraphRun(
  reader: LogReader,
  log: LogAddress,
  refs: RetainedRefs,
): Promise<boolean> {
  const { backend } = reader;
  const rows = await backend.rows(log, MAX_POSITION, MAX_POSITION);
  const hasRetainedParent = ({ changes }: Row): boolean => {
    const origin = changes === null ? undefined : backend.format.readDelta(changes).origin;
    return origin !== undefined && refs.includesParent(origin);
  };
  const isReferenced =
    refs.referencesNamespace(log.namespace) || refs.getBasePosition(log.namespace) < MAX_POSITION;
  if (!isReferenced && !decodeLog(log, () => rows.some(hasRetainedParent))) return false;
  const baseRef = reader.readBaseRef(log, rows[0]?.changes);
  if (baseRef) refs.addBase(baseRef);
  return true;
}

/**
 * Returns the checkpoints to retain of the root graph or a subgraph with `checkpointer: true`. A
 * subgraph call that is still referenced retains all of its checkpoints, because on resume its
 * writes to the parent are collected from them.
 */
async function findRetainedCheckpoints(
  reader: LogReader,
  log: LogAddress,
  keepLast: number,
  refs: RetainedRefs,
): Promise<LogHead[]> {
  const isReferenced = ({ checkpoint: { origin } }: LogHead): boolean =>
    refs.referencesNamespace(origin.caller ?? "") || refs.includesParent(origin);
  for (let count = keepLast; ; count *= 2) {
    const heads = await reader.readPage(log, MAX_POSITION, Math.min(count, MAX_POSITION));
    const startIndex = heads.findIndex(
      (head, index) => index >= heads.length - keepLast || isReferenced(head),
    );
    const mayRetainOlder =
      startIndex === 0 && heads.length >= count && isReferenced(heads[0] as LogHead);
    if (!mayRetainOlder) return heads.slice(startIndex);
  }
}

/** What the retained checkpoints and subgraph runs reference. */
class RetainedRefs {
  readonly #basePositions = new Map<string, number>();
  readonly #checkpointIds = new Set<string>();
  readonly #taskIds = new Set<string>();

  add({ checkpoint, records }: LogHead): void {
    this.#checkpointIds.add(checkpoint.id);
    const tasks = [...checkpoint.tasks, ...checkpoint.waiting.map(({ task }) => task)];
    for (const { identity } of tasks) if (identity) this.#taskIds.add(identity.id);
    for (const namespace of records.flatMap((record) => record.namespaces ?? [])) {
      const taskId = getOutermostTaskId(namespace);
      if (taskId !== undefined) this.#taskIds.add(taskId);
    }
  }

  addBase({ namespace, position }: BaseCheckpointRef): void {
    this.#basePositions.set(namespace, Math.min(position, this.getBasePosition(namespace)));
  }

  /** Returns the lowest position in `namespace` that is the base of a retained run, or `MAX_POSITION`. */
  getBasePosition(namespace: string): number {
    return this.#basePositions.get(namespace) ?? MAX_POSITION;
  }

  /** Whether `namespace` is under a task that a retained record or task identity refers to. */
  referencesNamespace(namespace: string): boolean {
    return this.#taskIds.has(getOutermostTaskId(namespace) ?? "");
  }

  /** Whether a retained checkpoint started this run. After a crash, no record refers to the run. */
  includesParent({ parents }: CheckpointOrigin): boolean {
    return Object.values(parents).some((id) => this.#checkpointIds.has(id));
  }
}

function getOutermostTaskId(namespace: string): string | undefined {
  return parseNamespace(namespace).find(({ taskId }) => taskId !== undefined)?.taskId;
}
