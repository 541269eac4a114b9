import "./shell.css";
import { type ReactNode, useEffect, useState } from "react";
import { namespaceToNodePath } from "../../../src/core/address.ts";
import type { WireServerInfo } from "../../../src/protocol/wire-types.ts";
import { fetchGraph, fetchServerInfo, type RunOptions } from "../api/client.ts";
import { POLL_INTERVAL_MS, reuseIfEqual, useResource } from "../api/hooks.ts";
import { type Session, SessionContext } from "../session/session.ts";
import { useSelectedThread } from "../session/thread.ts";
import { navigate, useUrlState } from "../session/url-state.ts";
import { EmptyState, ErrorAlert, LoadingState } from "../ui/feedback.tsx";
import { TopBar } from "./top-bar.tsx";
import { Workspace } from "./workspace.tsx";

export function App(): ReactNode {
  const serverInfo = useResource("info", reuseIfEqual(fetchServerInfo), {
    intervalMs: POLL_INTERVAL_MS,
  });
  const { data: info, error } = serverInfo;
  const graphNames = info?.graphs ?? [];
  const { graph: graphName = graphNames[0] } = useUrlState();
  useEffect(() => {
    document.title = graphName ? `${graphName} · Edgewise` : "Edgewise";
  }, [graphName]);
  return (
    <>
      <TopBar graphNames={graphNames} selectedGraphName={graphName} />
      {!info && <LoadingState resource={serverInfo} />}
      {info && error && (
        <p className="offline" role="alert">
          {error.message} Retrying…
        </p>
      )}
      {info && info.faults.length > 0 && <LoadErrors info={info} />}
      {info && graphName && graphNames.length > 0 && (
        <GraphPage key={graphName} graphName={graphName} info={info} />
      )}
      {info?.faults.length === 0 && graphNames.length === 0 && (
        <EmptyState title="No graphs are served" />
      )}
    </>
  );
}

/** Lists the errors of the latest reload of the graph's source. */
function LoadErrors({ info }: { info: WireServerInfo }): ReactNode {
  const hasPreviousVersion = info.graphs.length > 0;
  return (
    <section
      className={hasPreviousVersion ? "load-errors" : "load-errors full-page"}
      aria-label="Load errors"
    >
      <header>
        <h2>The graph failed to load</h2>
        <span className="muted">
          {hasPreviousVersion && "The last version that loaded is shown below. "}
          This page updates when you save a fix.
        </span>
      </header>
      {info.faults.map((error) => (
        <ErrorAlert key={error.message} error={error} />
      ))}
    </section>
  );
}

/** Loads the graph and the thread in the URL concurrently, and provides them as the `Session`. */
function GraphPage({ graphName, info }: { graphName: string; info: WireServerInfo }): ReactNode {
  const url = useUrlState();
  const servedGraph = useResource(
    graphName,
    reuseIfEqual(() => fetchGraph(graphName)),
    { version: info },
  );
  const thread = useSelectedThread(url, info.limits.maxPageSize);
  const [runOptions, setRunOptions] = useState<RunOptions>({ breakpoints: [] });

  const threadGraphName = thread.summary?.metadata.graph_id;
  useEffect(() => {
    // A link may name only the thread, so the thread's graph takes precedence.
    if (threadGraphName !== undefined && threadGraphName !== graphName) {
      navigate({ graph: threadGraphName }, { replace: true });
    }
  }, [threadGraphName, graphName]);

  if (!servedGraph.data) return <LoadingState resource={servedGraph} />;
  const { nodes, subgraphs } = servedGraph.data.graph;
  // A reload can remove a node, and the server rejects a breakpoint at an unknown node.
  const breakpoints = runOptions.breakpoints.filter(
    (nodePath) => Object.hasOwn(nodes, nodePath) || subgraphs.some(({ id }) => id === nodePath),
  );
  const session: Session = {
    ...servedGraph.data,
    url,
    subgraphPath: namespaceToNodePath(url.within ?? ""),
    limits: info.limits,
    thread,
    runOptions: { ...runOptions, breakpoints },
    updateRunOptions: (update) => setRunOptions((options) => ({ ...options, ...update })),
  };
  return (
    <SessionContext value={session}>
      <Workspace />
    </SessionContext>
  );
}
