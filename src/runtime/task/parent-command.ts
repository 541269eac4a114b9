import { quote } from "../../core/errors/format.ts";
import { InvalidEdgeError } from "../../core/errors/graph-errors.ts";
import { Command } from "../../core/plan/command.ts";
import type { SendData } from "../../core/plan/send.ts";
import type { TaskOutput } from "../../core/step/execution-state.ts";
import { toImmutable } from "../../core/values/immutable.ts";
import { isOverwrite } from "../../core/values/overwrite.ts";
import { isObject } from "../../core/values/plain-object.ts";
import { listRecoveries } from "../abandoned-step.ts";
import type { Run } from "../run.ts";
import type { StateView } from "./state-view.ts";

/** A Command to the parent graph as plain data, so that it can be saved until the step ends. */
interface ParentCommandData {
  readonly update: [string, unknown][];
  readonly goto: (string | SendData)[];
}

export function toParentCommandData(
  run: Run,
  node: string,
  { update, goto }: Pick<Command, "update" | "goto">,
  view: StateView | undefined,
): ParentCommandData {
  const { subgraphWrites } = run;
  if (subgraphWrites === undefined) {
    throw new InvalidEdgeError(
      "NO_PARENT_GRAPH",
      `Node ${quote(node)} returned a Command to Command.PARENT, but its graph is not running ` +
        "inside another. Remove `graph` from the Command, or run this graph as a node.",
      { node },
    );
  }
  const entries = Array.isArray(update) ? update : Object.entries(update ?? {});
  const commandData = toImmutable<ParentCommandData>({
    update: entries.flatMap(([key, value]) => {
      const isUnchanged =
        view?.isUnchanged(key, value) || (update === view?.state && value === view?.values[key]);
      const stateValues = isUnchanged ? view?.values : undefined;
      const writes = subgraphWrites.resolveParentCommandWrites(key, value, stateValues);
      return writes.map((write): [string, unknown] => [
        key,
        isOverwrite(write) ? { ...write } : write,
      ]);
    }),
    goto: [goto ?? []].flat().map((target) => (isObject(target) ? { ...target } : target)),
  });
  run.journal?.validateValue(commandData, "Command", node);
  return commandData;
}

/** Returns the Commands that become the result of the parent graph's node. */
export function createParentCommands(
  run: Run,
  results: readonly (TaskOutput & { readonly parentCommands: readonly unknown[] })[],
): Command[] {
  let commands: Command[] = results.flatMap(({ parentCommands }) =>
    parentCommands.map((data) => new Command(data as ParentCommandData)),
  );
  for (const [key, recovery] of listRecoveries(run)) {
    commands = recovery.completeParentCommands(run, key, results, commands);
  }
  return commands;
}

/** Whether one of `parentCommands`, a task's Commands to its parent as data, updates `key`. */
export function writesToParent(parentCommands: readonly unknown[], key: string): boolean {
  return (parentCommands as ParentCommandData[]).some(({ update }) =>
    update.some(([name]) => name === key),
  );
}
