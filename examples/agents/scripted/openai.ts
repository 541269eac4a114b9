import {
  type Completion,
  type Content,
  getText,
  splitJson,
  splitWords,
  type WireFormat,
} from "./script.ts";

interface Body {
  messages: {
    role: "system" | "developer" | "user" | "assistant" | "tool";
    content: Content;
    tool_calls?: { id: string; function: { name: string; arguments: string } }[];
    tool_call_id?: string;
  }[];
  tools?: { function: { name: string } }[];
  response_format?: { json_schema?: { schema: { properties: object } } };
}

const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };

function getFinishReason({ truncated, calls }: Completion): string {
  if (truncated) return "length";
  return calls.length > 0 ? "tool_calls" : "stop";
}

/** The format of OpenAI's Chat Completions API. */
export const openai: WireFormat<Body> = {
  parseRequest({ messages, tools = [], response_format }) {
    const schema = response_format?.json_schema?.schema;
    return {
      system: messages
        .filter(({ role }) => role === "system" || role === "developer")
        .map(({ content }) => getText(content))
        .join("\n"),
      turns: messages.flatMap(({ role, content, tool_calls = [], tool_call_id }) => {
        if (role === "system" || role === "developer") return [];
        const calls = tool_calls.map(({ id, function: { name, arguments: json } }) => ({
          id,
          name,
          json,
        }));
        return { role, text: getText(content), calls, toolCallId: tool_call_id };
      }),
      tools: tools.map((tool) => tool.function.name),
      outputFields: schema && Object.keys(schema.properties),
    };
  },

  formatResponse(completion) {
    const calls = completion.calls.map(({ id, name, json }) => ({
      id,
      type: "function",
      function: { name, arguments: json },
    }));
    const message = {
      role: "assistant",
      content: completion.text || null,
      tool_calls: calls.length > 0 ? calls : undefined,
    };
    const choices = [{ index: 0, message, finish_reason: getFinishReason(completion) }];
    return {
      id: completion.id,
      object: "chat.completion",
      created: 0,
      model: "scripted",
      choices,
      usage,
    };
  },

  formatEvents(completion) {
    const deltas = [
      { role: "assistant", content: completion.text ? "" : null },
      ...splitWords(completion.text).map((content) => ({ content })),
      ...completion.calls.flatMap(({ id, name, json }, index) => [
        { tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] },
        ...splitJson(json).map((part) => ({
          tool_calls: [{ index, function: { arguments: part } }],
        })),
      ]),
    ];
    const chunks = [
      ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
      { choices: [{ index: 0, delta: {}, finish_reason: getFinishReason(completion) }] },
      { choices: [], usage },
    ];
    const header = {
      id: completion.id,
      object: "chat.completion.chunk",
      created: 0,
      model: "scripted",
    };
    return [...chunks.map((chunk) => JSON.stringify({ ...header, ...chunk })), "[DONE]"].map(
      (data) => `data: ${data}\n\n`,
    );
  },

  formatError: (message) => ({ error: { message, type: "invalid_request_error" } }),
};
