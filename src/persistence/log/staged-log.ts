import { hasTaskId } from "../../core/address.ts";
import type { Checkpoint, TaskRecord } from "../../runtime/checkpoint.ts";
import { StorageError } from "../errors.ts";
import type { LogAddress, Row, RowFormat } from "./backend.ts";
import { appendCheckpoint, type LogHead } from "./log-head.ts";
import type { LogReader } from "./log-reader.ts";
import { createLateRecordRow, createRecordsRow, NO_RECORDS } from "./rows.ts";

interface StagedEntry {
  readonly checkpoint: Checkpoint;
  /** Undefined if the entry is the checkpoint itself. */
  readonly record: TaskRecord | undefined;
}

/** A writer's view of one namespace: the stored head, and the entries staged after it. */
export class StagedLog implements LogAddress {
  readonly threadId: string;
  readonly namespace: string;
  /** Until this is true, an undefined `head` does not imply that the log is empty. */
  isLoaded = false;
  head: LogHead | undefined;
  #entries: StagedEntry[] = [];
  #newestId: string | undefined;
  /** The positions, by id, of the checkpoints that got a record when they were not the newest. */
  #olderPositions: Map<string, number | undefined> | undefined;
  /** How many entries of `#olderPositions` have been looked up in the backend. */
  #locatedCount = 0;

  constructor(threadId: string, namespace: string) {
    this.threadId = threadId;
    this.namespace = namespace;
  }

  get isEmpty(): boolean {
    return this.#entries.length === 0;
  }

  /** Whether all positions that `drain` needs are known. Otherwise call `loadPositions`. */
  get canDrain(): boolean {
    return this.isLoaded && (this.#olderPositions?.size ?? 0) === this.#locatedCount;
  }

  initialize(head: LogHead | undefined): void {
    if (this.isLoaded) return;
    this.isLoaded = true;
    this.head = head && { ...head, records: [...head.records] };
    this.#newestId ??= head?.checkpoint.id;
  }

  add(checkpoint: Checkpoint, record: TaskRecord | undefined): void {
    this.#entries.push({ checkpoint, record });
    if (record === undefined) this.#newestId = checkpoint.id;
    else if (checkpoint.id !== this.#newestId) {
      this.#olderPositions ??= new Map();
      this.#olderPositions.getOrInsert(checkpoint.id, undefined);
    }
  }

  /** Returns the head or a staged checkpoint, by default the newest, without its staged records. */
  find(checkpointId = this.#newestId): Pick<LogHead, "checkpoint" | "records"> | undefined {
    if (this.head && this.head.checkpoint.id === checkpointId) return this.head;
    const entry = this.#entries.findLast(
      ({ checkpoint, record }) => !record && checkpoint.id === checkpointId,
    );
    return entry && { checkpoint: entry.checkpoint, records: [] };
  }

  getStagedRecords(checkpointId: string): TaskRecord[] {
    return this.#entries.flatMap(({ checkpoint, record }) =>
      record && checkpoint.id === checkpointId ? record : [],
    );
  }

  /** The parent graph's namespace. Defined only for a subgraph run that has no rows yet. */
  get parentNamespace(): string | undefined {
    if (this.head || !hasTaskId(this.namespace)) return undefined;
    const ancestors = Object.keys(this.#entries[0]?.checkpoint.origin.parents ?? {});
    return ancestors
      .filter(({ length }) => length < this.namespace.length)
      .sort((a, b) => b.length - a.length)[0];
  }

  async loadPositions(reader: LogReader): Promise<void> {
    if (!this.isLoaded) this.initialize(await reader.find(this));
    const positions = this.#olderPositions;
    if (positions === undefined) return;
    for (const checkpointId of positions.keys().drop(this.#locatedCount)) {
      positions.set(checkpointId, await reader.backend.locate(this, checkpointId));
      this.#locatedCount++;
    }
  }

  /** Pushes the staged entries to `rows` and advances `head`. A new log is based on `parentHead`. */
  drain<Body>(format: RowFormat<Body>, rows: Row<Body>[], parentHead: LogHead | undefined): void {
    const { namespace } = this;
    let headRecords: TaskRecord[] | undefined;
    for (const { checkpoint, record } of this.#entries) {
      if (record === undefined) {
        const baseHead = this.head ? undefined : parentHead;
        const records = headRecords ?? NO_RECORDS;
        this.head = appendCheckpoint(format, this.head, checkpoint, records, rows, baseHead);
        if (this.#olderPositions?.has(checkpoint.id)) {
          this.#olderPositions.set(checkpoint.id, this.head.position);
        }
        headRecords = undefined;
      } else if (checkpoint.id === this.head?.checkpoint.id) {
        if (headRecords) headRecords.push(record);
        else headRecords = [record];
      } else {
        rows.push(createLateRecordRow(format, namespace, this.#getPosition(checkpoint), record));
      }
    }
    if (headRecords && this.head) {
      const { position, checkpoint, baseState = checkpoint.values } = this.head;
      rows.push(createRecordsRow(format, namespace, position, headRecords, baseState));
      for (const record of headRecords) this.head.records.push(record);
    }
    this.#entries = [];
    this.#olderPositions = undefined;
    this.#locatedCount = 0;
  }

  #getPosition({ id }: Checkpoint): number {
    const position = this.#olderPositions?.get(id);
    if (position !== undefined) return position;
    throw new StorageError(
      "UNKNOWN_CHECKPOINT",
      `A task record refers to checkpoint ${id}, which is not in the thread. Call put() with the checkpoint first.`,
    );
  }
}
