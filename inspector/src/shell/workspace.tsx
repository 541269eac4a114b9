import type { ReactNode } from "react";
import { fetchRouteCounts } from "../api/client.ts";
import { POLL_INTERVAL_MS, reuseIfEqual, useResource } from "../api/hooks.ts";
import { GraphPane } from "../graph/graph-pane.tsx";
import { RoutesPanel } from "../routes/routes-panel.tsx";
import { RunPanel } from "../run/run-panel.tsx";
import { ThreadBar } from "../run/thread-bar.tsx";
import { useSession } from "../session/session.ts";
import { navigate, type UrlState } from "../session/url-state.ts";
import { StepPanel } from "../step/step-panel.tsx";
import { ThreadsPane } from "../threads/threads-pane.tsx";
import { TimelinePane } from "../timeline/timeline-pane.tsx";
import { ToggleGroup } from "../ui/controls.tsx";
import { ErrorBoundary } from "../ui/feedback.tsx";
import { useShortcuts } from "../ui/shortcuts.tsx";

type Tab = NonNullable<UrlState["tab"]>;

const PANEL_TABS = [
  ["run", "Run"],
  ["step", "Step"],
  ["routes", "Routes"],
] as const;

const selectTab = (tab: Tab): void => navigate({ tab });

/** Arranges the threads, graph, timeline and side panel. A narrow viewport displays one at a time. */
export function Workspace(): ReactNode {
  const { graphName, url, thread } = useSession();
  const { tab = "graph" } = url;
  const panel = tab === "step" || tab === "routes" ? tab : "run";
  const routeCounts = useResource(
    panel === "routes" ? graphName : undefined,
    reuseIfEqual(() => fetchRouteCounts(graphName)),
    { version: thread.summary, intervalMs: 5 * POLL_INTERVAL_MS },
  );
  useShortcuts({
    1: () => selectTab("run"),
    2: () => selectTab("step"),
    3: () => selectTab("routes"),
  });
  return (
    <main className="workspace" data-tab={tab}>
      <ThreadsPane />
      <div className="status-pane">
        <ThreadBar key={thread.id} />
      </div>
      <section className="graph" aria-label="Graph">
        <ErrorBoundary>
          <GraphPane routeCounts={routeCounts.data} />
        </ErrorBoundary>
      </section>
      <TimelinePane />
      <aside className="panel">
        <ToggleGroup<Tab>
          variant="tabs"
          label="Panel"
          options={PANEL_TABS}
          value={panel}
          onChange={selectTab}
        />
        {/* Hidden but still mounted, so that typed input survives a switch of tabs. */}
        <div className="panel-body" hidden={panel !== "run"}>
          <ErrorBoundary>
            <RunPanel />
          </ErrorBoundary>
        </div>
        <div className="panel-body" hidden={panel === "run"}>
          <ErrorBoundary key={panel}>
            {panel === "step" && <StepPanel />}
            {panel === "routes" && <RoutesPanel routeCounts={routeCounts} />}
          </ErrorBoundary>
        </div>
      </aside>
      <ToggleGroup<Tab>
        variant="tabs"
        label="View"
        options={[["threads", "Threads"], ["graph", "Graph"], ...PANEL_TABS]}
        value={tab}
        onChange={selectTab}
      />
    </main>
  );
}
