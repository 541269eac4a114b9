/**
 * LangGraph stores a key's whole value at each step, unless it is a delta key. Edgewise stores
 * deltas for every key, so these declare ordinary reduced keys. Their public members match
 * LangGraph's, because libraries build new declarations from them.
 */
import type { BaseMessage } from "@langchain/core/messages";
import { AnnotatedField, type BinaryOperator } from "../core/schema/annotation.ts";
import { type Field, FieldDeclaration } from "../core/schema/field.ts";
import { ReducedValue } from "../core/schema/field-values.ts";
import type { JsonSchema, StandardSchema } from "../core/schema/standard-schema.ts";
import type { OverwriteValue } from "../core/values/overwrite.ts";
import {
  type Messages,
  MessagesValue,
  messagesStateReducer,
} from "../integrations/langchain/message-state.ts";

/** Folds a batch of writes into a value. Edgewise passes one write per batch. */
export type DeltaReducer<Value, Update = Value> = (current: Value, writes: Update[]) => Value;

export interface DeltaValueInit<Value = unknown, Input = Value> {
  reducer: DeltaReducer<Value, Input>;
  inputSchema?: StandardSchema<unknown, Input> | undefined;
  /** Ignored: a snapshot is taken when the deltas are larger than the state. */
  snapshotFrequency?: number | undefined;
  jsonSchemaExtra?: JsonSchema | undefined;
}

/** A key of a `StateSchema` whose reducer takes a batch of writes. It defaults to `[]`. */
export class DeltaValue<Value = unknown, Input = Value> extends FieldDeclaration {
  declare readonly ValueType: Value;
  declare readonly InputType: Input;
  readonly valueSchema: StandardSchema<unknown, Value>;
  readonly inputSchema: StandardSchema<unknown, Input>;
  readonly reducer: DeltaReducer<Value, Input>;
  readonly snapshotFrequency: number | undefined;
  readonly jsonSchemaExtra: JsonSchema | undefined;

  constructor(valueSchema: StandardSchema<unknown, Value>, init: DeltaValueInit<Value, Input>) {
    super();
    this.valueSchema = valueSchema;
    this.inputSchema = init.inputSchema ?? (valueSchema as StandardSchema<unknown, never>);
    this.reducer = init.reducer;
    this.snapshotFrequency = init.snapshotFrequency;
    this.jsonSchemaExtra = init.jsonSchemaExtra;
  }

  toField(key: string): Field {
    const { valueSchema, inputSchema, jsonSchemaExtra } = this;
    const init = { inputSchema, jsonSchemaExtra, reducer: toSingleWriteReducer(this.reducer) };
    const field = new ReducedValue(valueSchema, init).toField(key);
    return { ...field, createDefault: field.createDefault ?? (() => []) };
  }

  static isInstance(value: unknown): value is DeltaValue {
    return value instanceof DeltaValue;
  }
}

/** A key of an `Annotation.Root` whose reducer takes a batch of writes. It defaults to `[]`. */
export class DeltaChannel<Value = unknown, Update = unknown> extends AnnotatedField<
  Value,
  Update | OverwriteValue<Value>
> {
  constructor(
    reducer: DeltaReducer<Value, Update>,
    options?: { snapshotFrequency?: number; initialValueFactory?: () => Value },
  ) {
    super({
      reducer: toSingleWriteReducer(reducer) as BinaryOperator<unknown, unknown>,
      default: options?.initialValueFactory ?? (() => []),
    });
  }
}

/** Applies `messagesStateReducer` to each of `writes`. */
export function messagesDeltaReducer(current: BaseMessage[], writes: Messages[]): BaseMessage[] {
  return writes.reduce<BaseMessage[]>(
    (messages, write) => messagesStateReducer(messages, write),
    current,
  );
}

/** `MessagesValue` as a `DeltaValue`. */
export const MessagesDeltaValue: DeltaValue<BaseMessage[], Messages> = new DeltaValue(
  MessagesValue.valueSchema,
  {
    reducer: messagesDeltaReducer,
    inputSchema: MessagesValue.inputSchema as StandardSchema<unknown, Messages>,
    jsonSchemaExtra: MessagesValue.jsonSchemaExtra,
  },
);

function toSingleWriteReducer<Value, Update>(
  reducer: DeltaReducer<Value, Update>,
): BinaryOperator<Value, Update> {
  // A wrapper would hide the reducer's `prepare`, which assigns message ids before a write is saved.
  if (Object.is(reducer, messagesDeltaReducer)) return messagesStateReducer as never;
  return (current, write) => reducer(current, [write]);
}
