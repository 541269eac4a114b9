/** The schemas of the fields that many requests share. */
import * as v from "valibot";
import { quoteList } from "../../core/errors/format.ts";
import { isJsonObject, type JsonObject } from "../json.ts";
import { checkLimit, checkSupported } from "./validation.ts";

/** A schema that parses untrusted JSON to `Output`. */
export type RequestSchema<Output> = v.GenericSchema<unknown, Output>;

export interface Page {
  readonly limit: number;
  readonly offset: number;
}

const ID_MESSAGE = "must have 1 to 256 characters, and no control characters";
const DURATION_MESSAGE = "must be a number from 0 to 1000000000";

/** Ids go into SQL, URLs and headers, which reject control characters or lone surrogates. */
export const IdSchema = v.pipe(
  v.string(),
  v.maxLength(256, ID_MESSAGE),
  v.regex(/^[^\p{Cc}\p{Cs}]+$/u, ID_MESSAGE),
);

/** Passes the object through. `v.record` would accept an array and drop keys like `constructor`. */
export const JsonObjectSchema: RequestSchema<JsonObject> = v.pipe(
  v.unknown(),
  v.guard(isJsonObject, "must be an object"),
);

/** The upper bound keeps the value exact after a conversion to milliseconds. */
export const DurationSchema = v.pipe(
  v.number(DURATION_MESSAGE),
  v.minValue(0, DURATION_MESSAGE),
  v.maxValue(1e9, DURATION_MESSAGE),
);

export const StringListSchema = createListSchema(v.string());

export const SortOrderSchema = optional(createEnumSchema(["asc", "desc"]), "desc");

export const IfExistsSchema = optional(createEnumSchema(["raise", "do_nothing"]), "raise");

/** A boolean query parameter. */
export const QueryFlagSchema = optional(
  v.pipe(
    v.string(),
    v.transform((text) => text === "true" || text === "1"),
  ),
  false,
);

/** A number in a query string. */
export const QueryNumberSchema = v.pipe(v.string(), v.transform(Number));

export const PageSizeSchema = v.pipe(
  integerFrom(0),
  checkLimit("maxPageSize", (limit: number) => limit),
);

/** The page size of a request without `limit`. It applies even if `maxPageSize` is lower. */
export const DEFAULT_PAGE_SIZE = 10;

/** The `limit` and `offset` entries of a paginated request body. */
export const PAGE_ENTRIES = {
  limit: optional(PageSizeSchema, DEFAULT_PAGE_SIZE),
  offset: optional(integerFrom(0), 0),
};

/** An object with the given `entries`. Other keys are ignored, since the SDK adds new ones. */
export function createObjectSchema<const Entries extends v.ObjectEntries>(
  entries: Entries,
): RequestSchema<v.InferOutput<v.ObjectSchema<Entries, undefined>>> {
  return v.pipe(JsonObjectSchema as v.GenericSchema, v.object(entries));
}

/** A list of at most `maxPageSize` items. A single item is parsed as a list of one. */
export function createListSchema<Item>(itemSchema: RequestSchema<Item>): RequestSchema<Item[]> {
  return v.pipe(
    v.unknown(),
    v.transform((value): unknown[] => (Array.isArray(value) ? value : [value])),
    checkLimit("maxPageSize", (items: unknown[]) => items.length),
    v.array(itemSchema),
  );
}

/** Requires the field `key` of a free-form object to be an id, if it is set. */
export function checkIdField(key: string): v.GenericValidation<JsonObject> {
  const message = `must have a string of 1 to 256 characters, with no control characters, as its ${key}`;
  return v.check(
    (object: JsonObject) => object[key] == null || v.is(IdSchema, object[key]),
    message,
  );
}

export function createEnumSchema<const Option extends string>(
  options: readonly Option[],
): RequestSchema<Option> {
  return v.picklist(options, `must be one of ${quoteList(options)}`);
}

export function integerFrom(minimum: number): v.GenericSchema<number> {
  const message = `must be an integer of at least ${minimum}`;
  return v.pipe(v.number(message), v.safeInteger(message), v.minValue(minimum, message));
}

/** Treats `null` as absent. An absent field becomes `defaultValue`, which is not validated. */
export function optional<Output>(schema: RequestSchema<Output>): RequestSchema<Output | undefined>;
export function optional<Output>(
  schema: RequestSchema<Output>,
  defaultValue: NoInfer<Output>,
): RequestSchema<Output>;
export function optional(
  schema: RequestSchema<unknown>,
  defaultValue?: unknown,
): RequestSchema<unknown> {
  return v.pipe(
    v.nullish(schema, () => undefined),
    v.transform((value) => value ?? defaultValue),
  );
}

/** A field that must be absent or `null`. `reason` completes "... cannot be set: ". */
export function unsupported(reason: string): RequestSchema<unknown> {
  return optional(
    v.pipe(
      v.unknown(),
      checkSupported(() => false, `cannot be set: ${reason}`),
    ),
  );
}
