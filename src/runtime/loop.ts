import { GraphDrained, ParentCommand } from "../core/errors/control-flow.ts";
import { quote, quoteList } from "../core/errors/format.ts";
import { GraphRecursionError } from "../core/errors/graph-errors.ts";
import type { Breakpoints } from "../core/plan/definition.ts";
import { START } from "../core/plan/reserved-names.ts";
import type { StateValues } from "../core/schema/field.ts";
import { advanceStep } from "../core/step/advance.ts";
import { applyWrites, RejectedWrite } from "../core/step/apply-writes.ts";
import type { Task } from "../core/step/execution-state.ts";
import type { InterruptRecord } from "./checkpoint.ts";
import type { Coroutine } from "./coroutine.ts";
import { yieldIfDue } from "./event-loop.ts";
import type { Run } from "./run.ts";
import { DEFAULT_RECURSION_LIMIT } from "./run-options.ts";
import { Superstep } from "./superstep.ts";
import type { NodeResult } from "./task/node-result.ts";
import { createParentCommands } from "./task/parent-command.ts";
import type { SubgraphRunner, TaskRun } from "./task/task-run.ts";

/** One entry for each interrupted task. A breakpoint is a single empty entry. */
export type InterruptsByTask = readonly (readonly InterruptRecord[])[];

/** The number of steps before the recursion limit in which its error looks for a cycle. */
const CYCLE_SEARCH_STEPS = 64;

/**
 * Runs steps from `run.state` until no task is left, or returns the interrupts that paused the run.
 * `input` is the result of the first step's task, if that task is START.
 */
export function* runLoop(
  run: Run,
  input: NodeResult | undefined,
  runSubgraph: SubgraphRunner,
): Coroutine<InterruptsByTask | undefined> {
  const { config, plan, journal, observers } = run;
  const limit = config.recursionLimit ?? DEFAULT_RECURSION_LIMIT;
  const interruptBefore = config.interruptBefore ?? run.graph.options.interruptBefore;
  const interruptAfter = config.interruptAfter ?? run.graph.options.interruptAfter;
  const recentSteps: (readonly Task[])[] = [];
  let stepCount = 0;

  for (let startResult = input; run.state.tasks.length > 0; startResult = undefined) {
    const { state } = run;
    if (state.tasks[0]?.node !== START) {
      if (++stepCount > limit - CYCLE_SEARCH_STEPS) recentSteps.push(state.tasks);
      if (stepCount > limit) throw createStepLimitError(limit, recentSteps);
      run.parent?.reportProgress(false);
      const delay = waitForConsumers(run) ?? yieldIfDue(config.signal !== undefined);
      if (delay) yield delay;
      if (config.control?.drainRequested) throw new GraphDrained(config.control.drainReason);
    }
    run.throwIfStopped();

    const step = new Superstep(run, runSubgraph);
    const completion = step.start(startResult);
    if (completion) yield completion;
    if (step.failure) throw step.failure.error;
    run.throwIfStopped();
    const results = collectResults(run, step.tasks);
    if (results === undefined) return collectInterrupts(step.tasks);

    const nextState = advanceStep(plan, state, results, applyStepWrites(step, results));
    const isBreakpoint =
      matchesBreakpoint(interruptAfter, state.tasks) ||
      matchesBreakpoint(interruptBefore, nextState.tasks);
    run.state = nextState;
    if (journal) {
      journal.append(nextState, "loop", isBreakpoint);
      const isLastStep = isBreakpoint || nextState.tasks.length === 0;
      const commit = isLastStep ? journal.end() : journal.session.commit();
      if (commit) yield commit;
    }
    if (observers.length > 0) notifyStepEnded(run, results);
    if (isBreakpoint) return [[]];
  }
  return undefined;
}

/** Applies the backpressure of the streams of `run` and of the runs that enclose it. */
function waitForConsumers({ consumer, parent }: Run): Promise<void> | undefined {
  return consumer?.waitForDrain() ?? (parent && waitForConsumers(parent.task.run));
}

/**
 * Returns the result of each task, or `undefined` if one was interrupted. Throws `ParentCommand` if
 * one returned a Command for the parent graph.
 */
function collectResults(run: Run, tasks: readonly TaskRun[]): NodeResult[] | undefined {
  const results: NodeResult[] = [];
  let hasParentCommand = false;
  for (const { outcome } of tasks) {
    if (outcome?.status !== "completed") return undefined;
    const result = outcome as NodeResult;
    results.push(result);
    hasParentCommand ||= result.parentCommands.length > 0;
  }
  if (hasParentCommand) throw new ParentCommand(createParentCommands(run, results));
  return results;
}

function collectInterrupts(tasks: readonly TaskRun[]): InterruptsByTask {
  return tasks.flatMap(({ outcome }) =>
    outcome?.status === "interrupted" ? [outcome.interrupts] : [],
  );
}

/** Returns the state values after `step`. A task with a rejected write is recorded as failed. */
function applyStepWrites(step: Superstep, outputs: readonly NodeResult[]): StateValues {
  const { run, state } = step;
  let values = outputs.length === 1 ? outputs[0]?.mergedValues : undefined;
  try {
    values ??= applyWrites(run.plan, state.values, { tasks: state.tasks, outputs });
    run.journal?.validateState(values, outputs);
  } catch (thrown) {
    if (!(thrown instanceof RejectedWrite)) throw thrown;
    step.rejectTask(step.tasks[thrown.taskIndex] as TaskRun, thrown.error);
    throw thrown.error;
  }
  if (run.subgraphWrites && state.tasks[0]?.node !== START) {
    for (const { writes } of outputs) run.subgraphWrites.addWrites(writes);
  }
  return values;
}

export function matchesBreakpoint(
  breakpoints: Breakpoints | undefined,
  tasks: readonly Task[],
): boolean {
  if (breakpoints === undefined) return false;
  return tasks.some(({ node }) =>
    breakpoints === "*" ? node !== START : [breakpoints].flat().includes(node),
  );
}

function notifyStepEnded(run: Run, results: readonly NodeResult[]): void {
  for (const observer of run.observers) observer.stepEnded?.(run, results);
  run.notifyCheckpointed();
  run.consumer?.setCorked(false);
}

/** `recentSteps` holds the tasks of each recent step, ending with the step that exceeds `limit`. */
function createStepLimitError(limit: number, recentSteps: readonly (readonly Task[])[]): Error {
  const labels = recentSteps.map((tasks) => quoteList(new Set(tasks.map(({ node }) => node))));
  const node = recentSteps.at(-1)?.[0]?.node as string;
  const cycleStart = labels.slice(0, -1).lastIndexOf(labels.at(-1) as string);
  const advice =
    cycleStart < 0
      ? `${quote(node)} was next, and no cycle was detected. Raise recursionLimit in the call's config.`
      : `It was in the cycle ${labels.slice(cycleStart).join(" → ")}. Check the cycle's exit ` +
        "condition, or raise recursionLimit in the call's config.";
  return new GraphRecursionError(
    "STEP_LIMIT",
    `Recursion limit of ${limit} reached: the run needs more than ${limit} steps. ${advice}`,
    { node },
  );
}
