import { rejectUnknownOptions } from "../options.ts";
import { markClientByReference } from "../values/immutable.ts";
import type { BinaryOperator } from "./annotation.ts";
import { type Field, FieldDeclaration } from "./field.ts";
import { createInvalidKeyError, parseValidator, requireValidator } from "./parse-fields.ts";
import type { JsonSchema, StandardSchema } from "./standard-schema.ts";

export interface ReducedValueInit<Value = unknown, Input = Value> {
  reducer: BinaryOperator<Value, Input>;
  /** Validates a write, if its type differs from the value's. */
  inputSchema?: StandardSchema<unknown, Input> | undefined;
  /** Merged into the key's JSON Schema. */
  jsonSchemaExtra?: JsonSchema | undefined;
}

/** A key of a `StateSchema` that has a reducer. */
export class ReducedValue<Value = unknown, Input = Value> extends FieldDeclaration {
  declare readonly ValueType: Value;
  declare readonly InputType: Input;
  readonly valueSchema: StandardSchema<unknown, Value>;
  readonly inputSchema: StandardSchema;
  readonly reducer: BinaryOperator<Value, Input>;
  readonly jsonSchemaExtra: JsonSchema | undefined;

  constructor(valueSchema: StandardSchema<unknown, Value>, init: ReducedValueInit<Value, Input>) {
    super();
    rejectUnknownOptions("ReducedValue", init, ["reducer", "inputSchema", "jsonSchemaExtra"]);
    this.valueSchema = valueSchema;
    this.inputSchema = init?.inputSchema ?? valueSchema;
    this.reducer = init?.reducer;
    this.jsonSchemaExtra = init?.jsonSchemaExtra;
  }

  toField(key: string): Field {
    const { reducer, valueSchema, inputSchema, jsonSchemaExtra } = this;
    if (typeof reducer !== "function") {
      throw createInvalidKeyError(
        key,
        "is a ReducedValue with no reducer. Pass { reducer } after its schema.",
      );
    }
    const writeSchema = requireValidator(key, inputSchema);
    return { ...parseValidator(key, valueSchema), reducer, writeSchema, jsonSchemaExtra };
  }

  static isInstance(value: unknown): value is ReducedValue {
    return value instanceof ReducedValue;
  }
}

export interface UntrackedValueInit {
  /** `false` allows several writes in one step, of which the last wins. Default true. */
  guard?: boolean | undefined;
}

/** A key of a `StateSchema` that lasts for one call and is never saved, such as a connection. */
export class UntrackedValue<Value = unknown> extends FieldDeclaration {
  declare readonly ValueType: Value;
  readonly schema: StandardSchema<unknown, Value> | undefined;
  readonly guard: boolean;

  constructor(schema?: StandardSchema<unknown, Value>, init?: UntrackedValueInit) {
    super();
    rejectUnknownOptions("UntrackedValue", init, ["guard"]);
    this.schema = schema;
    this.guard = init?.guard ?? true;
  }

  toField(key: string): Field {
    const field = this.schema === undefined ? { key } : parseValidator(key, this.schema);
    return {
      ...field,
      untracked: true,
      lastWriteWins: !this.guard,
      beforeWrite: markClientByReference,
    };
  }

  static isInstance(value: unknown): value is UntrackedValue {
    return value instanceof UntrackedValue;
  }
}
