import { useMemo, useSyncExternalStore } from "react";

/** The page's selection. It is stored in the query string, so that a link reproduces the view. */
export interface UrlState {
  readonly graph?: string | undefined;
  readonly thread?: string | undefined;
  /** The id of a checkpoint on the selected branch. The default is the newest branch. */
  readonly branch?: string | undefined;
  /** The namespace of the subgraph call whose steps the timeline lists. */
  readonly within?: string | undefined;
  /** The id of the selected step. By default the selection follows the latest step. */
  readonly step?: string | undefined;
  /** The side panel. A narrow viewport displays a single pane, which this selects. */
  readonly tab?: "threads" | "graph" | "run" | "step" | "routes" | undefined;
}

/** The update that deselects any past step, branch or subgraph call. */
export const LATEST_STEP: UrlState = { branch: undefined, within: undefined, step: undefined };

/** Only a change to one of these adds a history entry, so Back skips steps and tabs. */
const HISTORY_KEYS = ["graph", "thread", "branch", "within"] as const;

const parseUrlState = (search: string): UrlState => Object.fromEntries(new URLSearchParams(search));

function subscribeToUrl(onChange: () => void): () => void {
  addEventListener("popstate", onChange);
  return () => removeEventListener("popstate", onChange);
}

export function useUrlState(): UrlState {
  const search = useSyncExternalStore(subscribeToUrl, () => location.search);
  return useMemo(() => parseUrlState(search), [search]);
}

/** Returns the current query string with `update` applied. */
export function buildHref(update: UrlState): string {
  const entries = Object.entries({ ...parseUrlState(location.search), ...update });
  return `?${new URLSearchParams(entries.filter(([, value]) => value))}`;
}

/** Applies `update` to the URL. With `replace`, it never adds a history entry. */
export function navigate(update: UrlState, { replace = false } = {}): void {
  const href = buildHref(update);
  const [current, next] = [parseUrlState(location.search), parseUrlState(href)];
  const addsEntry = !replace && HISTORY_KEYS.some((key) => current[key] !== next[key]);
  history[addsEntry ? "pushState" : "replaceState"](null, "", href);
  dispatchEvent(new PopStateEvent("popstate"));
}
