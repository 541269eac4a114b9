import { cloneMutable, rejectDroppedProperties, toImmutable } from "../../core/values/immutable.ts";
import { assertStorable } from "../../core/values/storable.ts";
import {
  BaseStore,
  type Item,
  type Operation,
  type OperationResults,
  type PutOperation,
  type SearchItem,
  type SearchOperation,
} from "../../runtime/base-store.ts";
import type { MaybePromise } from "../log/backend.ts";
import { compileFilter } from "./filter.ts";
import { listNamespaces } from "./list-namespaces.ts";
import {
  type StoreBackend,
  type StoreEntry,
  toNamespaceLabels,
  toNamespacePath,
} from "./store-backend.ts";
import { validateOperation } from "./validate-operation.ts";
import { type IndexConfig, VectorIndex } from "./vector-index.ts";
import { createWordScorer } from "./word-search.ts";

export interface StoreOptions {
  /** Makes `search` rank items by their semantic similarity to `query`, not by matching words. */
  readonly index?: IndexConfig | undefined;
}

/** An estimate that lets most filtered searches finish in one database query. */
const EXPECTED_ROWS_PER_MATCH = 8;
const NO_VECTORS: readonly Float32Array[] = [];

/** Implements validation, filtering and ranking on top of a `StoreBackend`. */
export class BackendStore extends BaseStore {
  readonly indexConfig: IndexConfig | undefined;
  readonly #backend: StoreBackend;
  readonly #index: VectorIndex | undefined;

  constructor(backend: StoreBackend, { index }: StoreOptions = {}) {
    super();
    this.indexConfig = index;
    this.#backend = backend;
    this.#index = index && new VectorIndex(index);
  }

  /** Validates and embeds all items before it writes any. */
  async batch<const Operations extends readonly Operation[]>(
    operations: Operations,
  ): Promise<OperationResults<Operations>> {
    const backend = this.#backend;
    const validOperations = operations.map(prepareOperation);
    if (backend.beforeBatch) await backend.beforeBatch(validOperations);
    const puts = validOperations.filter(isPut);
    const vectors = this.#index && (await this.#index.embedItems(puts)).values();
    const results: unknown[] = [];
    for (const operation of validOperations) {
      const result = isPut(operation)
        ? this.#put(operation, vectors?.next().value ?? NO_VECTORS)
        : this.#read(operation);
      results.push(result && (await result));
    }
    if (puts.length > 0 && backend.sync) await backend.sync();
    return results as OperationResults<Operations>;
  }

  /** Calls `stop()`. Supports `await using`. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop();
  }

  #put(
    { namespace, key, value }: PutOperation,
    vectors: readonly Float32Array[],
  ): MaybePromise<void> {
    const path = toNamespacePath(namespace);
    return value
      ? this.#backend.put(path, key, { value, vectors })
      : this.#backend.delete(path, key);
  }

  async #read(operation: Operation): Promise<unknown> {
    if ("namespacePrefix" in operation) return this.#search(operation);
    if (!("namespace" in operation)) return listNamespaces(this.#backend, operation);
    const entry = await this.#backend.get(toNamespacePath(operation.namespace), operation.key);
    return entry ? toItem(entry) : null;
  }

  async #search(search: SearchOperation): Promise<SearchItem[]> {
    const { namespacePrefix, filter, limit = 10, offset = 0, query } = search;
    const matchesFilter = compileFilter(filter ?? {});
    if (limit === 0) return [];
    const end = offset + limit;
    const getScore = query ? await this.#createScorer(query) : undefined;
    const unrankedCount = filter ? end * EXPECTED_ROWS_PER_MATCH : end;
    const hints = {
      expectedCount: getScore ? Number.POSITIVE_INFINITY : unrankedCount,
      needsVectors: getScore !== undefined && this.#index !== undefined,
    };
    let matches: ScoredEntry[] = [];
    await this.#backend.scan(toNamespacePath(namespacePrefix), hints, (entry) => {
      if (matchesFilter(entry.value)) matches.push({ entry, score: getScore?.(entry) });
      if (getScore && matches.length > 2 * end) matches = selectTopMatches(matches, end);
      return getScore !== undefined || matches.length < end;
    });
    return selectTopMatches(matches, end)
      .slice(offset)
      .map(({ entry, score }) => Object.assign(toItem(entry), { score }));
  }

  async #createScorer(query: string): Promise<(entry: StoreEntry) => number | undefined> {
    const scoreVectors = await this.#index?.createScorer(query);
    if (scoreVectors) return ({ vectors }) => scoreVectors(vectors);
    const scoreWords = createWordScorer(query);
    return ({ key, value }) => scoreWords([key, value]);
  }
}

interface ScoredEntry {
  readonly entry: StoreEntry;
  readonly score: number | undefined;
}

/** A stable sort by descending score. Scores are at least -1, so entries without one come last. */
function selectTopMatches(matches: ScoredEntry[], count: number): ScoredEntry[] {
  return matches.sort((a, b) => (b.score ?? -2) - (a.score ?? -2)).slice(0, count);
}

function isPut(operation: Operation): operation is PutOperation {
  return "namespace" in operation && "value" in operation;
}

/** Validates `operation`, and copies its value so that the caller cannot mutate it afterwards. */
function prepareOperation(operation: Operation): Operation {
  validateOperation(operation);
  if (!isPut(operation)) return operation;
  const value = toImmutable(operation.value);
  rejectDroppedProperties(value);
  assertStorable(value, ["value"]);
  return { namespace: operation.namespace, key: operation.key, value, index: operation.index };
}

function toItem({ path, key, value, createdAt, updatedAt }: StoreEntry): Item {
  return {
    namespace: toNamespaceLabels(path),
    key,
    value: cloneMutable(value),
    createdAt: new Date(createdAt),
    updatedAt: new Date(updatedAt),
  };
}
