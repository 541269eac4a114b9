import { sha256 } from "@langchain/core/utils/hash";
import { quote } from "../../core/errors/format.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import type { CachePolicy } from "../../core/plan/policies.ts";
import { cloneMutable, toImmutable } from "../../core/values/immutable.ts";
import { assertStorable } from "../../core/values/storable.ts";
import { decodeValue, encodeValue } from "../../persistence/codec/tagged-json.ts";
import type { InvocationView, RunView } from "../../runtime/hooks.ts";
import { type BaseCache, InMemoryCache } from "./base-cache.ts";
import { type ConfigPath, ConfigReads, recordRead } from "./config-reads.ts";
import { getObjectId } from "./fingerprint.ts";

/** A call of a node or a `task()` that has a `cachePolicy`. */
export interface CacheableCall {
  readonly run: RunView;
  /** The code that made the call, if there is any. A hit adds to its config reads. */
  readonly caller: InvocationView | undefined;
  readonly namespace: [...string[], name: string];
  readonly action: (...args: never) => unknown;
  readonly args: unknown[];
}

/**
 * What a call's base key holds: the result, if it depends on no config. Otherwise, like HTTP's Vary
 * header, the `paths` whose fingerprints extend the base key to the key of the result.
 */
type StoredEntry<Value> = { readonly value: Value } | { readonly paths: ConfigPath[] };

/** Reads and writes the cached result of one call. Results are tagged JSON, so they round-trip. */
export class CallCache<Value> {
  /** Absent if the policy has a `keyFunc`, which replaces the default key. */
  readonly configReads: ConfigReads | undefined;
  readonly #cache: BaseCache;
  readonly #call: CacheableCall;
  readonly #name: string;
  readonly #ttl: number | undefined;
  readonly #baseKey: string;

  constructor(cache: BaseCache, policy: CachePolicy | true, call: CacheableCall) {
    const { keyFunc, ttl }: CachePolicy = policy === true ? {} : policy;
    const { run, namespace, action, args } = call;
    this.configReads = keyFunc ? undefined : new ConfigReads(run);
    this.#cache = cache;
    this.#call = call;
    this.#name = namespace.at(-1) as string;
    this.#ttl = ttl;
    this.#baseKey = hashJson({
      // Closures with equal source may differ, but only the source is the same in another process.
      action: !keyFunc && isInMemory(cache) ? getObjectId(action) : String(action),
      input: keyFunc ? keyFunc(cloneMutable(toImmutable(args))) : this.#serializeInput(),
      // A server's users share no entries, because a result may depend on the user's own store.
      user: run.config.configurable?.langgraph_auth_user_id,
    });
  }

  async read(): Promise<{ value: Value } | undefined> {
    const entry = await this.#get(this.#baseKey);
    if (entry === undefined || "value" in entry) return entry;
    for (const path of entry.paths) this.configReads?.add(path);
    const result = (await this.#get(this.#getResultKey())) as { value: Value } | undefined;
    if (result) for (const path of entry.paths) recordRead(this.#call.caller, path);
    return result;
  }

  /** The paths that `read` found are retained, so that calls which read different keys coexist. */
  write(value: Value): Promise<void> {
    const paths = this.configReads?.listEntries().map(([path]) => path) ?? [];
    const result = encodeValue({ value: this.#toStorable(value, "cached result") });
    const textsByKey = new Map([[this.#baseKey, result]]);
    if (paths.length > 0) {
      textsByKey.set(this.#baseKey, encodeValue({ paths })).set(this.#getResultKey(), result);
    }
    const expiry = this.#ttl === undefined ? {} : { ttl: this.#ttl };
    const { namespace } = this.#call;
    return this.#cache.set(
      Array.from(textsByKey, ([key, text]) => ({ key: [namespace, key], value: text, ...expiry })),
    );
  }

  async #get(key: string): Promise<StoredEntry<Value> | undefined> {
    const [entry] = await this.#cache.get([[this.#call.namespace, key]]);
    return entry && (decodeValue(entry.value as string) as StoredEntry<Value>);
  }

  #getResultKey(): string {
    return hashJson([this.#baseKey, this.configReads?.listEntries()]);
  }

  #serializeInput(): string {
    try {
      return encodeValue(this.#toStorable(this.#call.args, "input"));
    } catch (cause) {
      const message = `The input of ${quote(this.#name)} cannot be serialized as a cache key. Add a keyFunc to its cachePolicy.`;
      throw new GraphValueError("INVALID_POLICY", message, { node: this.#name, cause });
    }
  }

  /** `label` identifies `value` in the error if it is not serializable. */
  #toStorable(value: unknown, label: string): unknown {
    const immutableValue = toImmutable(value);
    assertStorable(immutableValue, [label], this.#name);
    return immutableValue;
  }
}

function hashJson(value: unknown): string {
  return sha256(JSON.stringify(value));
}

/** LangGraph's `InMemoryCache` is recognized by name, because its package is not a dependency. */
function isInMemory(cache: object | null): boolean {
  if (cache === null) return false;
  if (cache instanceof InMemoryCache || cache.constructor?.name === "InMemoryCache") return true;
  return isInMemory(Object.getPrototypeOf(cache));
}
