export type CacheNamespace = string[];

export type CacheFullKey = [namespace: CacheNamespace, key: string];

export interface CacheEntry<Value> {
  key: CacheFullKey;
  value: Value;
  /** In seconds. By default, the entry does not expire. */
  ttl?: number;
}

/** Stores the results of nodes and tasks. A cache written for LangGraph has this interface too. */
export abstract class BaseCache<Value = unknown> {
  /** Returns the entries that exist for `keys`. */
  abstract get(keys: CacheFullKey[]): Promise<CacheEntry<Value>[]>;
  abstract set(entries: CacheEntry<Value>[]): Promise<void>;
  /** Deletes the entries in `namespaces`, or all entries if it is empty. */
  abstract clear(namespaces: CacheNamespace[]): Promise<void>;
}

/** A cache in the memory of this process. */
export class InMemoryCache<Value = unknown> extends BaseCache<Value> {
  readonly #entries = new Map<string, CacheEntry<Value> & { expiresAt: number }>();
  #sweepThreshold = 0;

  async get(keys: CacheFullKey[]): Promise<CacheEntry<Value>[]> {
    return keys.flatMap((key) => {
      const entry = this.#entries.get(JSON.stringify(key));
      return entry && entry.expiresAt > Date.now() ? { key, value: entry.value } : [];
    });
  }

  async set(entries: CacheEntry<Value>[]): Promise<void> {
    const now = Date.now();
    for (const { key, value, ttl = Number.POSITIVE_INFINITY } of entries) {
      this.#entries.set(JSON.stringify(key), { key, value, expiresAt: now + ttl * 1000 });
    }
    // Sweeping whenever the size has doubled deletes expired entries in amortized constant time.
    if (this.#entries.size < this.#sweepThreshold) return;
    for (const [id, { expiresAt }] of this.#entries) if (expiresAt <= now) this.#entries.delete(id);
    this.#sweepThreshold = 2 * this.#entries.size;
  }

  async clear(namespaces: CacheNamespace[] = []): Promise<void> {
    const targets = new Set(namespaces.map((namespace) => JSON.stringify(namespace)));
    for (const [id, { key }] of this.#entries) {
      if (targets.size === 0 || targets.has(JSON.stringify(key[0]))) this.#entries.delete(id);
    }
  }
}

declare module "../../graph/types/graph-init.ts" {
  interface CompileOptions<Strict extends boolean> {
    /** Stores the results of the nodes and tasks that have a `cachePolicy`. */
    readonly cache?: BaseCache | undefined;
  }
}

declare module "../../graph/extensions.ts" {
  interface GraphExtensions<Input, Output, Config> {
    /** Deletes every entry of the cache that the graph was compiled with. */
    clearCache(): Promise<void>;
  }
}
