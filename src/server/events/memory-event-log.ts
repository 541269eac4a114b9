import type { Limits } from "../limits.ts";
import type { EventLog, RunEvent } from "./run-event.ts";
import type { WatcherRegistry } from "./watchers.ts";

interface EventBuffer {
  events: RunEvent[];
  byteCount: number;
}

/** The size of one read, which bounds the memory that a stalled reader retains. */
const READ_BATCH_BYTES = 64 * 1024;
/** The estimated size of an event, excluding its `data`. */
const EVENT_OVERHEAD_BYTES = 150;
/** Eviction continues to this fraction of a limit, to amortize its cost over many appends. */
const EVICTION_TARGET_RATIO = 0.75;

/** The event log of a single-process server, and the outbox of `PostgresEventLog`. */
export class MemoryEventLog implements EventLog {
  readonly #buffers = new Map<string, EventBuffer>();
  readonly #limits: Limits;
  readonly #watchers: WatcherRegistry | undefined;
  #totalBytes = 0;

  constructor(limits: Limits, watchers?: WatcherRegistry) {
    this.#limits = limits;
    this.#watchers = watchers;
  }

  append(threadId: string, event: RunEvent): void {
    const buffer = this.#buffers.getOrInsertComputed(threadId, () => ({
      events: [],
      byteCount: 0,
    }));
    buffer.events.push(event);
    buffer.byteCount += estimateSize(event);
    this.#totalBytes += estimateSize(event);
    const { maxThreadEventBytes, maxEventBytes } = this.#limits;
    if (buffer.byteCount > maxThreadEventBytes) {
      const targetBytes = maxThreadEventBytes * EVICTION_TARGET_RATIO;
      this.#evictWhile(threadId, (oldest) => oldest !== event && buffer.byteCount > targetBytes);
    }
    if (this.#totalBytes > maxEventBytes) this.#shrinkTo(maxEventBytes * EVICTION_TARGET_RATIO);
    this.#watchers?.notify(threadId, event.name === "end" ? "poll" : "events");
  }

  flush(): undefined {}

  read(threadId: string, afterId: number): readonly RunEvent[] {
    const events = this.#buffers.get(threadId)?.events ?? [];
    const startIndex = findFirstIndexAfter(events, afterId);
    let endIndex = startIndex;
    for (let byteCount = 0; endIndex < events.length && byteCount < READ_BATCH_BYTES; endIndex++) {
      byteCount += estimateSize(events[endIndex] as RunEvent);
    }
    return events.slice(startIndex, endIndex);
  }

  has(threadId: string): boolean {
    return this.#buffers.has(threadId);
  }

  evictThrough(threadId: string, lastId: number): void {
    this.#evictWhile(threadId, ({ id }) => id <= lastId);
  }

  clear(threadId: string): undefined {
    this.#totalBytes -= this.#buffers.get(threadId)?.byteCount ?? 0;
    this.#buffers.delete(threadId);
  }

  expire(cutoffTime: number): undefined {
    for (const threadId of this.#buffers.keys())
      this.#evictWhile(threadId, ({ time }) => time < cutoffTime);
  }

  /** Evicts from unwatched threads first, and from the least recently active among those. */
  #shrinkTo(targetBytes: number): void {
    const getPriority = ([threadId, { events }]: [string, EventBuffer]): number =>
      (events.at(-1)?.time ?? 0) * (this.#watchers?.has(threadId) ? 2 : 1);
    for (const [threadId] of [...this.#buffers].sort((a, b) => getPriority(a) - getPriority(b))) {
      if (this.#totalBytes <= targetBytes) return;
      this.#evictWhile(threadId, () => this.#totalBytes > targetBytes);
    }
  }

  /** Evicts the thread's oldest event for as long as `shouldEvict` returns true for it. */
  #evictWhile(threadId: string, shouldEvict: (oldest: RunEvent) => boolean): void {
    const buffer = this.#buffers.get(threadId);
    if (!buffer) return;
    let evictedCount = 0;
    for (const event of buffer.events) {
      if (!shouldEvict(event)) break;
      buffer.byteCount -= estimateSize(event);
      this.#totalBytes -= estimateSize(event);
      evictedCount++;
    }
    if (evictedCount === buffer.events.length) this.#buffers.delete(threadId);
    else if (evictedCount > 0) buffer.events = buffer.events.slice(evictedCount);
  }
}

function estimateSize(event: RunEvent): number {
  return event.data.length + EVENT_OVERHEAD_BYTES;
}

/** Binary search for the first event with an id above `afterId`. */
function findFirstIndexAfter(events: readonly RunEvent[], afterId: number): number {
  let low = 0;
  let high = events.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((events[middle] as RunEvent).id > afterId) high = middle;
    else low = middle + 1;
  }
  return low;
}
