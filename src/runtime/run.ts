/**
 * A run, its tasks and their invocations form a tree, because an invocation can start a subgraph's
 * run. The frame interfaces describe that tree without importing the classes in task/ that build
 * it.
 */

import { appendOrdinal, splitNamespace } from "../core/address.ts";
import type { Plan, PlanNode } from "../core/plan/plan.ts";
import type { FieldTable, StateValues } from "../core/schema/field.ts";
import type { ExecutionState, Task } from "../core/step/execution-state.ts";
import { EMPTY_LIST } from "../core/step/initial-state.ts";
import type { Checkpoint, TaskRecord } from "./checkpoint.ts";
import type { ExecutableGraph } from "./executable-graph.ts";
import type {
  Interceptor,
  InvocationView,
  Observer,
  RunView,
  TaskOutcome,
  TaskView,
} from "./hooks.ts";
import type { RunConfig } from "./run-config.ts";
import { applyTimeout } from "./run-config.ts";
import type { StateSnapshot } from "./state-snapshot.ts";
import type { CallLog } from "./task/call-log.ts";
import type { CallMatcher } from "./task/call-matcher.ts";
import type { SubgraphWrites } from "./task/subgraph-writes.ts";
import type { TaskGroup } from "./task/task-group.ts";
import { createSnapshot } from "./thread/create-snapshot.ts";
import type { ThreadJournal } from "./thread/journal.ts";
import type { ThreadSession } from "./thread/thread-session.ts";

/** Wraps an abort reason, which may itself be `undefined`. */
export interface Cancellation {
  readonly reason: unknown;
}

/** A running task, as the engine sees it. */
export interface TaskFrame extends TaskView {
  readonly run: Run;
  /** The index of `spec` in its step's `tasks`. */
  readonly index: number;
  readonly spec: Task;
  readonly planNode: PlanNode;
  /** The state at the start of the step. */
  readonly values: StateValues;
  readonly checkpointId: string;
  /** The enclosing task of the root graph. It stores the resume values of all nested interrupts. */
  readonly rootTask: TaskFrame;
  /** Milliseconds since the epoch. It is 0 for a task with no thread and no retry policy. */
  readonly startedAt: number;
  readonly outcome: TaskOutcome | undefined;
  readonly aborted: Cancellation | undefined;
  /** The record that an earlier run saved for this task. */
  readonly savedRecord: TaskRecord | undefined;
  /** By interrupt path. Set only on a `rootTask`. */
  resumeValues: StateValues | undefined;
  /** By interrupt path: the digest of the value that each of `resumeValues` responds to. */
  interruptDigests: Readonly<Record<string, string>> | undefined;
  readonly callLog: CallLog;
  /** The latest run of each subgraph call, by call path, for a retry to continue. */
  subgraphRuns: Map<string, Run> | undefined;
  /** The namespaces in which this task's subgraphs are saved. */
  namespaces: Set<string> | undefined;
  /** Whether the node is a graph or has invoked one. */
  hasInvokedGraph: boolean;
}

/** A running call of user code, as the engine sees it. */
export interface InvocationFrame extends InvocationView {
  readonly task: TaskFrame;
  readonly parent: InvocationFrame | undefined;
  /** The call path within `task`, which is the same on every retry and resume. */
  readonly path: string;
  /** The namespace of the first graph that this code invokes. */
  readonly namespace: string;
  /** The attempt number of the node or `task()` call, from 1. */
  readonly attempts: number;
  /** False once the code and the child work that it must wait for have ended. */
  readonly isActive: boolean;
  /** Whether the code has ended with neither an error nor an interrupt, so it will not run again. */
  readonly hasSucceeded: boolean;
  readonly aborted: Cancellation | undefined;
  readonly signal: AbortSignal;
  readonly taskGroup: TaskGroup;
  readonly callMatcher: CallMatcher;
  /** Whether this code, or any code that encloses it, has a retry policy. */
  readonly isRetryable: boolean;
  /** Whether this is a `task()` call whose `key` function identifies it. */
  readonly hasKey: boolean;
  /** The properties of `config` that have been read or assigned. */
  configValues: Record<string | symbol, unknown> | undefined;
  /** Restarts the idle timeouts of this invocation and of those that enclose it. */
  reportProgress(isHeartbeat: boolean): void;
}

/** The flow control of a run's stream. */
export interface StreamConsumer {
  /** While `isCorked`, new chunks are buffered and not delivered. */
  setCorked(isCorked: boolean): void;
  /** If the buffer is full, returns a promise that resolves when it has drained. */
  waitForDrain(): Promise<void> | undefined;
  /** Resolves pending `waitForDrain` calls, and makes later ones return `undefined`. */
  disableBackpressure(): void;
}

