import type { ReactNode } from "react";
import { cancelRuns } from "../api/client.ts";
import { useAction } from "../api/hooks.ts";
import { getStepTitle } from "../history/steps.ts";
import { getStepStatus, type Status } from "../history/tasks.ts";
import { startRun, useSession } from "../session/session.ts";
import type { SelectedThread } from "../session/thread.ts";
import { navigate } from "../session/url-state.ts";
import { Button } from "../ui/controls.tsx";
import { ErrorAlert } from "../ui/feedback.tsx";
import { formatThreadId } from "../ui/format.ts";
import { getStatusLabel, StatusIcon } from "../ui/icon.tsx";

/** Renders the thread's status, and the action that applies to that status. */
export function ThreadBar(): ReactNode {
  const session = useSession();
  const { id, isBusy, rootTimeline, refresh } = session.thread;
  const { isPending, error, execute } = useAction();
  const { tab = "graph" } = session.url;
  const lastStep = rootTimeline.steps.at(-1);
  const lastStepStatus = lastStep && getStepStatus(lastStep, false);
  const status = getThreadStatus(session.thread, lastStepStatus);
  const canContinue =
    lastStep?.kind === "unfinished" && (status === "paused" || status === "failed");
  const stopRuns = (): Promise<boolean> => execute(() => cancelRuns(id as string).then(refresh));
  return (
    <>
      <header className="bar thread-bar">
        <h2 title={id}>{id ? formatThreadId(id) : "New thread"}</h2>
        {status && (
          <span className="thread-status" role="status">
            <StatusIcon status={status} />
            <span>
              {status === "paused" && lastStep
                ? `Paused before ${getStepTitle(lastStep)}`
                : getStatusLabel(status)}
            </span>
          </span>
        )}
        <span className="spacer" />
        {isBusy && (
          <Button variant="danger" icon="stop" disabled={isPending} onClick={stopRuns}>
            Stop
          </Button>
        )}
        {canContinue && (
          <Button
            variant="primary"
            icon={lastStepStatus === "failed" ? "retry" : "play"}
            disabled={isPending}
            onClick={() => execute(() => startRun(session, {}))}
          >
            {lastStepStatus === "failed" ? "Retry" : "Continue"}
          </Button>
        )}
        {status === "interrupted" && tab !== "run" && (
          <Button
            className={tab === "graph" ? "narrow-only" : ""}
            onClick={() => navigate({ tab: "run" })}
          >
            Show interrupt
          </Button>
        )}
      </header>
      <ErrorAlert error={error} />
    </>
  );
}

function getThreadStatus(
  { isBusy, summary, rootTimeline }: SelectedThread,
  lastStepStatus: Status | undefined,
): Status | undefined {
  if (isBusy) return "running";
  // A run can fail without a failed task, for example at the step limit.
  const hasRunFailed = rootTimeline.isLatestBranch && summary?.status === "error";
  if (hasRunFailed && lastStepStatus !== "interrupted") return "failed";
  return lastStepStatus === "handled" ? "done" : lastStepStatus;
}
