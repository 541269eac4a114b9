import { formatRecordKey, parseRecordKey } from "../../core/address.ts";
import type { StateValues } from "../../core/schema/field.ts";
import { applyTaskWrites, RejectedWrite } from "../../core/step/apply-writes.ts";
import type { ExecutionState, TaskOutput } from "../../core/step/execution-state.ts";
import { hasUnserializable, toImmutable } from "../../core/values/immutable.ts";
import { assertStorable } from "../../core/values/storable.ts";
import type { Checkpoint, CheckpointOrigin, SavedCheckpoint, TaskRecord } from "../checkpoint.ts";
import { computeDigest } from "../digest.ts";
import type { ExecutableGraph } from "../executable-graph.ts";
import { advanceClockPast, createCheckpointId } from "./checkpoint-ids.ts";
import {
  addCommandTasks,
  applyCompletedWrites,
  assertNodesExist,
  attachRecords,
  createInstantRecord,
  getPendingTasks,
  getReplayTasks,
  type PendingTask,
} from "./pending-tasks.ts";
import { migrateCheckpoint } from "./renames.ts";
import type { ThreadSession } from "./thread-session.ts";
import { getIdleStatus, getPendingInterrupts } from "./thread-status.ts";
import { omitUntrackedState, omitUntrackedWrites } from "./untracked-keys.ts";

interface JournalOptions {
  readonly graph: ExecutableGraph;
  readonly namespace: string;
  readonly origin: CheckpointOrigin;
  /** Whether the journal belongs to the call that opened the session, and so has to close it. */
  readonly isRoot: boolean;
}

/**
 * One run's sequence of checkpoints and task records. The journal stages them, and the session
 * commits them. It takes and returns data, and has no reference to the run.
 */
export class ThreadJournal {
  readonly session: ThreadSession;
  readonly namespace: string;
  readonly origin: CheckpointOrigin;
  checkpoint: Checkpoint | undefined;
  /** The records of the step after `checkpoint`, by key. */
  records = new Map<string, TaskRecord>();
  /** Whether no earlier run has started the step after `checkpoint`, so none of it is stored. */
  isNewStep = false;
  /** Whether `checkpoint` is older than the latest, so that the next one is a fork. */
  isHistorical = false;
  /** Whether the loaded state has keys that the graph's schema does not. */
  hasUnknownKeys = false;
  isFinished = false;
  readonly #graph: ExecutableGraph;
  readonly #isRoot: boolean;
  #isStopped = false;
  /** The last checkpoint that was loaded or passed to the writer. */
  #stagedCheckpoint: Checkpoint | undefined;
  /** Set if the input was a Command with an `update`. */
  #valuesBeforeCommand: StateValues | undefined;

  constructor(session: ThreadSession, { graph, namespace, origin, isRoot }: JournalOptions) {
    this.session = session;
    this.namespace = namespace;
    this.origin = origin;
    this.#graph = graph;
    this.#isRoot = isRoot;
  }

