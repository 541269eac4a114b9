import { ERROR_HANDLER_PATH, formatRecordKey } from "../../core/address.ts";
import { isGraphBubbleUp, isParentCommand } from "../../core/errors/control-flow.ts";
import { quote } from "../../core/errors/format.ts";
import { translateFrozenError } from "../../core/errors/graph-errors.ts";
import type { Action, NodeDefinition } from "../../core/plan/definition.ts";
import type { PlanNode } from "../../core/plan/plan.ts";
import { type FieldTable, pickFields, type StateValues } from "../../core/schema/field.ts";
import type { ExecutionState, Task } from "../../core/step/execution-state.ts";
import { EMPTY_LIST } from "../../core/step/initial-state.ts";
import { toImmutable } from "../../core/values/immutable.ts";
import type { TaskRecord } from "../checkpoint.ts";
import { awaitValue, type Coroutine } from "../coroutine.ts";
import type { Interceptor, TaskOutcome } from "../hooks.ts";
import { createUniqueId } from "../ids.ts";
import type { InvocationFrame, Run, TaskFrame } from "../run.ts";
import type { NodeConfig } from "../run-options.ts";
import { getChildNamespace, getTaskId, getTaskPath, getTaskTriggers } from "../task-identity.ts";
import { getPendingInterrupts } from "../thread/thread-status.ts";
import { omitUntrackedWrites } from "../thread/untracked-keys.ts";
import { CallLog } from "./call-log.ts";
import { isInvalidValueError } from "./create-write.ts";
import { Invocation } from "./invocation.ts";
import { NodeError, serializeErrorChain } from "./node-error.ts";
import { NodeResult } from "./node-result.ts";
import { Retryable } from "./retry.ts";
import { runRouters } from "./routers.ts";
import { createSendArgumentView, StateView } from "./state-view.ts";
import { InterruptSignal } from "./task-group.ts";

/** What the tasks of one step share. */
export interface StepContext {
  readonly run: Run;
  readonly state: ExecutionState;
  /** Without a thread, this is a unique id for the step. */
  readonly checkpointId: string;
  /** Runs a node that is itself a graph. It is injected, because it calls the loop recursively. */
  readonly runSubgraph?: SubgraphRunner;
}

export type SubgraphRunner = (invocation: InvocationFrame, input: unknown) => Promise<unknown>;

type ErrorHandler = (state: unknown, failure: NodeError, config: NodeConfig) => unknown;

/** Executes one task: the node's attempts, its error handler and its routers. */
export class TaskRun extends Retryable<NodeResult> implements TaskFrame {
  readonly run: Run;
  readonly index: number;
  readonly spec: Task;
  readonly planNode: PlanNode;
  startedAt = 0;
  outcome: TaskOutcome | undefined;
  savedRecord: TaskRecord | undefined;
  resumeValues: StateValues | undefined;
  interruptDigests: TaskFrame["interruptDigests"];
  subgraphRuns: TaskFrame["subgraphRuns"];
  namespaces: Set<string> | undefined;
  hasInvokedGraph = false;
  /** The node's own result. It is saved even if a router fails, so the node does not run again. */
  nodeResult: NodeResult | undefined;
  readonly #step: StepContext;
  #view: StateView | undefined;
  #id: string | undefined;
  #callLog: CallLog | undefined;
  /** Whether the current attempt has returned, so that an error comes from parsing its result. */
  #hasReturned = false;

  constructor(step: StepContext, index: number) {
    super();
    this.#step = step;
    this.run = step.run;
    this.index = index;
    this.spec = step.state.tasks[index] as Task;
    this.planNode = step.run.plan.nodes.get(this.spec.node) as PlanNode;
  }

  get node(): string {
    return this.spec.node;
  }

  get step(): number {
    return this.#step.state.step + 1;
  }

  get isSend(): boolean {
    return this.spec.send !== undefined;
  }

  get checkpointId(): string {
    return this.#step.checkpointId;
  }

  get id(): string {
    const { run, spec, index } = this;
    this.#id ??= run.session ? getTaskId(this.checkpointId, spec, index) : createUniqueId();
    return this.#id;
  }

