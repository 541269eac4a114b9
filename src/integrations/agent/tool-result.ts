import { Command, isCommand } from "../../core/plan/command.ts";
import { Send } from "../../core/plan/send.ts";

/** A tool call's result as plain data. It is saved, so that a replay does not run the tool again. */
export type ToolResult<Message> = { readonly message: Message } | CommandData;

interface CommandData {
  readonly update: unknown;
  readonly goto: readonly (string | Pick<Send, "node" | "args">)[];
  readonly graph: Command["graph"];
}

/** Returns the entries of a Command's `update`, which is an object or already a list of entries. */
export function listUpdateEntries(update: unknown): [key: string, value: unknown][] {
  return Array.isArray(update) ? update : Object.entries(update ?? {});
}

/** Combines the Commands that a graph invoked by a tool addressed to the tool's own graph. */
export function mergeCommands(commands: readonly Command[]): Command {
  const update = commands.flatMap((command) => listUpdateEntries(command.update));
  return new Command({ update, goto: commands.flatMap(({ goto }) => goto ?? []) } as never);
}

export function toToolResult<Message>(output: Message | Command): ToolResult<Message> {
  if (!isCommand(output)) return { message: output };
  const goto = [output.goto ?? []]
    .flat()
    .map((target) =>
      typeof target === "string" ? target : { node: target.node, args: target.args },
    );
  return { update: output.update, goto, graph: output.graph };
}

/** Returns one update if all `results` are messages, or else updates and Commands in call order. */
export function toNodeOutput<Message, Update>(
  results: readonly ToolResult<Message>[],
  toUpdate: (messages: Message[]) => Update,
): Update | (Update | Command)[] {
  if (results.every((result) => "message" in result)) {
    return toUpdate(results.map(({ message }) => message));
  }
  return results.map((result) =>
    "message" in result ? toUpdate([result.message]) : toCommand(result),
  );
}

function toCommand({ update, goto, graph }: CommandData): Command {
  const targets = goto.map((target) =>
    typeof target === "string" ? target : new Send(target.node, target.args),
  );
  return new Command({ update, goto: targets, graph } as never);
}
