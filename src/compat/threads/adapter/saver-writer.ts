import { GraphValueError } from "../../../core/errors/graph-errors.ts";
import type { Checkpoint, SavedCheckpoint, TaskRecord } from "../../../runtime/checkpoint.ts";
import type { ThreadWriter } from "../../../runtime/persistence-port.ts";
import { advanceClockPast, createCheckpointId } from "../../../runtime/thread/checkpoint-ids.ts";
import { encodeCheckpoint, encodeRecords } from "../edgewise-tuples.ts";
import {
  type ChannelVersion,
  type ChannelVersions,
  EDGEWISE_CHANNEL,
  FORMAT_VERSION,
  isEdgewiseTuple,
  type Tuple,
} from "../tuple.ts";
import type { SaverThread } from "./saver-thread.ts";
import { advanceClockPastStoredId, toStoredId } from "./stored-ids.ts";

/** The data of one saver call: `records`, and also `checkpoint` if `isNewCheckpoint` is set. */
interface WriteBatch {
  readonly checkpoint: Checkpoint;
  readonly isNewCheckpoint: boolean;
  readonly parent?: Checkpoint | undefined;
  readonly records: TaskRecord[];
}

/** Writes one thread of a saver. A saver has no transactions, so the calls are sequential. */
export class SaverWriter implements ThreadWriter {
  readonly version = 0;
  readonly #thread: SaverThread;
  readonly #releaseLock: () => void;
  /** A saver may store channel values by version, so an unchanged channel keeps its version. */
  readonly #channelVersions = new WeakMap<Checkpoint, ChannelVersions>();
  /** New versions are above this one, so that a fork does not reuse a version. */
  #maxVersion: ChannelVersion | undefined;
  readonly #pendingBatches: WriteBatch[] = [];
  /** Stays rejected after a failure, so that nothing is saved after a lost write. */
  #flushPromise: Promise<void> = Promise.resolve();
  #closePromise: Promise<void> | undefined;

  constructor(thread: SaverThread, releaseLock: () => void) {
    this.#thread = thread;
    this.#releaseLock = releaseLock;
  }

  async read(namespace: string, checkpointId?: string): Promise<SavedCheckpoint | undefined> {
    await this.flush();
    const tuple = await this.#thread.getTuple(namespace, checkpointId);
    if (tuple === undefined) return undefined;
    const savedCheckpoint = await this.#thread.translateTuple(tuple, checkpointId === undefined);
    this.#advancePast(tuple);
    if (isEdgewiseTuple(tuple)) {
      this.#channelVersions.set(savedCheckpoint.checkpoint, tuple.checkpoint.channel_versions);
    }
    return savedCheckpoint;
  }

  put(checkpoint: Checkpoint, parent: Checkpoint | undefined): void {
    this.#pendingBatches.push({ checkpoint, isNewCheckpoint: true, parent, records: [] });
  }

  record(checkpoint: Checkpoint, record: TaskRecord): void {
    const lastBatch = this.#pendingBatches.at(-1);
    if (lastBatch?.checkpoint.id === checkpoint.id) lastBatch.records.push(record);
    else this.#pendingBatches.push({ checkpoint, isNewCheckpoint: false, records: [record] });
  }

  flush(): Promise<void> {
    this.#flushPromise = this.#flushPromise.then(async () => {
      for (const batch of this.#pendingBatches.splice(0)) {
        await (batch.isNewCheckpoint ? this.#saveCheckpoint(batch) : this.#saveRecords(batch));
      }
    });
    return this.#flushPromise;
  }

  async rollback(): Promise<void> {
    throw new GraphValueError(
      "NOT_OFFERED",
      "A LangGraph saver cannot discard checkpoints. Use Edgewise's SqliteSaver or PostgresSaver.",
    );
  }

  close(): Promise<void> {
    this.#closePromise ??= this.flush().finally(this.#releaseLock);
    return this.#closePromise;
  }

  /** Makes new ids and channel versions sort after those of the tuple. */
  #advancePast({ checkpoint, writes }: Tuple): void {
    advanceClockPastStoredId(checkpoint.id);
    for (const [batchId, channel] of writes) {
      if (channel === EDGEWISE_CHANNEL) advanceClockPast(batchId);
    }
    for (const version of Object.values(checkpoint.channel_versions)) {
      if (this.#maxVersion === undefined || version > this.#maxVersion) this.#maxVersion = version;
    }
  }

  #saveRecords({ checkpoint: { namespace, id }, records }: WriteBatch): Promise<void> {
    const config = this.#thread.createConfig(namespace, id);
    const batchId = createCheckpointId(Date.now());
    return this.#thread.saver.putWrites(
      config,
      [[EDGEWISE_CHANNEL, encodeRecords(records)]],
      batchId,
    );
  }

  async #saveCheckpoint({ checkpoint, parent, records }: WriteBatch): Promise<void> {
    const { namespace, parentId, source, step, createdAt, origin } = checkpoint;
    const storedId = toStoredId(checkpoint.id);
    const { versions, newVersions } = this.#assignVersions(checkpoint, parent);
    const storedCheckpoint = {
      v: FORMAT_VERSION,
      id: storedId,
      ts: new Date(createdAt).toISOString(),
      channel_values: encodeCheckpoint(storedId, checkpoint, records),
      channel_versions: versions,
      versions_seen: {},
    };
    const parentConfig = this.#thread.createConfig(namespace, parentId);
    const metadata = { source, step, parents: origin.parents };
    await this.#thread.saver.put(parentConfig, storedCheckpoint, metadata, newVersions);
  }

  /** `versions` covers every channel, and `newVersions` those that differ from `parent`. */
  #assignVersions(
    checkpoint: Checkpoint,
    parent: Checkpoint | undefined,
  ): { versions: ChannelVersions; newVersions: ChannelVersions } {
    const nextVersion = this.#thread.saver.getNextVersion(this.#maxVersion);
    const parentVersions = (parent && this.#channelVersions.get(parent)) ?? {};
    const newVersions: Record<string, ChannelVersion> = { [EDGEWISE_CHANNEL]: nextVersion };
    const versions = { ...newVersions };
    for (const [key, value] of Object.entries(checkpoint.values)) {
      const isUnchanged =
        Object.hasOwn(parentVersions, key) && Object.is(parent?.values[key], value);
      versions[key] = isUnchanged ? (parentVersions[key] as ChannelVersion) : nextVersion;
      if (!isUnchanged) newVersions[key] = nextVersion;
    }
    this.#maxVersion = nextVersion;
    this.#channelVersions.set(checkpoint, versions);
    return { versions, newVersions };
  }
}
