import { memo, type ReactNode } from "react";
import type { WireTask } from "../../../src/protocol/wire-types.ts";
import { getStepTitle, type Step } from "../history/steps.ts";
import { getStepStatus, getTaskSpans, type TaskSpan } from "../history/tasks.ts";
import { formatCount, formatDuration, formatNodeName } from "../ui/format.ts";
import { Icon, StatusIcon } from "../ui/icon.tsx";

interface StepRowProps {
  readonly step: Step;
  readonly isRunning: boolean;
  /** Whether another branch starts after this step. */
  readonly isForkPoint: boolean;
  /** The duration of the branch's longest step. */
  readonly axisMs: number;
}

/** A row has bars for only this many tasks: the slowest. */
const MAX_BARS = 4;
/** On a shorter axis, timer noise would look like a slow node. */
const MIN_AXIS_MS = 50;

export const StepRow = memo(function StepRow(props: StepRowProps): ReactNode {
  const { step, isRunning, isForkPoint, axisMs } = props;
  const { spans, totalMs } = getTaskSpans(step.tasks);
  const longestSpans = spans.toSorted((a, b) => b.durationMs - a.durationMs).slice(0, MAX_BARS);
  const tasksByNode = Map.groupBy(step.tasks, ({ name }) => name);
  // A fork only repeats the routes of the previous step.
  const routes = step.kind === "fork" ? [] : (step.after?.routes ?? []);
  const routeLabels = new Set(
    routes
      .filter(({ kind }) => kind !== "edge" && kind !== "join")
      .map(({ label, target }) => formatNodeName(label ?? target)),
  );
  const hasDuration = step.tasks.some((task) => task.duration !== undefined);
  return (
    <div className="step-row">
      <span className="number">{step.number}</span>
      <StatusIcon status={getStepStatus(step, isRunning)} />
      <span className="step-summary" title={getStepTitle(step)}>
        {tasksByNode.size === 0 && <em>{getStepTitle(step)}</em>}
        {[...tasksByNode].map(([name, tasks]) => (
          <NodeSummary key={name} name={name} tasks={tasks} showsDuration={tasksByNode.size > 1} />
        ))}
        {routeLabels.size > 0 && (
          <span className="route-labels">
            <Icon name="arrow" />
            {[...routeLabels].join(", ")}
          </span>
        )}
        {isForkPoint && (
          <span className="fork-point" role="img" aria-label="Fork point" title="Fork point">
            <Icon name="fork" />
          </span>
        )}
      </span>
      <DurationBars spans={spans.filter((span) => longestSpans.includes(span))} axisMs={axisMs} />
      <span className="number">{hasDuration && formatDuration(totalMs)}</span>
    </div>
  );
});

interface NodeSummaryProps {
  readonly name: string;
  readonly tasks: readonly WireTask[];
  readonly showsDuration: boolean;
}

function NodeSummary({ name, tasks, showsDuration }: NodeSummaryProps): ReactNode {
  const retryCount = tasks.reduce((sum, { attempts = 1 }) => sum + attempts - 1, 0);
  const maxDurationMs = tasks.reduce((max, task) => Math.max(max, task.duration ?? -1), -1);
  return (
    <span className="node-summary">
      {formatNodeName(name)}
      {tasks.length > 1 && <small>×{formatCount(tasks.length)}</small>}
      {showsDuration && maxDurationMs >= 0 && (
        <small className="duration">{formatDuration(maxDurationMs)}</small>
      )}
      <RetryBadge retryCount={retryCount} />
    </span>
  );
}

export function RetryBadge({ retryCount }: { retryCount: number }): ReactNode {
  if (retryCount < 1) return null;
  return <span className="badge">{retryCount === 1 ? "1 retry" : `${retryCount} retries`}</span>;
}

/** Renders `spans` as stacked bars on a time axis whose full width is `axisMs`. */
export function DurationBars(props: { spans: readonly TaskSpan[]; axisMs: number }): ReactNode {
  const toPercentage = (milliseconds: number): string =>
    `${(100 * milliseconds) / Math.max(props.axisMs, MIN_AXIS_MS)}%`;
  return (
    <span className="duration-bars" aria-hidden="true">
      {props.spans.map(
        ({ task, startMs, durationMs }) =>
          task.duration !== undefined && (
            <i
              key={task.id}
              className={task.failure ? "failed" : ""}
              style={{ marginLeft: toPercentage(startMs), width: toPercentage(durationMs) }}
            />
          ),
      )}
    </span>
  );
}
