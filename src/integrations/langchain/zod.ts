import type { BaseMessage } from "@langchain/core/messages";
import { z } from "zod/v3";
import { $ZodRegistry } from "zod/v4/core";
import type { WithReducer } from "../../core/schema/field-meta.ts";
import { type FieldMeta, getFieldMeta, setFieldMeta } from "../../core/schema/field-meta.ts";
import type { StandardSchema } from "../../core/schema/standard-schema.ts";
import { MESSAGES_JSON_SCHEMA } from "../agent/message-state.ts";
import { type Messages, messagesStateReducer } from "./message-state.ts";

// biome-ignore lint/suspicious/noExplicitAny: a registry holds keys of every type.
export type SchemaMeta<Value = any, Update = any> = FieldMeta<Value, Update>;

/** Attaches a reducer or a default to `schema`, a field of a Zod state, and returns `schema`. */
export function withLangGraph<
  Schema extends StandardSchema,
  Value = NonNullable<Schema["~standard"]["types"]>["output"],
  Update = Value,
>(schema: Schema, meta: FieldMeta<Value, Update>): WithReducer<Schema, Update> {
  setFieldMeta(schema, meta);
  return schema as WithReducer<Schema, Update>;
}

/** Reads and updates the metadata that `withLangGraph` and `registry` attach to a field's schema. */
export const schemaMetaRegistry = {
  get: (schema: object): SchemaMeta | undefined => getFieldMeta(schema),
  has: (schema: object): boolean => getFieldMeta(schema) !== undefined,
  extend(schema: object, update: (meta: SchemaMeta | undefined) => SchemaMeta): void {
    setFieldMeta(schema, update(getFieldMeta(schema)));
  },
};

class FieldRegistry extends $ZodRegistry<SchemaMeta> {
  override add(schema: never, meta: never): this {
    setFieldMeta(schema, meta);
    return super.add(schema, meta);
  }
}

/** Zod 4's form of `withLangGraph`: `z.array(z.string()).register(registry, { reducer: { fn } })`. */
export const registry: $ZodRegistry<SchemaMeta> = new FieldRegistry();

/** The metadata that makes a field of a Zod state hold a conversation. */
export const MessagesZodMeta: FieldMeta<BaseMessage[], Messages> = {
  reducer: { fn: messagesStateReducer },
  default: () => [],
  jsonSchemaExtra: MESSAGES_JSON_SCHEMA,
};

/** A Zod 3 state with one key, `messages`. */
export const MessagesZodState = z.object({
  messages: withLangGraph(z.custom<BaseMessage[]>(), MessagesZodMeta),
});
