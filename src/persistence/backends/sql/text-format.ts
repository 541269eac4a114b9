import { toImmutable } from "../../../core/values/immutable.ts";
import { isPlainObject } from "../../../core/values/plain-object.ts";
import type { CheckpointOrigin } from "../../../runtime/checkpoint.ts";
import {
  assertArray,
  assertNonNegativeInteger,
  assertShape,
  assertString,
} from "../../codec/assertions.ts";
import type { Patch } from "../../codec/diff.ts";
import { decodeValue, encodeValue, StringTable } from "../../codec/tagged-json.ts";
import type { BaseCheckpointRef, Delta, RowFormat } from "../../log/backend.ts";
import { addChecksum, verifyChecksum } from "./column-text.ts";
import { packHeader, packRecord, unpackHeader, unpackRecord } from "./packing.ts";

/** Fetching a row costs about as much as parsing this many bytes. */
const ROW_OVERHEAD_BYTES = 200;

/**
 * Encodes a row as two JSON strings. A task's writes mostly repeat the step's changes, so `detail`
 * refers to the long strings in `changes`.
 */
export const textFormat: RowFormat<string> = {
  write({ delta, header, previousRecords, records }) {
    const stringTable = new StringTable();
    const changes = delta ? addChecksum(encodeValue(packDelta(delta), stringTable)) : null;
    const detail = [header ? packHeader(header) : null, previousRecords.map(packRecord)];
    if (records.length > 0) detail.push(records.map(packRecord));
    return { changes, detail: addChecksum(encodeValue(detail, stringTable.freeze())) };
  },

  read({ changes, detail }) {
    const stringTable = StringTable.createIfReferenced(detail);
    const delta =
      changes === null ? undefined : unpackDelta(decodeValue(verifyChecksum(changes), stringTable));
    const [header, previousRecords, records = []] = assertArray(
      decodeValue(verifyChecksum(detail), stringTable?.freeze()),
    );
    return {
      delta,
      header: header === null ? undefined : unpackHeader(header),
      previousRecords: assertArray(previousRecords).map(unpackRecord),
      records: assertArray(records).map(unpackRecord),
    };
  },

  readDelta: (changes) => unpackDelta(decodeValue(verifyChecksum(changes))),
  weigh: (changes) => changes.length + ROW_OVERHEAD_BYTES,
};

function packDelta({ isSnapshot, patch, origin, baseRef }: Delta): unknown[] {
  const packed: unknown[] = [baseRef ? packBaseRef(baseRef) : Number(isSnapshot), patch];
  if (origin === undefined) return packed;
  packed.push(origin.metadata, origin.parents);
  const { caller, contextKeys, lastFork } = origin;
  if (contextKeys || lastFork) {
    packed.push(caller ?? null, contextKeys ?? null);
    if (lastFork) packed.push([lastFork.fromId, lastFork.untilId]);
  } else if (caller !== undefined) packed.push(caller);
  return packed;
}

/** Does not validate the patch: `Draft` does that while applying it. */
function unpackDelta(packed: unknown): Delta {
  const [start, patch, metadata, parents, caller, contextKeys, lastFork] = assertArray(packed);
  let origin: CheckpointOrigin | undefined;
  if (metadata !== undefined) {
    assertShape(isPlainObject(metadata) && isPlainObject(parents));
    origin = { metadata: toImmutable(metadata), parents: parents as Record<string, string> };
    if (typeof caller === "string") origin = { ...origin, caller };
    if (contextKeys)
      origin = { ...origin, contextKeys: assertArray(contextKeys).map(assertString) };
    if (lastFork) {
      const [fromId, untilId] = assertArray(lastFork);
      origin = {
        ...origin,
        lastFork: { fromId: assertString(fromId), untilId: assertString(untilId) },
      };
    }
  }
  const baseRef = start === 0 || start === 1 ? undefined : unpackBaseRef(start);
  return {
    isSnapshot: start !== 0,
    patch: assertArray(patch) as unknown as Patch,
    origin,
    baseRef,
  };
}

function packBaseRef({ namespace, position, checkpointId }: BaseCheckpointRef): unknown[] {
  return [namespace, position, checkpointId];
}

function unpackBaseRef(packed: unknown): BaseCheckpointRef {
  const [namespace, position, checkpointId] = assertArray(packed);
  return {
    namespace: assertString(namespace),
    position: assertNonNegativeInteger(position),
    checkpointId: assertString(checkpointId),
  };
}