  get callLog(): CallLog {
    this.#callLog ??= new CallLog(this.index, this.run.journal);
    return this.#callLog;
  }

  get values(): StateValues {
    return this.#step.state.values;
  }

  get input(): unknown {
    return this.spec.send ? this.spec.send.args : pickFields(this.values, this.#inputFields);
  }

  get #inputFields(): FieldTable | undefined {
    return this.planNode.inputFields ?? this.run.visibleFields;
  }

  get rootTask(): TaskFrame {
    return this.run.parent?.task.rootTask ?? this;
  }

  get metadata(): StateValues {
    const { config, threadId } = this.run;
    const namespace = getChildNamespace(this.run.namespace, this.spec, this.id);
    return {
      ...config.metadata,
      ...(threadId !== undefined && { thread_id: threadId }),
      ...this.planNode.definition?.metadata,
      langgraph_step: this.step,
      langgraph_node: this.node,
      langgraph_triggers: getTaskTriggers(this.node, this.isSend),
      langgraph_path: getTaskPath(this.#step.state.tasks, this.index),
      langgraph_checkpoint_ns: namespace,
      checkpoint_ns: namespace,
    };
  }

  /** Never throws: an error or an interrupt is returned as the outcome. */
  *execute(): Coroutine<TaskOutcome> {
    try {
      const cache = this.run.interceptors.find((interceptor) => interceptor.getCachedOutput);
      if (cache) this.nodeResult ??= yield* this.#readCache(cache);
      let result = this.nodeResult;
      if (result === undefined) {
        const definition = this.planNode.definition as NodeDefinition;
        try {
          result = yield* this.runWithRetry(definition.retryPolicy);
        } catch (error) {
          result = yield* this.#handleError(definition, error);
          if (result.isValidating) yield result.awaitValidation();
        }
        result.collectMutations();
        this.nodeResult = result;
        if (cache && result.isOrdinary) yield* awaitValue(cache.setCachedOutput?.(this, result));
      }
      const hasRouters = this.planNode.routers.length > 0;
      return hasRouters && result.isOrdinary ? yield* runRouters(this, result) : result;
    } catch (error) {
      return error instanceof InterruptSignal
        ? { status: "interrupted", interrupts: error.records }
        : { status: "failed", error: this.translateError(error) };
    }
  }

  /**
   * Loads the progress in `record`. Returns the task's outcome if it does not have to run again.
   */
  restore(record: TaskRecord): TaskOutcome | undefined {
    this.savedRecord = record;
    this.resumeValues = record.resumeValues;
    this.interruptDigests = record.interruptDigests;
    if (record.output) {
      this.nodeResult ??= NodeResult.fromOutput(this.run, this.planNode, record.output);
    }
    if (record.status === "completed" && this.nodeResult) {
      this.nodeResult.parentCommands = (record.result as unknown[] | undefined) ?? EMPTY_LIST;
      return this.nodeResult;
    }
    // If the run brought resume values only for other tasks, this one stays interrupted.
    if (record.status !== "interrupted" || !this.run.session?.resumeValues) return undefined;
    const interrupts = getPendingInterrupts(record, this.rootTask.resumeValues);
    const isResumed = interrupts.length < (record.interrupts?.length ?? 0);
    return isResumed ? undefined : { status: "interrupted", interrupts };
  }

  /** Takes over the progress of this task in a failed attempt. Returns its outcome if it completed. */
  inherit(previous: TaskRun): TaskOutcome | undefined {
    this.#id = previous.id;
    this.#callLog = previous.#callLog;
    this.subgraphRuns = previous.subgraphRuns;
    this.nodeResult ??= previous.nodeResult;
    // A task whose write was rejected has a completed outcome and no result.
    return previous.outcome?.status === "completed" && previous.nodeResult
      ? previous.outcome
      : undefined;
  }

  /** Returns the record to save for this task, which has ended with `outcome`. */
  toRecord(outcome: TaskOutcome): TaskRecord {
    const { savedRecord, startedAt } = this;
    const completion = outcome.status === "completed" ? outcome : undefined;
    const failure = outcome.status === "failed" ? outcome : completion?.handled;
    const output = completion ?? this.nodeResult;
    return {
      key: formatRecordKey(this.index),
      status: outcome.status === "failed" && output ? "unrouted" : outcome.status,
      startedAt,
      duration: Date.now() - startedAt,
      attempts: this.attempts || (savedRecord?.attempts ?? 1),
      output: output && omitUntrackedWrites(this.run.plan, output),
      result: completion?.parentCommands?.length
        ? toImmutable(completion.parentCommands)
        : undefined,
      error: failure && serializeErrorChain(failure.error),
      interrupts: outcome.status === "interrupted" ? outcome.interrupts : savedRecord?.interrupts,
      resumeValues: toImmutable(this.resumeValues),
      interruptDigests: toImmutable(this.interruptDigests),
      namespaces: this.namespaces ? [...this.namespaces] : savedRecord?.namespaces,
    };
  }

  protected *runAttempt(): Coroutine<NodeResult> {
    const definition = this.planNode.definition as NodeDefinition;
    const invocation = new Invocation(this, "node", "");
    const timeout = this.spec.send?.timeout ?? definition.timeout;
    this.invocation = invocation;
    this.#hasReturned = false;
    // No user code sees the input of a subgraph node, so it needs no view.
    const call = definition.subgraph
      ? invocation.run(
          (input: unknown) => this.#step.runSubgraph?.(invocation, input),
          this.input,
          timeout,
        )
      : invocation.run(definition.action, this.#createInputView(), timeout);
    const result = this.#parseResult(yield* call);
    if (result.isValidating) yield result.awaitValidation();
    return result;
  }

  protected override translateError(error: unknown): unknown {
    const { node } = this;
    const source = this.invocation?.kind === "router" ? "The router of" : "Node";
    return translateFrozenError(error, `${source} ${quote(node)}`, { node });
  }

  *#readCache(cache: Interceptor): Coroutine<NodeResult | undefined> {
    const output = yield* awaitValue(cache.getCachedOutput?.(this));
    this.throwIfAborted();
    if (output === undefined) return undefined;
    const result = NodeResult.fromOutput(this.run, this.planNode, output);
    result.isCached = true;
    return result;
  }

  #createInputView(): unknown {
    const { plan } = this.run;
    if (this.spec.send) return createSendArgumentView(this.spec.send.args, plan);
    this.#view = new StateView(this.values, this.#inputFields, plan);
    return this.#view.state;
  }

