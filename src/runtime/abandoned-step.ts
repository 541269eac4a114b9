/** Preserves finished work when new input, or a Command to the parent graph, abandons a step. */

import type { Command } from "../core/plan/command.ts";
import { START } from "../core/plan/reserved-names.ts";
import type { Reducer, StateValues } from "../core/schema/field.ts";
import type { ExecutionState, TaskOutput, Write } from "../core/step/execution-state.ts";
import type { Run } from "./run.ts";
import { applyCompletedWrites } from "./thread/pending-tasks.ts";
import { getIdleStatus } from "./thread/thread-status.ts";

/** Recovers work that only an integration can interpret, such as the results of tool calls. */
export interface StepRecovery {
  /** Returns `run.state.values` with the work on `key` that the new `input` would discard. */
  recoverBeforeInput(run: Run, key: string, input: readonly Write[]): Promise<StateValues>;
  /** Returns the parent graph's `commands`, with the work on `key` that only `outputs` contain. */
  completeParentCommands(
    run: Run,
    key: string,
    outputs: readonly TaskOutput[],
    commands: Command[],
  ): Command[];
}

/** An integration registers the recovery for the keys that use its reducer. */
export const recoveriesByReducer: WeakMap<Reducer, StepRecovery> = new WeakMap();

export function* listRecoveries({ plan }: Run): Iterable<[key: string, StepRecovery]> {
  for (const [key, { reducer }] of plan.fields) {
    const recovery = reducer && recoveriesByReducer.get(reducer);
    if (recovery) yield [key, recovery];
  }
}

/** Whether new input would discard the unfinished step of the run's checkpoint. */
export function hasUnfinishedStep({ journal, checkpoint }: Run): boolean {
  return Boolean(checkpoint?.tasks.length) && journal?.isHistorical === false;
}

/** A strict graph's new input replaces unfinished work, but keeps the results of finished tasks. */
export function getStateBeforeInput(run: Run): ExecutionState | undefined {
  const { plan, journal, checkpoint } = run;
  if (!checkpoint || !journal || !plan.strict || !hasUnfinishedStep(run)) return checkpoint;
  // The writes of a failed step may conflict, and START's are the input that is being replaced.
  const hasFailed = getIdleStatus({ checkpoint, records: journal.records }) === "failed";
  if (hasFailed || checkpoint.tasks[0]?.node === START) return checkpoint;
  return { ...checkpoint, values: applyCompletedWrites(plan, checkpoint, journal.records) };
}
