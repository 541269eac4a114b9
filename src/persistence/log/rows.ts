/** Creates log rows, replacing values that duplicate the state by references to it. */
import type { StateValues } from "../../core/schema/field.ts";
import type { Checkpoint, TaskRecord } from "../../runtime/checkpoint.ts";
import { insertValueRefs } from "../codec/deduplicate.ts";
import { createSnapshotPatch } from "../codec/diff.ts";
import type { BaseCheckpointRef, CheckpointHeader, Delta, Row, RowFormat } from "./backend.ts";
import { mapHeaderValues, mapRecordValues } from "./embedded-values.ts";
import { insertStateRefs } from "./state-refs.ts";

export const NO_RECORDS: readonly TaskRecord[] = [];

export function createSnapshotRow<Body>(
  format: RowFormat<Body>,
  checkpoint: Checkpoint,
  position: number,
  previousRecords: readonly TaskRecord[],
  baseRef?: BaseCheckpointRef,
): Row<Body> {
  const { values, origin } = checkpoint;
  const delta: Delta = { isSnapshot: true, patch: createSnapshotPatch(values), origin, baseRef };
  return createCheckpointRow(format, checkpoint, position, position, delta, previousRecords);
}

export function createCheckpointRow<Body>(
  format: RowFormat<Body>,
  checkpoint: Checkpoint,
  position: number,
  base: number,
  delta: Delta,
  previousRecords: readonly TaskRecord[],
): Row<Body> {
  const { namespace, id, values } = checkpoint;
  const deduplicate = (value: unknown, key?: string) => insertValueRefs(value, values, key);
  const { changes, detail } = format.write({
    delta,
    header: mapHeaderValues(getHeader(checkpoint), deduplicate),
    previousRecords: mapRecordValues(insertStateRefs(previousRecords, values), deduplicate),
    records: NO_RECORDS,
  });
  return { namespace, position, checkpointId: id, base, changes, detail };
}

/** Creates a row for `records` of the newest checkpoint. They may refer to `state`. */
export function createRecordsRow<Body>(
  format: RowFormat<Body>,
  namespace: string,
  position: number,
  records: readonly TaskRecord[],
  state: StateValues,
): Row<Body> {
  const storedRecords = mapRecordValues(records, (value, key) =>
    insertValueRefs(value, state, key),
  );
  return createRecordOnlyRow(format, namespace, position, NO_RECORDS, storedRecords);
}

/**
 * Creates a row for a `record` of the older checkpoint at `position`. It is stored at the next
 * position, so that it is read after the records that it replaces.
 */
export function createLateRecordRow<Body>(
  format: RowFormat<Body>,
  namespace: string,
  position: number,
  record: TaskRecord,
): Row<Body> {
  return createRecordOnlyRow(format, namespace, position + 1, [record], NO_RECORDS);
}

function createRecordOnlyRow<Body>(
  format: RowFormat<Body>,
  namespace: string,
  position: number,
  previousRecords: readonly TaskRecord[],
  records: readonly TaskRecord[],
): Row<Body> {
  const { detail } = format.write({
    delta: undefined,
    header: undefined,
    previousRecords,
    records,
  });
  return { namespace, position, checkpointId: null, base: position, changes: null, detail };
}

function getHeader(checkpoint: Checkpoint): CheckpointHeader {
  const { parentId, source, step, createdAt, breakpoint, tasks, waiting, joinProgress, routes } =
    checkpoint;
  return { parentId, source, step, createdAt, breakpoint, tasks, waiting, joinProgress, routes };
}
