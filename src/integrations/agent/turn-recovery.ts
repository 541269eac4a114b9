/**
 * Keeps the results of finished tool calls in the conversation when their step is abandoned: by new
 * input after an interrupt, an abort or a failure, or by a sibling's Command to the parent graph.
 * Without its result, the model would repeat a call that has already had its effect.
 */
import {
  formatRecordKey,
  parseCallPath,
  parseRecordKey,
  stripTaskIds,
} from "../../core/address.ts";
import { Command } from "../../core/plan/command.ts";
import type { Plan } from "../../core/plan/plan.ts";
import type { Reducer, StateValues } from "../../core/schema/field.ts";
import { applyTaskWrites } from "../../core/step/apply-writes.ts";
import type { Task, TaskOutput, Write } from "../../core/step/execution-state.ts";
import { isDeepEqual } from "../../core/values/deep-equal.ts";
import { recoveriesByReducer, type StepRecovery } from "../../runtime/abandoned-step.ts";
import type { SavedCheckpoint } from "../../runtime/checkpoint.ts";
import type { ExecutableGraph } from "../../runtime/executable-graph.ts";
import type { Run } from "../../runtime/run.ts";
import { createWrite } from "../../runtime/task/create-write.ts";
import { getChildNamespace, getTaskId } from "../../runtime/task-identity.ts";
import { applyCompletedWrites } from "../../runtime/thread/pending-tasks.ts";
import { getIdleStatus } from "../../runtime/thread/thread-status.ts";
import {
  findLastModelTurn,
  type MessageAdapter,
  type ModelTurn,
  type ToolCall,
} from "./conversation.ts";
import { REMOVE_ALL_MESSAGES } from "./message-state.ts";
import { MISSING_RESULT_TEXT } from "./prompt.ts";
import { COMMAND_RESULT_TEXT, isToolCallLabel } from "./tool-executor.ts";
import { listUpdateEntries, type ToolResult } from "./tool-result.ts";

type Entry = [key: string, value: unknown];

interface HasId {
  readonly id?: string | undefined;
}

/** The saved progress of a graph whose step is being abandoned. */
interface AbandonedStep<Message> {
  readonly saved: SavedCheckpoint;
  readonly key: string;
  readonly conversation: readonly Message[];
}

/** A finished tool call whose result is not yet in the conversation. */
interface SavedCall<Message> {
  readonly result: ToolResult<Message>;
  /** Whether the call's task has finished too, so that its record holds the result as writes. */
  readonly isTaskFinished: boolean;
}

export function registerTurnRecovery<Message extends HasId>(
  reducer: Reducer,
  adapter: MessageAdapter<Message>,
): void {
  recoveriesByReducer.set(reducer, new TurnRecovery(reducer, adapter));
}

class TurnRecovery<Message extends HasId> implements StepRecovery {
  readonly #reducer: Reducer;
  readonly #adapter: MessageAdapter<Message>;

  constructor(reducer: Reducer, adapter: MessageAdapter<Message>) {
    this.#reducer = reducer;
    this.#adapter = adapter;
  }

