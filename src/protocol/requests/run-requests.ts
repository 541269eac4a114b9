/** The schemas of the `/runs` routes. */
import * as v from "valibot";
import { quote, quoteList } from "../../core/errors/format.ts";
import type { Durability } from "../../runtime/run-options.ts";
import { isJsonObject, type JsonObject } from "../json.ts";
import {
  checkIdField,
  createEnumSchema,
  createListSchema,
  createObjectSchema,
  DEFAULT_PAGE_SIZE,
  DurationSchema,
  IdSchema,
  integerFrom,
  JsonObjectSchema,
  optional,
  PageSizeSchema,
  QueryFlagSchema,
  QueryNumberSchema,
  type RequestSchema,
  StringListSchema,
  unsupported,
} from "./field-schemas.ts";
import { checkLimit, checkSupported } from "./validation.ts";

/** The modes of a run's event stream. `steps` and `progress` are Edgewise extensions. */
export const WIRE_STREAM_MODES = [
  "values",
  "updates",
  "messages",
  "messages-tuple",
  "custom",
  "tasks",
  "checkpoints",
  "debug",
  "events",
  "tools",
  "lifecycle",
  "steps",
  "progress",
] as const;
const RUN_STATUSES = ["pending", "running", "success", "error", "timeout", "interrupted"] as const;
const MULTITASK_STRATEGIES = ["enqueue", "reject", "interrupt", "rollback"] as const;
const CANCEL_ACTIONS = ["interrupt", "rollback"] as const;

export type WireStreamMode = (typeof WIRE_STREAM_MODES)[number];
export type RunStatus = (typeof RUN_STATUSES)[number];
export type MultitaskStrategy = (typeof MULTITASK_STRATEGIES)[number];
export type CancelAction = (typeof CANCEL_ACTIONS)[number];
export type WireCommand = v.InferOutput<typeof CommandSchema>;
export type WireConfig = v.InferOutput<typeof ConfigSchema>;
export type CreateRunBody = v.InferOutput<typeof CreateRunSchema>;

/** The arguments of a run. They are stored as JSON, and returned as the run's `kwargs`. */
export interface RunArguments {
  readonly input: unknown;
  readonly command: WireCommand | undefined;
  readonly config: Partial<WireConfig>;
  readonly context: JsonObject | undefined;
  readonly metadata: JsonObject;
  /** The checkpoint to fork from. */
  readonly checkpoint_id: string | undefined;
  /** Set if that checkpoint belongs to a subgraph. */
  readonly checkpoint_ns: string | undefined;
  readonly interrupt_before: readonly string[] | "*" | undefined;
  readonly interrupt_after: readonly string[] | "*" | undefined;
  readonly durability: Durability | undefined;
  /** Absent for a background run that records the default modes. */
  readonly stream_mode: readonly WireStreamMode[] | undefined;
  readonly stream_subgraphs: boolean | undefined;
}

/** The server addresses the checkpoint itself, so it drops these keys of `configurable`. */
const ADDRESS_KEYS = new Set(["thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map"]);

/** The SDK's UI engine sets this key to `false`, to select the format that run streams have. */
const STREAM_FORMAT_KEY = "__event_streaming_v2";

const StreamModesSchema = v.pipe(
  StringListSchema,
  checkSupported(
    (modes: string[]) => modes.every((mode) => WIRE_STREAM_MODES.includes(mode as WireStreamMode)),
    `has a mode that is not supported. The modes are ${quoteList(WIRE_STREAM_MODES)}`,
  ),
  v.transform((modes) => (modes.length > 0 ? (modes as WireStreamMode[]) : undefined)),
);

const RecursionLimitSchema = optional(
  v.pipe(
    integerFrom(1),
    checkLimit("maxSteps", (stepCount: number) => stepCount),
  ),
);

const ConfigurableSchema = v.pipe(
  JsonObjectSchema,
  checkIdField("checkpoint_id"),
  v.check(
    (configurable) => findReservedKey(configurable) === undefined,
    ({ input }) => `may not set ${quote(findReservedKey(input) as string)}, a reserved key`,
  ),
);

const RawConfigSchema = createObjectSchema({
  tags: optional(StringListSchema),
  recursion_limit: RecursionLimitSchema,
  recursionLimit: RecursionLimitSchema,
  configurable: optional(ConfigurableSchema, {}),
});

/** The part of a config that a client may set. */
export const ConfigSchema = v.pipe(RawConfigSchema, v.transform(normalizeConfig));

const KeyValuePairSchema = v.pipe(
  v.array(v.unknown()),
  v.length(2),
  v.tuple([v.string(), v.unknown()]),
);

const SendSchema = createObjectSchema({ node: v.string(), input: v.optional(v.unknown()) });

export const CommandSchema = createObjectSchema({
  /** Any value, including `null`, resumes an interrupt. */
  resume: v.optional(v.unknown()),
  update: optional(
    v.union(
      [JsonObjectSchema, v.array(KeyValuePairSchema)],
      "must be an object or a list of [key, value] pairs",
    ),
  ),
  goto: optional(
    createListSchema(
      v.union([v.string(), SendSchema], "must be a node name, or an object with node and input"),
    ),
  ),
});

