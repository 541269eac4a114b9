import "./timeline.css";
import { type ReactNode, useMemo } from "react";
import type { Checkpoint } from "../api/client.ts";
import { getCheckpointId } from "../history/checkpoints.ts";
import { getTaskSpans } from "../history/tasks.ts";
import { selectStep, useSession } from "../session/session.ts";
import { isStepRunning } from "../session/thread.ts";
import { LATEST_STEP, navigate } from "../session/url-state.ts";
import { Button, IconButton } from "../ui/controls.tsx";
import { EmptyState, LoadingState } from "../ui/feedback.tsx";
import { formatNodePath, formatQuantity } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { useShortcuts } from "../ui/shortcuts.tsx";
import { StepRow } from "./step-row.tsx";
import { VirtualList } from "./virtual-list.tsx";

export function TimelinePane(): ReactNode {
  const session = useSession();
  const { url, thread } = session;
  const { steps, selectedIndex } = thread.timeline;
  useShortcuts({
    j: () => selectStep(session, steps[selectedIndex + 1]),
    k: () => selectStep(session, steps[selectedIndex - 1]),
  });
  return (
    <section className="timeline" aria-label="Timeline">
      <header className="bar">
        {url.within ? <SubgraphBreadcrumb namespace={url.within} /> : <h2>Timeline</h2>}
        {steps.length > 0 && <span className="muted">{formatQuantity(steps.length, "step")}</span>}
        <span className="spacer" />
        {url.step && selectedIndex < steps.length - 1 && (
          <Button variant="ghost" onClick={() => navigate({ step: undefined })}>
            Latest
          </Button>
        )}
        <BranchPicker />
      </header>
      <StepList />
    </section>
  );
}

function StepList(): ReactNode {
  const session = useSession();
  const { thread } = session;
  const { steps, selectedIndex, tree } = thread.timeline;
  const axisMs = useMemo(
    () => steps.reduce((max, { tasks }) => Math.max(max, getTaskSpans(tasks).totalMs), 0),
    [steps],
  );
  if (thread.summary === null) {
    return <EmptyState title="Thread not found">It may have been deleted.</EmptyState>;
  }
  if (thread.id && !thread.history.data) return <LoadingState resource={thread.history} />;
  if (steps.length === 0) {
    return <EmptyState title="No steps yet">Start a run to list its steps here.</EmptyState>;
  }
  return (
    <VirtualList
      label="Steps"
      items={steps}
      selectedIndex={selectedIndex}
      onSelect={(step) => selectStep(session, step)}
      onActivate={(step) => selectStep(session, step, { tab: "step" })}
    >
      {(step) => (
        <StepRow
          step={step}
          isRunning={isStepRunning(thread, step)}
          isForkPoint={step.after !== undefined && tree.getChildren(step.after).length > 1}
          axisMs={axisMs}
        />
      )}
    </VirtualList>
  );
}

/** Names the subgraph call at `namespace`, and links to the root step that made the call. */
function SubgraphBreadcrumb({ namespace }: { namespace: string }): ReactNode {
  const { thread, subgraphPath } = useSession();
  const callerStep = thread.rootTimeline.steps.findLast(({ tasks }) =>
    tasks.some(({ checkpoint }) => checkpoint && namespace.startsWith(checkpoint.checkpoint_ns)),
  );
  const leaveSubgraph = (): void => navigate({ within: undefined, step: callerStep?.id });
  return (
    <>
      <Button variant="ghost" icon="left" onClick={leaveSubgraph}>
        Timeline
      </Button>
      <h2>{formatNodePath(subgraphPath)}</h2>
    </>
  );
}

/** Switches between the thread's branches, which are numbered in the order of their heads. */
function BranchPicker(): ReactNode {
  const { tree, branch } = useSession().thread.rootTimeline;
  const { heads } = tree;
  const index = heads.indexOf(branch.at(-1) as Checkpoint);
  const selectBranch = (offset: number): void => {
    const head = heads[index + offset];
    if (!head) return;
    navigate({ ...LATEST_STEP, branch: head === heads.at(-1) ? undefined : getCheckpointId(head) });
  };
  useShortcuts({ "[": () => selectBranch(-1), "]": () => selectBranch(1) });
  if (heads.length < 2) return null;
  return (
    <div className="branch-picker">
      <IconButton
        icon="left"
        label="Older branch"
        disabled={index === 0}
        onClick={() => selectBranch(-1)}
      />
      <Icon name="fork" />
      <span>
        Branch {index + 1} of {heads.length}
      </span>
      <IconButton
        icon="right"
        label="Newer branch"
        disabled={index === heads.length - 1}
        onClick={() => selectBranch(1)}
      />
    </div>
  );
}
