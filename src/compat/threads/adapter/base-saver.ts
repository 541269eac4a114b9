/** The interface of LangGraph's checkpoint savers, and a base class for implementing it. */
import { Deserializer, type SerializedData } from "../deserializer.ts";
import type { ChannelVersion, PendingWrite, StoredCheckpoint, StoredMetadata } from "../tuple.ts";

export interface SaverConfig {
  readonly configurable?: {
    readonly thread_id?: string;
    readonly checkpoint_ns?: string;
    readonly checkpoint_id?: string | undefined;
  };
}

export interface SaverTuple {
  readonly config?: SaverConfig | undefined;
  readonly checkpoint: StoredCheckpoint;
  readonly metadata?: StoredMetadata | undefined;
  readonly parentConfig?: SaverConfig | undefined;
  readonly pendingWrites?: readonly PendingWrite[] | undefined;
}

/** The methods of a LangGraph saver that the adapter calls. */
export interface Saver {
  getTuple(config: SaverConfig): Promise<SaverTuple | undefined>;
  list(
    config: SaverConfig,
    options: { limit: number; before?: SaverConfig },
  ): AsyncIterable<SaverTuple>;
  put(
    parentConfig: SaverConfig,
    checkpoint: StoredCheckpoint,
    metadata: StoredMetadata,
    newVersions: Record<string, ChannelVersion>,
  ): Promise<unknown>;
  putWrites(
    config: SaverConfig,
    writes: [channel: string, value: unknown][],
    taskId: string,
  ): Promise<void>;
  getNextVersion(current: ChannelVersion | undefined): ChannelVersion;
}

const SAVER_METHODS = ["getTuple", "list", "put", "putWrites", "getNextVersion"] as const;

export function isSaver(value: object): value is Saver {
  return SAVER_METHODS.every((name) => typeof (value as Saver)[name] === "function");
}

interface Serializer {
  dumpsTyped(value: unknown): Promise<[type: string, data: Uint8Array]>;
  loadsTyped(type: string, data: SerializedData): Promise<unknown>;
}

/** The adapter passes only JSON-serializable values to a saver, so this never writes type tags. */
const jsonSerializer: Serializer = {
  dumpsTyped: async (value) => ["json", new TextEncoder().encode(JSON.stringify(value))],
  loadsTyped: (type, data) => new Deserializer().deserialize(type, data),
};

/** The base class of a custom LangGraph saver, when `@langchain/langgraph` resolves to Edgewise. */
export abstract class BaseCheckpointSaver {
  serde: Serializer;

  constructor(serde = jsonSerializer) {
    this.serde = serde;
  }

  abstract getTuple(config: SaverConfig): Promise<SaverTuple | undefined>;

  async get(config: SaverConfig): Promise<StoredCheckpoint | undefined> {
    return (await this.getTuple(config))?.checkpoint;
  }

  getNextVersion(current: ChannelVersion | undefined): ChannelVersion {
    return Number(current ?? 0) + 1;
  }
}
