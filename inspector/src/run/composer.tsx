import { type ReactNode, type Ref, useRef, useState } from "react";
import { useAction } from "../api/hooks.ts";
import { ChatInput } from "../chat/chat.tsx";
import { Form } from "../form/form.tsx";
import { JsonField } from "../form/json-field.tsx";
import { findMessagesKey } from "../form/json-schema.ts";
import { SchemaField } from "../form/schema-field.tsx";
import { isUserNode } from "../graph/scene.ts";
import { startRun, useSession } from "../session/session.ts";
import { Button, ToggleGroup } from "../ui/controls.tsx";
import { ErrorAlert } from "../ui/feedback.tsx";
import { formatNodePath } from "../ui/format.ts";

type InputMode = "Chat" | "Form" | "JSON";

/** Starts a run with new input. The Form and JSON modes edit the same value. */
export function Composer(): ReactNode {
  const session = useSession();
  const { schemas, thread } = session;
  const messagesKey = findMessagesKey(schemas.input_schema);
  const modes: InputMode[] = messagesKey ? ["Chat", "Form", "JSON"] : ["Form", "JSON"];
  const [userMode, setUserMode] = useState<InputMode>();
  const mode = userMode && modes.includes(userMode) ? userMode : (modes[0] as InputMode);
  const [input, setInput] = useState<unknown>();
  const [showsOptions, setShowsOptions] = useState(!!schemas.context_schema?.required?.length);
  const [expandedAtStepId, setExpandedAtStepId] = useState<string>();
  const chatAction = useAction();
  const disabled = thread.isBusy || thread.summary === null;

  const optionsFormRef = useRef<HTMLFormElement>(null);
  const submitInput = async (input: unknown): Promise<void> => {
    if (optionsFormRef.current?.reportValidity() === false) {
      throw new Error("Correct the options first.");
    }
    await startRun(session, { input });
  };
  const sendMessage = (content: string): Promise<boolean> =>
    chatAction.execute(() => submitInput({ [messagesKey as string]: [{ role: "user", content }] }));

  const lastStep = thread.rootTimeline.steps.at(-1);
  const isUnfinished = lastStep?.kind === "unfinished";
  const isStopped = isUnfinished && !thread.isBusy;
  const hasInterrupts = isUnfinished && lastStep.tasks.some((task) => task.interrupts.length > 0);
  const awaitsUser = hasInterrupts || (isStopped && thread.summary?.status === "interrupted");
  // The form collapses while the thread awaits the user, who could mistake Run for resuming it.
  const isCollapsed = awaitsUser && expandedAtStepId !== lastStep.id;

  return (
    <section className={thread.id ? "composer" : "composer new-thread"} aria-label="Start a run">
      <div className="actions">
        <ToggleGroup
          label="Input mode"
          options={modes.map((mode) => [mode, mode])}
          value={mode}
          onChange={setUserMode}
        />
        <span className="spacer" />
        <Button
          variant="ghost"
          aria-expanded={showsOptions}
          onClick={() => setShowsOptions(!showsOptions)}
        >
          Options
        </Button>
      </div>
      {showsOptions && <RunOptionsForm ref={optionsFormRef} />}
      <BreakpointList />
      <div hidden={mode !== "Chat"}>
        <ErrorAlert error={chatAction.error} />
        <ChatInput disabled={disabled || chatAction.isPending} onSend={sendMessage} />
      </div>
      {mode !== "Chat" && isCollapsed && (
        <Button variant="ghost" onClick={() => setExpandedAtStepId(lastStep.id)}>
          Restart with new input…
        </Button>
      )}
      {mode !== "Chat" && !isCollapsed && (
        <Form
          submitLabel="Run"
          submitIcon="play"
          disabled={disabled}
          onSubmit={() => submitInput(input ?? {})}
        >
          {mode === "JSON" ? (
            <JsonField label="Input" initialValue={input ?? {}} onChange={setInput} />
          ) : (
            <SchemaField
              label="Input"
              schema={schemas.input_schema}
              value={input}
              onChange={setInput}
            />
          )}
        </Form>
      )}
      {isStopped && (mode === "Chat" || !isCollapsed) && (
        <small>New input runs from START and discards the unfinished step.</small>
      )}
    </section>
  );
}

/** Edits the breakpoints, the step limit and the context of all later runs. */
function RunOptionsForm({ ref }: { ref: Ref<HTMLFormElement> }): ReactNode {
  const { graph, schemas, limits, runOptions, updateRunOptions } = useSession();
  const { breakpoints, stepLimit, context } = runOptions;
  const candidateNodes = [...graph.subgraphs, ...Object.values(graph.nodes)].filter(
    (node) => isUserNode(node) && !breakpoints.includes(node.id),
  );
  const addBreakpoint = (nodePath: string): void =>
    updateRunOptions({ breakpoints: [...breakpoints, nodePath] });
  return (
    <form ref={ref} className="fields run-options" onSubmit={(event) => event.preventDefault()}>
      <label className="field">
        <span className="field-name">Pause before</span>
        <select value="" onChange={({ target }) => addBreakpoint(target.value)}>
          <option value="">Select a node…</option>
          {candidateNodes.map(({ id }) => (
            <option key={id} value={id}>
              {formatNodePath(id)}
            </option>
          ))}
        </select>
      </label>
      <div className="field">
        <span className="field-name">Step limit</span>
        <SchemaField
          label="Step limit"
          schema={{ type: "integer", minimum: 1, maximum: limits.maxSteps }}
          value={stepLimit}
          onChange={(value) => updateRunOptions({ stepLimit: value as number | undefined })}
        />
      </div>
      {schemas.context_schema && (
        <div className="field">
          <span className="field-name">Context</span>
          <SchemaField
            label="Context"
            schema={schemas.context_schema}
            value={context}
            onChange={(context) => updateRunOptions({ context })}
          />
        </div>
      )}
    </form>
  );
}

/** Lists the user's breakpoints, each as a button that removes it. */
function BreakpointList(): ReactNode {
  const { runOptions, updateRunOptions } = useSession();
  const { breakpoints } = runOptions;
  if (breakpoints.length === 0) return null;
  return (
    <div className="breakpoints">
      Breakpoints
      {breakpoints.map((nodePath, index) => (
        <Button
          key={nodePath}
          icon="cross"
          aria-label={`Remove the breakpoint before ${formatNodePath(nodePath)}`}
          onClick={() => updateRunOptions({ breakpoints: breakpoints.toSpliced(index, 1) })}
        >
          {formatNodePath(nodePath)}
        </Button>
      ))}
    </div>
  );
}
