import "./threads.css";
import { type ReactNode, useRef, useState } from "react";
import type { WireThreadStatus } from "../../../src/protocol/wire-types.ts";
import { countThreads, searchThreads, type ThreadSummary } from "../api/client.ts";
import { POLL_INTERVAL_MS, reuseIfEqual, useResource } from "../api/hooks.ts";
import type { Status } from "../history/tasks.ts";
import { useSession } from "../session/session.ts";
import { buildHref, LATEST_STEP, navigate, type UrlState } from "../session/url-state.ts";
import { Button, ToggleGroup } from "../ui/controls.tsx";
import { EmptyState, LoadingState } from "../ui/feedback.tsx";
import { formatCount, formatThreadId, formatTimestamp } from "../ui/format.ts";
import { StatusIcon } from "../ui/icon.tsx";
import { useShortcuts } from "../ui/shortcuts.tsx";

const INITIAL_LIMIT = 50;

const ICON_STATUSES: Record<WireThreadStatus, Status | undefined> = {
  idle: undefined,
  busy: "running",
  interrupted: "interrupted",
  error: "failed",
};

export function ThreadsPane(): ReactNode {
  const { graphName, thread, limits } = useSession();
  const [query, setQuery] = useState("");
  const [status, setStatus] = useState<WireThreadStatus>();
  const [requestedLimit, setRequestedLimit] = useState(INITIAL_LIMIT);
  const limit = Math.min(requestedLimit, limits.maxPageSize);
  const searchInputRef = useRef<HTMLInputElement>(null);
  const searchResult = useResource(
    graphName,
    reuseIfEqual(async () => {
      const [threads, interruptedCount] = await Promise.all([
        searchThreads({ graphName, status, query: query.trim() }, limit),
        countThreads({ graphName, status: "interrupted" }),
      ]);
      return { threads, interruptedCount, status, query };
    }),
    {
      version: `${limit} ${status} ${thread.summary?.status} ${query}`,
      intervalMs: 2 * POLL_INTERVAL_MS,
    },
  );
  const openNewThread = (): void => navigate({ ...LATEST_STEP, thread: undefined, tab: "run" });
  useShortcuts({ n: openNewThread, "/": () => searchInputRef.current?.focus() });

  const { threads, interruptedCount = 0 } = searchResult.data ?? {};
  const inboxLabel = (
    <>
      Inbox {interruptedCount > 0 && <span className="badge">{formatCount(interruptedCount)}</span>}
    </>
  );
  return (
    <nav className="threads" aria-label="Threads">
      <header className="bar">
        <h2>Threads</h2>
        <span className="spacer" />
        <Button icon="plus" onClick={openNewThread}>
          New
        </Button>
      </header>
      <div className="filters">
        <input
          ref={searchInputRef}
          type="search"
          aria-label="Search threads"
          placeholder="Search"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
        />
        <ToggleGroup<WireThreadStatus | undefined>
          label="Status"
          options={[
            [undefined, "All"],
            ["interrupted", inboxLabel],
            ["busy", "Running"],
            ["error", "Failed"],
          ]}
          value={status}
          onChange={setStatus}
        />
      </div>
      <div className="scroll">
        {!searchResult.data && <LoadingState resource={searchResult} />}
        {searchResult.data?.threads.length === 0 && <NoThreads {...searchResult.data} />}
        {threads?.map((summary) => (
          <ThreadLink
            key={summary.thread_id}
            summary={summary}
            isSelected={summary.thread_id === thread.id}
          />
        ))}
        {threads?.length === limit && limit < limits.maxPageSize && (
          <button type="button" className="link more" onClick={() => setRequestedLimit(limit * 2)}>
            Older threads…
          </button>
        )}
      </div>
    </nav>
  );
}

function NoThreads(props: { status: WireThreadStatus | undefined; query: string }): ReactNode {
  if (props.query) return <EmptyState title="No threads match" />;
  if (props.status) return <EmptyState title={`No ${ICON_STATUSES[props.status]} threads`} />;
  return <EmptyState title="No threads yet">Starting a run creates one.</EmptyState>;
}

function ThreadLink(props: { summary: ThreadSummary; isSelected: boolean }): ReactNode {
  const { thread_id, status, metadata, preview, updated_at } = props.summary;
  const url: UrlState = { ...LATEST_STEP, graph: metadata.graph_id, thread: thread_id, tab: "run" };
  const iconStatus = ICON_STATUSES[status];
  return (
    <a
      className="thread"
      href={buildHref(url)}
      aria-current={props.isSelected}
      onClick={(event) => {
        if (event.metaKey || event.ctrlKey || event.shiftKey) return;
        event.preventDefault();
        navigate(url);
      }}
    >
      <span className={preview ? "preview" : "preview muted"}>{preview || "Untitled"}</span>
      {iconStatus && <StatusIcon status={iconStatus} />}
      <small>
        <code>{formatThreadId(thread_id)}</code>
        <time dateTime={updated_at}>{formatTimestamp(updated_at)}</time>
      </small>
    </a>
  );
}
