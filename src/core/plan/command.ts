import { rejectUnknownOptions } from "../options.ts";
import { isObject, isPlainObject } from "../values/plain-object.ts";
import { PARENT } from "./reserved-names.ts";
import type { SendData } from "./send.ts";

/** The target of a Command: a node name, a Send, or an array of them. */
export type Goto<Nodes extends string = string> =
  Nodes | SendData<Nodes> | readonly (Nodes | SendData<Nodes>)[];

export interface CommandParams<
  Resume = unknown,
  Update = Record<string, unknown>,
  Nodes extends string = string,
  Graph extends string = string,
> {
  /** A state update, like a node's return value. In an array of entries, a key may repeat. */
  update?: Update | [string, unknown][] | undefined;
  /** Runs in the next step, in addition to the targets of the node's edges. */
  goto?: Goto<Nodes> | undefined;
  /** The resume value of the pending interrupt, or resume values by interrupt id. `null` is valid. */
  resume?: Resume | undefined;
  /** `Command.PARENT` applies `update` and `goto` to the parent graph. */
  graph?: Graph | undefined;
}

/** Includes the brands, so that another Command can be spread into the parameters. */
const COMMAND_OPTIONS = ["update", "goto", "resume", "graph", "lg_name", "lc_direct_tool_output"];

/** Returned from a node, it updates the state and routes. Passed as input, it resumes a thread. */
export class Command<
  Resume = unknown,
  Update = Record<string, unknown>,
  Nodes extends string = string,
  Graph extends string = string,
> {
  /** The value of `graph` that addresses the parent graph. */
  static readonly PARENT: typeof PARENT = PARENT;

  readonly lg_name = "Command";
  /** Makes a LangChain tool return the Command itself, instead of wrapping it in a message. */
  readonly lc_direct_tool_output = true;
  update: Update | [string, unknown][] | undefined;
  goto: Goto<Nodes> | undefined;
  resume: Resume | undefined;
  graph: Graph | undefined;

  constructor(params: CommandParams<Resume, never, Nodes, Graph> & { update: [string, unknown][] });
  constructor(params: CommandParams<Resume, Update, Nodes, Graph>);
  constructor(params: CommandParams<Resume, Update, Nodes, Graph>) {
    rejectUnknownOptions("Command", params, COMMAND_OPTIONS);
    const { update, goto, resume, graph } = params;
    this.update = update;
    this.goto = goto;
    this.resume = resume;
    this.graph = graph;
  }

  toJSON(): CommandParams<Resume, Update, Nodes, Graph> & { lg_name: "Command" } {
    const { lg_name, update, resume, goto, graph } = this;
    return { lg_name, update, resume, goto, graph };
  }
}

/**
 * Whether `value` is a `Command` of this package or of LangGraph. A plain object never is, so an
 * untrusted request body that is passed as input cannot control routing.
 */
export function isCommand(value: unknown): value is Command {
  if (value instanceof Command) return true;
  return isObject(value) && (value as Command).lg_name === "Command" && !isPlainObject(value);
}
