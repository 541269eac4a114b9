/** The schemas of the `/assistants` routes. */
import * as v from "valibot";
import {
  createEnumSchema,
  createObjectSchema,
  IdSchema,
  IfExistsSchema,
  integerFrom,
  JsonObjectSchema,
  optional,
  PAGE_ENTRIES,
  QueryFlagSchema,
  SortOrderSchema,
  StringListSchema,
} from "./field-schemas.ts";
import { ConfigSchema } from "./run-requests.ts";

export type AssistantChanges = v.InferOutput<typeof UpdateAssistantSchema>;
export type AssistantFilter = v.InferOutput<typeof CountAssistantsSchema>;

const SETTINGS_ENTRIES = {
  graph_id: optional(IdSchema),
  name: optional(v.string()),
  description: optional(v.string()),
  config: optional(ConfigSchema),
  context: optional(JsonObjectSchema),
  metadata: optional(JsonObjectSchema),
};

export const CreateAssistantSchema = createObjectSchema({
  ...SETTINGS_ENTRIES,
  graph_id: IdSchema,
  assistant_id: optional(IdSchema),
  if_exists: IfExistsSchema,
});

export const UpdateAssistantSchema = createObjectSchema(SETTINGS_ENTRIES);

export const DeleteAssistantQuerySchema = createObjectSchema({ delete_threads: QueryFlagSchema });

const FILTER_ENTRIES = {
  graph_id: optional(v.string()),
  name: optional(v.string(), ""),
  metadata: optional(JsonObjectSchema, {}),
};

export const CountAssistantsSchema = createObjectSchema(FILTER_ENTRIES);

export const SearchAssistantsSchema = createObjectSchema({
  ...FILTER_ENTRIES,
  ...PAGE_ENTRIES,
  sort_by: optional(
    createEnumSchema(["assistant_id", "graph_id", "name", "created_at", "updated_at"]),
    "created_at",
  ),
  sort_order: SortOrderSchema,
  select: optional(StringListSchema),
});

export const ListVersionsSchema = createObjectSchema({
  ...PAGE_ENTRIES,
  metadata: FILTER_ENTRIES.metadata,
});

export const SetVersionSchema = createObjectSchema({ version: integerFrom(1) });

export const GraphQuerySchema = createObjectSchema({
  xray: optional(
    v.pipe(
      v.string(),
      v.regex(/^(?:true|false|\d+)$/, "must be true, false or a number of levels"),
      v.transform((text) => (/^\d/.test(text) ? Number(text) : text === "true")),
    ),
    false,
  ),
});

export const SubgraphsQuerySchema = createObjectSchema({ recurse: QueryFlagSchema });
