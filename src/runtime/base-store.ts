import { rejectUnknownOptions } from "../core/options.ts";

/** The value of a store item. */
// biome-ignore lint/suspicious/noExplicitAny: callers define the shape of their items.
export type ItemValue = Record<string, any>;

/** An item read from a store. It is a copy, which the caller may mutate. */
export interface Item {
  namespace: string[];
  key: string;
  value: ItemValue;
  createdAt: Date;
  updatedAt: Date;
}

export interface SearchItem extends Item {
  /** The cosine similarity to `query`, or without an `index` the fraction of `query` that matches. */
  score?: number;
}

export interface SearchOptions {
  /** Maps dotted field paths to a value, or to the operators `$eq`, `$ne`, `$gt`, `$gte`, `$lt`, `$lte`, `$in`, `$nin`. */
  filter?: ItemValue | undefined;
  /** Default 10. */
  limit?: number | undefined;
  offset?: number | undefined;
  /** Ranks items by semantic similarity if the store has an `index`, and otherwise by matching words. */
  query?: string | undefined;
}

export interface GetOperation {
  namespace: string[];
  key: string;
}

export interface PutOperation extends GetOperation {
  /** Null deletes the item. */
  value: ItemValue | null;
  /** The fields to embed instead of the store's `index.fields`, or false for none. */
  index?: false | string[] | undefined;
}

export interface SearchOperation extends SearchOptions {
  namespacePrefix: string[];
}

export interface MatchCondition {
  matchType: "prefix" | "suffix";
  /** `"*"` matches any one label. */
  path: string[];
}

export interface ListNamespacesOperation {
  matchConditions?: MatchCondition[] | undefined;
  maxDepth?: number | undefined;
  limit: number;
  offset: number;
}

export type Operation = GetOperation | SearchOperation | PutOperation | ListNamespacesOperation;

export type OperationResults<Operations extends readonly Operation[]> = {
  [Index in keyof Operations]: Operations[Index] extends PutOperation
    ? undefined
    : Operations[Index] extends SearchOperation
      ? SearchItem[]
      : Operations[Index] extends GetOperation
        ? Item | null
        : string[][];
};

export interface ListNamespacesOptions {
  /** `"*"` matches any one label, here and in `suffix`. */
  prefix?: string[] | undefined;
  suffix?: string[] | undefined;
  /** Truncates each namespace to this many labels. */
  maxDepth?: number | undefined;
  /** Default 100. */
  limit?: number | undefined;
  offset?: number | undefined;
}

/** Long-term memory, shared by all threads. A custom store implements `batch`. */
export abstract class BaseStore {
  /** Executes `operations` in order, and returns one result for each. */
  abstract batch<const Operations extends readonly Operation[]>(
    operations: Operations,
  ): Promise<OperationResults<Operations>>;

  async get(namespace: string[], key: string): Promise<Item | null> {
    return (await this.batch([{ namespace, key }]))[0];
  }

  /** Returns the items whose namespace starts with `namespacePrefix`. */
  async search(namespacePrefix: string[], options: SearchOptions = {}): Promise<SearchItem[]> {
    rejectUnknownOptions("search()", options, ["filter", "query", "limit", "offset"]);
    const { filter, limit = 10, offset = 0, query } = options;
    return (await this.batch([{ namespacePrefix, filter, limit, offset, query }]))[0];
  }

  /** Inserts or replaces an item. `index` lists the fields to embed, or is false for none. */
  async put(
    namespace: string[],
    key: string,
    value: ItemValue,
    index?: false | string[],
    options?: never,
  ): Promise<void> {
    // LangGraph's PostgresStore takes `{ ttl }` here, and items in these stores never expire.
    rejectUnknownOptions("put()", options, []);
    await this.batch([{ namespace, key, value, index }]);
  }

  async delete(namespace: string[], key: string): Promise<void> {
    await this.batch([{ namespace, key, value: null }]);
  }

  /** Returns the namespaces that contain items, sorted. */
  async listNamespaces(options: ListNamespacesOptions = {}): Promise<string[][]> {
    rejectUnknownOptions("listNamespaces()", options, [
      "prefix",
      "suffix",
      "maxDepth",
      "limit",
      "offset",
    ]);
    const { prefix, suffix, maxDepth, limit = 100, offset = 0 } = options;
    const matchConditions: MatchCondition[] = [];
    if (prefix) matchConditions.push({ matchType: "prefix", path: prefix });
    if (suffix) matchConditions.push({ matchType: "suffix", path: suffix });
    return (await this.batch([{ matchConditions, maxDepth, limit, offset }]))[0];
  }

  /** Opens the store's resources, if it has any. */
  start(): void | Promise<void> {}

  /** Closes the store's resources, if it has any. */
  stop(): void | Promise<void> {}
}
