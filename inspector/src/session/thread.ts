import { useMemo, useState } from "react";
import type { WireState } from "../../../src/protocol/wire-types.ts";
import { fetchState, fetchThread, type ThreadSummary } from "../api/client.ts";
import { POLL_INTERVAL_MS, type Resource, reuseIfEqual, useResource } from "../api/hooks.ts";
import {
  filterByRootBranch,
  getCheckpointId,
  type History,
  loadHistory,
} from "../history/checkpoints.ts";
import { type Step, type Timeline, useTimeline } from "../history/steps.ts";
import { type Activity, useActivity } from "./activity.ts";
import type { UrlState } from "./url-state.ts";

/** The thread in the URL, synchronized with the server. */
export interface SelectedThread {
  readonly id: string | undefined;
  /** `null` if the thread does not exist, and undefined while it is loading. */
  readonly summary: ThreadSummary | null | undefined;
  readonly isBusy: boolean;
  readonly activity: Readonly<Activity>;
  /** The steps of the root graph. */
  readonly rootTimeline: Timeline;
  /** The displayed steps: those of the subgraph call in the URL, or else `rootTimeline`. */
  readonly timeline: Timeline;
  /** The checkpoints that `timeline` is built from. */
  readonly history: Resource<History>;
  /** Changes whenever the thread's stored data may have changed. */
  readonly version: string;
  refresh(): void;
}

export function useSelectedThread(url: UrlState, maxPageSize: number): SelectedThread {
  const { thread: id, within: namespace, branch: branchId, step: stepId } = url;
  const [refreshCount, setRefreshCount] = useState(0);
  const activity = useActivity(id);
  const summaryVersion = `${refreshCount} ${activity.revision}`;
  const { data: summary } = useResource(
    id,
    reuseIfEqual(() => fetchThread(id as string)),
    { version: summaryVersion, intervalMs: POLL_INTERVAL_MS },
  );

  const isBusy = summary?.status === "busy";
  const version = `${summaryVersion} ${summary?.status} ${summary?.updated_at}`;
  // A run that another client started may not stream its steps, so a busy thread is polled.
  const reloadOptions = { version, intervalMs: isBusy ? POLL_INTERVAL_MS : undefined };
  const rootHistory = useResource<History>(
    id,
    (cachedHistory) => loadHistory(id as string, "", maxPageSize, cachedHistory),
    reloadOptions,
  );
  const subgraphHistory = useResource<History>(
    id && namespace && `${id} ${namespace}`,
    (cachedHistory) => loadHistory(id as string, namespace ?? "", maxPageSize, cachedHistory),
    reloadOptions,
  );

  const rootTimeline = useTimeline(rootHistory.data, branchId, namespace ? undefined : stepId);
  const callHistory = useMemo(
    () => subgraphHistory.data && filterByRootBranch(subgraphHistory.data, rootTimeline.branch),
    [subgraphHistory.data, rootTimeline.branch],
  );
  const subgraphTimeline = useTimeline(callHistory, undefined, stepId);
  return {
    id,
    summary,
    isBusy,
    activity,
    rootTimeline,
    timeline: namespace ? subgraphTimeline : rootTimeline,
    history: namespace ? subgraphHistory : rootHistory,
    version,
    refresh: () => setRefreshCount((count) => count + 1),
  };
}

/** Returns the URL's `branch` for the selected branch: undefined for the latest, else its head. */
export function getBranchId({ rootTimeline }: SelectedThread): string | undefined {
  const head = rootTimeline.branch.at(-1);
  return head && !rootTimeline.isLatestBranch ? getCheckpointId(head) : undefined;
}

/** Fetches the state at the head of the selected branch. */
export function fetchHeadState({ id, isBusy, rootTimeline }: SelectedThread): Promise<WireState> {
  const { branch, isLatestBranch } = rootTimeline;
  const checkpoint = isLatestBranch && !isBusy ? undefined : branch.at(-1)?.checkpoint;
  return fetchState(id as string, checkpoint ?? {});
}

export function isStepRunning(thread: SelectedThread, step: Step): boolean {
  const isLastStep = step === thread.timeline.steps.at(-1);
  return thread.isBusy && thread.rootTimeline.isLatestBranch && isLastStep && !step.after;
}
