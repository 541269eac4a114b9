/** The schemas of the thread protocol: its commands, their `params`, and event subscriptions. */
import * as v from "valibot";
import {
  createListSchema,
  createObjectSchema,
  IdSchema,
  integerFrom,
  JsonObjectSchema,
  optional,
  PAGE_ENTRIES,
  StringListSchema,
} from "./field-schemas.ts";

/** The rest is parsed separately, so that an error response can carry the command's `id`. */
export const CommandEnvelopeSchema = createObjectSchema({
  id: optional(integerFrom(0)),
  method: v.optional(v.unknown()),
  params: v.optional(v.unknown()),
});

export const ProtocolCommandSchema = createObjectSchema({
  method: v.string(),
  params: optional(JsonObjectSchema, {}),
});

const InterruptResponseSchema = createObjectSchema({
  interrupt_id: v.string(),
  response: v.optional(v.unknown(), null),
});

/** Parses one response, or several in `responses`, to a list. */
export const RespondParamsSchema = v.lazy((params) =>
  Object(params).responses == null
    ? v.pipe(
        InterruptResponseSchema,
        v.transform((response) => [response]),
      )
    : v.pipe(
        createObjectSchema({
          responses: v.pipe(
            createListSchema(InterruptResponseSchema),
            v.nonEmpty("must not be empty"),
          ),
        }),
        v.transform(({ responses }) => responses),
      ),
);

export const ForkParamsSchema = createObjectSchema({ checkpoint_id: IdSchema });

export const GetStateParamsSchema = createObjectSchema({
  namespace: optional(createListSchema(IdSchema), []),
  keys: optional(StringListSchema),
});

export const ListCheckpointsParamsSchema = createObjectSchema({
  namespace: optional(createListSchema(IdSchema), []),
  before: optional(IdSchema),
  limit: PAGE_ENTRIES.limit,
});

export const SubscribeSchema = createObjectSchema({
  channels: StringListSchema,
  namespaces: optional(createListSchema(optional(StringListSchema, []))),
  depth: optional(integerFrom(0)),
  /** The `seq` of the last event that the client received. */
  since: optional(integerFrom(0)),
});
