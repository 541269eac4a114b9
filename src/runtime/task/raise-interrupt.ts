import { appendSubgraphTask, formatInterruptPath, listEnclosingPaths } from "../../core/address.ts";
import type { GraphInterrupt } from "../../core/errors/control-flow.ts";
import { formatPath, quote } from "../../core/errors/format.ts";
import { InvalidResumeError } from "../../core/errors/graph-errors.ts";
import { rejectUnknownOptions } from "../../core/options.ts";
import { isStandardSchema, toJsonSchema } from "../../core/schema/standard-schema.ts";
import { EMPTY_LIST } from "../../core/step/initial-state.ts";
import { cloneMutable, toImmutable } from "../../core/values/immutable.ts";
import { assertStorable } from "../../core/values/storable.ts";
import type { InterruptRecord, TaskRecord } from "../checkpoint.ts";
import { computeDigest, findDifference } from "../digest.ts";
import { throwMissingCheckpointer } from "../get-checkpointer.ts";
import { hashText } from "../ids.ts";
import type { InvocationFrame, TaskFrame } from "../run.ts";
import type { InterruptOptions } from "../run-options.ts";
import { getTaskLabel, getTaskStableKey } from "../task-identity.ts";
import type { ThreadSession } from "../thread/thread-session.ts";
import { getPendingInterrupts } from "../thread/thread-status.ts";
import { validateSchema } from "../validate-schema.ts";
import { InterruptSignal } from "./task-group.ts";

/** Implements `interrupt()`: returns this call's resume value, or throws an `InterruptSignal`. */
export function raiseInterrupt(
  invocation: InvocationFrame,
  value: unknown,
  options: InterruptOptions = {},
): unknown {
  rejectUnknownOptions("interrupt()", options, ["key", "responseSchema"]);
  const session = requireSession(invocation.task);
  const { task, taskGroup } = invocation;
  const { node, rootTask } = task;
  const { responseSchema } = options;
  const { interrupt, digest } = createInterruptRecord(invocation, value, options);
  const { path } = interrupt;
  if (!rootTask.resumeValues || !Object.hasOwn(rootTask.resumeValues, path)) {
    throw taskGroup.addInterrupts([interrupt]);
  }
  /** Discards the resume value, so that the task pauses here and the call rejects with the error. */
  const rejectResumeValue = (code: string, message: string, cause?: unknown): InterruptSignal => {
    const error = new InvalidResumeError(code, message, { node, cause });
    error.pendingIds = [interrupt.id];
    const { [path]: _rejectedValue, ...otherValues } = rootTask.resumeValues ?? {};
    rootTask.resumeValues = otherValues;
    session.resumeError ??= error;
    return taskGroup.addInterrupts([interrupt]);
  };

  const shownDigest = rootTask.interruptDigests?.[path];
  if (digest !== undefined && digest !== shownDigest) {
    if (shownDigest !== undefined && !isRenamed(task)) {
      throw rejectResumeValue("INTERRUPT_CHANGED", describeChange(task, interrupt));
    }
    rootTask.interruptDigests = { ...rootTask.interruptDigests, [path]: digest };
  }
  const resumeValue = cloneMutable(rootTask.resumeValues[path]);
  if (!isStandardSchema(responseSchema)) return resumeValue;

  const result = validateSchema(responseSchema, resumeValue, (issues, cause) => {
    const message = `The resume value does not match the responseSchema of ${quote(node)}, so its interrupt is still pending. ${issues}`;
    return rejectResumeValue("INVALID_ANSWER", message, cause);
  });
  if (!(result instanceof Promise)) return result;
  // An asynchronous validation is tracked, so that its failure interrupts the task even if it is
  // not awaited. The signal is emptied, because the task group already has the interrupt.
  return taskGroup.track(() =>
    result.catch((error) => {
      throw error instanceof InterruptSignal ? new InterruptSignal([]) : error;
    }),
  );
}

/** Assigns ids to the interrupts of a `GraphInterrupt` that user code created and threw. */
export function adoptInterrupts(
  invocation: InvocationFrame,
  error: GraphInterrupt,
): InterruptSignal {
  requireSession(invocation.task);
  const records = error.interrupts.map(
    ({ value }) => createInterruptRecord(invocation, value, {}).interrupt,
  );
  return invocation.taskGroup.addInterrupts(records);
}

function requireSession({ run, node }: TaskFrame): ThreadSession {
  if (run.session) return run.session;
  const problem = `Node ${quote(node)} called interrupt(), but the graph has no checkpointer`;
  return throwMissingCheckpointer(problem, node);
}

/**
 * In a strict graph, an interrupt without a `key` is identified by the `digest` of its value, and
 * gets a new id when that changes. A resume value for the old id then cannot apply to it.
 */
