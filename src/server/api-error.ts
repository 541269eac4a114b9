import type { ContentfulStatusCode } from "hono/utils/http-status";
import { EdgewiseError } from "../core/errors/edgewise-error.ts";
import { quote } from "../core/errors/format.ts";
import type { Limits } from "./limits.ts";

/** A rejected request. Its `code` and `message` are sent to the client. */
export class ApiError extends EdgewiseError {
  override name = "ApiError";
  readonly status: ContentfulStatusCode;

  constructor(status: ContentfulStatusCode, code: string, message: string) {
    super(code, message);
    this.status = status;
  }

  /** Also used for another user's resource, so that its existence is not revealed. */
  static notFound(resourceType: string, id: string): ApiError {
    return new ApiError(404, "NOT_FOUND", `There is no ${resourceType} ${quote(id)}.`);
  }

  static invalidRequest(message: string): ApiError {
    return new ApiError(422, "INVALID_REQUEST", message);
  }

  static conflict(message: string): ApiError {
    return new ApiError(409, "CONFLICT", message);
  }

  /** The status is 422 because the SDK retries a 501. */
  static notSupported(message: string): ApiError {
    return new ApiError(422, "NOT_SUPPORTED", message);
  }

  static limitExceeded(
    status: ContentfulStatusCode,
    problem: string,
    limits: Limits,
    name: keyof Limits,
  ): ApiError {
    return new ApiError(status, "LIMIT_EXCEEDED", `${problem} (${name} = ${limits[name]}).`);
  }
}
