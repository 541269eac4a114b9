/**
 * Packs checkpoint headers and task records into positional arrays, because every step stores one of
 * each. Rare fields go in a trailing object. Array orders and object keys are part of the storage
 * format, so some keys differ from the property names that they store.
 */

import type { Route } from "../../../core/plan/plan.ts";
import type {
  JoinProgress,
  Task,
  TaskOutput,
  WaitingTask,
  Write,
} from "../../../core/step/execution-state.ts";
import { toImmutable } from "../../../core/values/immutable.ts";
import {
  isPlainObject,
  omitUndefined,
  type PlainObject,
} from "../../../core/values/plain-object.ts";
import type { InterruptRecord, TaskRecord } from "../../../runtime/checkpoint.ts";
import {
  assertArray,
  assertNonNegativeInteger,
  assertNumber,
  assertShape,
  assertString,
  decodeEnum,
} from "../../codec/assertions.ts";
import type { CheckpointHeader } from "../../log/backend.ts";
import type { StoredWrite } from "../../log/state-refs.ts";

const CHECKPOINT_SOURCES = ["input", "loop", "update", "fork"] as const;
const TASK_STATUSES = ["completed", "unrouted", "interrupted", "failed", "started"] as const;
const ROUTE_KINDS = ["edge", "join", "router", "goto", "send"] as const;
const WAIT_REASONS = ["join", "defer", "turn"] as const;

export function packHeader(header: CheckpointHeader): unknown[] {
  const { parentId = null, source, step, createdAt, tasks, routes } = header;
  const { breakpoint, waiting, joinProgress } = header;
  const requiredFields = [
    parentId,
    CHECKPOINT_SOURCES.indexOf(source),
    step,
    createdAt,
    tasks.map(packTask),
    routes.map(packRoute),
  ];
  if (!breakpoint && waiting.length + joinProgress.length === 0) return requiredFields;
  return [
    ...requiredFields,
    { breakpoint, waiting: waiting.map(packWaiting), arrivals: joinProgress },
  ];
}

export function unpackHeader(packed: unknown): CheckpointHeader {
  const [parentId, source, step, createdAt, tasks, routes, optionalFields] = assertArray(packed);
  const { breakpoint, waiting = [], arrivals: joinProgress = [] } = assertObject(optionalFields);
  return {
    parentId: parentId === null ? undefined : assertString(parentId),
    source: decodeEnum(CHECKPOINT_SOURCES, source),
    step: assertNumber(step),
    createdAt: assertTimestamp(createdAt),
    breakpoint: breakpoint === true,
    tasks: assertArray(tasks).map(unpackTask),
    waiting: assertArray(waiting).map(unpackWaiting),
    joinProgress: assertArray(joinProgress).map(unpackJoinProgress),
    routes: assertArray(routes).map(unpackRoute),
  };
}

export function packRecord(record: TaskRecord): unknown[] {
  const { key, status, startedAt, duration, attempts, output } = record;
  const { result, error, interrupts, resumeValues, interruptDigests, namespaces } = record;
  const { digest, finishOrder } = record;
  const packed: unknown[] = [key, TASK_STATUSES.indexOf(status), startedAt, duration, attempts];
  packed.push(output ? packOutput(output) : null);
  const hasCallFields = result !== undefined || digest !== undefined || finishOrder !== undefined;
  if (!hasCallFields && !error && !interrupts && !resumeValues && !namespaces) return packed;
  const interruptFields = { questions: interrupts, answers: resumeValues, interruptDigests };
  return [
    ...packed,
    omitUndefined({ result, error, ...interruptFields, namespaces, digest, finishOrder }),
  ];
}

export function unpackRecord(packed: unknown): TaskRecord {
  const [key, status, startedAt, duration, attempts, output, optionalFields] = assertArray(packed);
  const {
    result,
    error,
    questions: interrupts,
    answers: resumeValues,
    interruptDigests,
    namespaces,
    digest,
    finishOrder,
  } = assertObject(optionalFields);
  return {
    key: assertString(key),
    status: decodeEnum(TASK_STATUSES, status),
    startedAt: assertTimestamp(startedAt),
    duration: assertNumber(duration),
    attempts: assertNonNegativeInteger(attempts),
    output: output === null ? undefined : unpackOutput(output),
    result: toImmutable(result),
    error: error === undefined ? undefined : unpackError(assertObject(error)),
    interrupts: interrupts === undefined ? undefined : assertArray(interrupts).map(unpackInterrupt),
    resumeValues: resumeValues === undefined ? undefined : toImmutable(assertObject(resumeValues)),
    interruptDigests:
      interruptDigests === undefined
        ? undefined
        : toImmutable(assertObject(interruptDigests) as Record<string, string>),
    digest: digest === undefined ? undefined : assertString(digest),
    finishOrder: finishOrder === undefined ? undefined : assertNonNegativeInteger(finishOrder),
    namespaces: namespaces === undefined ? undefined : assertArray(namespaces).map(assertString),
  };
}