function createInterruptRecord(
  { task, taskGroup, path: callPath }: InvocationFrame,
  rawValue: unknown,
  { key: rawKey, responseSchema: schema }: InterruptOptions,
): { interrupt: InterruptRecord; digest: string | undefined } {
  const value = toImmutable(rawValue);
  assertStorable(value, ["interrupt"], task.node);
  const key = rawKey === undefined ? undefined : String(rawKey);
  const path = formatInterruptPath(getFullPath(task, callPath), taskGroup.countInterrupt(key), key);
  const digest = task.run.plan.strict && key === undefined ? computeDigest(value) : undefined;
  const saved = digest === undefined ? undefined : findSavedInterrupt(task, path);
  const isUnchanged = saved !== undefined && computeDigest(saved.value) === digest;
  const id = isUnchanged ? saved.id : hashText(task.rootTask.id + path + (digest ?? ""));
  const responseSchema = isStandardSchema(schema) ? toJsonSchema(schema, "input") : schema;
  const schemaField = responseSchema && { responseSchema: toImmutable(responseSchema) };
  return { interrupt: { id, path, value, ...schemaField }, digest };
}

/** Returns the interrupt at `path` in the latest pause of the root task. */
function findSavedInterrupt({ rootTask }: TaskFrame, path: string): InterruptRecord | undefined {
  const { savedRecord } = rootTask;
  return (
    savedRecord &&
    interruptIndexCache.getOrInsertComputed(savedRecord, indexInterrupts).get(path)?.[0]
  );
}

/** Whether `renamed` applies to `task` or to a task that encloses it, so its code has changed. */
function isRenamed(task: TaskFrame): boolean {
  const { parent } = task.run;
  return getTaskLabel(task.spec) !== task.node || (parent !== undefined && isRenamed(parent.task));
}

function describeChange(task: TaskFrame, { id, path, value }: InterruptRecord): string {
  const shown = findSavedInterrupt(task, path);
  const location = formatPath(["value", ...(shown ? findDifference(shown.value, value) : [])]);
  return (
    `The resume value was not applied: node ${quote(task.node)} ran again and its interrupt differs ` +
    `at ${location} from the one that was shown. The thread is paused at the new value, with the id ` +
    `${quote(id)}. If the value may change between replays, call interrupt(value, { key }).`
  );
}

/**
 * Returns the saved interrupts of the call at `callPath` in `task`, if the run brought resume
 * values and none is for those interrupts. Such a call would only be interrupted again.
 */
export function getUnresumedInterrupts(
  task: TaskFrame,
  callPath: string,
): readonly InterruptRecord[] {
  const { savedRecord, rootTask, run } = task;
  if (savedRecord?.status !== "interrupted" || !run.session?.resumeValues) return EMPTY_LIST;
  const interruptsByPath = interruptIndexCache.getOrInsertComputed(savedRecord, indexInterrupts);
  const interrupts = interruptsByPath.get(getFullPath(task, callPath)) ?? EMPTY_LIST;
  const pendingInterrupts = getPendingInterrupts(
    { ...savedRecord, interrupts },
    rootTask.resumeValues,
  );
  return pendingInterrupts.length === interrupts.length ? interrupts : EMPTY_LIST;
}

/** Whether an interrupt of `invocation`, or of any work that it started, has a resume value. */
export function hasResumeValues({ task, path }: InvocationFrame): boolean {
  const fullPath = getFullPath(task, path);
  return Object.keys(task.rootTask.resumeValues ?? {}).some((interruptPath) =>
    listEnclosingPaths(interruptPath).includes(fullPath),
  );
}

/** A task may have thousands of calls, each of which looks up its own interrupts. */
const interruptIndexCache = new WeakMap<TaskRecord, Map<string, InterruptRecord[]>>();

/** Groups the interrupts of `record` by their path, and by each path that encloses them. */
function indexInterrupts(record: TaskRecord): Map<string, InterruptRecord[]> {
  const interruptsByPath = new Map<string, InterruptRecord[]>();
  for (const interrupt of record.interrupts ?? EMPTY_LIST) {
    for (const path of [...listEnclosingPaths(interrupt.path), interrupt.path]) {
      interruptsByPath.getOrInsert(path, []).push(interrupt);
    }
  }
  return interruptsByPath;
}

/** Returns `callPath`, which is relative to `task`, as a path relative to the root task. */
function getFullPath(task: TaskFrame, callPath: string): string {
  if (task.run.subgraphCall === undefined) return callPath;
  const { invocation, ordinal } = task.run.subgraphCall;
  const callerPath = getFullPath(invocation.task, invocation.path);
  const stableKey = getTaskStableKey(task.step - 1, task.spec, task.index);
  return appendSubgraphTask(callerPath, ordinal, stableKey) + callPath;
}
