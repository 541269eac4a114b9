import type { StreamConsumer } from "../run.ts";

/** The number of buffered chunks at which the run waits before its next step. */
const HIGH_WATER_MARK = 256;

interface PendingRead<Chunk> {
  resolve(result: IteratorResult<Chunk>): void;
  reject(error: unknown): void;
}

const DONE_RESULT: IteratorResult<never> = { done: true, value: undefined };

/** Buffers a run's chunks for its reader. An error is delivered after all the chunks. */
export class ChunkQueue<Chunk> implements StreamConsumer {
  #chunks: Chunk[] = [];
  #readIndex = 0;
  /** While corked, the index of the first chunk that must not be delivered. */
  #corkIndex: number | undefined;
  #highWaterMark = HIGH_WATER_MARK;
  #isEnded = false;
  #failure: { readonly error: unknown } | undefined;
  readonly #pendingReads: PendingRead<Chunk>[] = [];
  #drainCallbacks: (() => void)[] = [];

  push(chunk: Chunk): void {
    if (this.#isEnded) return;
    this.#chunks.push(chunk);
    this.#deliverChunks();
  }

  setCorked(isCorked: boolean): void {
    this.#corkIndex = isCorked ? (this.#corkIndex ?? this.#chunks.length) : undefined;
    this.#deliverChunks();
  }

  end(failure?: { readonly error: unknown }): void {
    if (this.#isEnded) return;
    this.#isEnded = true;
    this.#failure = failure;
    this.setCorked(false);
  }

  /** Drops the buffered chunks and any error, because the stream was cancelled. */
  discard(): void {
    this.#chunks = [];
    this.#readIndex = 0;
    this.#failure = undefined;
    this.end();
  }

  waitForDrain(): Promise<void> | undefined {
    if (this.#chunks.length - this.#readIndex < this.#highWaterMark) return undefined;
    return new Promise((resolve) => this.#drainCallbacks.push(resolve));
  }

  disableBackpressure(): void {
    this.#highWaterMark = Number.POSITIVE_INFINITY;
    this.#notifyDrained();
  }

  #notifyDrained(): void {
    for (const onDrain of this.#drainCallbacks) onDrain();
    this.#drainCallbacks = [];
  }

  next(): Promise<IteratorResult<Chunk>> {
    return new Promise((resolve, reject) => {
      this.#pendingReads.push({ resolve, reject });
      this.#deliverChunks();
    });
  }

  #deliverChunks(): void {
    while (this.#pendingReads.length > 0) {
      const hasChunk = this.#readIndex < (this.#corkIndex ?? this.#chunks.length);
      if (!hasChunk && !this.#isEnded) return;
      const read = this.#pendingReads.shift() as PendingRead<Chunk>;
      if (hasChunk) read.resolve({ done: false, value: this.#dequeue() });
      else if (this.#failure) read.reject(this.#failure.error);
      else read.resolve(DONE_RESULT);
      if (!hasChunk) this.#failure = undefined;
    }
  }

  #dequeue(): Chunk {
    const chunk = this.#chunks[this.#readIndex++] as Chunk;
    // Compacting only when half the array has been read makes each read amortized O(1).
    if (this.#readIndex * 2 >= this.#chunks.length) {
      this.#chunks = this.#chunks.slice(this.#readIndex);
      if (this.#corkIndex !== undefined) this.#corkIndex -= this.#readIndex;
      this.#readIndex = 0;
      if (this.#drainCallbacks.length > 0) this.#notifyDrained();
    }
    return chunk;
  }
}
