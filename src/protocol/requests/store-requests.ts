/** The schemas of the `/store` routes. */
import * as v from "valibot";
import {
  createObjectSchema,
  integerFrom,
  JsonObjectSchema,
  optional,
  PAGE_ENTRIES,
  PageSizeSchema,
  type RequestSchema,
  StringListSchema,
  unsupported,
} from "./field-schemas.ts";

const ITEM_ADDRESS_ENTRIES = { namespace: StringListSchema, key: v.string() };

export const PutItemSchema = createObjectSchema({
  ttl: unsupported("expiring store items are not supported. Delete them when they are due"),
  ...ITEM_ADDRESS_ENTRIES,
  value: JsonObjectSchema,
  index: optional(
    v.lazy(
      (input): RequestSchema<false | string[]> =>
        input === false ? v.literal(false) : StringListSchema,
    ),
  ),
});

export const GetItemQuerySchema = createObjectSchema({
  namespace: v.pipe(
    v.string(),
    v.transform((namespace) => namespace.split(".")),
  ),
  key: v.string(),
});

export const DeleteItemSchema = createObjectSchema(ITEM_ADDRESS_ENTRIES);

export const SearchItemsSchema = createObjectSchema({
  ...PAGE_ENTRIES,
  namespace_prefix: optional(StringListSchema, []),
  filter: optional(JsonObjectSchema),
  query: optional(v.string()),
});

export const ListNamespacesSchema = createObjectSchema({
  ...PAGE_ENTRIES,
  limit: optional(PageSizeSchema, 100),
  prefix: optional(StringListSchema),
  suffix: optional(StringListSchema),
  max_depth: optional(integerFrom(1)),
});