  /** Makes `saved` the current checkpoint. */
  load(saved: SavedCheckpoint, isHistorical: boolean): void {
    const { checkpoint, records } = migrateCheckpoint(this.#graph, saved);
    const { fields } = this.#graph.plan;
    advanceClockPast(checkpoint.id);
    this.checkpoint = checkpoint;
    this.records = new Map(records);
    this.isHistorical = isHistorical;
    this.hasUnknownKeys = Object.keys(checkpoint.values).some((key) => !fields.has(key));
    this.#stagedCheckpoint = saved.checkpoint;
  }

  /**
   * Forks if the checkpoint is historical, applies `command`, and records the session's resume
   * values. `initialState` is the checkpoint's state. Returns the state from which to continue.
   */
  resume(initialState: ExecutionState, command: TaskOutput | undefined): ExecutionState {
    const { plan } = this.#graph;
    let state = initialState;
    if (this.isHistorical) {
      assertNodesExist(plan, state, new Map());
      state = this.carryOver({ ...state, step: state.step + 1 }, this.listPendingTasks(), "fork");
    }
    if (this.checkpoint) assertNodesExist(plan, this.checkpoint, this.records);
    if (command) state = this.#applyCommand(state, command);
    if (this.#isRoot) this.#recordResumeValues(Boolean(command?.writes.length));
    return state;
  }

  #applyCommand(state: ExecutionState, command: TaskOutput): ExecutionState {
    const { plan } = this.#graph;
    const values = applyCompletedWrites(plan, state, this.records, { throwsOnRejection: true });
    const nextState = this.carryOver(
      {
        ...state,
        step: state.step + 1,
        values: applyTaskWrites(plan, values, plan.start.task, command.writes),
        routes: [...state.routes, ...command.routes],
      },
      addCommandTasks(plan, this.listPendingTasks(), command),
      "input",
    );
    if (command.writes.length > 0) this.#valuesBeforeCommand = values;
    return nextState;
  }

  /**
   * Saves each resume value in the record of the interrupted task, before that task runs again. With
   * `hasUpdate`, the caller itself changes what the interrupts show, so their digests are dropped.
   */
  #recordResumeValues(hasUpdate: boolean): void {
    const valuesById = this.session.resumeValues;
    if (valuesById === undefined) return;
    for (const record of [...this.records.values()]) {
      const interrupts = getPendingInterrupts(record).filter(({ id }) => valuesById.has(id));
      if (interrupts.length === 0) continue;
      const resumeValues = { ...record.resumeValues };
      const interruptDigests = { ...record.interruptDigests };
      for (const { id, path, value } of interrupts) {
        resumeValues[path] = valuesById.get(id);
        interruptDigests[path] = computeDigest(value);
      }
      this.record({
        ...record,
        resumeValues: toImmutable(resumeValues),
        interruptDigests: hasUpdate ? undefined : toImmutable(interruptDigests),
      });
    }
  }

  /** Returns the current checkpoint's tasks, in the form in which `carryOver` takes them. */
  listPendingTasks(): PendingTask[] {
    const { checkpoint, records } = this;
    if (checkpoint === undefined) return [];
    if (!this.isHistorical) return getPendingTasks(checkpoint, records);
    const { forkCheckpointIds, resumeValues } = this.session;
    return getReplayTasks(
      { checkpoint, records },
      { forkCheckpointIds, isResuming: resumeValues !== undefined },
    );
  }

  /** Appends a checkpoint whose step is `pendingTasks` with their records. Returns its state. */
  carryOver(
    { step, values, waiting, joinProgress, routes }: Omit<ExecutionState, "tasks">,
    pendingTasks: readonly PendingTask[],
    source: Checkpoint["source"],
    isBreakpoint = false,
  ): ExecutionState {
    const { nodes } = this.#graph.plan;
    const getRank = ({ task }: PendingTask): number =>
      (task.send ? undefined : nodes.get(task.node)?.rank) ?? nodes.size;
    const sortedTasks = pendingTasks.toSorted((a, b) => getRank(a) - getRank(b));
    const tasks = sortedTasks.map(({ task }) => task);
    const state = { step, values, tasks, waiting, joinProgress, routes };

    this.validateState(values);
    this.append(state, source, isBreakpoint);
    this.isNewStep = false;
    for (const [index, { records }] of sortedTasks.entries()) {
      for (const record of records) {
        this.record({
          ...record,
          key: formatRecordKey(index, parseRecordKey(record.key)?.callPath),
        });
      }
    }
    return state;
  }

