import type { LogAddress } from "./backend.ts";
import { estimateHeadSize, type LogHead } from "./log-head.ts";

interface CacheEntry {
  readonly head: LogHead;
  /** The `stamp` of the lease that was released with this head, if this process held it. */
  readonly fencingToken: unknown;
}

const MAX_ENTRY_COUNT = 1000;
const MAX_TOTAL_BYTES = 64 * 1024 * 1024;

/** Caches the heads of recently used logs. An entry may be stale, so callers must validate it. */
export class HeadCache {
  readonly #entries = new Map<string, CacheEntry>();
  #totalBytes = 0;

  get(log: LogAddress): CacheEntry | undefined {
    return this.#entries.get(getCacheKey(log));
  }

  set(log: LogAddress, head: LogHead, fencingToken?: unknown): void {
    const key = getCacheKey(log);
    this.#evict(key);
    this.#entries.set(key, { head, fencingToken });
    this.#totalBytes += estimateHeadSize(head);
    while (this.#isOverCapacity()) this.#evict(this.#entries.keys().next().value as string);
  }

  delete(log: LogAddress): void {
    this.#evict(getCacheKey(log));
  }

  /** The newest entry is never evicted, or a very large thread would always miss the cache. */
  #isOverCapacity(): boolean {
    const { size } = this.#entries;
    return size > MAX_ENTRY_COUNT || (size > 1 && this.#totalBytes > MAX_TOTAL_BYTES);
  }

  #evict(key: string): void {
    const entry = this.#entries.get(key);
    if (entry === undefined) return;
    this.#totalBytes -= estimateHeadSize(entry.head);
    this.#entries.delete(key);
  }
}

function getCacheKey({ threadId, namespace }: LogAddress): string {
  return `${namespace.length}:${namespace}${threadId}`;
}
