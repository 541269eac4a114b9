/** Loads a thread's checkpoints, and arranges them into branches. */
import { type Checkpoint, fetchCheckpoints } from "../api/client.ts";

/** Checkpoints of one namespace, oldest first. Checkpoint ids sort in creation order. */
export type History = readonly Checkpoint[];

export const getCheckpointId = ({ checkpoint }: Checkpoint): string => checkpoint.checkpoint_id;

/** A reload during a run rarely finds more new checkpoints than this. */
const INITIAL_RELOAD_LIMIT = 8;

/** Fetches pages from the newest checkpoint backwards, until they overlap `cachedHistory`. */
export async function loadHistory(
  threadId: string,
  namespace: string,
  maxPageSize: number,
  cachedHistory: History = [],
): Promise<History> {
  // The server allows ten times `maxPageSize` for a page without state values.
  const maxLimit = maxPageSize * 10;
  const newestCached = cachedHistory.at(-1);
  let newCheckpoints: Checkpoint[] = [];
  let oldestId: string | undefined;
  for (let pageSize = newestCached ? INITIAL_RELOAD_LIMIT : maxLimit; ; pageSize *= 8) {
    const limit = Math.min(pageSize, maxLimit);
    const page = await fetchCheckpoints(threadId, namespace, { limit, before: oldestId });
    newCheckpoints = [...page.reverse(), ...newCheckpoints];
    if (page.length < limit) return newCheckpoints;
    const boundaryId = getCheckpointId(page[0] as Checkpoint);
    if (newestCached && boundaryId <= getCheckpointId(newestCached)) {
      const olderCheckpoints = cachedHistory.filter((entry) => getCheckpointId(entry) < boundaryId);
      return [...olderCheckpoints, ...newCheckpoints];
    }
    oldestId = boundaryId;
  }
}

/**
 * Returns the checkpoints of `subgraphHistory` that belong to `rootBranch`. A fork inside a subgraph
 * call appends to the same history, and the original branch must not show those checkpoints.
 */
export function filterByRootBranch(subgraphHistory: History, rootBranch: History): History {
  const successorsById = new Map(
    rootBranch.map((checkpoint, index) => [getCheckpointId(checkpoint), rootBranch[index + 1]]),
  );
  return subgraphHistory.filter((checkpoint) => {
    const callerId = checkpoint.metadata.parents[""] ?? "";
    const successor = successorsById.get(callerId);
    return successor
      ? getCheckpointId(checkpoint) < getCheckpointId(successor)
      : successorsById.has(callerId);
  });
}

/** A history indexed by parent and child. A fork gives a checkpoint a second child. */
export class CheckpointTree {
  /** The last checkpoint of each branch, oldest first. */
  readonly heads: readonly Checkpoint[];
  readonly #checkpointsById: ReadonlyMap<unknown, Checkpoint>;
  readonly #childrenByParentId: ReadonlyMap<unknown, Checkpoint[]>;

  constructor(history: History) {
    this.#checkpointsById = new Map(history.map((entry) => [getCheckpointId(entry), entry]));
    this.#childrenByParentId = Map.groupBy(
      history,
      (child) => child.parent_checkpoint?.checkpoint_id,
    );
    this.heads = history.filter((checkpoint) => this.getChildren(checkpoint).length === 0);
  }

  getChildren(checkpoint: Checkpoint): readonly Checkpoint[] {
    return this.#childrenByParentId.get(getCheckpointId(checkpoint)) ?? [];
  }

  /** Returns the head of the newest branch that contains `checkpointId`, or else the newest head. */
  findHead(checkpointId?: string): Checkpoint | undefined {
    const root = this.#checkpointsById.get(checkpointId);
    const subtree = new Set(root && [root]);
    // Iterating over a Set also visits the elements that the loop adds.
    for (const checkpoint of subtree) {
      for (const child of this.getChildren(checkpoint)) subtree.add(child);
    }
    return this.heads.findLast((head) => subtree.has(head)) ?? this.heads.at(-1);
  }

  /** Returns `head` and its ancestors, oldest first. */
  getBranch(head: Checkpoint | undefined): History {
    const branch: Checkpoint[] = [];
    for (let checkpoint = head; checkpoint;) {
      branch.push(checkpoint);
      checkpoint = this.#checkpointsById.get(checkpoint.parent_checkpoint?.checkpoint_id);
    }
    return branch.reverse();
  }
}
