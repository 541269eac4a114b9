import { StreamChannel } from "./stream-channel.ts";

/** One event of `streamEvents` v3. */
export interface ProtocolEvent {
  readonly type: "event";
  /** The index in the run's event log. */
  readonly seq: number;
  /** A stream mode, `"lifecycle"`, or `custom:<name>` for a named channel. */
  readonly method: string;
  readonly params: {
    readonly namespace: string[];
    readonly timestamp: number;
    readonly node?: string;
    readonly data: unknown;
  };
}

/** Adds an event to the run. Call it from `process`. */
export interface StreamEmitter {
  push(namespace: string[], event: ProtocolEvent): void;
}

/** Derives projections from a run's events. The result of `init` is merged into `run.extensions`. */
export interface StreamTransformer<Projection = unknown> {
  init(): Projection;
  onRegister?(emitter: StreamEmitter): void;
  /** Returning `false` omits the event when the run itself is iterated. */
  process(event: ProtocolEvent): boolean;
  finalize?(): void | PromiseLike<void>;
  fail?(error: unknown): void;
}

export type TransformerFactory = () => StreamTransformer;

/** Whether the projections become properties of the run itself, like `langchain`'s `toolCalls`. */
export function isNativeTransformer(transformer: StreamTransformer): boolean {
  return "__native" in transformer && transformer.__native === true;
}

/** Returns how many namespace segments the event is below `path`, or -1 if it is outside `path`. */
export function getRelativeDepth(path: readonly string[], { params }: ProtocolEvent): number {
  const isInside = path.every((segment, index) => params.namespace[index] === segment);
  return isInside ? params.namespace.length - path.length : -1;
}

/** Passes one run's events through its transformers, and logs them for any number of readers. */
export class TransformerPipeline {
  readonly log = new StreamChannel<ProtocolEvent>();
  /** The events for which a transformer returned `false`. Projections still receive them. */
  readonly omittedEvents = new WeakSet<ProtocolEvent>();
  readonly #transformers: StreamTransformer[] = [];
  readonly #channels: StreamChannel<unknown>[] = [];
  /** The namespace of the event being processed. Items pushed to a named channel inherit it. */
  #currentNamespace: string[] = [];

  /** Returns the projections of `transformer`. */
  addTransformer(transformer: StreamTransformer): object {
    const projections = transformer.init() ?? {};
    for (const channel of Object.values(projections).filter(StreamChannel.isInstance)) {
      this.#channels.push(channel);
      if (channel.channelName === undefined) continue;
      const method = `custom:${channel.channelName}`;
      channel.onPush = (data) =>
        this.#appendEvent(this.#createEvent(method, this.#currentNamespace, data));
    }
    this.#transformers.push(transformer);
    transformer.onRegister?.({
      push: (namespace, { method, params }) =>
        this.emit(method, namespace, params.data, params.node),
    });
    return projections;
  }

  emit(method: string, namespace: string[], data: unknown, node?: string): void {
    if (this.log.done) return;
    const event = this.#createEvent(method, namespace, data, node);
    const outerNamespace = this.#currentNamespace;
    this.#currentNamespace = namespace;
    for (const transformer of this.#transformers) {
      if (transformer.process(event) === false) this.omittedEvents.add(event);
    }
    this.#currentNamespace = outerNamespace;
    this.#appendEvent(event);
  }

  async close(): Promise<void> {
    await Promise.all(this.#transformers.map((transformer) => transformer.finalize?.()));
    for (const channel of [...this.#channels, this.log]) channel.close();
  }

  fail(error: unknown): void {
    for (const channel of [...this.#channels, this.log]) channel.fail(error);
    for (const transformer of this.#transformers) transformer.fail?.(error);
  }

  #createEvent(method: string, namespace: string[], data: unknown, node?: string): ProtocolEvent {
    const params = { namespace, timestamp: Date.now(), ...(node !== undefined && { node }), data };
    return { type: "event", seq: this.log.size, method, params };
  }

  /** Reassigns `seq`, because a transformer may have emitted events while processing `event`. */
  #appendEvent(event: ProtocolEvent): void {
    this.log.push(Object.assign(event, { seq: this.log.size }));
  }
}