  /** Makes `state` the next checkpoint. */
  append(state: ExecutionState, source: Checkpoint["source"], isBreakpoint = false): void {
    const { step, values, tasks, waiting, joinProgress, routes } = omitUntrackedState(
      this.#graph.plan,
      state,
    );
    const createdAt = Date.now();
    this.checkpoint = {
      step,
      values,
      tasks,
      waiting,
      joinProgress,
      routes,
      id: createCheckpointId(createdAt),
      parentId: this.#stagedCheckpoint?.id,
      namespace: this.namespace,
      source,
      createdAt,
      breakpoint: isBreakpoint,
      origin: this.origin,
    };
    this.isNewStep = true;
    this.isHistorical = false;
    if (this.records.size > 0) this.records = new Map();
    // With "exit" durability, the root graph saves only its last checkpoint.
    if (!this.#isRoot || this.session.durability !== "exit") this.#stageCheckpoint();
  }

  getTaskRecord(taskIndex: number): TaskRecord | undefined {
    return this.records.size > 0 ? this.records.get(formatRecordKey(taskIndex)) : undefined;
  }

  /** Records `input` as the output of START, whose routers have yet to run. */
  recordInput(input: TaskOutput): void {
    const output = omitUntrackedWrites(this.#graph.plan, input);
    this.record(createInstantRecord(formatRecordKey(0), "unrouted", output));
  }

  record(record: TaskRecord): void {
    this.records.set(record.key, record);
    const checkpoint = this.#stagedCheckpoint;
    if (checkpoint && checkpoint.id === this.checkpoint?.id && this.#isWritable) {
      this.session.writer.record(checkpoint, record);
    }
  }

  #stageCheckpoint(): void {
    const { checkpoint, session } = this;
    if (!checkpoint || checkpoint.id === this.#stagedCheckpoint?.id || !this.#isWritable) return;
    session.writer.put(checkpoint, this.#stagedCheckpoint);
    this.#stagedCheckpoint = checkpoint;
    for (const record of this.records.values()) session.writer.record(checkpoint, record);
  }

  /** A stopped subgraph must not write, because a retry may already be using its namespace. */
  get #isWritable(): boolean {
    return !this.session.isClosed && (this.#isRoot || !this.#isStopped);
  }

  markStopped(): void {
    this.#isStopped = true;
  }

  /**
   * Ends the run's writes. The root journal closes the session. A subgraph's journal commits only
   * if the subgraph completed, so that a pause is committed together with that of its parent.
   */
  end(): Promise<void> | undefined {
    if (this.isFinished) return undefined;
    this.isFinished = true;
    this.#revertCommandIfRejected();
    this.#stageCheckpoint();
    const { checkpoint, records, session } = this;
    if (!this.#isRoot) {
      const isComplete = checkpoint?.tasks.length === 0 && !checkpoint.breakpoint;
      return isComplete ? session.commit() : undefined;
    }
    const isThreadHead = checkpoint !== undefined && this.namespace === "" && !this.isHistorical;
    return session.close(isThreadHead ? getIdleStatus({ checkpoint, records }) : undefined);
  }

  /** After an invalid resume value the caller resends the Command, whose update must apply once. */
  #revertCommandIfRejected(): void {
    const { checkpoint, records, session } = this;
    const values = this.#valuesBeforeCommand;
    if (!session.resumeError || !values || !checkpoint || this.#isStopped) return;
    if (getIdleStatus({ checkpoint, records }) === "failed") return;
    const state = { ...checkpoint, step: checkpoint.step + 1, values };
    this.carryOver(state, attachRecords(checkpoint, records.values()), "update");
  }

  /** Throws an error that names `key` and `node` if `value` cannot be saved. */
  validateValue(value: unknown, key: string, node?: string): void {
    if (!hasUnserializable(value)) return;
    try {
      assertStorable(value, [key], node);
    } catch (error) {
      if (!this.session.writer.disablePersistence) throw error;
      this.session.writer.disablePersistence(error);
    }
  }

  /**
   * Throws if a reducer or a default has produced a value that cannot be saved. If one of `outputs`
   * wrote that key, the error is a `RejectedWrite`.
   */
  validateState(values: StateValues, outputs: readonly TaskOutput[] = []): void {
    for (const key in values) {
      if (!hasUnserializable(values[key]) || this.#graph.plan.untrackedKeys.includes(key)) continue;
      try {
        this.validateValue(values[key], key);
      } catch (error) {
        const taskIndex = outputs.findIndex(({ writes }) =>
          writes.some((write) => write.key === key),
        );
        throw taskIndex < 0 ? error : new RejectedWrite(taskIndex, error);
      }
    }
  }
}