  async recoverBeforeInput(run: Run, key: string, input: readonly Write[]): Promise<StateValues> {
    const { plan, checkpoint, journal } = run;
    let { values } = run.state;
    if (!checkpoint || !journal) return values;
    const saved = { checkpoint, records: journal.records };
    const step = { saved, key, conversation: (values[key] ?? []) as Message[] };
    const calls = this.#findPendingCalls(step, getWrittenValues<Message>(input, key));

    // An error result is right only if the input moves on. Other input may still lead to the call.
    const knownIds = new Set(step.conversation.map(({ id }) => id));
    const hasNewTurn = getWrittenValues<Message>(input, key).some(
      (message) => !knownIds.has(message.id) && !this.#adapter.getResultCallIds(message),
    );
    // On LangGraph a program may repair a turn itself, but not one whose results it cannot see.
    const addsErrors = hasNewTurn && (plan.strict || calls.values().some(Boolean));
    const entries: Entry[] = [[key, this.#createResults(step, calls, addsErrors)]];
    if (plan.strict) {
      entries.push([key, await this.#recoverSubgraphs(run, plan, step)]);
      // `getStateBeforeInput` has applied the writes of finished tasks, unless the step failed.
      const hasFailed = getIdleStatus(saved) === "failed";
      for (const call of calls.values()) {
        if (!call || "message" in call.result || (call.isTaskFinished && !hasFailed)) continue;
        entries.push(...listUpdateEntries(call.result.update).filter(([name]) => name !== key));
      }
    }
    for (const entry of entries) values = await applyEntry(run, values, entry);
    return values;
  }

  /** Returns each call of the last turn that has no result, even after `input`, with its saved one. */
  #findPendingCalls(
    { saved, conversation }: AbandonedStep<Message>,
    input: readonly Message[],
  ): Map<ToolCall, SavedCall<Message> | undefined> {
    const turn = findLastModelTurn(this.#adapter, conversation);
    const discardsTurn = (message: Message): boolean =>
      message.id === REMOVE_ALL_MESSAGES ||
      (message.id === turn?.message.id && !this.#adapter.getToolCalls(message)?.length);
    if (!turn || input.some(discardsTurn)) return new Map();
    // The input may repeat the history, in which an earlier turn can have used the same call ids.
    const turnIndex = input.findLastIndex(({ id }) => id === turn.message.id);
    const completedIds = this.#getResultIds(input.slice(turnIndex + 1)).union(
      turn.completedCallIds,
    );
    return new Map(
      turn.calls.flatMap((call, index) =>
        completedIds.has(call.id) ? [] : [[call, findSavedCall<Message>(saved, call, index)]],
      ),
    );
  }

  /** Returns the messages for the finished `calls` and, if `addsErrors`, for the others too. */
  #createResults(
    { key, conversation }: AbandonedStep<Message>,
    calls: ReadonlyMap<ToolCall, SavedCall<Message> | undefined>,
    addsErrors: boolean,
  ): Message[] {
    const adapter = this.#adapter;
    const messages = [...calls].flatMap(([call, savedCall]) => {
      const result = savedCall?.result;
      if (!result)
        return addsErrors ? [adapter.createToolResult(call, "failed", MISSING_RESULT_TEXT)] : [];
      if ("message" in result) return [result.message];
      const commandMessages =
        this.#parseMessages(listUpdateEntries(result.update), key, conversation) ?? [];
      if (this.#getResultIds(commandMessages).has(call.id)) return commandMessages;
      return [adapter.createToolResult(call, "succeeded", COMMAND_RESULT_TEXT), ...commandMessages];
    });
    const turn = messages.length > 0 ? findLastModelTurn(adapter, conversation) : undefined;
    const normalizedMessage = turn && adapter.normalizeMessage?.(turn.message);
    return normalizedMessage ? [normalizedMessage, ...messages] : messages;
  }

  /** Returns the messages that each unfinished subgraph node has added, if a tool has run in it. */
  async #recoverSubgraphs(
    run: Run,
    plan: Plan,
    parent: AbandonedStep<Message>,
  ): Promise<Message[]> {
    const { key } = parent;
    const knownIds = new Set(parent.conversation.map(({ id }) => id));
    const messages: Message[] = [];
    for (const [index, { node }] of parent.saved.checkpoint.tasks.entries()) {
      const graph = plan.nodes.get(node)?.definition?.subgraph as ExecutableGraph | undefined;
      if (graph?.plan.definition.output.get(key)?.reducer !== this.#reducer) continue;
      const saved = await readUnfinishedSubgraph(run, graph, parent.saved, index);
      if (!saved) continue;

      const values = applyCompletedWrites(graph.plan, saved.checkpoint, saved.records);
      const step = { saved, key, conversation: (values[key] ?? []) as Message[] };
      const calls = this.#findPendingCalls(step, []);
      const newMessages = step.conversation.filter(({ id }) => !knownIds.has(id));
      const nestedMessages = await this.#recoverSubgraphs(run, graph.plan, step);
      const hasResults = this.#getResultIds(newMessages).size > 0 || calls.values().some(Boolean);
      if (hasResults || nestedMessages.length > 0) {
        messages.push(...newMessages, ...this.#createResults(step, calls, true), ...nestedMessages);
      }
    }
    return messages;
  }

  completeParentCommands(
    run: Run,
    key: string,
    outputs: readonly TaskOutput[],
    commands: Command[],
  ): Command[] {
    const parentRun = run.parent?.task.run;
    if (parentRun?.plan.fields.get(key)?.reducer !== this.#reducer) return commands;
    const conversation = (run.state.values[key] ?? []) as Message[];
    const parentConversation = (parentRun.state.values[key] ?? []) as Message[];
    const entries = commands.flatMap(({ update }) => listUpdateEntries(update));
    const commandMessages = this.#parseMessages(entries, key, parentConversation);
    if (!commandMessages) return commands;

    const isStrict = run.plan.strict && parentRun.plan.strict;
    const stepMessages = outputs.flatMap(({ writes }) => getWrittenValues<Message>(writes, key));
    const turn = findLastModelTurn(this.#adapter, conversation);
    const messages =
      turn &&
      this.#insertResults(turn, stepMessages, commandMessages, parentConversation, isStrict);

    // A Command that forwards the whole conversation also forwards the removals that led to it.
    const commandIds = new Set(commandMessages.map(({ id }) => id));
    const forwardsAll =
      conversation.length > 0 && conversation.every(({ id }) => commandIds.has(id));
    const isInherited =
      run.subgraphWrites?.inheritedKeys.has(key) && run.plan.definition.input.has(key);
    const removals =
      isStrict && forwardsAll && isInherited
        ? this.#reducer.getTransitionWrites?.(parentConversation, conversation, false).slice(0, -1)
        : undefined;
    if (!messages && !removals?.length) return commands;

    const writes = [...(removals ?? []), messages ?? commandMessages];
    return [
      new Command({ update: writes.map((write) => [key, write]) as never }),
      ...commands.map(({ update, goto }) => {
        const otherEntries = listUpdateEntries(update).filter(([name]) => name !== key);
        return new Command({ update: otherEntries as never, goto });
      }),
    ];
  }

  /**
   * Returns `commandMessages` with a result for each call of `turn`, or `undefined` if the parent's
   * conversation needs none. `stepMessages` holds the results of the calls that did not hand off.
   */
  #insertResults(
    turn: ModelTurn<Message>,
    stepMessages: readonly Message[],
    commandMessages: readonly Message[],
    parentConversation: readonly Message[],
    isStrict: boolean,
  ): Message[] | undefined {
    const adapter = this.#adapter;
    const isTurn = ({ id }: Message): boolean => id === turn.message.id;
    const turnIndex = commandMessages.findLastIndex(isTurn);
    const earlierMessages = commandMessages.slice(0, turnIndex + 1);
    const laterMessages = commandMessages.slice(turnIndex + 1);
    const forwardedIds = this.#getResultIds(laterMessages);
    const missingCalls = turn.calls.filter(
      ({ id }) => !forwardedIds.has(id) && !turn.completedCallIds.has(id),
    );
    const results = stepMessages.filter((message) =>
      missingCalls.some(({ id }) => adapter.getResultCallIds(message)?.includes(id)),
    );
    // Without a sibling's result, the Command alone decides what the parent sees.
    if (results.length === 0) return undefined;
    if (turnIndex === -1 && !parentConversation.some(isTurn)) {
      if (!isStrict) return undefined;
      earlierMessages.push(turn.message);
    }
    const resultIds = this.#getResultIds(results);
    const defaultResults = missingCalls
      .filter(({ id }) => !resultIds.has(id))
      .map((call) => adapter.createToolResult(call, "succeeded", COMMAND_RESULT_TEXT));
    const normalizedMessage = adapter.normalizeMessage?.(turn.message);
    if (normalizedMessage) earlierMessages.push(normalizedMessage);
    return [...earlierMessages, ...results, ...defaultResults, ...laterMessages];
  }

  /**
   * Returns the messages that `entries` write to `key`, each with an id. Returns `undefined` for an
   * `Overwrite`, and for a write that `conversation` rejects, which its own node reports.
   */
  #parseMessages(
    entries: readonly Entry[],
    key: string,
    conversation: readonly Message[],
  ): Message[] | undefined {
    try {
      const messages = this.#reducer.prepare?.(
        entries.flatMap(([name, value]) => (name === key ? value : [])),
      );
      this.#reducer(conversation as never, messages as never);
      return messages as Message[];
    } catch {
      return undefined;
    }
  }

  #getResultIds(messages: readonly Message[]): Set<string> {
    return new Set(messages.flatMap((message) => this.#adapter.getResultCallIds(message) ?? []));
  }
}

function getWrittenValues<Value>(writes: readonly Write[], key: string): Value[] {
  return writes.flatMap((write) => (write.key === key ? (write.value as Value | Value[]) : []));
}

/** Skips an invalid write. It would have failed its node, and must not block all new input too. */
async function applyEntry(
  run: Run,
  values: StateValues,
  [key, value]: Entry,
): Promise<StateValues> {
  const { plan, checkpoint } = run;
  const field = plan.fields.get(key);
  if (!field || (field.reducer?.idempotent && isDeepEqual(value, []))) return values;
  try {
    const write = await createWrite(run, checkpoint?.tasks[0]?.node as string, field, value);
    return applyTaskWrites(plan, values, plan.start.task, [write]);
  } catch {
    return values;
  }
}

/** A Command to the parent graph has had no effect yet, so it does not count as a result. */
function findSavedCall<Message>(
  { records }: SavedCheckpoint,
  call: ToolCall,
  callIndex: number,
): SavedCall<Message> | undefined {
  for (const record of records.values()) {
    const { taskIndex = 0, callPath = "" } = parseRecordKey(record.key) ?? {};
    const label = parseCallPath(callPath)?.label;
    if (record.status !== "completed" || !label || !isToolCallLabel(label, call, callIndex))
      continue;
    const result = record.result as ToolResult<Message>;
    const isTaskFinished = records.get(formatRecordKey(taskIndex))?.output !== undefined;
    if ("message" in result || result.graph === undefined) return { result, isTaskFinished };
  }
  return undefined;
}

/** Reads the latest checkpoint of `graph`, which task `taskIndex` of `parent` runs as its node. */
async function readUnfinishedSubgraph(
  { session }: Run,
  graph: ExecutableGraph,
  { checkpoint, records }: SavedCheckpoint,
  taskIndex: number,
): Promise<SavedCheckpoint | undefined> {
  if (records.get(formatRecordKey(taskIndex))?.output) return undefined;
  const task = checkpoint.tasks[taskIndex] as Task;
  const taskId = getTaskId(checkpoint.id, task, taskIndex);
  const namespace = getChildNamespace(checkpoint.namespace, task, taskId);
  if (graph.checkpointer !== true) return session?.writer.read(namespace);
  // The latest checkpoint of a stateful subgraph may belong to an earlier call.
  const saved = await session?.writer.read(stripTaskIds(namespace));
  return saved?.checkpoint.origin.caller === namespace ? saved : undefined;
}
