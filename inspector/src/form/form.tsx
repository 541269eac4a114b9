import "./form.css";
import type { ReactNode } from "react";
import { useAction } from "../api/hooks.ts";
import { Button } from "../ui/controls.tsx";
import { ErrorAlert } from "../ui/feedback.tsx";
import type { IconName } from "../ui/icon.tsx";

interface FormProps {
  readonly submitLabel: string;
  readonly submitIcon?: IconName;
  readonly disabled?: boolean;
  /** Rendered before the submit button. */
  readonly secondaryActions?: ReactNode;
  readonly children: ReactNode;
  onSubmit(): Promise<unknown>;
}

/** Also submits on Ctrl+Enter. If `onSubmit` rejects, it displays the error and retains its input. */
export function Form(props: FormProps): ReactNode {
  const { submitLabel, submitIcon, disabled, secondaryActions, children, onSubmit } = props;
  const { isPending, error, execute } = useAction();
  return (
    <form
      className="form"
      onSubmit={(event) => {
        event.preventDefault();
        if (!disabled) execute(onSubmit);
      }}
      onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
        if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.requestSubmit();
      }}
    >
      <div className="form-body">{children}</div>
      <ErrorAlert error={error} />
      <div className="actions">
        {secondaryActions}
        <span className="spacer" />
        <Button type="submit" variant="primary" icon={submitIcon} disabled={disabled || isPending}>
          {submitLabel}
        </Button>
      </div>
    </form>
  );
}
