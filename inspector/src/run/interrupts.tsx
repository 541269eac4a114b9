import { type ReactNode, useState } from "react";
import { isPlainObject } from "../../../src/core/values/plain-object.ts";
import type { WireInterrupt } from "../../../src/protocol/wire-types.ts";
import { useAction } from "../api/hooks.ts";
import { Form } from "../form/form.tsx";
import { JsonField } from "../form/json-field.tsx";
import type { JsonSchema } from "../form/json-schema.ts";
import { SchemaField } from "../form/schema-field.tsx";
import type { Step } from "../history/steps.ts";
import { startRun, useSession } from "../session/session.ts";
import { Button, ToggleGroup } from "../ui/controls.tsx";
import { ErrorAlert } from "../ui/feedback.tsx";
import { StatusIcon } from "../ui/icon.tsx";
import { PagedList, TruncatedText } from "../ui/layout.tsx";
import { ValueTree } from "../value/value-tree.tsx";

interface InterruptCardProps {
  readonly node: string;
  readonly interrupt: WireInterrupt;
}

/** Renders a card for each pending interrupt of a branch that ends with `lastStep`. */
export function InterruptList({ lastStep }: { lastStep: Step | undefined }): ReactNode {
  const tasks = lastStep?.kind === "unfinished" ? lastStep.tasks : [];
  const cards = tasks.flatMap(({ name, interrupts }) =>
    interrupts.map((interrupt) => ({ node: name, interrupt })),
  );
  return (
    <PagedList items={cards} pageSize={10}>
      {(card) => <InterruptCard key={card.interrupt.id} {...card} />}
    </PagedList>
  );
}

/** Resumes by interrupt id, so that the resume value cannot reach another interrupt. */
function InterruptCard({ node, interrupt }: InterruptCardProps): ReactNode {
  const session = useSession();
  const schema: JsonSchema | undefined = interrupt.response_schema;
  const ResumeControl = schema?.type === "boolean" ? BooleanResumeButtons : ResumeForm;
  return (
    <section className="interrupt" aria-label={`Interrupt in ${node}`}>
      <header>
        <StatusIcon status="interrupted" />
        Interrupt in <strong>{node}</strong>
      </header>
      <InterruptValue value={interrupt.value} />
      <ResumeControl
        schema={schema}
        disabled={session.thread.isBusy}
        onResume={(value) => startRun(session, { resumeValues: { [interrupt.id]: value } })}
      />
    </section>
  );
}

/** Renders a string, or an object's `question`, as a paragraph, and other data as a tree. */
function InterruptValue({ value }: { value: unknown }): ReactNode {
  const { question, ...details } = isPlainObject(value) ? value : { question: value };
  if (typeof question !== "string") return <ValueTree value={value} expandedDepth={1} />;
  return (
    <>
      <p className="question">
        <TruncatedText text={question} maxLength={2000} />
      </p>
      {Object.keys(details).length > 0 && <ValueTree value={details} expandedDepth={1} />}
    </>
  );
}

interface ResumeControlProps {
  readonly schema: JsonSchema | undefined;
  readonly disabled: boolean;
  onResume(value: unknown): Promise<void>;
}

function BooleanResumeButtons({ disabled, onResume }: ResumeControlProps): ReactNode {
  const { isPending, error, execute } = useAction();
  const isDisabled = disabled || isPending;
  return (
    <>
      <ErrorAlert error={error} />
      <div className="actions">
        <span className="spacer" />
        <Button disabled={isDisabled} onClick={() => execute(() => onResume(false))}>
          No
        </Button>
        <Button
          variant="primary"
          disabled={isDisabled}
          onClick={() => execute(() => onResume(true))}
        >
          Yes
        </Button>
      </div>
    </>
  );
}

function ResumeForm({ schema, disabled, onResume }: ResumeControlProps): ReactNode {
  const [value, setValue] = useState<unknown>();
  const [isJsonMode, setIsJsonMode] = useState(false);
  const modeToggle = schema && (
    <ToggleGroup
      label="Resume value mode"
      options={[
        [false, "Form"],
        [true, "JSON"],
      ]}
      value={isJsonMode}
      onChange={setIsJsonMode}
    />
  );
  // An empty form is valid only for an object whose fields are all optional.
  const submitValue = (): Promise<void> => onResume(value === undefined ? {} : value);
  const fieldProps = { label: "Resume value", required: true, onChange: setValue };
  return (
    <Form
      submitLabel="Resume"
      disabled={disabled}
      secondaryActions={modeToggle}
      onSubmit={submitValue}
    >
      {isJsonMode ? (
        <JsonField {...fieldProps} initialValue={value} />
      ) : (
        <SchemaField {...fieldProps} schema={schema ?? {}} value={value} />
      )}
    </Form>
  );
}
