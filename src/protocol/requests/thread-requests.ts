/** The schemas of the `/threads` routes. */
import * as v from "valibot";
import type { JsonObject } from "../json.ts";
import { isValuesSelected } from "../state.ts";
import {
  checkIdField,
  createEnumSchema,
  createListSchema,
  createObjectSchema,
  DEFAULT_PAGE_SIZE,
  DurationSchema,
  IdSchema,
  IfExistsSchema,
  integerFrom,
  JsonObjectSchema,
  optional,
  PAGE_ENTRIES,
  QueryFlagSchema,
  QueryNumberSchema,
  type RequestSchema,
  SortOrderSchema,
  StringListSchema,
} from "./field-schemas.ts";
import { CheckpointSchema, CommandSchema } from "./run-requests.ts";
import { checkLimit } from "./validation.ts";

const THREAD_SORT_KEYS = [
  "thread_id",
  "status",
  "created_at",
  "updated_at",
  "state_updated_at",
] as const;

/** Checkpoints without values are small, so a page of them may be this multiple of `maxPageSize`. */
const PAGE_SIZE_FACTOR_WITHOUT_VALUES = 10;

export type ThreadSortKey = (typeof THREAD_SORT_KEYS)[number];
export type InitialStateUpdate = v.InferOutput<typeof InitialStateUpdateSchema>;
export type ThreadFilterBody = v.InferOutput<typeof CountThreadsSchema>;
export type HistoryRequest = v.InferOutput<typeof HistorySchema>;
export type StateRequest = v.InferOutput<typeof GetStateSchema>;

type ThreadMetadata = JsonObject & { graph_id?: string | null; assistant_id?: string | null };

/** Metadata is free-form, except for `graph_id` and `assistant_id`, which have their own columns. */
const MetadataSchema: RequestSchema<ThreadMetadata> = optional(
  v.pipe(JsonObjectSchema, checkIdField("graph_id")),
  {},
);

const MetadataFilterSchema: RequestSchema<ThreadMetadata> = v.pipe(
  MetadataSchema,
  checkIdField("assistant_id"),
);

const THREAD_SETTINGS_ENTRIES = {
  metadata: MetadataSchema,
  /** `ttl.ttl` is in minutes. */
  ttl: optional(
    createObjectSchema({
      ttl: optional(DurationSchema),
      strategy: optional(createEnumSchema(["delete"])),
    }),
  ),
};

const InitialStateUpdateSchema = createObjectSchema({
  values: v.optional(v.unknown()),
  command: optional(CommandSchema),
  as_node: optional(v.string()),
});

export const CreateThreadSchema = createObjectSchema({
  ...THREAD_SETTINGS_ENTRIES,
  thread_id: optional(IdSchema),
  if_exists: IfExistsSchema,
  /** Parsed to a flat list of the updates of all supersteps. */
  supersteps: optional(
    v.pipe(
      createListSchema(
        createObjectSchema({ updates: optional(createListSchema(InitialStateUpdateSchema), []) }),
      ),
      v.transform((supersteps) => supersteps.flatMap(({ updates }) => updates)),
      checkLimit("maxPageSize", (updates: InitialStateUpdate[]) => updates.length),
    ),
    [],
  ),
});

export const UpdateThreadSchema = createObjectSchema(THREAD_SETTINGS_ENTRIES);

export const PruneThreadsSchema = createObjectSchema({
  thread_ids: createListSchema(IdSchema),
  strategy: optional(createEnumSchema(["delete", "keep_latest"]), "delete"),
});

const THREAD_FILTER_ENTRIES = {
  ids: optional(createListSchema(IdSchema)),
  status: optional(createEnumSchema(["idle", "busy", "interrupted", "error"])),
  metadata: MetadataFilterSchema,
  values: optional(JsonObjectSchema),
  query: optional(v.string()),
};

export const CountThreadsSchema = createObjectSchema(THREAD_FILTER_ENTRIES);

export const SearchThreadsSchema = createObjectSchema({
  ...THREAD_FILTER_ENTRIES,
  ...PAGE_ENTRIES,
  sort_by: optional(createEnumSchema(THREAD_SORT_KEYS), "created_at"),
  sort_order: SortOrderSchema,
  select: optional(StringListSchema),
  /** Parsed to `[name, path]` pairs. */
  extract: optional(
    v.pipe(
      JsonObjectSchema,
      v.transform((paths) => Object.entries(paths) as [string, string][]),
      checkLimit("maxFilterFields", (pairs: [string, string][]) => pairs.length),
      v.check(
        (pairs) => pairs.every(([, path]) => typeof path === "string"),
        "must map names to paths",
      ),
    ),
    [],
  ),
});

/** A checkpoint of the thread in the path. `checkpoint.checkpoint_id` takes precedence. */
const CHECKPOINT_ENTRIES = {
  checkpoint: optional(CheckpointSchema),
  checkpoint_id: optional(IdSchema),
};

export type CheckpointSelector = Pick<HistoryRequest, keyof typeof CHECKPOINT_ENTRIES>;

export const GetStateQuerySchema = createObjectSchema({
  subgraphs: QueryFlagSchema,
  select: optional(StringListSchema),
});

export const GetStateSchema = createObjectSchema({
  ...CHECKPOINT_ENTRIES,
  subgraphs: optional(v.boolean()),
  select: optional(StringListSchema),
});

export const UpdateStateSchema = createObjectSchema({
  ...CHECKPOINT_ENTRIES,
  values: optional(JsonObjectSchema),
  overwrite: optional(v.boolean()),
  as_node: optional(v.string()),
});

/** A checkpoint id, given directly, in a checkpoint or in a config. */
const BeforeSchema = v.union(
  [
    IdSchema,
    v.pipe(
      createObjectSchema({
        configurable: optional(CheckpointSchema),
        checkpoint_id: optional(IdSchema),
      }),
      v.transform(
        ({ configurable, checkpoint_id }) => configurable?.checkpoint_id ?? checkpoint_id,
      ),
    ),
  ],
  "must be a checkpoint id, a checkpoint or a config",
);

const RawHistorySchema = createObjectSchema({
  ...CHECKPOINT_ENTRIES,
  limit: optional(integerFrom(0)),
  before: optional(BeforeSchema),
  metadata: optional(JsonObjectSchema),
  select: optional(StringListSchema),
});

export const HistorySchema = v.pipe(
  RawHistorySchema,
  v.forward(
    checkLimit("maxPageSize", ({ limit = 0, select }: v.InferOutput<typeof RawHistorySchema>) =>
      isValuesSelected(select) ? limit : limit / PAGE_SIZE_FACTOR_WITHOUT_VALUES,
    ),
    ["limit"],
  ),
  v.transform((request) => ({ ...request, limit: request.limit ?? DEFAULT_PAGE_SIZE })),
);

export const HistoryQuerySchema = v.pipe(
  v.looseObject({ limit: optional(QueryNumberSchema) }) as RequestSchema<unknown>,
  HistorySchema,
);

export const ThreadStreamQuerySchema = createObjectSchema({
  stream_mode: optional(StringListSchema, ["run_modes"]),
});
