import type { START } from "../../core/plan/reserved-names.ts";
import type { RunConfig } from "../../runtime/run-config.ts";
import type { StreamMode } from "../../runtime/run-options.ts";
import type { Interrupt, StateSnapshot } from "../../runtime/state-snapshot.ts";
import type { Writes } from "./type-metadata.ts";

/** State values, with the pending interrupts if the run was interrupted. */
export type WithInterrupts<Values> = Values & { __interrupt__?: Interrupt[] };

/** A chunk of the `tasks` stream: a task starts, with `input`, or ends, with `result`. */
export type TaskChunk = { id: string; name: string; interrupts: Interrupt[] } & (
  | { input: unknown; triggers: string[] }
  | { result: Record<string, unknown>; error?: unknown }
);

/** A chunk of the `debug` stream. */
export type DebugChunk<State = Record<string, unknown>> = { step: number; timestamp: string } & (
  | { type: "task"; payload: Extract<TaskChunk, { input: unknown }> }
  | { type: "task_result"; payload: Extract<TaskChunk, { result: unknown }> }
  | { type: "checkpoint"; payload: StateSnapshot<State> }
);

/** An integration augments this with `messages` and `tools`, the types of the chunks that it emits. */
// biome-ignore lint/suspicious/noEmptyInterface: it is filled by declaration merging.
export interface StreamPayloads {}

type IntegrationPayload<Mode, Fallback> = Mode extends keyof StreamPayloads
  ? StreamPayloads[Mode]
  : Fallback;

type NodeUpdate<Node, Metadata, Update> = [Extract<Metadata, Writes<Node, unknown>>] extends [never]
  ? Update
  : WithAllKeys<Extract<Metadata, Writes<Node, unknown>>["update"], Update>;

/** Adds the unwritten keys, so that a loop over a chunk's entries can read any key of any update. */
type WithAllKeys<Written, Update> = Written extends unknown
  ? Written & Omit<Update, keyof Written>
  : never;

/** Declares the state's keys as absent on the interrupt list, which that loop also visits. */
type InterruptEntry<Update> = {
  __interrupt__?: Interrupt[] & { [Key in Exclude<keyof Update, keyof unknown[]>]?: undefined };
};

/** Nodes that were added in separate statements are unknown to the compiler. */
type UpdatesChunk<Update, Nodes extends string, Metadata> = [Nodes] extends [typeof START]
  ? { [node: string]: Update | undefined }
  : { [Node in Exclude<Nodes, typeof START>]?: NodeUpdate<Node, Metadata, Update> };

/** The payload type of each stream mode, for one graph. */
export interface PayloadsByMode<State, Update, Nodes extends string, Metadata> {
  values: WithInterrupts<State>;
  updates: UpdatesChunk<Update, Nodes, Metadata> & InterruptEntry<Update>;
  custom: unknown;
  tasks: TaskChunk;
  debug: DebugChunk<State>;
  checkpoints: StateSnapshot<State>;
  messages: IntegrationPayload<"messages", [message: unknown, metadata: Record<string, unknown>]>;
  tools: IntegrationPayload<"tools", Record<string, unknown>>;
}

export type StreamModes = StreamMode | readonly StreamMode[];

/** The options of `stream`. `streamMode` and `subgraphs` determine the chunk type. */
export interface StreamConfig<Context, Mode extends StreamModes, Subgraphs extends boolean>
  extends RunConfig<Context> {
  streamMode?: Mode | undefined;
  subgraphs?: Subgraphs | undefined;
}

type PayloadMap = Record<StreamMode, unknown>;

/** A subgraph's `values` and `updates` payloads can have other keys and nodes than the root's. */
type NestedPayload<Payloads extends PayloadMap, Mode extends StreamMode> = Mode extends
  | "values"
  | "updates"
  ? Payloads[Mode] & Record<string, unknown>
  : Payloads[Mode];

type ModeChunk<
  Payloads extends PayloadMap,
  Mode extends StreamMode,
  Subgraphs,
> = Mode extends unknown
  ? Subgraphs extends true
    ? [namespace: string[], mode: Mode, payload: NestedPayload<Payloads, Mode>]
    : [mode: Mode, payload: Payloads[Mode]]
  : never;

/** A payload, preceded by its namespace if `Subgraphs` is true, and by its mode if `Mode` is an array. */
export type Chunk<
  Payloads extends PayloadMap,
  Mode extends StreamModes,
  Subgraphs,
> = Mode extends StreamMode
  ? Subgraphs extends true
    ? [namespace: string[], payload: NestedPayload<Payloads, Mode>]
    : Payloads[Mode]
  : Mode extends readonly (infer ListedMode extends StreamMode)[]
    ? ModeChunk<Payloads, ListedMode, Subgraphs>
    : never;
