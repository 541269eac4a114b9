import { INTERRUPT } from "../../core/plan/reserved-names.ts";
import type { FieldTable, StateValues } from "../../core/schema/field.ts";
import { pickFields } from "../../core/schema/field.ts";
import type { TaskOutput, Write } from "../../core/step/execution-state.ts";
import { EMPTY_LIST } from "../../core/step/initial-state.ts";
import { cloneMutable } from "../../core/values/immutable.ts";
import { isPlainObject, type PlainObject } from "../../core/values/plain-object.ts";
import type { Checkpoint } from "../checkpoint.ts";
import type { InvocationView, Observer, RunView, TaskOutcome, TaskView } from "../hooks.ts";
import type { Run, TaskFrame } from "../run.ts";
import type { StreamMode } from "../run-options.ts";
import { type Interrupt, type StateSnapshot, toInterrupt } from "../state-snapshot.ts";
import { serializeError } from "../task/node-error.ts";
import { getTaskTriggers } from "../task-identity.ts";
import { formatTaskResult, formatUpdate, groupWrites, type ValueCopier } from "./format-writes.ts";

export interface ChunkOptions {
  readonly modes: readonly StreamMode[];
  readonly subgraphs?: boolean | undefined;
  /** Applied to each state value in a chunk. By default chunks hold the engine's own values. */
  readonly copyValue?: ValueCopier | undefined;
}

export type ChunkSink = (run: RunView, mode: StreamMode, payload: unknown) => void;

/** Converts a run's events to the chunks of the stream modes. Pass it in `config.observers`. */
export class ChunkObserver implements Observer {
  readonly #modes: Partial<Record<StreamMode, true>> = {};
  readonly #includesSubgraphs: boolean;
  readonly #copyValue: ValueCopier;
  readonly #sink: ChunkSink;
  /** The latest state of the streamed run that needs no further `values` chunk. */
  #emittedValues: StateValues | undefined;

  constructor(
    { modes, subgraphs = false, copyValue = (value) => value }: ChunkOptions,
    sink: ChunkSink,
  ) {
    for (const mode of modes) this.#modes[mode] = true;
    this.#includesSubgraphs = subgraphs;
    this.#copyValue = copyValue;
    this.#sink = sink;
  }

  stepEnded(run: RunView, outputs: readonly TaskOutput[]): void {
    const fields = this.#getVisibleFields(run);
    const isVisible = ({ key }: Write): boolean => fields?.has(key) !== false;
    if (outputs.some(({ writes }) => writes.some(isVisible))) this.#emitValues(run);
    else if (this.#isStreamedRun(run)) this.#emittedValues = run.state.values;
  }

  resumed(run: RunView): void {
    this.#emitValues(run);
  }

  checkpointed(run: RunView, getSnapshot: () => StateSnapshot, { step }: Checkpoint): void {
    this.#emitWithDebug(run, "checkpoints", "checkpoint", step, getSnapshot);
  }

  taskStarted(task: TaskView): void {
    if (!this.#modes.tasks && !this.#modes.debug) return;
    this.#emitWithDebug(task.run, "tasks", "task", task.step, () => {
      const { id, node, input, isSend } = task;
      return {
        id,
        name: node,
        input: isPlainObject(input) ? this.#copyEachValue({ ...input }) : this.#copyValue(input),
        triggers: getTaskTriggers(node, isSend),
        interrupts: [],
      };
    });
  }

  taskEnded(task: TaskView, outcome: TaskOutcome): void {
    const { run, node, hasInvokedGraph } = task as TaskFrame;
    const output = outcome.status === "completed" ? outcome : undefined;
    const hasOnlyParentCommands = output?.writes.length === 0 && output.parentCommands?.length;
    if (output && !hasOnlyParentCommands && this.#modes.updates && this.#includesRun(run)) {
      const fields = this.#getVisibleFields(run);
      const writes = fields ? output.writes.filter(({ key }) => fields.has(key)) : output.writes;
      const name = output.handled ? `__error_handler__${node}` : node;
      const chunk = { [name]: formatUpdate(groupWrites(writes, this.#copyValue, hasInvokedGraph)) };
      if (output.isCached) chunk.__metadata__ = { cached: true };
      this.#sink(run, "updates", chunk);
    }
    if (!this.#modes.tasks && !this.#modes.debug) return;
    const failure = outcome.status === "failed" ? outcome : output?.handled;
    this.#emitWithDebug(run, "tasks", "task_result", task.step, () => {
      const { name, message } = serializeError(failure?.error);
      const writes = output?.writes ?? EMPTY_LIST;
      return {
        id: task.id,
        name: node,
        result: formatTaskResult(groupWrites(writes, this.#copyValue, hasInvokedGraph)),
        interrupts: outcome.status === "interrupted" ? outcome.interrupts.map(toInterrupt) : [],
        error: failure ? { name, message } : null,
      };
    });
  }

  callEnded({ task, name, hidden }: InvocationView, result: unknown): void {
    if (hidden || !this.#modes.updates || !this.#includesRun(task.run)) return;
    this.#sink(task.run, "updates", { [name]: this.#copyValue(result) });
  }

  paused(run: RunView, interrupts: readonly Interrupt[]): void {
    if (!this.#includesRun(run)) return;
    // The run's result includes the writes of tasks that completed in the interrupted step.
    if (this.#isStreamedRun(run) && run.state.values !== this.#emittedValues) this.#emitValues(run);
    for (const mode of ["updates", "values"] as const) {
      if (this.#modes[mode]) this.#sink(run, mode, { [INTERRUPT]: cloneMutable(interrupts) });
    }
  }

  isSubscribed({ task }: InvocationView, mode: StreamMode): boolean {
    return this.#modes[mode] === true && (mode === "custom" || this.#includesRun(task.run));
  }

  emitted(invocation: InvocationView, mode: StreamMode, payload: unknown): void {
    if (this.isSubscribed(invocation, mode)) this.#sink(invocation.task.run, mode, payload);
  }

  /** Whether this observer was passed to `run`, as opposed to being inherited by a subgraph. */
  #isStreamedRun(run: RunView): boolean {
    return run.config.observers?.includes(this) === true;
  }

  #includesRun(run: RunView): boolean {
    return this.#includesSubgraphs || this.#isStreamedRun(run);
  }

  /** The chunks of a subgraph that is not itself streamed contain only its output keys. */
  #getVisibleFields(run: RunView): FieldTable | undefined {
    const { consumer, plan, visibleFields } = run as Run;
    return consumer || this.#isStreamedRun(run) ? visibleFields : plan.definition.output;
  }

  #copyEachValue(state: PlainObject): PlainObject {
    for (const key in state) state[key] = this.#copyValue(state[key]);
    return state;
  }

  #emitValues(run: RunView): void {
    if (!this.#modes.values || !this.#includesRun(run)) return;
    const { values } = run.state;
    if (this.#isStreamedRun(run)) this.#emittedValues = values;
    this.#sink(run, "values", this.#copyEachValue(pickFields(values, this.#getVisibleFields(run))));
  }

  /** Emits a `mode` chunk, and the same payload in the envelope of the `debug` mode. */
  #emitWithDebug(
    run: RunView,
    mode: StreamMode,
    type: string,
    step: number,
    createPayload: () => unknown,
  ): void {
    if (!this.#includesRun(run)) return;
    if (this.#modes[mode]) this.#sink(run, mode, createPayload());
    if (!this.#modes.debug) return;
    const timestamp = new Date().toISOString();
    this.#sink(run, "debug", { step, type, timestamp, payload: createPayload() });
  }
}
