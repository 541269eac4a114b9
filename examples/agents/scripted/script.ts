/** The requests and replies of a scripted model, in a form that is independent of the provider. */

export interface ToolCall {
  id: string;
  name: string;
  /** The arguments as JSON text. */
  json: string;
}

export interface Turn {
  role: "user" | "assistant" | "tool";
  text: string;
  /** The tools that an assistant turn calls. */
  calls: ToolCall[];
  /** For a tool turn, the id of its call. */
  toolCallId?: string;
}

export interface Prompt {
  system: string;
  turns: Turn[];
  last: Turn;
  /** The names of the tools that the model may call. */
  tools: string[];
  /** If the request asks for structured output, the property names of its schema. */
  outputFields?: string[];
}

export interface Reply {
  text?: string;
  /** A string in `args` is sent unchanged, so that a test can send malformed JSON. */
  calls?: { name: string; args: object | string; id?: string }[];
  /** The structured output. */
  json?: object;
  /** Fails with this HTTP status. */
  status?: number;
  /** Reports that the reply stopped at the token limit. */
  truncated?: boolean;
  /** After half of the response, `"cut"` drops the connection, and a promise delays the rest. */
  halfway?: "cut" | Promise<unknown>;
}

export type Script = (prompt: Prompt) => Reply | string | Promise<Reply | string>;

/** A reply with its ids assigned, ready to be serialized. */
export interface Completion {
  id: string;
  text: string;
  calls: ToolCall[];
  truncated: boolean;
}

/** One provider's wire format. */
export interface WireFormat<Body> {
  parseRequest(body: Body): Omit<Prompt, "last">;
  formatResponse(completion: Completion): object;
  /** Returns the server-sent events of a streamed response, each fully framed. */
  formatEvents(completion: Completion): string[];
  formatError(message: string): object;
}

/** Returns a script that sends `replies` in order, one for each request. */
export function inOrder(...replies: (Reply | string)[]): Script {
  return () => replies.shift() ?? { status: 400, text: "The script has no reply left." };
}

export const splitWords = (text: string): string[] => text.match(/\s*\S+\s*/g) ?? [];

/** Providers split a call's arguments anywhere, even inside a name or a number. */
export const splitJson = (json: string): string[] => json.match(/.{1,5}/gsu) ?? [];

export type Content = string | null | undefined | { type: string; text?: string }[];

export function getText(content: Content): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");
}

/** Like real providers, requires that each tool call is followed directly by its result, and vice versa. */
export function findToolPairingError(turns: Turn[]): string | undefined {
  const pendingCallIds = new Set<string | undefined>();
  for (const turn of turns) {
    if (turn.role === "tool") {
      if (!pendingCallIds.delete(turn.toolCallId))
        return `The tool result ${turn.toolCallId} follows no call.`;
    } else if (pendingCallIds.size > 0) break;
    for (const call of turn.calls) pendingCallIds.add(call.id);
  }
  return pendingCallIds.size > 0
    ? `These tool calls have no result: ${[...pendingCallIds].join(", ")}.`
    : undefined;
}
