import { EdgewiseError } from "./edgewise-error.ts";

/** The base of errors that unwind user code as control flow. A `catch` should rethrow them. */
export class GraphBubbleUp extends EdgewiseError {
  override name = "GraphBubbleUp";
}

/** Unwinds a node that called `interrupt()`. */
export class GraphInterrupt extends GraphBubbleUp {
  override name = "GraphInterrupt";
  readonly interrupts: readonly { readonly id?: string; readonly value?: unknown }[];

  constructor(interrupts: GraphInterrupt["interrupts"] = []) {
    super("INTERRUPT", "The run was interrupted. Rethrow this error if you catch it.");
    this.interrupts = interrupts;
  }
}

/** Throw it from a node to interrupt the run without a resume value. Prefer `interrupt()`. */
export class NodeInterrupt extends GraphInterrupt {
  override name = "NodeInterrupt";

  constructor(value: unknown) {
    super([{ value }]);
  }
}

/** Propagates a subgraph's `Command.PARENT` to the node that invoked the subgraph. */
export class ParentCommand extends GraphBubbleUp {
  override name = "ParentCommand";
  /** The Commands that the subgraph's last step addressed to its parent. */
  readonly commands: readonly unknown[];

  constructor(commands: readonly unknown[]) {
    super(
      "PARENT_COMMAND",
      "A subgraph returned a Command for its parent graph. Rethrow this error if you catch it.",
    );
    this.commands = commands;
  }
}

/** The run stopped between two steps after `RunControl.requestDrain()`. */
export class GraphDrained extends GraphBubbleUp {
  override name = "GraphDrained";
  readonly reason: string;

  constructor(reason = "shutdown") {
    super("DRAINED", `The run was drained (${reason}). On a thread, invoke(null) continues it.`);
    this.reason = reason;
  }
}

/** Whether `error` is control flow, which a `catch` should rethrow. */
export const isGraphBubbleUp = (error: unknown): error is GraphBubbleUp =>
  error instanceof GraphBubbleUp;

/** Whether `error` is a `GraphInterrupt`. */
export const isGraphInterrupt = (error: unknown): error is GraphInterrupt =>
  error instanceof GraphInterrupt;

/** Whether `error` is a `ParentCommand`. */
export const isParentCommand = (error: unknown): error is ParentCommand =>
  error instanceof ParentCommand;

/** Whether `error` is a `GraphDrained`. */
export const isGraphDrained = (error: unknown): error is GraphDrained =>
  error instanceof GraphDrained;
