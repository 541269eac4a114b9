import { toSseStream } from "../stream-transforms.ts";

export interface EventStreamOptions<Item> {
  /** The name of each event. By default, the channel's. */
  event?: string | undefined;
  startAt?: number | undefined;
  /** By default, `JSON.stringify`. */
  serialize?: ((item: Item) => string) | undefined;
}

/** An append-only list that any number of readers can iterate, each at its own index. */
export class StreamChannel<Item> implements AsyncIterable<Item> {
  /** When set, each item is also an event of the run, with the method `custom:<name>`. */
  readonly channelName: string | undefined;
  /** Called with each pushed item. The run that owns the channel sets it. */
  onPush: ((item: Item) => void) | undefined;
  readonly #items: Item[] = [];
  #outcome: { readonly error?: unknown } | undefined;
  /** Exists while a reader waits for the next item or for the end. */
  #nextChange: PromiseWithResolvers<void> | undefined;

  constructor(name?: string) {
    this.channelName = name;
  }

  /** A channel that is read only through `run.extensions`. */
  static local<Item>(): StreamChannel<Item> {
    return new StreamChannel();
  }

  /** A channel whose items are also events of the run. */
  static remote<Item>(name: string): StreamChannel<Item> {
    return new StreamChannel(name);
  }

  static isInstance(value: unknown): value is StreamChannel<unknown> {
    return value instanceof StreamChannel;
  }

  get size(): number {
    return this.#items.length;
  }

  get done(): boolean {
    return this.#outcome !== undefined;
  }

  get(index: number): Item {
    if (index in this.#items) return this.#items[index] as Item;
    throw new RangeError(`The channel has ${this.size} items, so none at index ${index}.`);
  }

  push(item: Item): void {
    this.#items.push(item);
    this.#notifyReaders();
    this.onPush?.(item);
  }

  /** Ends each reader after the last item. */
  close(): void {
    this.#outcome ??= {};
    this.#notifyReaders();
  }

  /** Throws `error` to each reader after the last item. */
  fail(error: unknown): void {
    this.#outcome ??= { error };
    this.#notifyReaders();
  }

  /** Not a generator, because `yield` would await a thenable item such as a `ChatModelStream`. */
  iterate(startAt = 0): AsyncIterableIterator<Item> {
    let index = startAt;
    const reader: AsyncIterableIterator<Item> = {
      next: async () => {
        while (index >= this.size && !this.#outcome) {
          this.#nextChange ??= Promise.withResolvers();
          await this.#nextChange.promise;
        }
        if (index < this.size) return { done: false, value: this.#items[index++] as Item };
        if (this.#outcome && "error" in this.#outcome) throw this.#outcome.error;
        return { done: true, value: undefined };
      },
      [Symbol.asyncIterator]: () => reader,
    };
    return reader;
  }

  toAsyncIterable(startAt = 0): AsyncIterable<Item> {
    return { [Symbol.asyncIterator]: () => this.iterate(startAt) };
  }

  [Symbol.asyncIterator](): AsyncIterator<Item> {
    return this.iterate();
  }

  /** Returns the items as server-sent events, for the body of a `Response`. */
  toEventStream(options: EventStreamOptions<Item> = {}): ReadableStream<Uint8Array> {
    const { event = this.channelName, startAt, serialize = JSON.stringify } = options;
    return toSseStream(this.iterate(startAt), (item) => [event, serialize(item)]);
  }

  #notifyReaders(): void {
    this.#nextChange?.resolve();
    this.#nextChange = undefined;
  }
}

export const isStreamChannel = StreamChannel.isInstance;
