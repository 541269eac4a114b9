import { type KeyboardEvent, memo, type ReactNode } from "react";
import { escapeInvisibleCharacters } from "../../../src/diagram/captions.ts";
import type { Emphasis } from "../../../src/diagram/render/figure.ts";
import type { Status } from "../history/tasks.ts";
import { IconButton } from "../ui/controls.tsx";
import { StatusIcon } from "../ui/icon.tsx";
import { isUserNode, type PositionedShape } from "./scene.ts";

export type NodeAction = "select" | "toggleBreakpoint" | "toggleExpanded";

interface ShapeViewProps {
  readonly shape: PositionedShape;
  readonly emphasis: Emphasis;
  readonly status: Status | undefined;
  /** Whether the user has set a breakpoint before this node. */
  readonly hasBreakpoint: boolean;
  /** Undefined unless the shape is an expandable subgraph. */
  readonly isExpanded: boolean | undefined;
  /** True for a single node. The arrow keys move the focus to the others. */
  readonly isTabStop: boolean;
  onAction(action: NodeAction, nodePath: string): void;
}

const ACTIONS_BY_KEY: Readonly<Record<string, NodeAction>> = {
  p: "toggleBreakpoint",
  o: "toggleExpanded",
};

/** Renders a node, the frame of an expanded subgraph, or a pseudo-node such as START. */
export const ShapeView = memo(function ShapeView(props: ShapeViewProps): ReactNode {
  const { shape, emphasis, status, hasBreakpoint, isExpanded, isTabStop, onAction } = props;
  const { id, kind, notes, isSendTarget } = shape;
  const { x, y, width, height } = shape.box;
  const style = { left: x - width / 2, top: y - height / 2, width, height };
  const name = escapeInvisibleCharacters(shape.text);
  if (!isUserNode(shape)) {
    return (
      <div className={`pseudo-node ${kind} ${emphasis}`} style={style}>
        {name}
      </div>
    );
  }
  const onKeyDown = ({ key, metaKey, ctrlKey }: KeyboardEvent): void => {
    const action = ACTIONS_BY_KEY[key];
    if (action && !metaKey && !ctrlKey) onAction(action, id);
  };
  return (
    <div
      className={`${isExpanded ? "frame" : "node"} ${emphasis} ${isSendTarget ? "send-target" : ""}`}
      style={style}
      data-node={id}
      data-status={status}
    >
      <button
        type="button"
        className="node-button"
        title={name}
        tabIndex={isTabStop ? 0 : -1}
        onClick={() => onAction("select", id)}
        onKeyDown={onKeyDown}
      >
        <span>{name}</span>
        {!isExpanded && notes.map((note) => <small key={note}>{note}</small>)}
      </button>
      <IconButton
        className="breakpoint"
        icon="pause"
        label={`Pause before ${name}`}
        aria-pressed={hasBreakpoint}
        tabIndex={-1}
        onClick={() => onAction("toggleBreakpoint", id)}
      />
      {isExpanded !== undefined && (
        <IconButton
          className="expander"
          icon={isExpanded ? "minus" : "plus"}
          label={`${isExpanded ? "Collapse" : "Expand"} ${name}`}
          tabIndex={-1}
          onClick={() => onAction("toggleExpanded", id)}
        />
      )}
      {status && status !== "done" && <StatusIcon status={status} />}
    </div>
  );
});
