import { formatPath } from "../core/errors/format.ts";
import type {
  StandardSchema,
  ValidationIssue,
  ValidationResult,
} from "../core/schema/standard-schema.ts";
import { isThenable } from "./coroutine.ts";

const MAX_LISTED_ISSUES = 5;

/**
 * Returns the output of `schema` for `value`, or a promise of it if the schema is asynchronous.
 * `createError` receives the formatted issues, whose paths start with `basePath`.
 */
export function validateSchema(
  schema: StandardSchema,
  value: unknown,
  createError: (issues: string, cause: unknown) => Error,
  basePath: readonly PropertyKey[] = [],
): unknown {
  const unwrapResult = (result: ValidationResult): unknown => {
    if (result.issues === undefined) return result.value;
    const listedIssues = result.issues
      .slice(0, MAX_LISTED_ISSUES)
      .map((issue) => formatIssue(issue, basePath));
    const omittedCount = result.issues.length - listedIssues.length;
    throw createError(
      listedIssues.join("; ") + (omittedCount > 0 ? `; and ${omittedCount} more` : ""),
      result.issues,
    );
  };
  const result = schema["~standard"].validate(value);
  return isThenable(result) ? Promise.resolve(result).then(unwrapResult) : unwrapResult(result);
}

function formatIssue(
  { message, path = [] }: ValidationIssue,
  basePath: readonly PropertyKey[],
): string {
  const keys = [...basePath, ...path.map((part) => (typeof part === "object" ? part.key : part))];
  return keys.length > 0 ? `${formatPath(keys)}: ${message}` : message;
}
