/** The empty, loading and error states of a pane. */
import { Component, type ReactNode } from "react";
import type { WireError } from "../../../src/protocol/wire-types.ts";
import type { Resource } from "../api/hooks.ts";
import { Button } from "./controls.tsx";
import { Icon } from "./icon.tsx";

export function EmptyState(props: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty-state">
      <strong>{props.title}</strong>
      {props.children && <p>{props.children}</p>}
    </div>
  );
}

interface ErrorAlertProps {
  readonly error: WireError | null | undefined;
  readonly isStackExpanded?: boolean;
}

/** Renders `error`, if there is one. Only an error from the server is rendered with its stack. */
export function ErrorAlert({ error, isStackExpanded }: ErrorAlertProps): ReactNode {
  if (!error) return null;
  const { name, message, code, location, stack } = error;
  return (
    <div className="error-alert" role="alert">
      <p>
        {name && name !== "Error" && <strong>{name}: </strong>}
        {message}
      </p>
      {(location || code) && <code>{[location, code].filter(Boolean).join(" · ")}</code>}
      {stack && !(error instanceof Error) && (
        <details open={isStackExpanded}>
          <summary>Stack</summary>
          <pre>{stack.replace(`${name}: ${message}\n`, "").replace(/^ +/gm, "")}</pre>
        </details>
      )}
    </div>
  );
}

function ErrorState({ error, onRetry }: { error: Error; onRetry(): void }): ReactNode {
  return (
    <div className="empty-state">
      <ErrorAlert error={error} />
      <Button onClick={onRetry}>Try again</Button>
    </div>
  );
}

/** The placeholder for a `resource` that has no data: a spinner, or the error that it failed with. */
export function LoadingState({ resource }: { resource: Resource<unknown> }): ReactNode {
  if (resource.error) return <ErrorState error={resource.error} onRetry={resource.reload} />;
  return (
    <div className="empty-state loading" role="status">
      <Icon name="spinner" />
      Loading…
    </div>
  );
}

interface ErrorBoundaryState {
  readonly error?: Error | undefined;
}

/** Confines a render error, such as that of an oversized graph, to one pane. */
export class ErrorBoundary extends Component<{ children: ReactNode }, ErrorBoundaryState> {
  override state: ErrorBoundaryState = {};

  static getDerivedStateFromError(error: Error): ErrorBoundaryState {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return <ErrorState error={error} onRetry={() => this.setState({ error: undefined })} />;
  }
}
