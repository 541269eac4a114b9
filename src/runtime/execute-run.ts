import { INTERRUPT } from "../core/plan/reserved-names.ts";
import { pickFields } from "../core/schema/field.ts";
import { cloneMutable } from "../core/values/immutable.ts";
import type { PlainObject } from "../core/values/plain-object.ts";
import { awaitValue, type Coroutine, toPromise } from "./coroutine.ts";
import { interceptorRegistry, observerRegistry } from "./hooks.ts";
import { initializeRun } from "./initialize-run.ts";
import { type InterruptsByTask, runLoop } from "./loop.ts";
import type { Run } from "./run.ts";
import { toInterrupt } from "./state-snapshot.ts";
import { InterruptSignal } from "./task/task-group.ts";
import type { SubgraphRunner } from "./task/task-run.ts";
import { applyCompletedWrites } from "./thread/pending-tasks.ts";
import { validateConfig } from "./validate-config.ts";

/** Executes `run` from `input` to its result, inside the `wrapRun` of each of its interceptors. */
export function executeRun(
  run: Run,
  input: unknown,
  runSubgraph: SubgraphRunner,
): Promise<unknown> {
  const { config } = run;
  const { observers, interceptors } = run.parent?.task.run ?? run;
  run.observers = observerRegistry.resolve(run, observers, config.observers);
  let ownInterceptors = config.interceptors;
  for (const { interceptor } of run.observers) {
    if (interceptor) ownInterceptors = [...(ownInterceptors ?? []), interceptor];
  }
  run.interceptors = interceptorRegistry.resolve(run, interceptors, ownInterceptors);

  const dispatch = (index: number): Promise<unknown> => {
    const interceptor = run.interceptors[index];
    if (interceptor === undefined) return toPromise(runToEnd(run, input, runSubgraph));
    const next = (): Promise<unknown> => dispatch(index + 1);
    return interceptor.wrapRun ? interceptor.wrapRun(run, input, next) : next();
  };
  return dispatch(0);
}

function* runToEnd(run: Run, input: unknown, runSubgraph: SubgraphRunner): Coroutine<unknown> {
  const { signal } = run.config;
  const onAbort = (): void => run.stop(signal?.reason);
  let interruptsByTask: InterruptsByTask | undefined;
  try {
    validateConfig(run.plan, run.config);
    signal?.throwIfAborted();
    signal?.addEventListener("abort", onAbort);
    interruptsByTask = yield* runLoop(run, yield* initializeRun(run, input), runSubgraph);
    if (run.journal) yield* awaitValue(run.journal.end());
  } catch (error) {
    if (run.session) yield saveFailedRun(run);
    throw error;
  } finally {
    signal?.removeEventListener("abort", onAbort);
  }
  return interruptsByTask ? finishInterruptedRun(run, interruptsByTask) : createRunResult(run);
}

/** Saves the progress of a failed run. A root run also releases the thread's lease. */
async function saveFailedRun({ journal, session, parent }: Run): Promise<void> {
  try {
    if (journal) await journal.end();
    else if (!parent) await session?.close();
  } catch {
    // The run's own error takes precedence. The thread stays at its last commit.
  }
}

function createRunResult(run: Run): PlainObject {
  const { values } = run.state;
  const output = pickFields(values, run.plan.definition.output);
  const result = run.subgraphCall?.isNode ? output : cloneMutable(output);
  run.subgraphWrites?.recordResult(values, run.subgraphCall?.isNode ? undefined : result);
  return result;
}

/**
 * A root run returns its state and interrupts. A subgraph throws, to interrupt the calling task.
 */
function finishInterruptedRun(run: Run, interruptsByTask: InterruptsByTask): PlainObject {
  const { plan, state, journal, session, parent } = run;
  if (journal) run.state = { ...state, values: applyCompletedWrites(plan, state, journal.records) };
  if (!parent && session?.resumeError) throw session.resumeError;
  notifyPaused(run, interruptsByTask);
  if (parent) throw new InterruptSignal(interruptsByTask.flat());
  return { ...createRunResult(run), [INTERRUPT]: interruptsByTask.flat().map(toInterrupt) };
}

/**
 * An observer of the root run may resume at once, so it is notified only when the thread is free.
 */
function notifyPaused(run: Run, interruptsByTask: InterruptsByTask): void {
  const { root, session } = run;
  for (const notify of run.deferredNotifications ?? []) notify();
  for (const observer of run.observers) {
    const notify = (): void => {
      for (const records of interruptsByTask) observer.paused?.(run, records.map(toInterrupt));
    };
    if (session && run !== root && root.observers.includes(observer)) {
      root.deferredNotifications ??= [];
      root.deferredNotifications.push(notify);
    } else notify();
  }
}
