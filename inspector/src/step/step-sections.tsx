/** The read-only sections of the Step panel. */
import { type ReactNode, useMemo } from "react";
import { joinNodePath } from "../../../src/core/address.ts";
import type { PlainObject } from "../../../src/core/values/plain-object.ts";
import { qualifyRoute } from "../../../src/diagram/path-trace.ts";
import type { WireState } from "../../../src/protocol/wire-types.ts";
import type { Step } from "../history/steps.ts";
import { getTaskSpans, getTaskStatus, type Status, type TaskSpan } from "../history/tasks.ts";
import {
  countEdgesBySource,
  type EdgeCount,
  EdgeName,
  getEdgeKey,
} from "../routes/edge-counts.tsx";
import { useSession } from "../session/session.ts";
import { getBranchId, isStepRunning } from "../session/thread.ts";
import { navigate } from "../session/url-state.ts";
import { DurationBars, RetryBadge } from "../timeline/step-row.tsx";
import { ErrorAlert } from "../ui/feedback.tsx";
import { formatDuration, formatNodeName } from "../ui/format.ts";
import { StatusIcon } from "../ui/icon.tsx";
import { PagedList, Section } from "../ui/layout.tsx";
import { diffValues } from "../value/diff.ts";
import { ValueNode } from "../value/value-tree.tsx";

/** Lists each task of `step` with its duration, and its result, interrupts or error. */
export function TasksSection(props: { step: Step; stateBefore: WireState | undefined }): ReactNode {
  const { step, stateBefore } = props;
  const isRunning = isStepRunning(useSession().thread, step);
  const { spans, totalMs } = getTaskSpans(step.tasks);
  if (spans.length === 0) return null;
  const resultsByTaskId = new Map(stateBefore?.tasks.map(({ id, result }) => [id, result]));
  // Failed tasks come first, so that they are on the first page among thousands of Sends.
  spans.sort((a, b) => Number(!a.task.failure) - Number(!b.task.failure));
  return (
    <Section title="Nodes">
      <PagedList items={spans} pageSize={20}>
        {(span) => (
          <TaskView
            key={span.task.id}
            span={span}
            stepDurationMs={spans.length > 1 ? totalMs : undefined}
            status={getTaskStatus(span.task, step, isRunning)}
            result={resultsByTaskId.get(span.task.id)}
          />
        )}
      </PagedList>
    </Section>
  );
}

interface TaskViewProps {
  readonly span: TaskSpan;
  /** Undefined for the only task of a step, which needs no duration bar. */
  readonly stepDurationMs: number | undefined;
  readonly status: Status;
  readonly result: unknown;
}

function TaskView({ span, stepDurationMs, status, result }: TaskViewProps): ReactNode {
  const { thread } = useSession();
  const { name, attempts = 1, failure, interrupts, checkpoint, duration } = span.task;
  const enterSubgraph = (): void =>
    navigate({ within: checkpoint?.checkpoint_ns, step: undefined, branch: getBranchId(thread) });
  return (
    <div className="task">
      <div className="task-header">
        <StatusIcon status={status} />
        <strong>{formatNodeName(name)}</strong>
        <RetryBadge retryCount={attempts - 1} />
        {checkpoint && (
          <button type="button" className="link" onClick={enterSubgraph}>
            Show subgraph steps
          </button>
        )}
        <span className="spacer" />
        {stepDurationMs !== undefined && <DurationBars spans={[span]} axisMs={stepDurationMs} />}
        <span className="number">{duration !== undefined && formatDuration(duration)}</span>
      </div>
      {status !== "running" && <ErrorAlert error={failure} isStackExpanded />}
      <div className="tree">
        {interrupts.map(({ id, value }) => (
          <ValueNode key={id} name="interrupt" value={value} />
        ))}
        {result != null && <ValueNode name="result" value={result} />}
      </div>
    </div>
  );
}

/** Lists the outgoing edges of each node of a step, and marks those in `routes`. */
export function RoutesSection({ routes }: Pick<WireState, "routes">): ReactNode {
  const { graph, subgraphPath } = useSession();
  const groups = useMemo(() => {
    const path = routes.map((route) => qualifyRoute(subgraphPath, route));
    const edgeCountsBySource = countEdgesBySource(graph, path);
    return [...new Set(routes.map(({ source }) => source))].flatMap((source) => {
      const edgeCounts = edgeCountsBySource.get(joinNodePath(subgraphPath, source));
      return edgeCounts ? { source, edgeCounts } : [];
    });
  }, [graph, subgraphPath, routes]);
  if (groups.length === 0) return null;
  return (
    <Section title="Routes">
      <PagedList items={groups} pageSize={20}>
        {({ source, edgeCounts }) => (
          <div className="step-routes" key={source}>
            <span className="muted" title={formatNodeName(source)}>
              {formatNodeName(source)}
            </span>
            <ul>
              {edgeCounts.map((edgeCount) => (
                <RouteOutcome key={getEdgeKey(edgeCount.edge)} {...edgeCount} />
              ))}
            </ul>
          </div>
        )}
      </PagedList>
    </Section>
  );
}

function RouteOutcome({ edge, count }: EdgeCount): ReactNode {
  const outcome = count === 0 ? "not taken" : edge.conditional ? "chosen" : "always";
  return (
    <li className={outcome.replace(" ", "-")}>
      <EdgeName edge={edge} />
      <small>{outcome}</small>
    </li>
  );
}

/** Lists the joins and deferred nodes that are blocked on other nodes. */
export function WaitingSection({ waiting }: Pick<WireState, "waiting">): ReactNode {
  if (waiting.length === 0) return null;
  return (
    <Section title="Waiting">
      {waiting.map(({ node, waits_for }) => (
        <p className="waiting-node" key={[node, waits_for].join()}>
          <StatusIcon status="paused" />
          <span>
            <strong>{node}</strong> waits for {waits_for.map(formatNodeName).join(", ")}
          </span>
        </p>
      ))}
    </Section>
  );
}

interface ChangesSectionProps {
  readonly oldValues: PlainObject | undefined;
  readonly newValues: PlainObject;
}

export function ChangesSection({ oldValues, newValues }: ChangesSectionProps): ReactNode {
  const changes = useMemo(() => diffValues(oldValues ?? {}, newValues), [oldValues, newValues]);
  return (
    <Section title="Changes">
      {changes.length === 0 && <p className="muted">The state did not change.</p>}
      <PagedList items={changes} pageSize={30}>
        {({ path, before, after }) => (
          <div className="change tree" key={path}>
            <span className="key">{path}</span>
            <div>
              {before !== undefined && (
                <del>
                  <ValueNode value={before} />
                </del>
              )}
              {after !== undefined && (
                <ins>
                  <ValueNode value={after} />
                </ins>
              )}
            </div>
          </div>
        )}
      </PagedList>
    </Section>
  );
}
