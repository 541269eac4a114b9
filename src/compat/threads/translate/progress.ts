import {
  appendCallPath,
  appendSubgraphTask,
  formatCallLabel,
  formatInterruptPath,
} from "../../../core/address.ts";
import { toImmutable } from "../../../core/values/immutable.ts";
import type { InterruptRecord } from "../../../runtime/checkpoint.ts";
import { getTaskNames } from "../task-names.ts";
import {
  ERROR_CHANNEL,
  hasOutput,
  INTERRUPT_CHANNEL,
  RESUME_CHANNEL,
  RETURN_CHANNEL,
} from "./output.ts";
import {
  type ChannelWrite,
  getTaskWrites,
  type Step,
  type StepReader,
  type StepTask,
} from "./step.ts";
import {
  createUnsupportedSubgraphError,
  findSubgraphStep,
  listSubgraphSteps,
} from "./subgraphs.ts";
import { getCallAddress, type TaskAddress } from "./task-ids.ts";

interface StoredInterrupt {
  readonly id: string;
  readonly value: unknown;
  readonly response_schema?: InterruptRecord["responseSchema"];
}

/** The saved progress of a task: its interrupts, resume values, `task()` calls and subgraphs. */
export class TaskProgress {
  interrupts: InterruptRecord[] = [];
  /** Keyed by interrupt path. */
  readonly resumeValues: Record<string, unknown> = {};
  /** The results of finished `task()` calls, keyed by call path. */
  readonly callResults = new Map<string, unknown>();
  /** The task ids of the calls that have writes. */
  readonly callIds: string[] = [];
  readonly subgraphNamespaces: string[] = [];
  hasUnfinishedSubgraph = false;
  readonly #steps: StepReader;
  readonly #step: Step;
  readonly #taskPath: string;

  /** `taskPath` is the prefix of the task's interrupt paths. */
  static async read(
    steps: StepReader,
    step: Step,
    task: StepTask,
    taskPath: string,
  ): Promise<TaskProgress> {
    const progress = new TaskProgress(steps, step, taskPath);
    await progress.#readSubgraphs(task);
    await progress.#readInvocation(task, "");
    // Of several concurrent interrupts, keeps those that paused the task. The rest are raised again.
    const reportedIds = new Set(listInterrupts(getTaskWrites(step, task.id)).map(({ id }) => id));
    progress.interrupts = progress.interrupts.filter(({ id }) => reportedIds.has(id));
    return progress;
  }

  private constructor(steps: StepReader, step: Step, taskPath: string) {
    this.#steps = steps;
    this.#step = step;
    this.#taskPath = taskPath;
  }

