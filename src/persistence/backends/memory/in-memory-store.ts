import { findPartitionPoint } from "../../../core/binary-search.ts";
import { BackendStore, type StoreOptions } from "../../store/backend-store.ts";
import {
  getPrefixUpperBound,
  type StoreBackend,
  type StoreContent,
  type StoreEntry,
} from "../../store/store-backend.ts";
import { validateOptionNames } from "../../validate-arguments.ts";

/** Stores long-term memory until the process exits. It rejects the same values as a database. */
export class InMemoryStore extends BackendStore {
  constructor(options: StoreOptions = {}) {
    validateOptionNames("InMemoryStore", options, ["index"]);
    super(new MemoryStoreBackend(), options);
  }
}

class MemoryStoreBackend implements StoreBackend {
  /** By namespace path, then by key. */
  readonly #entries = new Map<string, Map<string, StoreEntry>>();
  /** The keys of `#entries`, sorted. */
  readonly #paths: string[] = [];

  get(path: string, key: string): StoreEntry | undefined {
    return this.#entries.get(path)?.get(key);
  }

  put(path: string, key: string, { value, vectors }: StoreContent): void {
    const entries = this.#entries.getOrInsertComputed(path, () => new Map());
    if (entries.size === 0) this.#paths.splice(this.#findPathIndex(path), 0, path);
    const updatedAt = Date.now();
    const createdAt = entries.get(key)?.createdAt ?? updatedAt;
    entries.set(key, { path, key, value, vectors, createdAt, updatedAt });
  }

  delete(path: string, key: string): void {
    const entries = this.#entries.get(path);
    if (!entries?.delete(key) || entries.size > 0) return;
    this.#entries.delete(path);
    this.#paths.splice(this.#findPathIndex(path), 1);
  }

  scan(prefix: string, _hints: unknown, visit: (entry: StoreEntry) => boolean): void {
    for (let index = this.#findPathIndex(prefix); this.#paths[index]?.startsWith(prefix); index++) {
      const entries = this.#entries.get(this.#paths[index] as string) as Map<string, StoreEntry>;
      for (const entry of entries.values()) if (!visit(entry)) return;
    }
  }

  listPaths(prefix: string): string[] {
    const endIndex = prefix ? this.#findPathIndex(getPrefixUpperBound(prefix)) : undefined;
    return this.#paths.slice(this.#findPathIndex(prefix), endIndex);
  }

  /** Returns the index of `path` in `#paths`, or the index at which to insert it. */
  #findPathIndex(path: string): number {
    return findPartitionPoint(this.#paths, (existingPath) => existingPath >= path);
  }
}
