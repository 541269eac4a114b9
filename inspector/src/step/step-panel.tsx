import "./step.css";
import { type ReactNode, useState } from "react";
import type { WireState } from "../../../src/protocol/wire-types.ts";
import { type Checkpoint, fetchState } from "../api/client.ts";
import { useAction, useResource } from "../api/hooks.ts";
import { getStepTitle, type Step } from "../history/steps.ts";
import { findBreakpointNodes, selectStep, startRun, useSession } from "../session/session.ts";
import { Button, IconButton } from "../ui/controls.tsx";
import { EmptyState, ErrorAlert, LoadingState } from "../ui/feedback.tsx";
import { formatNodePath } from "../ui/format.ts";
import { Section } from "../ui/layout.tsx";
import { ValueTree } from "../value/value-tree.tsx";
import { StateEditor } from "./state-editor.tsx";
import { ChangesSection, RoutesSection, TasksSection, WaitingSection } from "./step-sections.tsx";

export function StepPanel(): ReactNode {
  const session = useSession();
  const { steps, selectedIndex } = session.thread.timeline;
  const step = steps[selectedIndex];
  if (!step) {
    return (
      <EmptyState title="No step selected">
        Select a step in the timeline, or a node that ran.
      </EmptyState>
    );
  }
  const [previousStep, nextStep] = [steps[selectedIndex - 1], steps[selectedIndex + 1]];
  return (
    <>
      <header className="step-header">
        <span className="muted">Step {step.number}</span>
        <h2>
          {session.subgraphPath && `${formatNodePath(session.subgraphPath)} › `}
          {getStepTitle(step)}
        </h2>
        <span className="spacer" />
        <IconButton
          icon="left"
          label="Previous step"
          disabled={!previousStep}
          onClick={() => selectStep(session, previousStep)}
        />
        <IconButton
          icon="right"
          label="Next step"
          disabled={!nextStep}
          onClick={() => selectStep(session, nextStep)}
        />
      </header>
      <StepDetails key={step.id} step={step} />
    </>
  );
}

function StepDetails({ step }: { step: Step }): ReactNode {
  const { thread, url } = useSession();
  const [isEditing, setIsEditing] = useState(false);
  const threadId = thread.id as string;
  const fetchStateAt = (entry: Checkpoint | undefined): Promise<WireState> | undefined =>
    entry && fetchState(threadId, entry.checkpoint);
  // Only the latest state includes the writes of the step's finished tasks. An edit of a state
  // without them would overwrite values that the user never saw.
  const isPending = !step.after && !thread.isBusy && step.before === thread.history.data?.at(-1);
  const states = useResource(
    step.id,
    () =>
      Promise.all([
        isPending
          ? fetchState(threadId, { checkpoint_ns: url.within ?? "" })
          : fetchStateAt(step.before),
        fetchStateAt(step.after),
      ]),
    { version: step.after ? undefined : thread.version },
  );
  const [stateBefore, stateAfter] = states.data ?? [];
  const values = (stateAfter ?? stateBefore)?.values;
  const checkpoint = (step.after ?? step.before) as Checkpoint;
  if (isEditing && values) {
    return (
      <StateEditor checkpoint={checkpoint} values={values} onClose={() => setIsEditing(false)} />
    );
  }
  return (
    <div className="scroll">
      <StepActions step={step} onEdit={values && (() => setIsEditing(true))} />
      <TasksSection step={step} stateBefore={stateBefore} />
      {step.after && <RoutesSection routes={step.after.routes} />}
      <WaitingSection waiting={checkpoint.waiting} />
      {stateAfter && (
        <ChangesSection oldValues={stateBefore?.values} newValues={stateAfter.values} />
      )}
      {values ? (
        <Section title={stateAfter ? "State after" : "Current state"}>
          <ValueTree value={values} />
        </Section>
      ) : (
        <LoadingState resource={states} />
      )}
    </div>
  );
}

/** The buttons that fork the thread at `step`. `onEdit` is undefined until the state has loaded. */
function StepActions({
  step,
  onEdit,
}: {
  step: Step;
  onEdit: (() => void) | undefined;
}): ReactNode {
  const session = useSession();
  const { isPending, error, execute } = useAction();
  const { before, after, tasks } = step;
  const disabled = session.thread.isBusy || isPending;
  const breakpointNodes = findBreakpointNodes(session, after?.tasks ?? []).join(", ");
  const runFrom = ({ checkpoint }: Checkpoint): Promise<boolean> =>
    execute(() => startRun(session, { checkpoint }));
  return (
    <div className="step-actions">
      <div className="actions">
        <Button icon="edit" disabled={disabled || !onEdit} onClick={onEdit}>
          Edit state
        </Button>
        {before && after && tasks.length > 0 && (
          <Button icon="retry" disabled={disabled} onClick={() => runFrom(before)}>
            Run again
          </Button>
        )}
        {after && after.tasks.length > 0 && (
          <Button icon="fork" disabled={disabled} onClick={() => runFrom(after)}>
            {breakpointNodes ? `Run ${breakpointNodes} without pausing` : "Run from here"}
          </Button>
        )}
      </div>
      <ErrorAlert error={error} />
    </div>
  );
}
