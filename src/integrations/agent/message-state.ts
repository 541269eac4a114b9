import { describeType, quote } from "../../core/errors/format.ts";
import { InvalidUpdateError } from "../../core/errors/graph-errors.ts";
import {
  type AnnotatedField,
  Annotation,
  type AnnotationRoot,
} from "../../core/schema/annotation.ts";
import type { ReducerTraits } from "../../core/schema/field.ts";
import { ReducedValue } from "../../core/schema/field-values.ts";
import type { StandardSchema } from "../../core/schema/standard-schema.ts";
import type { Write } from "../../core/step/execution-state.ts";
import { isDeepEqual } from "../../core/values/deep-equal.ts";
import type { OverwriteValue } from "../../core/values/overwrite.ts";
import { isObject, isPlainObject } from "../../core/values/plain-object.ts";
import { createUniqueId } from "../../runtime/ids.ts";

/** As the id of a removal, it removes every earlier message. */
export const REMOVE_ALL_MESSAGES = "__remove_all__";

interface HasId {
  readonly id?: string | undefined;
}

/** The library-specific parts of a messages reducer. */
export interface MessageFormat<Message> {
  /** Whether `value` needs no conversion. It runs for every message on every write, so it is cheap. */
  isNormalized(value: unknown): boolean;
  /**
   * Converts `value` to a message without mutating it, or returns `undefined`. If it has no id, it
   * gets `newId` or a random one.
   */
  toMessage(value: unknown, newId?: string): Message | undefined;
  isRemoval(message: Message): boolean;
  createRemoval(id: string): unknown;
  /** A full validation, which runs only once for each message, when it is written. */
  isValid?(message: Message): boolean;
}

/** Creates a reducer that appends messages, and replaces or removes existing ones by id. */
export function createMessageReducer<Message extends HasId, Update>(
  format: MessageFormat<Message>,
): ((current: Update, update: Update) => Message[]) & ReducerTraits {
  const toMessage = (value: unknown, newId?: string): Message => {
    const message = format.isNormalized(value)
      ? (value as Message)
      : format.toMessage(value, newId);
    if (message !== undefined) return message;
    throw new InvalidUpdateError(
      "INVALID_MESSAGE",
      `A list of messages was given ${describeType(value)} that is not a message. ` +
        'Write a message, a string, or { role, content } with the role "user", "assistant", "system" or "tool".',
    );
  };
  // `map` is slow on a frozen array, so the array is spread first.
  const toMessages = (values: unknown): Message[] =>
    Array.isArray(values) ? [...values].map((value) => toMessage(value)) : [toMessage(values)];
  const toValidMessage = (value: unknown, newId?: string): Message => {
    const message = toMessage(value, newId);
    if (format.isValid?.(message) !== false) return message;
    throw new InvalidUpdateError(
      "INVALID_MESSAGE",
      "A message's content has a part that is malformed or invalid for its role. Check each part's type and fields.",
    );
  };
  // The engine passes `isOwned` when `current` is this reducer's last result and is not shared.
  const reduceMessages = (current: Update, update: Update, isOwned?: unknown): Message[] =>
    isOwned === true
      ? mergeMessages(format, current as Message[], toMessages(update), getCachedIndexes)
      : mergeMessages(format, toMessages(current), toMessages(update), findIndexes);
  return Object.assign(reduceMessages, {
    pure: true,
    idempotent: true,
    prepare(write: unknown, input?: { readonly strict: boolean }) {
      if (!Array.isArray(write)) return toValidMessage(write, input && getInputId(write, false));
      return write.map((value, index) =>
        toValidMessage(value, input && getInputId(value, input.strict && index < write.length - 1)),
      );
    },
    getTransitionWrites(before: unknown, after: unknown, hasSiblings: boolean) {
      const ids = findRemovedIds(before as HasId[], after as HasId[]);
      if (ids.length > 0) return [ids.map(format.createRemoval), after];
      if (!hasSiblings) return [after];
      // Writing an unchanged message would undo a sibling's removal or edit of it.
      const originals = new Map((before as HasId[]).map((message) => [message.id, message]));
      return [
        (after as HasId[]).filter((message) => !isDeepEqual(originals.get(message.id), message)),
      ];
    },
    isMutationWritten,
  });
}

/** The id that each message object without one got when it was last in a call's input. */
const inputIds = new WeakMap<object, string>();

/**
 * Returns the id for the input message `value`, so that a caller can resend its history. A message
 * instance keeps its id, as on LangGraph. A plain object keeps it only if `isHistory`: as the last
 * message, it may be a constant that the caller sends as a new turn.
 */
function getInputId(value: unknown, isHistory: boolean): string | undefined {
  if (!isObject(value) || Array.isArray(value) || (value as HasId).id) return undefined;
  if (isPlainObject(value) && !isHistory) inputIds.delete(value);
  return inputIds.getOrInsertComputed(value, createMessageId);
}

/**
 * Returns the ids to remove from `before`, so that writing `after` produces `after`. If `after` has
 * dropped messages, that includes retained ones that must move, such as those after a summary.
 */
