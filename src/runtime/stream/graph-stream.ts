export interface ChunkSource<Chunk> {
  next(): Promise<IteratorResult<Chunk>>;
  /** Stops the run. Resolves when it has ended and released its thread. */
  cancel(reason: unknown): Promise<void>;
}

/**
 * A run's chunks: a `ReadableStream` that is also its own async iterator. `for await` reads the
 * source directly, because the `ReadableStream` machinery costs more per chunk than a step does.
 */
export class GraphStream<Chunk> extends ReadableStream<Chunk> {
  readonly #source: ChunkSource<Chunk>;

  constructor(source: ChunkSource<Chunk>) {
    super(
      {
        pull: async (controller) => {
          const { done, value } = await source.next();
          if (done) controller.close();
          else controller.enqueue(value);
        },
        cancel: (reason) => source.cancel(reason),
      },
      { highWaterMark: 0 },
    );
    this.#source = source;
  }

  next(): Promise<IteratorResult<Chunk, undefined>> {
    return this.#source.next();
  }

  /** Stops the run. Leaving a `for await` loop calls this. */
  async return(): Promise<IteratorReturnResult<undefined>> {
    await this.#source.cancel(undefined);
    return { done: true, value: undefined };
  }

  async throw(error: unknown): Promise<never> {
    await this.#source.cancel(error);
    throw error;
  }

  override [Symbol.asyncIterator](): ReturnType<ReadableStream<Chunk>["values"]> {
    return this as never;
  }
}
