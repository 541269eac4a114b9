/**
 * Maps the user values that a row contains besides its state: Send arguments, writes, `task()`
 * results and interrupt values. A container is copied only if one of its values changes.
 */
import type { Task, TaskOutput, WaitingTask } from "../../core/step/execution-state.ts";
import type { TaskRecord } from "../../runtime/checkpoint.ts";
import type { CheckpointHeader } from "./backend.ts";

/** `key` is the state key, if `value` belongs to a write. */
type ValueMapper = (value: unknown, key?: string) => unknown;

export function mapHeaderValues(header: CheckpointHeader, mapper: ValueMapper): CheckpointHeader {
  const tasks = mapItems(header.tasks, mapTask, mapper);
  const waiting = mapItems(header.waiting, mapWaitingTask, mapper);
  return tasks === header.tasks && waiting === header.waiting
    ? header
    : { ...header, tasks, waiting };
}

export function mapRecordValues(
  records: readonly TaskRecord[],
  mapper: ValueMapper,
): readonly TaskRecord[] {
  return mapItems(records, mapRecord, mapper);
}

function mapRecord(record: TaskRecord, mapper: ValueMapper): TaskRecord {
  const output = record.output && mapOutput(record.output, mapper);
  const result = record.result === undefined ? undefined : mapper(record.result);
  const interrupts = record.interrupts && mapItems(record.interrupts, mapValue, mapper);
  const isUnchanged =
    output === record.output &&
    interrupts === record.interrupts &&
    Object.is(result, record.result);
  return isUnchanged ? record : { ...record, output, result, interrupts };
}

function mapOutput(output: TaskOutput, mapper: ValueMapper): TaskOutput {
  const writes = mapItems(output.writes, mapValue, mapper);
  const sends = mapItems(output.sends, mapTask, mapper);
  return writes === output.writes && sends === output.sends ? output : { ...output, writes, sends };
}

function mapWaitingTask(waiting: WaitingTask, mapper: ValueMapper): WaitingTask {
  const task = mapTask(waiting.task, mapper);
  return task === waiting.task ? waiting : { ...waiting, task };
}

function mapTask(task: Task, mapper: ValueMapper): Task {
  if (task.send === undefined) return task;
  const args = mapper(task.send.args);
  return Object.is(args, task.send.args) ? task : { ...task, send: { ...task.send, args } };
}

function mapValue<Container extends { value: unknown; key?: string }>(
  container: Container,
  mapper: ValueMapper,
): Container {
  const value = mapper(container.value, container.key);
  return Object.is(value, container.value) ? container : { ...container, value };
}

function mapItems<Item>(
  items: readonly Item[],
  mapItem: (item: Item, mapper: ValueMapper) => Item,
  mapper: ValueMapper,
): readonly Item[] {
  let copy: Item[] | undefined;
  for (let index = 0; index < items.length; index++) {
    const item = mapItem(items[index] as Item, mapper);
    if (item === items[index]) continue;
    copy ??= [...items];
    copy[index] = item;
  }
  return copy ?? items;
}