function findRemovedIds(before: readonly HasId[], after: readonly HasId[]): string[] {
  const ids: string[] = [];
  let retainedCount = 0;
  for (const { id } of before) {
    if (id === after[retainedCount]?.id) retainedCount++;
    else ids.push(id as string);
  }
  const afterIds = new Set(after.map(({ id }) => id));
  return ids.every((id) => afterIds.has(id)) ? [] : ids;
}

/** Whether `writes` replace or remove each message of `copy` that differs from `original`. */
function isMutationWritten(
  original: unknown,
  copy: unknown,
  writes: readonly Pick<Write, "value" | "mode">[],
): boolean {
  const writtenIds = new Set(writes.flatMap(({ value }) => value as HasId[]).map(({ id }) => id));
  if (writtenIds.has(REMOVE_ALL_MESSAGES) || writes.some(({ mode }) => mode)) return true;
  if ((copy as HasId[]).length !== (original as HasId[]).length) return false;
  // A message whose id was cleared is written under a new id, which cannot be matched.
  return (copy as HasId[]).every(
    (message, index) =>
      !message.id ||
      writtenIds.has(message.id) ||
      isDeepEqual((original as HasId[])[index], message),
  );
}

type IndexesById = Map<unknown, number | undefined>;

/** Applies `updates` to `current`, which it mutates. */
function mergeMessages<Message extends HasId>(
  format: MessageFormat<Message>,
  current: Message[],
  updates: Message[],
  getIndexes: (messages: readonly HasId[], targets: readonly HasId[]) => IndexesById,
): Message[] {
  const removeAllIndex = updates.findLastIndex(
    (update) => update.id === REMOVE_ALL_MESSAGES && format.isRemoval(update),
  );
  const result: (Message | undefined)[] = removeAllIndex === -1 ? current : [];
  const changes = updates.slice(removeAllIndex + 1);
  const indexes = getIndexes(result as Message[], changes);
  let hasRemovals = false;
  for (const change of changes) {
    const index = indexes.get(change.id);
    if (format.isRemoval(change)) {
      if (index === undefined) throw createUnknownMessageError(change.id);
      result[index] = undefined;
      hasRemovals = true;
    } else if (index === undefined) indexes.set(change.id, result.push(change) - 1);
    else result[index] = change;
  }
  return (hasRemovals ? result.filter((message) => message !== undefined) : result) as Message[];
}

/** Indexes only the ids of `targets`, because a write is much shorter than the conversation. */
function findIndexes(messages: readonly HasId[], targets: readonly HasId[]): IndexesById {
  const indexes: IndexesById = new Map();
  for (const { id } of targets) indexes.set(id, undefined);
  for (let index = 0; index < messages.length; index++) {
    const { id } = messages[index] as HasId;
    if (indexes.has(id)) indexes.set(id, index);
  }
  return indexes;
}

const indexCache = new WeakMap<readonly HasId[], IndexesById>();

/** Indexes all of `messages` once for all writes of a step, so that a fan-out takes linear time. */
function getCachedIndexes(messages: readonly HasId[]): IndexesById {
  return indexCache.getOrInsertComputed(messages, () => findIndexes(messages, messages));
}

export function createMessageId(): string {
  // Browsers expose `randomUUID` only in a secure context.
  return crypto.randomUUID?.() ?? createUniqueId();
}

function createUnknownMessageError(id: string | undefined): InvalidUpdateError {
  return new InvalidUpdateError(
    "UNKNOWN_MESSAGE",
    `No message has the id ${quote(String(id))}, so it cannot be removed. Use the id of a message in the state.`,
  );
}

/** Marks a state key as a conversation, for clients and the inspector. */
export const MESSAGES_JSON_SCHEMA = { type: "array", langgraph_type: "messages" };

/** The reducer validates each message, so this schema accepts anything and only supplies a default. */
function createPassthroughSchema<Value>(getDefault?: () => Value): StandardSchema<unknown, Value> {
  const validate = (value: unknown): { value: Value } => ({
    value: (value === undefined ? getDefault?.() : value) as Value,
  });
  return { "~standard": { version: 1, vendor: "edgewise", validate } };
}

/** Creates a `StateSchema` field that holds a conversation. */
export function createMessagesValue<Message, Update>(
  reducer: (current: Message[], update: Update) => Message[],
): ReducedValue<Message[], Update> {
  const valueSchema = createPassthroughSchema<Message[]>(() => []);
  return new ReducedValue(valueSchema, {
    reducer,
    inputSchema: createPassthroughSchema<Update>(),
    jsonSchemaExtra: MESSAGES_JSON_SCHEMA,
  });
}

/** Creates an `Annotation.Root` whose only key is `messages`. */
export function createMessagesAnnotation<Message, Update>(
  reducer: (current: Message[], update: Update) => Message[],
): AnnotationRoot<{ messages: AnnotatedField<Message[], Update | OverwriteValue<Message[]>> }> {
  return Annotation.Root({
    messages: Annotation<Message[], Update>({
      reducer,
      default: () => [],
      jsonSchemaExtra: MESSAGES_JSON_SCHEMA,
    }),
  });
}
