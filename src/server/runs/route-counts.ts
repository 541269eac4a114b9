import { joinNamespace, parseNamespace } from "../../core/address.ts";
import type { Route } from "../../core/plan/plan.ts";
import type { WireRouteCount } from "../../protocol/wire-types.ts";
import type { RunView } from "../../runtime/hooks.ts";

/** Identifies a route. Its JSON text is the key of the stored count. */
type RouteKey = [
  graph: string[],
  source: string,
  target: string,
  kind: Route["kind"],
  label: string | null,
];

/** Counts how often a thread has taken each route. The counts are stored in the thread's row. */
export class RouteCounts {
  readonly #counts: Record<string, number>;

  constructor(serializedCounts: string) {
    this.#counts = JSON.parse(serializedCounts);
  }

  /** Counts the routes of the step that has just ended. */
  addStep({ path, state }: RunView): void {
    const graph = parseNamespace(joinNamespace(path)).map(({ label }) => label);
    for (const { source, target, kind, label } of state.routes) {
      const key = JSON.stringify([graph, source, target, kind, label ?? null] satisfies RouteKey);
      this.#counts[key] = (this.#counts[key] ?? 0) + 1;
    }
  }

  serialize(): string {
    return JSON.stringify(this.#counts);
  }
}

/** Sums the counts of several threads. `threads` is the number of them that took the route. */
export function sumRouteCounts(
  serializedCounts: readonly string[],
): (WireRouteCount & { threads: number })[] {
  const entries = serializedCounts.flatMap((json) => Object.entries<number>(JSON.parse(json)));
  return Array.from(
    Map.groupBy(entries, ([key]) => key),
    ([key, group]) => {
      const [graph, source, target, kind, label] = JSON.parse(key) as RouteKey;
      const count = group.reduce((sum, [, threadCount]) => sum + threadCount, 0);
      return {
        graph,
        source,
        target,
        kind,
        ...(label !== null && { label }),
        count,
        threads: group.length,
      };
    },
  );
}
