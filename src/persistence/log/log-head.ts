import type { StateValues } from "../../core/schema/field.ts";
import type { Checkpoint, SavedCheckpoint, TaskRecord } from "../../runtime/checkpoint.ts";
import { insertValueRefs } from "../codec/deduplicate.ts";
import { diffState, type Edit, type Patch, SET } from "../codec/diff.ts";
import { estimateSize } from "../codec/estimate-size.ts";
import type { Delta, Row, RowFormat } from "./backend.ts";
import { createCheckpointRow, createSnapshotRow } from "./rows.ts";

/** A checkpoint, with the log metadata that is needed to append the next one. */
export interface LogHead {
  readonly checkpoint: Checkpoint;
  /** In insertion order. A later record replaces an earlier one with the same key. */
  readonly records: TaskRecord[];
  readonly position: number;
  /** The position of the latest snapshot. */
  readonly base: number;
  /** The total size of the deltas since that snapshot. */
  readonly deltaBytes: number;
  /** A new snapshot is considered once `deltaBytes` exceeds this. */
  readonly snapshotThreshold: number;
  /** At position 0 of a subgraph run: the state of its base checkpoint. */
  readonly baseState: StateValues | undefined;
}

/** A snapshot is written once the deltas are this many times as large as the state. */
const MAX_DELTA_RATIO = 1.5;
/** Prevents estimating the size of a tiny state at every step. */
const MIN_SNAPSHOT_THRESHOLD = 2048;
/** The threshold grows geometrically, so size estimates have a constant amortized cost. */
const THRESHOLD_GROWTH_FACTOR = 1.25;

export function toSavedCheckpoint(head: Pick<LogHead, "checkpoint" | "records">): SavedCheckpoint {
  const records = new Map<string, TaskRecord>();
  for (const record of head.records) records.set(record.key, record);
  return { checkpoint: head.checkpoint, records };
}

/** Returns the minimum delta size before the next snapshot. A load also reads `baseHead`. */
export function getSnapshotThreshold(snapshotBytes: number, baseHead?: LogHead): number {
  const baseBytes = baseHead ? estimateHeadSize(baseHead) : 0;
  return Math.max(snapshotBytes + baseBytes, MIN_SNAPSHOT_THRESHOLD);
}

/** An upper bound on the state's size: the threshold covers the snapshot, and deltas add to it. */
export function estimateHeadSize(head: LogHead): number {
  return head.snapshotThreshold + head.deltaBytes;
}

/**
 * Pushes the row of `checkpoint`, which follows `head`, to `rows`, and returns the new head. The row
 * is a snapshot only once the deltas are larger than the state, so the log's size is proportional to
 * the writes and a cold load's cost to the state. `baseHead` is the base checkpoint of a new log.
 */
export function appendCheckpoint<Body>(
  format: RowFormat<Body>,
  head: LogHead | undefined,
  checkpoint: Checkpoint,
  previousRecords: readonly TaskRecord[],
  rows: Row<Body>[],
  baseHead?: LogHead,
): LogHead {
  const position = head ? head.position + 1 : 0;
  const snapshotThreshold = head && updateSnapshotThreshold(head, checkpoint);
  if (!snapshotThreshold) {
    const baseRef = baseHead && {
      namespace: baseHead.checkpoint.namespace,
      position: baseHead.position,
      checkpointId: baseHead.checkpoint.id,
    };
    const row = createSnapshotRow(format, checkpoint, position, previousRecords, baseRef);
    rows.push(row);
    return {
      checkpoint,
      records: [],
      position,
      base: position,
      deltaBytes: 0,
      snapshotThreshold: getSnapshotThreshold(format.weigh(row.changes as Body), baseHead),
      baseState: baseHead?.checkpoint.values,
    };
  }
  const { base, baseState } = head;
  let patch = diffState(head.checkpoint.values, checkpoint.values);
  if (baseState) patch = insertBaseRefs(patch, checkpoint.values, baseState);
  const origin = checkpoint.origin === head.checkpoint.origin ? undefined : checkpoint.origin;
  const delta: Delta = { isSnapshot: false, patch, origin, baseRef: undefined };
  const row = createCheckpointRow(format, checkpoint, position, base, delta, previousRecords);
  rows.push(row);
  const deltaBytes = head.deltaBytes + format.weigh(row.changes as Body);
  return {
    checkpoint,
    records: [],
    position,
    base,
    deltaBytes,
    snapshotThreshold,
    baseState: undefined,
  };
}

/** Rewrites the patch that applies a subgraph's input to use references into `baseState`. */
function insertBaseRefs(
  [op, edits, ...rest]: Patch,
  values: StateValues,
  baseState: StateValues,
): Patch {
  const storedEdits = edits.map(([key, change]): Edit => {
    const value = insertValueRefs(values[key], baseState, key as string);
    return [key, Object.is(value, values[key]) ? change : [SET, value]];
  });
  return [op, storedEdits, ...rest];
}

/** Returns the threshold for `nextCheckpoint`, or undefined if it must be stored as a snapshot. */
function updateSnapshotThreshold(
  { deltaBytes, snapshotThreshold }: LogHead,
  nextCheckpoint: Checkpoint,
): number | undefined {
  if (deltaBytes <= snapshotThreshold) return snapshotThreshold;
  const maxDeltaBytes = MAX_DELTA_RATIO * estimateSize(nextCheckpoint.values);
  if (deltaBytes > maxDeltaBytes) return undefined;
  return Math.max(maxDeltaBytes, THRESHOLD_GROWTH_FACTOR * deltaBytes);
}
