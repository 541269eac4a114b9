/** The checkpoint tuple: a checkpoint with its metadata and pending writes, in LangGraph's format. */

export type ChannelVersion = number | string;
export type ChannelVersions = Readonly<Record<string, ChannelVersion>>;
export type PendingWrite = readonly [taskId: string, channel: string, value: unknown];

export interface StoredCheckpoint {
  /** The format version. */
  readonly v: number;
  readonly id: string;
  /** The creation time, in ISO 8601. */
  readonly ts: string;
  /** The state keys, and the internal channels that schedule the next tasks. */
  readonly channel_values: Readonly<Record<string, unknown>>;
  readonly channel_versions: ChannelVersions;
  /** For each node, the versions of its trigger channels when it last ran. */
  readonly versions_seen: Readonly<Record<string, ChannelVersions>>;
}

export interface StoredMetadata {
  readonly source: "input" | "loop" | "update" | "fork";
  readonly step: number;
  readonly parents?: Readonly<Record<string, string>>;
  readonly [key: string]: unknown;
}

export interface Tuple {
  readonly namespace: string;
  readonly parentId: string | undefined;
  readonly checkpoint: StoredCheckpoint;
  readonly metadata: StoredMetadata;
  /** The writes of the next step's tasks. The writes of each task are in order. */
  readonly writes: readonly PendingWrite[];
}

/** Reads the tuples of one thread. */
export interface TupleSource {
  getTuple(namespace: string, checkpointId: string): Promise<Tuple | undefined>;
  listNewestFirst(namespace: string): AsyncIterable<Tuple>;
}

/** The checkpoint format version of LangGraph.js 1. */
export const FORMAT_VERSION = 4;

/** The channel in which Edgewise stores checkpoint headers and task records. */
export const EDGEWISE_CHANNEL = "__edgewise__";

/**
 * Whether Edgewise wrote the checkpoint. LangGraph copies the channel into the checkpoints that it
 * writes afterwards, so the value starts with the id of the checkpoint that it describes.
 */
export function isEdgewiseTuple({ checkpoint }: Tuple): boolean {
  const header = checkpoint.channel_values[EDGEWISE_CHANNEL];
  return typeof header === "string" && header.startsWith(checkpoint.id);
}
