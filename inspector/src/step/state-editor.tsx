import { type ReactNode, useState } from "react";
import { isPlainObject, type PlainObject } from "../../../src/core/values/plain-object.ts";
import { type Checkpoint, fetchState, overwriteState } from "../api/client.ts";
import { Form } from "../form/form.tsx";
import { JsonField } from "../form/json-field.tsx";
import { findBreakpointNodes, startRun, useSession } from "../session/session.ts";
import { LATEST_STEP, navigate } from "../session/url-state.ts";
import { Button } from "../ui/controls.tsx";
import { formatNodeName } from "../ui/format.ts";
import { getOwnProperty, isJsonEqual } from "../value/diff.ts";

interface StateEditorProps {
  readonly checkpoint: Checkpoint;
  readonly values: PlainObject;
  onClose(): void;
}

/** Saves an edited state as a child of `checkpoint`, and optionally runs from that child. */
export function StateEditor({ checkpoint, values, onClose }: StateEditorProps): ReactNode {
  const session = useSession();
  const { thread, url } = session;
  // The edit is compared with the values that the user saw, not with those of a later reload.
  const [originalValues] = useState(values);
  const [editedValues, setEditedValues] = useState<unknown>(values);
  const [asNode, setAsNode] = useState("");
  const [shouldRun, setShouldRun] = useState(true);
  const [warnedNodes, setWarnedNodes] = useState("");
  const isFork = thread.timeline.tree.getChildren(checkpoint).length > 0;
  // An edit of a subgraph call that the run has left belongs to no branch until a run re-enters it.
  const mustRun =
    url.within !== undefined &&
    (isFork || checkpoint.tasks.length === 0 || !thread.rootTimeline.isLatestBranch);
  const sourceNodes = [...new Set(checkpoint.routes.map(({ source }) => source))];

  const saveState = async (): Promise<void> => {
    const threadId = thread.id as string;
    const changedValues = getChangedValues(originalValues, editedValues);
    const newCheckpoint = await overwriteState(
      threadId,
      checkpoint.checkpoint,
      changedValues,
      asNode || undefined,
    );
    const { tasks } = await fetchState(threadId, newCheckpoint);
    // A run skips the breakpoints at its first step. That is intended only for those at which the
    // thread was already paused.
    const pausedNodes = isFork ? [] : checkpoint.tasks.map(({ name }) => name);
    const breakpointNodes = findBreakpointNodes(session, tasks)
      .filter((name) => !pausedNodes.includes(name))
      .join(", ");
    if (mustRun && breakpointNodes && breakpointNodes !== warnedNodes) {
      setWarnedNodes(breakpointNodes);
      throw new Error(
        `This edit routes to ${breakpointNodes}, which has a breakpoint. Fork again to run it without pausing.`,
      );
    }
    if (mustRun || (shouldRun && !breakpointNodes && tasks.length > 0)) {
      await startRun(session, { checkpoint: newCheckpoint });
    }
    thread.refresh();
    navigate(LATEST_STEP);
    onClose();
  };
  const secondaryActions = (
    <>
      {!mustRun && (
        <label className="checkbox">
          <input
            type="checkbox"
            checked={shouldRun}
            onChange={({ target }) => setShouldRun(target.checked)}
          />
          Run after saving
        </label>
      )}
      <span className="spacer" />
      <Button onClick={onClose}>Cancel</Button>
    </>
  );
  return (
    <div className="state-editor">
      <Form
        submitLabel={isFork || mustRun ? "Fork" : "Save"}
        submitIcon={isFork || mustRun ? "fork" : "check"}
        disabled={thread.isBusy}
        secondaryActions={secondaryActions}
        onSubmit={saveState}
      >
        <JsonField label="State" initialValue={values} required onChange={setEditedValues} />
        {sourceNodes.length > 1 && (
          <label className="field">
            <span className="field-name">Update as node</span>
            <select value={asNode} onChange={({ target }) => setAsNode(target.value)}>
              <option value="">None</option>
              {sourceNodes.map((node) => (
                <option key={node} value={node}>
                  {formatNodeName(node)}
                </option>
              ))}
            </select>
          </label>
        )}
        <small>Routers run again on the edited state. Earlier steps are unchanged.</small>
      </Form>
    </div>
  );
}

/** Returns only the changed keys, so that the others retain the types that JSON cannot represent. */
function getChangedValues(originalValues: PlainObject, editedValues: unknown): PlainObject {
  if (!isPlainObject(editedValues)) throw new Error("The state must be an object.");
  const removedKey = Object.keys(originalValues).find((key) => !Object.hasOwn(editedValues, key));
  if (removedKey !== undefined) {
    throw new Error(`Key "${removedKey}" cannot be removed from the state. Set another value.`);
  }
  const changedEntries = Object.entries(editedValues).filter(
    ([key, value]) => !isJsonEqual(getOwnProperty(originalValues, key), value),
  );
  if (changedEntries.length === 0) throw new Error("The state is unchanged.");
  return Object.fromEntries(changedEntries);
}
