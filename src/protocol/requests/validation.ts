/**
 * Runs the request schemas under a server's limits, and describes their issues. An issue's message
 * is a predicate such as "must be a string", which follows the field's path. It has no input value.
 */
import * as v from "valibot";

/** The configurable limits that schemas enforce. */
export type RequestLimits = Readonly<
  Record<"maxPageSize" | "maxFilterFields" | "maxSteps", number>
>;

export interface RequestIssue {
  readonly code: "INVALID_REQUEST" | "LIMIT_EXCEEDED" | "NOT_SUPPORTED";
  readonly message: string;
}

interface ValidationConfig extends v.Config<v.GenericIssue> {
  readonly limits: RequestLimits;
}

const ERROR_CODES_BY_ISSUE_TYPE: Readonly<Record<string, RequestIssue["code"]>> = {
  limit: "LIMIT_EXCEEDED",
  supported: "NOT_SUPPORTED",
};

/** Returns a copy of `schema` that enforces `limits` and stops at the first issue. */
export function bindLimits<Schema extends v.GenericSchema>(
  schema: Schema,
  limits: RequestLimits,
): Schema {
  const config: ValidationConfig = { limits, abortEarly: true, message: getDefaultMessage };
  return v.config(schema, config);
}

/** Rejects a value if `measure(value)` exceeds the limit `name` that `bindLimits` supplied. */
export function checkLimit<Value>(
  name: keyof RequestLimits,
  measure: (value: Value) => number,
): v.GenericValidation<Value> {
  const action = v.rawCheck<Value>(({ dataset, config, addIssue }) => {
    const limit = (config as ValidationConfig).limits[name];
    if (dataset.typed && measure(dataset.value) > limit)
      addIssue({ message: `exceeds a limit (${name} = ${limit})` });
  });
  return { ...action, type: "limit" };
}

/** Rejects a value that is valid in LangGraph's API but that this server does not support. */
export function checkSupported<Value>(
  isSupported: (value: Value) => boolean,
  message: string,
): v.GenericValidation<Value> {
  return { ...v.check(isSupported, message), type: "supported" };
}

/** `rootName` is the subject of an issue that has no path, and `pathPrefix` precedes any path. */
export function describeIssue(
  { type, path, message }: v.GenericIssue,
  rootName: string,
  pathPrefix = "",
): RequestIssue {
  const segments = (path ?? []).map(({ key }) =>
    typeof key === "number" ? `[${key}]` : `.${key}`,
  );
  const field = (pathPrefix + segments.join("")).replace(/^\./, "");
  return {
    code: ERROR_CODES_BY_ISSUE_TYPE[type] ?? "INVALID_REQUEST",
    message: `${field || rootName} ${message}.`,
  };
}

/** Replaces Valibot's default messages, which quote the input. */
function getDefaultMessage({ type, expected, path }: v.GenericIssue): string {
  if (path?.at(-1)?.origin === "key") return "is required";
  return type === "string" || type === "boolean" ? `must be a ${type}` : `must be ${expected}`;
}