/** Links a subgraph's run to the code that invoked it. */
export interface SubgraphCall {
  readonly invocation: InvocationFrame;
  /** The index among the graphs that `invocation` invokes. A replay may change it before the run starts. */
  ordinal: number;
  /** Whether the subgraph is the node itself, so that no user code receives its result. */
  readonly isNode: boolean;
}

const UNINITIALIZED_STATE: ExecutionState = {
  step: -2,
  values: {},
  tasks: EMPTY_LIST,
  waiting: EMPTY_LIST,
  joinProgress: EMPTY_LIST,
  routes: EMPTY_LIST,
};

/** The mutable state of one run of one graph. */
export class Run implements RunView {
  readonly graph: ExecutableGraph;
  readonly plan: Plan;
  readonly config: RunConfig;
  readonly subgraphCall: SubgraphCall | undefined;
  state: ExecutionState = UNINITIALIZED_STATE;
  /** `config.context`, with the context schema's defaults. */
  context: unknown;
  observers: readonly Observer[] = EMPTY_LIST;
  interceptors: readonly Interceptor[] = EMPTY_LIST;
  consumer: StreamConsumer | undefined;
  /** Shared by the root run and its subgraphs. */
  session: ThreadSession | undefined;
  /** A subgraph with `checkpointer: false` has a `session` and no journal. */
  journal: ThreadJournal | undefined;
  /** For a root run on a thread: the invocation of another run, if any, that opened the thread. */
  threadOpener: InvocationFrame | undefined;
  /** For a root run: the `paused` notifications of its subgraphs, sent once the thread is free. */
  deferredNotifications: (() => void)[] | undefined;
  /** For a subgraph: the writes to pass to its parent. */
  subgraphWrites: SubgraphWrites | undefined;
  /** For a subgraph that a retry continues: its run in the failed attempt. */
  previousAttempt: Run | undefined;
  /** The tasks of the latest step that was launched. A retry takes over their progress. */
  stepTasks: readonly TaskFrame[] = EMPTY_LIST;
  stopped: Cancellation | undefined;
  /** What `stop` has to cancel: the current step, or the wait for the thread's lease. */
  currentOperation: { stop(reason: unknown): void } | undefined;
  #namespace: string | undefined;

  constructor(graph: ExecutableGraph, config: RunConfig, subgraphCall?: SubgraphCall) {
    this.graph = graph;
    this.plan = graph.plan;
    this.config = applyTimeout(config);
    this.subgraphCall = subgraphCall;
    this.context = config.context;
    this.session = subgraphCall?.invocation.task.run.session;
  }

  get parent(): InvocationFrame | undefined {
    return this.subgraphCall?.invocation;
  }

  get root(): Run {
    return this.parent?.task.run.root ?? this;
  }

  get checkpoint(): Checkpoint | undefined {
    return this.journal?.checkpoint;
  }

  get threadId(): string | undefined {
    return this.session?.address.threadId;
  }

  /** The schema's fields, if the thread also holds keys that user code must not see. */
  get visibleFields(): FieldTable | undefined {
    return this.journal?.hasUnknownKeys ? this.plan.fields : undefined;
  }

  get namespace(): string {
    if (this.subgraphCall === undefined) return "";
    const { invocation, ordinal } = this.subgraphCall;
    this.#namespace ??= appendOrdinal(invocation.namespace, ordinal);
    return this.#namespace;
  }

  get path(): string[] {
    return splitNamespace(this.namespace);
  }

  /** Notifies the observers of the current checkpoint, if there is one. */
  notifyCheckpointed(): void {
    if (this.journal?.checkpoint === undefined) return;
    const { checkpoint, records, session } = this.journal;
    const options = { threadId: session.address.threadId, plan: this.plan, isLatest: false };
    const getSnapshot = (): StateSnapshot => createSnapshot({ checkpoint, records }, options);
    for (const observer of this.observers) observer.checkpointed?.(this, getSnapshot, checkpoint);
  }

  /** Ends the run with `reason`, without waiting for its tasks. Later calls have no effect. */
  stop(reason: unknown): void {
    if (this.stopped) return;
    this.stopped = { reason };
    this.journal?.markStopped();
    this.currentOperation?.stop(reason);
    this.consumer?.disableBackpressure();
  }

  throwIfStopped(): void {
    if (this.stopped) throw this.stopped.reason;
  }
}