  #parseResult(returnValue: unknown, routes = this.planNode.edges): NodeResult {
    this.throwIfAborted();
    const result = new NodeResult(this.run, this.planNode, routes);
    result.view = this.#view;
    result.subgraphs = this.invocation?.subgraphs ?? EMPTY_LIST;
    this.#hasReturned = true;
    for (const update of this.invocation?.updates ?? EMPTY_LIST) result.addReturnValue(update);
    result.addReturnValue(returnValue);
    return result;
  }

  /** A subgraph's `ParentCommand` becomes the node's result. Other errors go to `errorHandler`. */
  *#handleError({ errorHandler }: NodeDefinition, thrown: unknown): Coroutine<NodeResult> {
    if (isParentCommand(thrown)) return this.#parseResult(thrown.commands);
    // A value that fails its schema may come from a model. Any other invalid update is a usage
    // error.
    const isUsageError = this.#hasReturned && !isInvalidValueError(thrown);
    if (!errorHandler || isUsageError || this.aborted || isGraphBubbleUp(thrown)) throw thrown;

    const error = this.translateError(thrown);
    const action: Action = (state: unknown, config: NodeConfig) =>
      (errorHandler as ErrorHandler)(state, new NodeError(this.node, error as Error), config);
    this.invocation = new Invocation(this, "handler", ERROR_HANDLER_PATH);
    const returnValue = yield* this.invocation.run(action, this.#createInputView());
    const result = this.#parseResult(returnValue, EMPTY_LIST);
    result.handled = { error };
    return result;
  }
}
