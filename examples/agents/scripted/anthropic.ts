import {
  type Completion,
  type Content,
  getText,
  splitJson,
  splitWords,
  type Turn,
  type WireFormat,
} from "./script.ts";

type Block =
  | { type: "text"; text: string }
  | { type: "tool_use"; id: string; name: string; input: object }
  | { type: "tool_result"; tool_use_id: string; content: Content };

interface Message {
  role: "user" | "assistant";
  content: string | Block[];
}

interface Body {
  system?: Content;
  messages: Message[];
  tools?: { name: string }[];
  output_config?: { format?: { schema: { properties: object } } };
}

const usage = { input_tokens: 10, output_tokens: 5 };

function getStopReason({ truncated, calls }: Completion): string {
  if (truncated) return "max_tokens";
  return calls.length > 0 ? "tool_use" : "end_turn";
}

function toTurns({ role, content }: Message): Turn[] {
  if (typeof content === "string") return [{ role, text: content, calls: [] }];
  const results = content
    .filter((block) => block.type === "tool_result")
    .map(
      (block): Turn => ({
        role: "tool",
        text: getText(block.content),
        calls: [],
        toolCallId: block.tool_use_id,
      }),
    );
  const calls = content
    .filter((block) => block.type === "tool_use")
    .map(({ id, name, input }) => ({ id, name, json: JSON.stringify(input) }));
  if (results.length === content.length) return results;
  return [...results, { role, text: getText(content), calls }];
}

function toContentBlocks({ text, calls }: Completion): { start: object; deltas: object[] }[] {
  const textBlock = {
    start: { type: "text", text: "" },
    deltas: splitWords(text).map((word) => ({ type: "text_delta", text: word })),
  };
  const toolUseBlocks = calls.map(({ id, name, json }) => ({
    start: { type: "tool_use", id, name, input: {} },
    deltas: splitJson(json).map((part) => ({ type: "input_json_delta", partial_json: part })),
  }));
  return text ? [textBlock, ...toolUseBlocks] : toolUseBlocks;
}

const createMessageHeader = (id: string): object => ({
  id,
  type: "message",
  role: "assistant",
  model: "scripted",
  usage,
});

/** The format of Anthropic's Messages API. */
export const anthropic: WireFormat<Body> = {
  parseRequest({ system, messages, tools = [], output_config }) {
    const schema = output_config?.format?.schema;
    return {
      system: getText(system),
      turns: messages.flatMap(toTurns),
      tools: tools.map(({ name }) => name),
      outputFields: schema && Object.keys(schema.properties),
    };
  },

  formatResponse(completion) {
    const content = [
      ...(completion.text ? [{ type: "text", text: completion.text }] : []),
      ...completion.calls.map(({ id, name, json }) => ({
        type: "tool_use",
        id,
        name,
        input: JSON.parse(json),
      })),
    ];
    return {
      ...createMessageHeader(completion.id),
      content,
      stop_reason: getStopReason(completion),
    };
  },

  formatEvents: (completion) =>
    [
      {
        type: "message_start",
        message: { ...createMessageHeader(completion.id), content: [], stop_reason: null },
      },
      ...toContentBlocks(completion).flatMap(({ start, deltas }, index) => [
        { type: "content_block_start", index, content_block: start },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: getStopReason(completion) }, usage },
      { type: "message_stop" },
    ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`),

  formatError: (message) => ({ type: "error", error: { type: "invalid_request_error", message } }),
};
