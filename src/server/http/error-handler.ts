import type { ErrorHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { EdgewiseError } from "../../core/errors/edgewise-error.ts";
import { ApiError } from "../api-error.ts";
import { getErrorLogFields, type Log } from "../log.ts";
import type { AppEnv } from "./context.ts";

/** The engine errors that a request can cause. Any other error is an internal error. */
const STATUS_BY_ERROR_NAME: Readonly<Record<string, ContentfulStatusCode>> = {
  InvalidUpdateError: 422,
  InvalidEdgeError: 422,
  InvalidResumeError: 422,
  InvalidNamespaceError: 422,
  GraphValueError: 422,
  ThreadBusyError: 409,
};

/**
 * Converts an error to a `{ code, message }` response. With `hasInspector`, an internal error
 * includes its message and stack, and a browser is prompted for the API key.
 */
export function createErrorHandler(log: Log, hasInspector: boolean): ErrorHandler<AppEnv> {
  return (error, c) => {
    const apiError = toApiError(error);
    if (!apiError) {
      log({ level: "error", event: "request.failed", ...getErrorLogFields(error) });
      const message = (hasInspector && error.message) || "Internal error. See the server's log.";
      const stack = hasInspector ? error.stack : undefined;
      return c.json({ code: "INTERNAL_ERROR", message, detail: message, stack }, 500);
    }
    const { status, code, message } = apiError;
    if (hasInspector && code === "INVALID_API_KEY")
      c.header("www-authenticate", 'Basic realm="Edgewise"');
    return c.json({ code, message, detail: message }, status);
  };
}

/** Returns `undefined` for an internal error. */
function toApiError(error: Error): ApiError | undefined {
  if (error instanceof ApiError) return error;
  // Hono's validator throws this for a body that it cannot parse.
  if (error instanceof HTTPException && error.status === 400)
    return new ApiError(400, "INVALID_JSON", "The body is not valid JSON.");
  if (!(error instanceof EdgewiseError)) return undefined;
  const status = error.code === "UNKNOWN_CHECKPOINT" ? 404 : STATUS_BY_ERROR_NAME[error.name];
  return status && new ApiError(status, error.code, error.message);
}
