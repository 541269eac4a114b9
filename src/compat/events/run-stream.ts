import {
  hasTaskId,
  joinNamespace,
  type NamespaceLevel,
  parseNamespace,
} from "../../core/address.ts";
import type { Interrupt } from "../../runtime/state-snapshot.ts";
import { type ChatModelStreamHandle, createMessagesTransformer } from "./messages.ts";
import { getRelativeDepth, type ProtocolEvent, type TransformerPipeline } from "./transformer.ts";

export interface InterruptPayload<Payload = unknown> {
  interruptId: string;
  payload: Payload;
}

/** A status change of the run or of a subgraph run. */
export interface LifecycleEntry {
  readonly namespace: string[];
  readonly timestamp: number;
  readonly event: "running" | "started" | "completed" | "interrupted" | "failed";
  readonly graph_name: string;
  readonly error?: string;
}

/** The state that the streams of a run and of its subgraphs share. */
export interface RunSource {
  readonly pipeline: TransformerPipeline;
  readonly controller: AbortController;
  readonly signal: AbortSignal;
  readonly result: Promise<unknown>;
  /** Set once the run is interrupted. Empty at a breakpoint. */
  interrupts?: Interrupt[];
}

/**
 * The result of `streamEvents` v3. Each view replays the event log from its start, so views can be
 * read in any order, concurrently, or not at all.
 */
export class GraphRunStream<Values = Record<string, unknown>, Extensions = object>
  implements AsyncIterable<ProtocolEvent>
{
  /** The namespace segments. Empty for the root run. */
  readonly path: string[];
  /** The projections of the transformers. */
  readonly extensions: Extensions;
  readonly #source: RunSource;
  readonly #startIndex: number;

  constructor(source: RunSource, extensions: Extensions, startEvent?: ProtocolEvent) {
    this.#source = source;
    this.extensions = extensions;
    this.path = startEvent?.params.namespace ?? [];
    this.#startIndex = startEvent?.seq ?? 0;
  }

  /** Yields every event at or below `path`. */
  async *[Symbol.asyncIterator](): AsyncGenerator<ProtocolEvent> {
    const { omittedEvents } = this.#source.pipeline;
    for await (const event of this.readEvents()) if (!omittedEvents.has(event)) yield event;
  }

  /** The state after each step. Awaiting it is the same as awaiting `output`. */
  get values(): AsyncIterable<Values> & PromiseLike<Values> {
    const states = this.#createView(
      (event) => this.isOwnEvent(event, "values"),
      ({ params }) => params.data as Values,
    );
    // biome-ignore lint/suspicious/noThenProperty: it is meant to be awaited.
    return { ...states, then: (resolve, reject) => this.output.then(resolve, reject) };
  }

  /** The result that `invoke` would return. */
  get output(): Promise<Values> {
    return this.#source.result as Promise<Values>;
  }

  /** A stream for each message that this graph's nodes write. */
  get messages(): AsyncIterable<ChatModelStreamHandle> {
    return this.#streamMessages();
  }

  messagesFrom(node: string): AsyncIterable<ChatModelStreamHandle> {
    return this.#streamMessages(node);
  }

  get lifecycle(): AsyncIterable<LifecycleEntry> {
    return this.#createView(
      ({ method }) => method === "lifecycle",
      ({ params: { namespace, timestamp, data } }) =>
        ({ namespace, timestamp, ...(data as object) }) as LifecycleEntry,
    );
  }

  /** A stream for each run of a direct subgraph. */
  get subgraphs(): AsyncIterable<SubgraphRunStream> {
    return this.#createView(
      (event) => getLifecycleStatus(event) === "started" && isChildEvent(this.path, event),
      (startEvent) => new SubgraphRunStream(this.#source, {}, startEvent),
    );
  }

  get interrupted(): boolean {
    return this.#source.interrupts !== undefined;
  }

  get interrupts(): readonly InterruptPayload[] {
    return (this.#source.interrupts ?? []).map(({ id, value }) => ({
      interruptId: id,
      payload: value,
    }));
  }

  get signal(): AbortSignal {
    return this.#source.signal;
  }

  /** Aborts the root run. */
  abort(reason?: unknown): void {
    this.#source.controller.abort(reason);
  }

  protected isOwnEvent(event: ProtocolEvent, method: string): boolean {
    return event.method === method && event.params.namespace.length === this.path.length;
  }

  /** For a subgraph, ends at its own final lifecycle event, even if the root run continues. */
  protected async *readEvents(): AsyncGenerator<ProtocolEvent> {
    for await (const event of this.#source.pipeline.log.iterate(this.#startIndex)) {
      if (getRelativeDepth(this.path, event) < 0) continue;
      yield event;
      const canEnd = this.path.length > 0 && event.seq > this.#startIndex;
      if (canEnd && this.isOwnEvent(event, "lifecycle")) return;
    }
  }

  #createView<Item>(
    predicate: (event: ProtocolEvent) => boolean,
    toItem: (event: ProtocolEvent) => Item,
  ): AsyncIterable<Item> {
    const run = this;
    return {
      async *[Symbol.asyncIterator]() {
        for await (const event of run.readEvents()) if (predicate(event)) yield toItem(event);
      },
    };
  }

  #streamMessages(node?: string): AsyncIterable<ChatModelStreamHandle> {
    const transformer = createMessagesTransformer(this.path, node);
    const processEvents = async (): Promise<void> => {
      for await (const event of this.readEvents()) transformer.process(event);
    };
    processEvents().then(transformer.finalize, transformer.fail);
    return transformer.init().messages;
  }
}

/** One run of a subgraph. */
export class SubgraphRunStream<Values = Record<string, unknown>> extends GraphRunStream<Values> {
  /** The name of the node that invoked the subgraph. */
  get name(): string {
    return this.#getLastLevel().label;
  }

  /** The number of graphs that the same node had already invoked. */
  get index(): number {
    return this.#getLastLevel().ordinal;
  }

  /** The subgraph's final state. */
  override get output(): Promise<Values> {
    return this.#readFinalState();
  }

  #getLastLevel(): NamespaceLevel {
    return parseNamespace(joinNamespace(this.path)).at(-1) as NamespaceLevel;
  }

  async #readFinalState(): Promise<Values> {
    let state: unknown;
    for await (const event of this.readEvents()) {
      const { data } = event.params;
      if (this.isOwnEvent(event, "values")) state = data;
      else if (this.isOwnEvent(event, "lifecycle") && getLifecycleStatus(event) === "failed") {
        throw new Error((data as LifecycleEntry).error);
      }
    }
    return state as Values;
  }
}

function getLifecycleStatus({ method, params }: ProtocolEvent): string | undefined {
  return method === "lifecycle" ? (params.data as LifecycleEntry).event : undefined;
}

/** An ordinal is a separate segment, so only the segments that have a task id are counted. */
function isChildEvent(path: readonly string[], { params }: ProtocolEvent): boolean {
  return params.namespace.slice(path.length).filter(hasTaskId).length === 1;
}
