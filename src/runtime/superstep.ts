import { isGraphDrained } from "../core/errors/control-flow.ts";
import { recordErrorOrigin } from "../core/errors/error-origin.ts";
import { START } from "../core/plan/reserved-names.ts";
import type { ExecutionState } from "../core/step/execution-state.ts";
import { EMPTY_LIST } from "../core/step/initial-state.ts";
import { runCoroutine } from "./coroutine.ts";
import { yieldToEventLoop } from "./event-loop.ts";
import type { TaskOutcome } from "./hooks.ts";
import { createUniqueId } from "./ids.ts";
import type { Run, TaskFrame } from "./run.ts";
import type { NodeResult } from "./task/node-result.ts";
import { type StepContext, type SubgraphRunner, TaskRun } from "./task/task-run.ts";

/** Tasks start in batches, so that short tasks can be garbage-collected during a wide fan-out. */
const LAUNCH_BATCH_SIZE = 256;

/**
 * Runs the tasks of one step concurrently, and saves each as it ends. The step is finished when all
 * tasks have ended, one has failed, or the run is stopped.
 */
export class Superstep implements StepContext {
  readonly run: Run;
  readonly state: ExecutionState;
  readonly runSubgraph: SubgraphRunner;
  /** The tasks that have been launched, in the order of `state.tasks`. */
  readonly tasks: TaskRun[] = [];
  failure: { readonly error: unknown } | undefined;
  /** The tasks of this step in the failed attempt that `run` continues. */
  readonly #previousTasks: readonly TaskFrame[];
  #isFinished = false;
  #isLaunching = false;
  #runningCount = 0;
  /** The number of ended tasks that await a commit. No queued task starts while it is above 0. */
  #unsavedCount = 0;
  #drainOutcome: { readonly error: unknown } | undefined;
  #resolve: (() => void) | undefined;
  #checkpointId: string | undefined;

  constructor(run: Run, runSubgraph: SubgraphRunner) {
    this.run = run;
    this.state = run.state;
    this.runSubgraph = runSubgraph;
    this.#checkpointId = run.checkpoint?.id;
    const isSameStep = run.stepTasks[0]?.step === run.state.step + 1;
    this.#previousTasks = isSameStep ? run.stepTasks : EMPTY_LIST;
    run.stepTasks = this.tasks;
  }

  get checkpointId(): string {
    this.#checkpointId ??= createUniqueId();
    return this.#checkpointId;
  }

  /**
   * Launches the tasks. Unless the step finishes synchronously, returns a promise that resolves
   * when it does. `startResult` is the result of the step's only task, if that task is START.
   */
  start(startResult: NodeResult | undefined): Promise<void> | undefined {
    this.run.currentOperation = this;
    this.#launchTasks(startResult);
    if (this.#isFinished) return undefined;
    return new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  stop(reason: unknown): void {
    if (this.#isFinished) return;
    this.#isFinished = true;
    for (const task of this.tasks) if (task.outcome === undefined) task.abort(reason);
    this.#resolve?.();
  }

  /** Fails a completed task whose write cannot be applied. */
  rejectTask(task: TaskRun, error: unknown): void {
    task.nodeResult = undefined;
    this.#failStep(task, error);
    this.run.journal?.record(task.toRecord({ status: "failed", error }));
  }

  #launchTasks(startResult?: NodeResult): void {
    const { tasks } = this;
    const taskCount = this.state.tasks.length;
    const limit = this.run.config.maxConcurrency ?? taskCount;
    const batchEnd = tasks.length + LAUNCH_BATCH_SIZE;
    this.#isLaunching = true;
    while (tasks.length < taskCount && this.#runningCount < limit && !this.#isFinished) {
      // The first `limit` tasks always start, so the result does not depend on which fails first.
      if ((this.failure || this.#unsavedCount > 0) && tasks.length >= limit) break;
      if (tasks.length === batchEnd) {
        Promise.resolve().then(() => this.#launchTasks());
        return;
      }
      const task = new TaskRun(this, tasks.length);
      task.nodeResult = startResult;
      tasks.push(task);
      try {
        this.#startTask(task);
      } catch (error) {
        this.#stopRun(error);
      }
    }
    this.#isLaunching = false;
    this.#finishIfIdle();
  }

  #startTask(task: TaskRun): void {
    const { journal, observers } = this.run;
    const savedRecord = journal?.getTaskRecord(task.index);
    const previousTask = this.#previousTasks[task.index] as TaskRun | undefined;
    if (previousTask) task.outcome = task.inherit(previousTask);
    if (savedRecord) task.outcome ??= task.restore(savedRecord);
    if (task.outcome) return;
    if (journal || task.planNode.definition?.retryPolicy) task.startedAt = Date.now();
    if (task.node !== START) for (const observer of observers) observer.taskStarted?.(task);
    this.#runningCount++;
    runCoroutine(task.execute(), (outcome) => this.#endTask(task, outcome), this.#stopRun);
  }

  #endTask(task: TaskRun, outcome: TaskOutcome): void {
    if (this.#isFinished) return;
    const { journal, observers, consumer } = this.run;
    const isLastTask = --this.#runningCount === 0 && this.tasks.length === this.state.tasks.length;
    task.outcome = outcome;
    try {
      if (outcome.status === "failed") {
        // A drained subgraph stays pending, and its siblings may finish.
        if (isGraphDrained(outcome.error)) this.#drainOutcome = outcome;
        else this.#failStep(task, outcome.error);
      }
      if (journal) {
        if (outcome !== this.#drainOutcome) journal.record(task.toRecord(outcome));
        // The last task's chunks are delivered after the step's commit, which may also free the
        // thread.
        if (isLastTask) consumer?.setCorked(true);
        else if (this.#unsavedCount++ === 0) this.#commitEndedTasks().catch(this.#stopRun);
      }
      if (task.node !== START) {
        for (const observer of observers) observer.taskEnded?.(task, outcome);
      }
    } catch (error) {
      this.#stopRun(error);
    }
    task.invocation = undefined;
    if (!this.#isLaunching) this.#launchTasks();
  }

  #failStep(task: TaskRun, error: unknown): void {
    const parents: string[] = [];
    for (let caller = this.run.parent; caller; caller = caller.task.run.parent) {
      parents.unshift(caller.task.node);
    }
    recordErrorOrigin(error, { node: task.node, step: task.step, parents });
    if (this.failure) return;
    this.failure = { error };
    // Siblings that are about to end get one turn of the event loop before they are aborted.
    if (this.#runningCount > 0 || this.#isLaunching) {
      void yieldToEventLoop().then(() => this.stop(error));
    }
  }

  async #commitEndedTasks(): Promise<void> {
    // Waiting one microtask lets tasks that end together share a commit.
    await undefined;
    while (this.#unsavedCount > 0) {
      const batchSize = this.#unsavedCount;
      if (!this.#isFinished) await this.run.session?.commit();
      this.#unsavedCount -= batchSize;
    }
    if (!this.#isLaunching) this.#launchTasks();
  }

  #finishIfIdle(): void {
    if (this.#isFinished || this.#runningCount > 0) return;
    if (this.tasks.length < this.state.tasks.length && !this.failure) return;
    this.#isFinished = true;
    this.failure ??= this.#drainOutcome;
    this.#resolve?.();
  }

  readonly #stopRun = (error: unknown): void => this.run.stop(error);
}
