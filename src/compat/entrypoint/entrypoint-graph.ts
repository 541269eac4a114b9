/** An entrypoint is a graph with one node and three state keys. Its callers see a single value. */
import { isCommand } from "../../core/plan/command.ts";
import { END, INTERRUPT, START } from "../../core/plan/reserved-names.ts";
import type { StateValues } from "../../core/schema/field.ts";
import { isPlainObject } from "../../core/values/plain-object.ts";
import { CompiledStateGraph, type GetStateOptions } from "../../graph/compiled-state-graph.ts";
import type { BatchOptions } from "../../graph/invoke.ts";
import type { RunConfig } from "../../runtime/run-config.ts";
import type {
  CheckpointConfig,
  StateHistoryOptions,
  StateSnapshot,
} from "../../runtime/state-snapshot.ts";
import type { GraphStream } from "../../runtime/stream/graph-stream.ts";
import { mapPayloads, SKIP_CHUNK } from "../stream-transforms.ts";

/** Holds the input until the function has returned. */
export const INPUT_KEY = START;
export const OUTPUT_KEY = END;
/** Holds the result of `getPreviousState` for the thread's next call. */
export const PREVIOUS_KEY = "__previous__";

/** A compiled graph whose input and output are plain values. `Entrypoint` declares its types. */
export class EntrypointGraph extends CompiledStateGraph {
  /** Called by the server, which reads a run through observers instead of `stream`. */
  readonly viewOfChunk = unwrapPayload;

  override async invoke(input: unknown, config?: RunConfig): Promise<never> {
    if ((config?.streamMode ?? "values") === "values") {
      return unwrapResult(await super.invoke(wrapInput(input), config)) as never;
    }
    return Array.fromAsync((await this.stream(input, config)) as GraphStream<unknown>) as never;
  }

  override async batch(
    inputs: readonly unknown[],
    config?: RunConfig | readonly RunConfig[],
    options?: BatchOptions,
  ): Promise<never[]> {
    const states = await super.batch(inputs.map(wrapInput), config, options);
    return states.map((state) => (isPlainObject(state) ? unwrapResult(state) : state)) as never[];
  }

  override async stream(input: unknown, config?: RunConfig): Promise<never> {
    const source = await super.stream(wrapInput(input), config as never);
    return mapPayloads(source, { ...this.defaults, ...config }, unwrapPayload) as never;
  }

  override async getState(config: RunConfig, options?: GetStateOptions): Promise<StateSnapshot> {
    return unwrapSnapshot(await super.getState(config, options));
  }

  override async *getStateHistory(
    config: RunConfig,
    options?: StateHistoryOptions,
  ): AsyncIterableIterator<StateSnapshot> {
    for await (const snapshot of super.getStateHistory(config, options)) {
      yield unwrapSnapshot(snapshot);
    }
  }

  override updateState(config: RunConfig, value: unknown): Promise<CheckpointConfig> {
    const update = { [INPUT_KEY]: undefined, [OUTPUT_KEY]: value, [PREVIOUS_KEY]: value };
    return super.updateState(config, update, this.options.name);
  }
}

/**
 * Returns the output in an entrypoint's state, or `SKIP_CHUNK` while the function is running. The
 * state of any other graph is returned unchanged.
 */
export function unwrapState(values: unknown): unknown {
  if (!isPlainObject(values) || !(INPUT_KEY in values)) return values;
  return values[INPUT_KEY] === undefined ? values[OUTPUT_KEY] : SKIP_CHUNK;
}

function wrapInput(input: unknown): never {
  if (input === null || input === undefined) return null as never;
  return (isCommand(input) ? input : { [INPUT_KEY]: input }) as never;
}

/** Returns the function's result, or the pending interrupts. */
function unwrapResult(state: StateValues): unknown {
  return INTERRUPT in state ? { [INTERRUPT]: state[INTERRUPT] } : state[OUTPUT_KEY];
}

/** The snapshot of a missing thread keeps its `{}`, as for any graph. */
function unwrapSnapshot(snapshot: StateSnapshot): StateSnapshot {
  if (!snapshot.metadata) return snapshot;
  return { ...snapshot, values: snapshot.values[OUTPUT_KEY] as never };
}

function unwrapPayload(mode: string, payload: unknown): unknown {
  if (mode === "values") return unwrapState(payload);
  if (mode !== "updates") return payload;
  return Object.fromEntries(
    Object.entries(payload as object).map(([node, update]) => [
      node,
      isPlainObject(update) && OUTPUT_KEY in update ? update[OUTPUT_KEY] : update,
    ]),
  );
}