export const CheckpointSchema = createObjectSchema({
  checkpoint_id: optional(IdSchema),
  checkpoint_ns: optional(v.string()),
});

const BreakpointsSchema = optional(
  v.lazy(
    (input): RequestSchema<"*" | string[]> => (input === "*" ? v.literal("*") : StringListSchema),
  ),
);

const RawCreateRunSchema = createObjectSchema({
  webhook: unsupported(
    "webhooks are not supported. Join the run, or send the request from its last node",
  ),
  assistant_id: IdSchema,
  input: v.optional(
    v.pipe(
      v.unknown(),
      v.check(
        (input) => !(isJsonObject(input) && "lg_name" in input),
        "is a Command. Send it as command",
      ),
    ),
    null,
  ),
  command: optional(CommandSchema),
  config: optional(RawConfigSchema),
  context: optional(JsonObjectSchema),
  metadata: optional(JsonObjectSchema, {}),
  checkpoint: optional(
    v.pipe(
      CheckpointSchema,
      v.check(
        ({ checkpoint_ns, checkpoint_id }) => !checkpoint_ns || checkpoint_id !== undefined,
        "needs a checkpoint_id to start a run inside a subgraph",
      ),
    ),
  ),
  checkpoint_id: optional(IdSchema),
  interrupt_before: BreakpointsSchema,
  interrupt_after: BreakpointsSchema,
  durability: optional(createEnumSchema(["sync", "async", "exit"])),
  checkpoint_during: optional(v.boolean(), true),
  stream_mode: optional(StreamModesSchema),
  stream_subgraphs: optional(v.boolean()),
  multitask_strategy: optional(createEnumSchema(MULTITASK_STRATEGIES), "enqueue"),
  after_seconds: optional(DurationSchema, 0),
  if_not_exists: optional(createEnumSchema(["create", "reject"]), "reject"),
  on_completion: optional(createEnumSchema(["delete", "keep", "complete", "continue"]), "delete"),
  on_disconnect: optional(createEnumSchema(["cancel", "continue"]), "continue"),
});

export const CreateRunSchema = v.pipe(
  RawCreateRunSchema,
  v.check(
    ({ input, command }) => input === null || !command,
    "must have input or command, not both",
  ),
);

export const CreateRunBatchSchema = createListSchema(CreateRunSchema);

export const ListRunsQuerySchema = createObjectSchema({
  limit: optional(v.pipe(QueryNumberSchema, PageSizeSchema), DEFAULT_PAGE_SIZE),
  offset: optional(v.pipe(QueryNumberSchema, integerFrom(0)), 0),
  status: optional(createEnumSchema(RUN_STATUSES)),
  select: optional(StringListSchema),
});

export const JoinRunQuerySchema = createObjectSchema({
  stream_mode: optional(StreamModesSchema),
  cancel_on_disconnect: QueryFlagSchema,
});

export const CancelQuerySchema = createObjectSchema({
  action: optional(createEnumSchema(CANCEL_ACTIONS), "interrupt"),
  reason: optional(IdSchema),
  wait: QueryFlagSchema,
});

export const CancelRunsSchema = v.pipe(
  createObjectSchema({
    thread_id: optional(IdSchema),
    run_ids: optional(createListSchema(IdSchema)),
    status: optional(createEnumSchema(["pending", "running", "all"])),
  }),
  v.check(({ run_ids, status }) => Boolean(run_ids || status), "must have run_ids or status"),
);

function findReservedKey(configurable: JsonObject): string | undefined {
  return Object.keys(configurable).find((key) =>
    key === STREAM_FORMAT_KEY ? configurable[key] !== false : /^(?:__|langgraph_)/.test(key),
  );
}

function normalizeConfig(config: v.InferOutput<typeof RawConfigSchema>): {
  tags: string[] | undefined;
  recursion_limit: number | undefined;
  configurable: JsonObject;
} {
  const entries = Object.entries(config.configurable).filter(
    ([key]) => !ADDRESS_KEYS.has(key) && key !== STREAM_FORMAT_KEY,
  );
  return {
    tags: config.tags,
    recursion_limit: config.recursion_limit ?? config.recursionLimit,
    configurable: Object.fromEntries(entries),
  };
}

/** Extracts the arguments that are stored with a run, resolving fields that have several spellings. */
export function toRunArguments(body: CreateRunBody): RunArguments {
  const { config, checkpoint } = body;
  const configCheckpointId = config?.configurable.checkpoint_id as string | null | undefined;
  return {
    input: body.input,
    command: body.command,
    config: config ? normalizeConfig(config) : {},
    context: body.context,
    metadata: body.metadata,
    checkpoint_id:
      checkpoint?.checkpoint_id ?? body.checkpoint_id ?? configCheckpointId ?? undefined,
    checkpoint_ns: checkpoint?.checkpoint_ns || undefined,
    interrupt_before: body.interrupt_before,
    interrupt_after: body.interrupt_after,
    durability: body.durability ?? (body.checkpoint_during ? undefined : "exit"),
    stream_mode: body.stream_mode,
    stream_subgraphs: body.stream_subgraphs,
  };
}
