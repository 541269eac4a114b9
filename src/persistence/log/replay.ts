import type { StateValues } from "../../core/schema/field.ts";
import type { Checkpoint, CheckpointOrigin, TaskRecord } from "../../runtime/checkpoint.ts";
import { assertShape } from "../codec/assertions.ts";
import { type Edit, type Patch, SET } from "../codec/diff.ts";
import { Draft } from "../codec/draft.ts";
import { resolveValueRefs } from "../codec/value-ref.ts";
import type { Delta, Row, RowFormat } from "./backend.ts";
import { mapHeaderValues, mapRecordValues } from "./embedded-values.ts";
import { getSnapshotThreshold, type LogHead } from "./log-head.ts";
import { resolveStateRefs } from "./state-refs.ts";

interface ReplayOptions {
  /** A checkpoint at the first row's position. The replay starts from its state. */
  readonly cachedHead?: LogHead;
  /** The checkpoint that the first delta's `baseRef` refers to. */
  readonly baseHead?: LogHead | undefined;
}

/** Rebuilds checkpoints from consecutive rows of one log. Throws if the rows are inconsistent. */
export class Replay<Body> {
  readonly #format: RowFormat<Body>;
  readonly #options: ReplayOptions;
  #draft: Draft | undefined;
  #origin: CheckpointOrigin | undefined;
  #deltaBytes = 0;
  #snapshotThreshold = 0;
  /** The base checkpoint's state. Set only while the last applied delta has a `baseRef`. */
  #baseState: StateValues | undefined;

  constructor(format: RowFormat<Body>, options: ReplayOptions) {
    this.#format = format;
    this.#options = options;
    const { cachedHead } = options;
    if (cachedHead === undefined) return;
    this.#draft = new Draft(cachedHead.checkpoint.values);
    this.#origin = cachedHead.checkpoint.origin;
    this.#baseState = cachedHead.baseState;
    this.#deltaBytes = cachedHead.deltaBytes;
    this.#snapshotThreshold = cachedHead.snapshotThreshold;
  }

  /** Advances the state past a checkpoint without building it. */
  applyChanges(changes: Body): void {
    this.#applyDelta(this.#format.readDelta(changes), changes);
  }

  /** Returns the checkpoints in `rows` up to `maxPosition`, oldest first. */
  readRows(rows: readonly Row<Body>[], maxPosition: number): LogHead[] {
    const { cachedHead } = this.#options;
    const heads: LogHead[] = [];
    const firstPosition = rows[0]?.position ?? 0;
    for (const row of rows) {
      const index = row.position - firstPosition;
      if (cachedHead && index === 0 && row.checkpointId !== null) {
        // Pruning may have moved `base` since the head was cached.
        heads.push({ ...cachedHead, records: [], base: row.base });
        continue;
      }
      const { delta, header, previousRecords, records } = this.#format.read(row);
      let rowState: StateValues | undefined;
      const getRowState = (): StateValues => {
        assertShape(delta !== undefined);
        rowState ??= this.#applyDelta(delta, row.changes as Body).finish();
        return rowState;
      };
      const resolveRefs = (value: unknown): unknown => resolveValueRefs(value, getRowState);
      if (index > 0) {
        const resolvedRecords = mapRecordValues(previousRecords, resolveRefs);
        addRecords(heads[index - 1], resolveStateRefs(resolvedRecords, getRowState));
      }
      if (row.position > maxPosition) continue;
      if (row.checkpointId !== null) {
        assertShape(header !== undefined && index === heads.length);
        const values = getRowState();
        const { namespace, checkpointId: id } = row;
        const origin = this.#origin as CheckpointOrigin;
        const checkpoint = {
          id,
          namespace,
          ...mapHeaderValues(header, resolveRefs),
          values,
          origin,
        };
        heads.push(this.#createHead(checkpoint, row));
      }
      assertShape(index === heads.length - 1);
      const head = heads[index] as LogHead;
      const getHeadState = (): StateValues => head.baseState ?? head.checkpoint.values;
      addRecords(
        head,
        mapRecordValues(records, (value) => resolveValueRefs(value, getHeadState)),
      );
    }
    return heads;
  }

  #applyDelta({ isSnapshot, patch, origin, baseRef }: Delta, changes: Body): Draft {
    const byteCount = this.#format.weigh(changes);
    const baseHead = baseRef && this.#options.baseHead;
    if (isSnapshot) {
      this.#draft = new Draft();
      this.#deltaBytes = 0;
      this.#snapshotThreshold = getSnapshotThreshold(byteCount, baseHead);
    } else this.#deltaBytes += byteCount;
    this.#origin = origin ?? this.#origin;
    assertShape(this.#draft !== undefined && this.#origin !== undefined);
    this.#draft.apply(this.#baseState ? resolveBaseRefs(patch, this.#baseState) : patch);
    assertShape(baseRef === undefined || baseHead !== undefined);
    this.#baseState = baseHead?.checkpoint.values;
    return this.#draft;
  }

  #createHead(checkpoint: Checkpoint, { position, base }: Row<Body>): LogHead {
    return {
      checkpoint,
      records: [],
      position,
      base,
      deltaBytes: this.#deltaBytes,
      snapshotThreshold: this.#snapshotThreshold,
      baseState: this.#baseState,
    };
  }
}

function resolveBaseRefs([op, edits, ...rest]: Patch, baseState: StateValues): Patch {
  const resolvedEdits = edits.map(
    ([key, change]): Edit => [
      key,
      change[0] === SET ? [SET, resolveValueRefs(change[1], () => baseState)] : change,
    ],
  );
  return [op, resolvedEdits, ...rest];
}

function addRecords(head: LogHead | undefined, records: readonly TaskRecord[]): void {
  if (head) for (const record of records) head.records.push(record);
}
