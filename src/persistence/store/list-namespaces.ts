import type { ListNamespacesOperation, MatchCondition } from "../../runtime/base-store.ts";
import { type StoreBackend, toNamespaceLabels, toNamespacePath } from "./store-backend.ts";

let collator: Intl.Collator | undefined;

export async function listNamespaces(
  backend: StoreBackend,
  { matchConditions = [], maxDepth, limit = 100, offset = 0 }: ListNamespacesOperation,
): Promise<string[][]> {
  const namespaces = new Set<string>();
  for (const path of await backend.listPaths(toNamespacePath(getLiteralPrefix(matchConditions)))) {
    const labels = toNamespaceLabels(path);
    if (!matchConditions.every((condition) => matchesCondition(labels, condition))) continue;
    namespaces.add(labels.slice(0, maxDepth).join("."));
  }
  // The locale is fixed so that pagination is the same on every machine.
  collator ??= new Intl.Collator("en");
  const page = [...namespaces].sort(collator.compare).slice(offset, offset + limit);
  return page.map((name) => name.split("."));
}

/** Returns the longest wildcard-free prefix that every matching namespace has. */
export function getLiteralPrefix(conditions: readonly MatchCondition[] = []): readonly string[] {
  let longestPrefix: string[] = [];
  for (const { matchType, path } of conditions) {
    const prefix = path.includes("*") ? path.slice(0, path.indexOf("*")) : path;
    if (matchType === "prefix" && prefix.length > longestPrefix.length) longestPrefix = prefix;
  }
  return longestPrefix;
}

function matchesCondition(labels: readonly string[], { matchType, path }: MatchCondition): boolean {
  if (path.length > labels.length) return false;
  const start = matchType === "prefix" ? 0 : labels.length - path.length;
  return path.every((label, index) => label === "*" || label === labels[start + index]);
}
