import { EmptyInputError } from "../core/errors/graph-errors.ts";
import { type Command, isCommand } from "../core/plan/command.ts";
import { advanceStep } from "../core/step/advance.ts";
import { applyTaskWrites } from "../core/step/apply-writes.ts";
import { createInitialState, EMPTY_LIST } from "../core/step/initial-state.ts";
import { getStateBeforeInput, hasUnfinishedStep, listRecoveries } from "./abandoned-step.ts";
import { awaitValue, type Coroutine } from "./coroutine.ts";
import { getCheckpointer, throwMissingCheckpointer } from "./get-checkpointer.ts";
import { openSubgraph } from "./open-subgraph.ts";
import { openThread } from "./open-thread.ts";
import { parseInput } from "./parse-input.ts";
import type { Run } from "./run.ts";
import { validateContext } from "./run-context.ts";
import { NodeResult } from "./task/node-result.ts";

/**
 * Sets the initial `run.state`. For new input, that is the state before START, and the result of
 * the START task is returned. For `null` or a Command, it is the state of the thread's checkpoint.
 */
export function* initializeRun(run: Run, input: unknown): Coroutine<NodeResult | undefined> {
  const { graph, plan, subgraphCall } = run;
  const command = isCommand(input) ? input : undefined;
  let hasStarted = false;
  if (subgraphCall) {
    const parentJournal = subgraphCall.invocation.task.run.journal;
    if (parentJournal && graph.checkpointer !== false) {
      hasStarted = yield* awaitValue(openSubgraph(run, subgraphCall.invocation, parentJournal));
    }
  } else if (getCheckpointer(graph)) {
    yield openThread(run, input);
  } else if (graph.checkpointer === true) {
    throwMissingCheckpointer(
      "`checkpointer: true` is for a subgraph, but this graph has no parent",
    );
  } else if (command?.resume !== undefined) {
    throwMissingCheckpointer(
      "The input is a Command with `resume`, but the graph has no checkpointer",
    );
  }
  run.throwIfStopped();
  const { context } = plan.definition;
  if (context) yield* validateContext(run, context);

  const { previousAttempt } = run;
  run.previousAttempt = undefined;
  if (hasStarted) yield* resumeRun(run, undefined);
  if (previousAttempt && (run.journal ? hasStarted : hasAppliedInput(previousAttempt))) {
    continueAttempt(run, previousAttempt);
    return undefined;
  }
  if (hasStarted) return undefined;
  if (command || input == null) return yield* resumeRun(run, command);

  // The input is validated before anything is staged, so invalid input does not discard paused work.
  run.state = createInitialState(plan, getStateBeforeInput(run));
  const result = parseInput(run, input);
  if (result.isValidating) yield result.awaitValidation();
  if (hasUnfinishedStep(run)) {
    for (const [key, recovery] of listRecoveries(run)) {
      const values = yield* awaitValue(recovery.recoverBeforeInput(run, key, result.writes));
      run.state = { ...run.state, values };
    }
    run.throwIfStopped();
  }
  result.mergedValues = applyTaskWrites(plan, run.state.values, plan.start.task, result.writes);
  if (run.journal) {
    run.journal.validateState(result.mergedValues);
    run.journal.append(run.state, "input");
    run.notifyCheckpointed();
    // A router may be slow or fail. Without one, the input is saved with the step that applies it.
    if (plan.start.routers.length > 0) run.journal.recordInput(result);
  }
  return result;
}

/** Continues from the run's checkpoint. `command` may update the state, and add tasks by `goto`. */
function* resumeRun(run: Run, command: Command | undefined): Coroutine<undefined> {
  const { plan, journal, checkpoint } = run;
  const hasCommandEffect = command?.update != null || command?.goto != null;
  if (checkpoint === undefined && !hasCommandEffect) {
    throw new EmptyInputError(
      "EMPTY_INPUT",
      "The run has no input and no checkpoint to resume from. Pass an input, even if only {}.",
    );
  }

  const { values } = createInitialState(plan, checkpoint);
  run.state = { ...(checkpoint ?? { ...run.state, step: -1 }), values };
  const commandResult = hasCommandEffect ? new NodeResult(run, plan.start, EMPTY_LIST) : undefined;
  commandResult?.addReturnValue(command);
  if (commandResult?.isValidating) yield commandResult.awaitValidation();

  if (journal) {
    run.state = journal.resume(run.state, commandResult);
    yield* awaitValue(journal.session.commit());
  } else if (commandResult) {
    const nextValues = applyTaskWrites(plan, values, plan.start.task, commandResult.writes);
    run.state = advanceStep(plan, run.state, [commandResult], nextValues);
  }
  for (const observer of run.observers) observer.resumed?.(run);
  run.notifyCheckpointed();
  return undefined;
}

function hasAppliedInput({ state }: Run): boolean {
  return state.step >= 0;
}

/**
 * Continues a subgraph from its run in the failed attempt. `run.state` is that run's saved state if
 * there is a journal, which lacks the untracked keys.
 */
function continueAttempt(run: Run, previous: Run): void {
  if (!run.journal) {
    run.state = previous.state;
    if (previous.subgraphWrites) run.subgraphWrites?.inheritWrites(previous.subgraphWrites);
  } else if (run.plan.untrackedKeys.length > 0 && run.state.step === previous.state.step) {
    run.state = previous.state;
  }
  run.stepTasks = previous.stepTasks;
}
