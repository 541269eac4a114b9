/** LangGraph's names and type guards for classes and functions that Edgewise names differently. */
import { InvalidResumeError, NodeTimeoutError } from "../core/errors/graph-errors.ts";
import { NodeError } from "../runtime/task/node-error.ts";

export { ChatModelStream as ChatModelStreamImpl } from "@langchain/core/language_models/stream";
export { EdgewiseError as BaseLangGraphError } from "../core/errors/edgewise-error.ts";
export { Command as CommandInstance } from "../core/plan/command.ts";
export {
  isStandardSchema,
  isStandardSchema as isSerializableSchema,
} from "../core/schema/standard-schema.ts";
export { StreamChannel as EventLog } from "./events/stream-channel.ts";
export { InvalidResumeError as UnknownInterruptError, isInvalidResume as isUnknownInterruptError };

export function isNodeError(value: unknown): value is NodeError {
  return value instanceof NodeError;
}

export function isNodeTimeoutError(error: unknown): error is NodeTimeoutError {
  return error instanceof NodeTimeoutError;
}

export function isInvalidResume(error: unknown): error is InvalidResumeError {
  return error instanceof InvalidResumeError;
}
