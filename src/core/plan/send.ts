import { rejectUnknownOptions } from "../options.ts";
import { isObject, isPlainObject } from "../values/plain-object.ts";
import type { TimeoutPolicy } from "./policies.ts";

export interface SendOptions {
  /** Overrides the node's `timeout` for this task only. */
  timeout?: number | TimeoutPolicy | undefined;
}

/** The plain-object form of a `Send`, which a Command's `goto` also accepts. */
export interface SendData<Node extends string = string, Args = unknown> extends SendOptions {
  node: Node;
  args: Args;
}

/** Runs `node` in the next step with `args` as its input. Each Send creates a separate task. */
// biome-ignore lint/suspicious/noExplicitAny: a Send of any argument must be assignable to `Send`.
export class Send<Node extends string = string, Args = any> implements SendData<Node, Args> {
  readonly lg_name = "Send";
  node: Node;
  args: Args;
  timeout: number | TimeoutPolicy | undefined;

  constructor(node: Node, args: Args, options?: SendOptions) {
    if (options) rejectUnknownOptions("Send", options, ["timeout"]);
    this.node = node;
    this.args = args;
    this.timeout = options?.timeout;
  }
}

/** Whether `value` is a `Send` of this package or of LangGraph. A plain object never is. */
export function isSend(value: unknown): value is Send {
  if (value instanceof Send) return true;
  return isObject(value) && (value as Send).lg_name === "Send" && !isPlainObject(value);
}
