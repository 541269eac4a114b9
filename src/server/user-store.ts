import { validateOperation } from "../persistence/store/validate-operation.ts";
import type { Item, MatchCondition, Operation, OperationResults } from "../runtime/base-store.ts";
import { BaseStore } from "../runtime/base-store.ts";

/** Returns the view of `store` that belongs to `owner`. Without an auth function that is all of it. */
export function getOwnerStore(store: BaseStore, owner: string): BaseStore {
  return owner === "" ? store : new UserStore(store, owner);
}

/** Prefixes every namespace with a label derived from the user's identity, and hides that label. */
class UserStore extends BaseStore {
  readonly #store: BaseStore;
  readonly #label: string;

  constructor(store: BaseStore, identity: string) {
    super();
    this.#store = store;
    // A namespace label must not contain a period.
    this.#label = `user:${encodeURIComponent(identity).replaceAll(".", "%2E")}`;
  }

  async batch<const Operations extends readonly Operation[]>(
    operations: Operations,
  ): Promise<OperationResults<Operations>> {
    const results: unknown[] = await this.#store.batch(
      operations.map((operation) => this.#addUserLabel(operation)),
    );
    return results.map(removeUserLabel) as OperationResults<Operations>;
  }

  #addUserLabel(operation: Operation): Operation {
    const label = this.#label;
    // After prefixing, an empty or reserved namespace would pass the underlying store's validation.
    validateOperation(operation);
    if ("namespace" in operation)
      return { ...operation, namespace: [label, ...operation.namespace] };
    if ("namespacePrefix" in operation) {
      return { ...operation, namespacePrefix: [label, ...operation.namespacePrefix] };
    }
    const { matchConditions = [], maxDepth } = operation;
    const conditions = matchConditions.map(
      ({ matchType, path }): MatchCondition => ({
        matchType,
        // The wildcard prevents a suffix from matching the user label itself.
        path: [matchType === "prefix" ? label : "*", ...path],
      }),
    );
    return {
      ...operation,
      matchConditions: [{ matchType: "prefix", path: [label] }, ...conditions],
      maxDepth: maxDepth === undefined ? undefined : maxDepth + 1,
    };
  }
}

function removeUserLabel(result: unknown): unknown {
  if (!Array.isArray(result)) {
    return result && { ...(result as Item), namespace: (result as Item).namespace.slice(1) };
  }
  return result.map((entry) => (Array.isArray(entry) ? entry.slice(1) : removeUserLabel(entry)));
}