  async #readSubgraphs(task: StepTask): Promise<void> {
    const subgraphSteps = await listSubgraphSteps(this.#steps, this.#step, task);
    for (const [ordinal, step] of subgraphSteps.entries()) {
      this.subgraphNamespaces.push(step.tuple.namespace);
      this.hasUnfinishedSubgraph ||= step.tasks.length > 0;
      for (const childTask of step.tasks) {
        if (hasOutput(getTaskWrites(step, childTask.id))) continue;
        const childPath = appendSubgraphTask(
          this.#taskPath,
          ordinal,
          childTask.task.identity.stableKey,
        );
        const childProgress = await TaskProgress.read(this.#steps, step, childTask, childPath);
        this.interrupts = this.interrupts.concat(childProgress.interrupts);
        Object.assign(this.resumeValues, childProgress.resumeValues);
      }
    }
  }

  /** Reads the node's own function if `callPath` is "", and otherwise one of its `task()` calls. */
  async #readInvocation(address: TaskAddress, callPath: string): Promise<void> {
    const hasUnfinishedCall = await this.#readCalls(address, callPath);
    const writes = getTaskWrites(this.#step, address.id);
    const { resumeValues, interrupts } = parseInterruptWrites(writes, this.#taskPath + callPath);
    Object.assign(this.resumeValues, resumeValues);
    // LangGraph repeats an interrupt at every enclosing level. Only the innermost one counts.
    if (hasUnfinishedCall || (callPath === "" && this.hasUnfinishedSubgraph)) return;
    this.interrupts.push(...interrupts);
    if (interrupts.length === 0 && !hasOutput(writes)) await this.#assertNoUnrecordedCall(address);
  }

  /** A call whose subgraph hit a breakpoint or crashed has no writes, only subgraph checkpoints. */
  async #assertNoUnrecordedCall(caller: TaskAddress): Promise<void> {
    const nextCallIndex = [...listCalls(this.#step, caller)].length;
    for (const name of getTaskNames()) {
      const { namespace } = getCallAddress(this.#step.tuple, caller, name, nextCallIndex);
      const subgraphStep = await findSubgraphStep(this.#steps, this.#step, namespace);
      if (subgraphStep?.tasks.length) throw createUnsupportedSubgraphError(name, "a task()");
    }
  }

  /** Reads the calls of `caller`, and returns whether any of them is unfinished. */
  async #readCalls(caller: TaskAddress, callerPath: string): Promise<boolean> {
    const callCounts = new Map<string, number>();
    let hasUnfinishedCall = false;
    for (const [name, call] of listCalls(this.#step, caller)) {
      const callIndex = callCounts.get(name) ?? 0;
      callCounts.set(name, callIndex + 1);
      const callPath = appendCallPath(callerPath, formatCallLabel(name), callIndex);
      const returnWrite = getTaskWrites(this.#step, call.id).find(
        ([channel]) => channel === RETURN_CHANNEL,
      );
      this.callIds.push(call.id);
      if (returnWrite) {
        this.callResults.set(callPath, toImmutable(returnWrite[1]));
        await this.#readCalls(call, callPath);
      } else if (await findSubgraphStep(this.#steps, this.#step, call.namespace)) {
        throw createUnsupportedSubgraphError(name, "a task()");
      } else {
        hasUnfinishedCall = true;
        await this.#readInvocation(call, callPath);
      }
    }
    return hasUnfinishedCall;
  }
}

/** Yields the calls of `caller` in order, up to the first that has no writes or an unknown name. */
function* listCalls(
  { tuple, tasks, writesByTaskId }: Step,
  caller: TaskAddress,
): Iterable<[name: string, call: TaskAddress]> {
  // Avoids the hashing below if all writes belong to nodes.
  if (writesByTaskId.size <= tasks.filter(({ id }) => writesByTaskId.has(id)).length) return;
  const candidateNames = [
    ...new Set([...getTaskNames(), ...Object.keys(tuple.checkpoint.versions_seen)]),
  ];
  for (let callIndex = 0; ; callIndex++) {
    const getAddress = (name: string): TaskAddress =>
      getCallAddress(tuple, caller, name, callIndex);
    const name = candidateNames.find((candidate) => writesByTaskId.has(getAddress(candidate).id));
    if (name === undefined) return;
    yield [name, getAddress(name)];
  }
}

/** Returns the resume values that the code at `callerPath` received, and its last interrupts. */
export function parseInterruptWrites(
  writes: readonly ChannelWrite[],
  callerPath: string,
): Pick<TaskProgress, "interrupts" | "resumeValues"> {
  const resumeList = (writes.findLast(([channel]) => channel === RESUME_CHANNEL)?.[1] ??
    []) as unknown[];
  const resumeValues = Object.fromEntries(
    resumeList.map((value, index) => [formatInterruptPath(callerPath, index), toImmutable(value)]),
  );
  // An interrupt stays stored after its resume value has led to a result or an error.
  const hasEnded = hasOutput(writes) || writes.some(([channel]) => channel === ERROR_CHANNEL);
  const firstIndex = hasEnded ? Math.max(resumeList.length - 1, 0) : resumeList.length;
  const interrupts = listInterrupts(writes).map(({ id, value, response_schema }, index) => {
    const record = { id, path: formatInterruptPath(callerPath, firstIndex + index), value };
    return toImmutable(response_schema ? { ...record, responseSchema: response_schema } : record);
  });
  return { resumeValues, interrupts };
}

function listInterrupts(writes: readonly ChannelWrite[]): StoredInterrupt[] {
  return writes.flatMap(([channel, value]) =>
    channel === INTERRUPT_CHANNEL ? (value as StoredInterrupt | StoredInterrupt[]) : [],
  );
}
