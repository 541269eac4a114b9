import { type ReactNode, useMemo, useState } from "react";
import type { WireRouteCounts } from "../../../src/protocol/wire-types.ts";
import type { Resource } from "../api/hooks.ts";
import { useSession } from "../session/session.ts";
import { ToggleGroup } from "../ui/controls.tsx";
import { EmptyState, LoadingState } from "../ui/feedback.tsx";
import { formatCount, formatNodePath, formatQuantity } from "../ui/format.ts";
import { PagedList, Section } from "../ui/layout.tsx";
import {
  countEdgesBySource,
  type EdgeCount,
  EdgeName,
  getEdgeKey,
  toWeightedPath,
} from "./edge-counts.tsx";

const isMissed = ({ count }: EdgeCount): boolean => count === 0;

/** Lists how often each route was taken, across threads. */
export function RoutesPanel({
  routeCounts,
}: {
  routeCounts: Resource<WireRouteCounts>;
}): ReactNode {
  const { graph } = useSession();
  const { data } = routeCounts;
  const [showsOnlyMissed, setShowsOnlyMissed] = useState(false);
  const groups = useMemo(
    () => [...countEdgesBySource(graph, data ? toWeightedPath(data) : [])],
    [graph, data],
  );
  if (!data) return <LoadingState resource={routeCounts} />;
  if (data.routes.length === 0) {
    return <EmptyState title="No routes taken yet">Run the graph to count its routes.</EmptyState>;
  }
  const allEdges = groups.flatMap(([, edgeCounts]) => edgeCounts);
  const visibleGroups = showsOnlyMissed
    ? groups.filter(([, edgeCounts]) => edgeCounts.some(isMissed))
    : groups;
  return (
    <div className="scroll">
      <Section title={`Across ${formatQuantity(data.threads, "thread")}`}>
        <ToggleGroup
          label="Route filter"
          options={[
            [false, `All ${formatCount(allEdges.length)} routes`],
            [true, `${formatCount(allEdges.filter(isMissed).length)} never taken`],
          ]}
          value={showsOnlyMissed}
          onChange={setShowsOnlyMissed}
        />
      </Section>
      {visibleGroups.length === 0 && <EmptyState title="Every route has been taken" />}
      <PagedList items={visibleGroups}>
        {([source, edgeCounts]) => (
          <RouteGroup key={source} source={source} edgeCounts={edgeCounts} />
        )}
      </PagedList>
    </div>
  );
}

function RouteGroup(props: { source: string; edgeCounts: readonly EdgeCount[] }): ReactNode {
  const { source, edgeCounts } = props;
  const totalCount = edgeCounts.reduce((sum, { count }) => sum + count, 0);
  return (
    <section className="route-group" aria-label={`From ${formatNodePath(source)}`}>
      <h4>{formatNodePath(source)}</h4>
      <ul>
        {edgeCounts.map(({ edge, count }) => (
          <li key={getEdgeKey(edge)} className={count > 0 ? "" : "missed"}>
            <EdgeName edge={edge} />
            {count > 0 && edge.conditional && (
              <span className="percentage-bar">
                <i style={{ width: `${(100 * count) / totalCount}%` }} />
              </span>
            )}
            <span className="number">{count > 0 ? formatCount(count) : "never"}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
