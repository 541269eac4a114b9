import type { StandardSchema } from "../../core/schema/standard-schema.ts";
import { isPlainObject } from "../../core/values/plain-object.ts";
import type { NodeConfig } from "../../runtime/run-options.ts";
import type { ToolCall } from "./conversation.ts";

/** The value of the interrupt that requests approval for a tool call. */
export interface ApprovalRequest {
  type: "tool_approval";
  tool_call_id: string;
  name: string;
  args: ToolCall["args"];
}

/** The resume value for an `ApprovalRequest`. `true` and `false` are short for accept and reject. */
export type ApprovalDecision =
  | { type: "accept" }
  | { type: "edit"; args: Record<string, unknown> }
  | { type: "reject"; message?: string | undefined };

/** Whether a tool's calls need approval: a constant, or a predicate of the call. */
export type ApprovalRule = boolean | ((call: ToolCall) => boolean | Promise<boolean>);

export function isApprovalRequest(value: unknown): value is ApprovalRequest {
  return isPlainObject(value) && value.type === "tool_approval";
}

/** Interrupts the tool call's task, and returns the decision when the run resumes. */
export function requestApproval(
  { id, name, args }: ToolCall,
  config: NodeConfig,
): ApprovalDecision {
  const request: ApprovalRequest = { type: "tool_approval", tool_call_id: id, name, args };
  return config.interrupt(request, { responseSchema: decisionSchema });
}

/** Returns `undefined` for an ambiguous `resumeValue`, so that a typo can never approve a call. */
function parseDecision(resumeValue: unknown): ApprovalDecision | undefined {
  if (typeof resumeValue === "boolean") return { type: resumeValue ? "accept" : "reject" };
  if (!isPlainObject(resumeValue)) return undefined;
  const { type, args, message } = resumeValue;
  if (type === "accept") return args === undefined ? { type } : undefined;
  if (type === "edit") return isPlainObject(args) ? { type, args } : undefined;
  if (type !== "reject") return undefined;
  return message === undefined || typeof message === "string" ? { type, message } : undefined;
}

const INVALID_DECISION_MESSAGE =
  'Resume with { type: "accept" }, { type: "edit", args }, { type: "reject", message }, true or false.';

function createJsonSchema(): Record<string, unknown> {
  return {
    type: "object",
    properties: {
      type: { type: "string", enum: ["accept", "edit", "reject"] },
      args: { type: "object", description: "For an edit: the arguments to run the tool with." },
      message: { type: "string", description: "For a rejection: what to tell the model." },
    },
    required: ["type"],
  };
}

const standardProperties = {
  version: 1 as const,
  vendor: "edgewise",
  validate(resumeValue: unknown) {
    const value = parseDecision(resumeValue);
    return value ? { value } : { issues: [{ message: INVALID_DECISION_MESSAGE }] };
  },
  jsonSchema: { input: createJsonSchema, output: createJsonSchema },
};

const decisionSchema: StandardSchema<unknown, ApprovalDecision> = {
  "~standard": standardProperties,
};