function packOutput({ writes, routes, sends }: TaskOutput): unknown[] {
  return [writes.map(packWrite), routes.map(packRoute), sends.map(packTask)];
}

function unpackOutput(packed: unknown): TaskOutput {
  const [writes, routes, sends] = assertArray(packed);
  return {
    writes: assertArray(writes).map(unpackWrite),
    routes: assertArray(routes).map(unpackRoute),
    sends: assertArray(sends).map(unpackTask),
  };
}

function packWrite({ key, value, mode, stateRef }: StoredWrite): unknown[] {
  if (mode === undefined && stateRef === undefined) return [key, value];
  return [key, stateRef === undefined ? value : null, omitUndefined({ mode, echo: stateRef })];
}

function unpackWrite(packed: unknown): StoredWrite {
  const [key, value, optionalFields] = assertArray(packed);
  const write: Write = { key: assertString(key), value: toImmutable(value) };
  if (optionalFields === undefined) return write;
  const { mode, echo: stateRef } = assertObject(optionalFields);
  assertShape(mode === undefined || mode === "overwrite" || mode === "edit");
  return {
    ...write,
    ...(mode && { mode }),
    ...(stateRef !== undefined && { stateRef: assertNonNegativeInteger(stateRef) }),
  };
}

function packTask({ node, send, identity }: Task): unknown {
  if (!send && !identity) return node;
  const storedIdentity = identity && { id: identity.id, slot: identity.stableKey };
  return [node, omitUndefined({ send: send && { ...send }, kept: storedIdentity })];
}

function unpackTask(packed: unknown): Task {
  if (typeof packed === "string") return { node: packed };
  const [node, optionalFields] = assertArray(packed);
  const { send, kept: identity } = assertObject(optionalFields);
  return {
    node: assertString(node),
    ...(send !== undefined && {
      send: { ...assertObject(send), args: toImmutable(assertObject(send).args) },
    }),
    ...(identity !== undefined && {
      identity: {
        id: assertString(assertObject(identity).id),
        stableKey: assertString(assertObject(identity).slot),
      },
    }),
  };
}

function packRoute({ source, target, kind, label }: Route): unknown[] {
  const packed = [source, target, ROUTE_KINDS.indexOf(kind)];
  if (label !== undefined) packed.push(label);
  return packed;
}

function unpackRoute(packed: unknown): Route {
  const [source, target, kind, label] = assertArray(packed);
  const route = {
    source: assertString(source),
    target: assertString(target),
    kind: decodeEnum(ROUTE_KINDS, kind),
  };
  return label === undefined ? route : { ...route, label: assertString(label) };
}

function packWaiting({ task, reason, since }: WaitingTask): unknown[] {
  return [packTask(task), WAIT_REASONS.indexOf(reason), since];
}

function unpackWaiting(packed: unknown): WaitingTask {
  const [task, reason, since] = assertArray(packed);
  return {
    task: unpackTask(task),
    reason: decodeEnum(WAIT_REASONS, reason),
    since: assertNumber(since),
  };
}

function unpackJoinProgress(packed: unknown): JoinProgress {
  const { target, sources, arrived } = assertObject(packed);
  return {
    target: assertString(target),
    sources: assertArray(sources).map(assertString),
    arrived: assertArray(arrived).map(assertString),
  };
}

function unpackInterrupt(packed: unknown): InterruptRecord {
  const interrupt = assertObject(packed);
  return {
    ...interrupt,
    id: assertString(interrupt.id),
    path: assertString(interrupt.path),
    value: toImmutable(interrupt.value),
  };
}

function unpackError(error: PlainObject): TaskRecord["error"] {
  return { ...error, name: assertString(error.name), message: assertString(error.message) };
}

function assertTimestamp(value: unknown): number {
  assertShape(!Number.isNaN(new Date(assertNumber(value)).getTime()));
  return value as number;
}

function assertObject(packed: unknown = {}): PlainObject {
  assertShape(isPlainObject(packed));
  return packed;
}
